"""Opening DATA: a project, a feature file, a folder, or ``sample:NAME``."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bagstudio import formats
from bagstudio.core.background import find_background
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.parallel import spread
from bagstudio.core.prediction import Thresholds
from bagstudio.core.settings import Settings
from bagstudio.model.file import is_model

Source = str | os.PathLike[str]
SAMPLE = "sample:"
_PROJECT = ".bagproj"


@dataclass(frozen=True, eq=False)
class Opened:
    """Data, with what its project or sample says about training on it. Images are not encoded."""

    dataset: Dataset
    settings: Settings = field(default_factory=Settings)
    thresholds: Thresholds = field(default_factory=Thresholds)
    colours: Mapping[str, str] = field(default_factory=dict)


def read(source: Source, **options: Any) -> Dataset:
    """Read data, with the command line's data options as keywords. Images are encoded.

    >>> read("sample:musk")
    Dataset(Bags(92 bags, 476 instances, 166 features), classes=['negative', 'positive'])
    """
    return with_features(open_data(source, options).dataset)


def open_data(
    source: Source,
    options: Mapping[str, Any],
    recipe: DataOptions | None = None,
    like: tuple[Column, ...] | None = None,
) -> Opened:
    """``recipe`` and ``like`` are a model's; the user's ``options`` go before the recipe."""
    given, name = DataOptions.of(options).given(), os.fspath(source)
    usual, settings, path = {}, Settings(), Path(name).expanduser()
    if name.startswith(SAMPLE):
        from bagstudio.workflow.samples import SAMPLES, sample_source

        path, sample_options = sample_source(name.removeprefix(SAMPLE))
        usual, settings = sample_options.given(), SAMPLES[name.removeprefix(SAMPLE)].settings
    elif path.suffix.lower() == _PROJECT:
        return _open_project(path, given)
    elif is_model(path):
        raise InputError(f"{path} is a model, not data. To apply it: bagstudio predict MODEL DATA.")
    merged = DataOptions.of({**usual, **(recipe.given() if recipe else {}), **given})
    return Opened(formats.read(path, merged, like=like), settings)


def with_features(dataset: Dataset) -> Dataset:
    """The dataset, once its images are encoded."""
    if not dataset.images:
        return dataset
    from bagstudio.media.images.features.encode import encode

    return encode(dataset, map=spread)


def _open_project(path: Path, given: dict[str, Any]) -> Opened:
    from bagstudio.project import Project, read_project

    if others := sorted(given.keys() - {"background"}):
        raise InputError(
            f"{path} is a project, which has been read already, so --{others[0].replace('_', '-')} "
            "does not apply. Change it in the window."
        )
    dataset = read_project(path)
    if given:
        dataset = replace(dataset, background=find_background(dataset.classes, given["background"]))
    dataset = replace(dataset, inputs=(path, *dataset.inputs))
    with Project.open(path, read_only=True) as project:
        return Opened(dataset, project.settings, project.thresholds, dict(project.colours))
