"""Everything that undo brings back. A state never changes: an edit makes a new one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.labels import Labels
from bagstudio.core.shapes import Shape
from bagstudio.core.store import RowStore

Positions: TypeAlias = Sequence[int] | Array
MAX_NAME = 500


def empty_dataset() -> Dataset:
    offsets = np.zeros(1, np.int64)
    return Dataset(
        bags=Bags(RowStore((), 0), offsets),
        labels=Labels.build(offsets),
        bag_names=(),
        columns=(),
        rows=np.zeros(0, np.int64),
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class State:
    """A project's content at one moment.

    Parameters
    ----------
    dataset : the bags and labels, with the shapes already turned into instance labels.
    colours : each class's colour, in the order of the classes' number keys.
    shapes : those of each image that has any, by its position in ``dataset.sources``.
    bag_anchors : rows of image, x, y and bag. They remember, across changes of tile size, which
        parts of an image were put in which bag by hand; a bag of -1 is a part that was removed.
    structure : the revision at which the bags, their names or their features last changed.
    remarks : what the edit that made this state has to tell the user. They are not stored.
    """

    dataset: Dataset = field(default_factory=empty_dataset)
    colours: Mapping[str, str] = field(default_factory=dict)
    shapes: Mapping[int, tuple[Shape, ...]] = field(default_factory=dict)
    bag_anchors: Array = field(default_factory=lambda: np.zeros((0, 4)))
    structure: int = 0
    remarks: tuple[str, ...] = ()

    def having(self, **parts: Any) -> "State":
        """The same state with other parts in its dataset."""
        return replace(self, dataset=replace(self.dataset, **parts))

    def with_labels(self, **parts: Any) -> "State":
        """The same state with other parts in its dataset's labels."""
        return self.having(labels=replace(self.dataset.labels, **parts))

    def remarking(self, *remarks: str) -> "State":
        return replace(self, remarks=(*self.remarks, *remarks))


def chosen(positions: Positions, count: int, noun: str) -> Array:
    """The distinct positions in order, checked to be among ``count``."""
    given = np.asarray(positions if isinstance(positions, np.ndarray) else list(positions))
    if not given.size:
        raise InputError(f"No {noun} is selected. Select at least one first.")
    if given.dtype.kind not in "iu" or given.min() < 0 or given.max() >= count:
        raise InputError(f"A selected {noun} is not in the project any more. Select it again.")
    marked = np.zeros(count, bool)
    marked[given] = True
    return np.flatnonzero(marked)


def typed_name(name: str, noun: str) -> str:
    """A name as the user typed it, without the spaces around it."""
    name = name.strip()
    if not name or len(name) > MAX_NAME or any(letter < " " for letter in name):
        raise InputError(f"Give the {noun} a name: one line of at most {MAX_NAME} characters.")
    return name
