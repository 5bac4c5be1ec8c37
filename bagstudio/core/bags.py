"""Bags of feature vectors, without labels."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from bagstudio.core.arrays import Array, offsets_of, positions, run_of_row, select_runs, take
from bagstudio.core.errors import InputError
from bagstudio.core.progress import checkpoint
from bagstudio.core.store import RowStore
from bagstudio.core.words import listed

IN_MEMORY_BYTES = 1 << 30
BLOCK_BYTES = 64 << 20


class Smoother(Protocol):
    """A medium's way of spreading instance logits over the instances that lie next to them."""

    def suits(self, bags: "Bags") -> bool:
        """Whether a model that is trained on these bags should smooth."""

    def __call__(self, logits: Array, broad: Array | None, bags: "Bags") -> Array:
        """Smooth (outputs, instances) logits. Where they mark only the peak of each object,
        ``broad`` holds those of a scorer that responds to more of it."""


@dataclass(frozen=True, eq=False, repr=False)
class Bags:
    """One float32 matrix of instances, cut into non-empty bags by ``offsets``.

    Indexing with a slice, a mask or positions picks bags. ``Bags.of`` builds one from arrays.

    Parameters
    ----------
    values : ndarray or RowStore of shape (instances, features)
        The instances, bag after bag, in memory or in files.
    offsets : ndarray of shape (bags + 1,)
        Bag ``i`` holds the rows ``offsets[i]:offsets[i + 1]``.
    groups : ndarray of shape (bags,), optional
        Bags that share a number stay in one fold.
    boxes : ndarray of shape (instances, 4), optional
        The x, y, width and height of each instance, in its image's pixels.
    frames : ndarray of shape (instances,), optional
        Each instance's image; only boxes on the same image can be neighbours.
    links, link_weights : ndarray of shape (links, 2) and (links,), optional
        Pairs of related rows, each undirected pair once, and their strengths.
    ordered : bool
        Whether the rows of a bag are a sequence.
    smoother : the medium's, which a model attaches for its learner.
    feature_names : the columns of the DataFrames that it was built from, if any.

    Examples
    --------
    >>> Bags.of([np.zeros((2, 3)), np.ones((4, 3))])[1:]
    Bags(1 bags, 4 instances, 3 features)
    """

    values: Array | RowStore
    offsets: Array
    groups: Array | None = None
    boxes: Array | None = None
    frames: Array | None = None
    links: Array | None = None
    link_weights: Array | None = None
    ordered: bool = False
    smoother: Smoother | None = None
    feature_names: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if self.offsets[0] != 0 or self.offsets[-1] != len(self.values):
            raise InputError("The bags' offsets do not span the instances.")
        if (self.sizes <= 0).any():
            raise InputError(f"Bag {int(np.argmin(self.sizes))} is empty; a bag needs an instance.")

    @classmethod
    def of(cls, bags: "Bags | Iterable[ArrayLike]") -> "Bags":
        """Take a ``Bags`` as it is, or stack one 2-D array or DataFrame per bag.

        A vector is a bag of one, and so is each row of a single matrix or frame. The columns of
        frames are matched by name.
        """
        if isinstance(bags, Bags):
            return bags
        names = _names_of(bags)
        given = list(bags if names is None else np.asarray(bags))
        names = names or (_names_of(given[0]) if given else None)
        try:
            arrays = [np.atleast_2d(np.asarray(bag, dtype=np.float32)) for bag in given]
        except (TypeError, ValueError) as error:
            raise InputError(f"Bags must be 2-D arrays of numbers: {error}") from error
        for number, bag in enumerate(given if names else ()):
            if names and (own := _names_of(bag)) not in (None, names):
                arrays[number] = arrays[number][:, _positions_of(names, own, f"Bag {number}")]
        if {array.ndim for array in arrays} != {2} or len({a.shape[1] for a in arrays}) > 1:
            raise InputError("Each bag must be a 2-D array: instances by the same features.")
        offsets = offsets_of([len(array) for array in arrays])
        return cls(np.concatenate(arrays), offsets, feature_names=names)

    def in_order(self, names: tuple[str, ...] | None) -> "Bags":
        """The bags without ``feature_names``, and with just these columns if they had any."""
        if self.feature_names is None:
            return self
        if names is None or names == self.feature_names:
            return replace(self, feature_names=None)
        columns = _positions_of(names, self.feature_names, "The data")
        return replace(self, values=self.X[:, columns], feature_names=None)

    @cached_property
    def X(self) -> Array:
        """All instances in memory. Work that must stream uses ``blocks`` instead."""
        return np.asarray(self.values, dtype=np.float32)

    @cached_property
    def sizes(self) -> Array:
        return np.diff(self.offsets)

    @cached_property
    def bag_of(self) -> Array:
        """Each instance's bag."""
        return run_of_row(self.offsets)

    @property
    def fold_groups(self) -> Array:
        """Each bag's group; without ``groups``, every bag is a group of its own."""
        return np.arange(len(self)) if self.groups is None else self.groups

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    @property
    def n_instances(self) -> int:
        return int(self.offsets[-1])

    @property
    def n_features(self) -> int:
        return int(self.values.shape[1])

    @property
    def streamed(self) -> bool:
        """Whether the features are in files and too many to load at once."""
        in_files = isinstance(self.values, RowStore | np.memmap)
        return in_files and 4 * self.n_instances * self.n_features > IN_MEMORY_BYTES

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"Bags({len(self)} bags, {self.n_instances} instances, {self.n_features} features)"

    def __iter__(self) -> Iterator[Array]:
        return (self.values[self.rows(bag)] for bag in range(len(self)))

    def __getitem__(self, key: Any) -> "Bags":
        """The bags picked by a slice, mask or positions."""
        chosen = positions(key, len(self))
        if len(chosen) == len(self) and (np.diff(chosen) == 1).all():
            return self
        return self.regroup(*select_runs(self.offsets, chosen), take(self.groups, chosen))

    def rows(self, bag: int) -> slice:
        return slice(int(self.offsets[bag]), int(self.offsets[bag + 1]))

    def regroup(self, rows: Array, offsets: Array, groups: Array | None = None) -> "Bags":
        """New bags from these rows, cut by ``offsets``. Links that leave the rows are dropped."""
        values: Array | RowStore
        if isinstance(self.values, RowStore):
            values = self.values.select(rows)
        elif len(rows) and (np.diff(rows) == 1).all():
            values = self.values[rows[0] : rows[-1] + 1]
        else:
            values = self.values[rows]
        links, weights = self.links, self.link_weights
        if links is not None:
            moved = np.full(self.n_instances, -1)
            moved[rows] = np.arange(len(rows))
            kept = np.flatnonzero((moved[links] >= 0).all(axis=1))
            links, weights = moved[links[kept]], take(weights, kept)
        boxes, frames = take(self.boxes, rows), take(self.frames, rows)
        shared = self.ordered, self.smoother, self.feature_names
        return Bags(values, offsets, groups, boxes, frames, links, weights, *shared)

    def with_groups(self, groups: ArrayLike | None) -> "Bags":
        """The bags with a group each, named by any values; None leaves them as they are."""
        if groups is None:
            return self
        if np.shape(groups) != self.shape:
            raise InputError(f"Give one group for each of the {len(self):,} bags.")
        return replace(self, groups=np.unique(np.asarray(groups, str), return_inverse=True)[1])

    @property
    def is_film(self) -> bool:
        """Whether the pictures that a bag's instances lie on follow each other, as in a video."""
        pictured = self.boxes is not None and self.frames is not None
        return self.ordered and pictured and bool(np.any(np.asarray(self.boxes)[:1, 3] > 1))

    @property
    def in_sequence(self) -> bool:
        """Whether instances are stretches that follow each other, as in a recording or a text."""
        return self.ordered and self.boxes is not None and bool((self.boxes[:1, 3] == 1).all())

    def thinned(self, most: int) -> Array:
        """At most this many instances, evenly spaced. Only they are read from files."""
        return self.values[:: -(-self.n_instances // most)]

    def loaded(self) -> "Bags":
        """The same bags with their features in memory, unless they are ``streamed``."""
        if self.streamed or not isinstance(self.values, RowStore):
            return self
        return replace(self, values=np.asarray(self.values))

    def map(self, function: Callable[[Array], Array], width: int | None = None) -> "Bags":
        """Pass the instances through a row-wise function, lazily where they are ``streamed``."""
        if self.streamed and isinstance(self.values, RowStore):
            return replace(self, values=self.values.map(function, width or self.n_features))
        return replace(self, values=function(np.asarray(self.values, dtype=np.float32)))

    def runs(self, max_rows: int | None = None) -> Iterator[slice]:
        """Consecutive runs of whole bags, each with at most ``max_rows`` instances, or one bag."""
        max_rows = max_rows or BLOCK_BYTES // (4 * max(self.n_features, 1))
        first = 0
        while first < len(self):
            fitting = np.searchsorted(self.offsets, self.offsets[first] + max_rows, "right") - 1
            stop = max(int(fitting), first + 1)
            yield slice(first, stop)
            first = stop

    def blocks(self, max_rows: int | None = None) -> Iterator[tuple[slice, "Bags"]]:
        """Each of the ``runs`` with its bags in memory."""
        for run in self.runs(max_rows):
            checkpoint()
            block = self[run]
            yield run, replace(block, values=np.asarray(block.values, dtype=np.float32))

    @cached_property
    def links_cross_bags(self) -> bool:
        """Whether some link joins two bags, so that the bags cannot be handled one by one."""
        return self.links is not None and bool(np.diff(self.bag_of[self.links]).any())

    @cached_property
    def membership(self) -> Any:
        """The sparse (bags, instances) matrix of ones."""
        from scipy.sparse import csr_array

        count = self.n_instances
        ones = np.ones(count, np.float32)
        return csr_array((ones, np.arange(count), self.offsets), shape=(len(self), count))

    def sum(self, values: Array) -> Array:
        """Add a value, or a row of values, per instance over each bag."""
        if values.ndim == 1 or values.shape[1] <= 4:
            return np.add.reduceat(values, self.offsets[:-1], axis=0)
        return np.asarray(self.membership @ values)

    def mean(self, values: Array) -> Array:
        total = self.sum(values)
        sizes = self.sizes.astype(np.result_type(total.dtype, np.float32))
        return np.asarray((total.T / sizes).T)

    def max(self, values: Array) -> Array:
        return np.maximum.reduceat(values, self.offsets[:-1], axis=0)

    def min(self, values: Array) -> Array:
        return np.minimum.reduceat(values, self.offsets[:-1], axis=0)

    def argmax(self, values: Array) -> Array:
        """The first row of each bag that holds the bag's largest value."""
        top = np.flatnonzero(values == self.max(values)[self.bag_of])
        return top[np.searchsorted(top, self.offsets[:-1])]

    def split(self, values: Array) -> list[Array]:
        """Cut per-instance values into one array per bag."""
        return np.split(values, self.offsets[1:-1])


def _names_of(frame: Any) -> tuple[str, ...] | None:
    return tuple(map(str, frame.columns)) if hasattr(frame, "columns") else None


def _positions_of(wanted: tuple[str, ...], names: Any, owner: str) -> list[int]:
    places = {name: place for place, name in enumerate(names)}
    if len(places) < len(names) or len(set(wanted)) < len(wanted):
        raise InputError("Two columns have one name, so they cannot be matched. Rename one.")
    if missing := [name for name in wanted if name not in places]:
        raise InputError(f"{owner} lacks the columns {listed(missing)}.")
    return [places[name] for name in wanted]
