"""What a rule can know about the instances, or the bags, that it sorts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.progress import report
from bagstudio.core.texts import Texts
from bagstudio.media.lookup import is_encoded

BLOCK_CELLS = 4 << 20
# Above this, float32 rounds whole numbers.
EXACT_UP_TO = 1 << 24


def column_names(dataset: Dataset) -> list[str]:
    """The columns to choose from: those that are no features first."""
    features = () if is_encoded(dataset) else dataset.columns
    named = (column.name for column in features if column.kind != "text")
    return list(dict.fromkeys([*dataset.extras, *dataset.bag_extras, *named]))


def recoded(codes: Array, names: list[str | None]) -> Texts:
    """Row ``i`` holds ``names[codes[i]]``, where names may repeat and a code of -1 is missing."""
    return Texts.of([*names, None])[codes]


@dataclass(frozen=True, eq=False)
class Units:
    """The dataset's instances, or with ``of_bags`` its bags."""

    dataset: Dataset
    of_bags: bool = False

    def __len__(self) -> int:
        return len(self.dataset) if self.of_bags else self.dataset.bags.n_instances

    def input_order(self) -> Array:
        """A number for each unit that sorts them as they were read."""
        rows = self.dataset.rows
        return rows[self.dataset.bags.offsets[:-1]] if self.of_bags else rows

    def column(self, name: str) -> Texts:
        """A column's cell for each instance."""
        from bagstudio.formats.spelling import name_key

        dataset = self.dataset
        if name not in (known := column_names(dataset)):
            name = next((other for other in known if name_key(other) == name_key(name)), name)
        if name in dataset.extras:
            return dataset.extras[name]
        if name in dataset.bag_extras:
            return dataset.bag_extras[name][dataset.bags.bag_of]
        place = next((n for n, column in enumerate(dataset.columns) if column.name == name), None)
        if place is None:
            raise InputError(f"There is no column '{name}'. Choose another.")
        cells = self.feature_cells(name)
        if dataset.columns[place].kind == "number" and any(map(_is_rounded, cells.values)):
            raise InputError(
                f"'{name}' was read as a feature, and its numbers are too long to tell apart as "
                "one. Import the file again, with this column as the bag, group or order."
            )
        return cells

    def feature_cells(self, name: str) -> Texts:
        """A feature's values as text, with the decimal mark of the file."""
        columns = self.dataset.columns
        place = [column.name for column in columns].index(name)
        cells = np.concatenate([block[:, place].copy() for block in self.blocks()])
        if columns[place].kind != "number":
            return Texts(np.nan_to_num(cells, nan=-1).astype(np.int32), columns[place].values)
        numbers, codes = np.unique(cells, return_inverse=True)
        names = (np.format_float_positional(n, trim="-") if n == n else "" for n in numbers)
        mark = self.dataset.recipe.decimal or "."
        return recoded(codes, [name.replace(".", mark) for name in names])

    def files(self) -> Texts:
        """For each instance, the name of its image with its folders, else that of its bag."""
        dataset, frames = self.dataset, self.dataset.bags.frames
        if frames is not None and dataset.sources:
            return Texts(frames, tuple(image.name for image in dataset.sources))
        return Texts(dataset.bags.bag_of, dataset.bag_names)

    def blocks(self) -> Iterator[Array]:
        """The instances' raw features, a few at a time."""
        values = self.dataset.bags.values
        step = max(BLOCK_CELLS // max(values.shape[1], 1), 1)
        for start in range(0, len(values), step):
            report("Reading features", start, len(values))
            yield values[start : start + step]


def _is_rounded(number: str) -> bool:
    return abs(float(number.replace(",", "."))) > EXACT_UP_TO


def path_of(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/"))


def stem_of(name: str) -> str:
    """A file's name without its folders, its ending, and the page or the time of a frame."""
    return re.sub(r"\.[A-Za-z][A-Za-z0-9]{1,4}(#\d+|@[\d.]+s)?$", "", path_of(name).name)
