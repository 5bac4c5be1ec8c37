"""Finding the medium of a dataset or of a recipe, among those that ``core.media`` lists."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.candidates import with_candidates
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.media import MEDIA, TABLE, medium_name
from bagstudio.core.prediction import Prediction
from bagstudio.media.base import Medium
from bagstudio.media.encoding.medium import EncodedMedium

_medium_class: Callable[[str], type[Medium]] = cache(resolve_name)


def medium_named(name: str) -> type[Medium]:
    """One medium of ``MEDIA``, without importing the others."""
    return _medium_class(MEDIA[name].medium)


def media() -> dict[str, type[Medium]]:
    return {name: medium_named(name) for name in MEDIA}


def medium_of(dataset: Dataset) -> Medium:
    return medium_named(dataset.medium)(dataset)


def encoding_medium(recipe: DataOptions) -> type[EncodedMedium] | None:
    """The medium that cuts and encodes files by this recipe. There is none for feature tables."""
    kind = medium_named(medium_name(recipe))
    return kind if issubclass(kind, EncodedMedium) else None


def is_cut(dataset: Dataset) -> bool:
    """Whether a medium cuts the instances from the dataset's sources, and so can cut them anew."""
    return bool(dataset.sources) and encoding_medium(dataset.recipe) is not None


def is_encoded(dataset: Dataset) -> bool:
    """Whether an encoder makes the dataset's features, which are then kept in the cache."""
    return medium_of(dataset).is_encoded


def measured(dataset: Dataset, given: DataOptions, usual: DataOptions | None = None) -> Dataset:
    """The dataset with the ``given`` scale or least size, else its own, else the ``usual`` one."""
    own = dataset.recipe.measures()
    wanted = (usual.measures() if usual else {}) | own | given.measures()
    if wanted == own:
        return dataset
    return medium_of(replace(dataset, recipe=dataset.recipe.having(**wanted))).with_measures()


def with_findings(
    dataset: Dataset, prediction: Prediction, bags: Array | None = None
) -> Prediction:
    """The prediction with the findings that it still lacks, or only with those of some ``bags``."""
    if prediction.findings is None:
        return prediction
    due = np.flatnonzero(prediction.predicted & ~prediction.findings.searched)
    due = due if bags is None else np.intersect1d(due, bags)
    if not len(due):
        return prediction
    part = prediction[due]
    found = medium_of(dataset[due]).find(part)
    return prediction.with_bags(due, with_candidates(part, found))


def other_medium(wanted: str, given: str, verb: str) -> InputError:
    """The refusal of data of one medium by a model or a project of another."""
    own, other = ("tables" if n == TABLE else media()[n].inputs_noun for n in (wanted, given))
    return InputError(f"This model or project is for {own}, but {verb} {other}. Give it {own}.")


def holds_arrays(source: Any) -> bool:
    """Whether something is one array, or a list of them."""
    listed = source if isinstance(source, list | tuple) else [source]
    return bool(listed) and all(isinstance(item, np.ndarray) for item in listed)


def read_arrays(arrays: Any, recipe: DataOptions) -> Dataset:
    """Arrays as the encoded bags that a model with this recipe would make of their files."""
    if not (reader := medium_named(medium_name(recipe)).array_reader):
        raise InputError("This model was not trained on images, so it takes no image array.")
    dataset: Dataset = resolve_name(reader)(arrays, recipe)
    return dataset


def needs_no_questions(path: Path) -> bool:
    """Whether a path is only files that are a bag each: no table, no labels and no subfolder."""
    files = [f for f in (path.iterdir() if path.is_dir() else [path]) if f.name[0] != "."]
    kinds = (kind for name, kind in media().items() if not MEDIA[name].tabular)
    return any(all(map(kind.is_source, files)) for kind in kinds)
