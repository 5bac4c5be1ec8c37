"""A feature matrix that stays in files until its rows are asked for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.progress import checkpoint


class Part(Protocol):
    """Consecutive rows in one file. It pickles as a path, and holds nothing open."""

    @property
    def path(self) -> Path: ...

    @property
    def rows(self) -> int: ...

    def read(self, start: int, stop: int) -> Array: ...


@dataclass(frozen=True, eq=False)
class RowStore:
    """The parts stacked, then narrowed to the rows ``index``, then passed through ``transform``.

    ``store[rows]`` and ``np.asarray(store)`` read float32; ``select`` and ``map`` read nothing.
    """

    parts: tuple[Part, ...]
    width: int
    index: Array | None = None
    transform: Callable[[Array], Array] | None = None

    @cached_property
    def starts(self) -> Array:
        return offsets_of([part.rows for part in self.parts])

    @cached_property
    def stacked_rows(self) -> Array:
        """Each row's position in the stack of parts."""
        return np.arange(self.starts[-1]) if self.index is None else self.index

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.width

    def __len__(self) -> int:
        return int(self.starts[-1]) if self.index is None else len(self.index)

    def select(self, rows: Array) -> "RowStore":
        return replace(self, index=self.stacked_rows[rows])

    def map(self, function: Callable[[Array], Array], width: int) -> "RowStore":
        first = self.transform
        both = function if first is None else lambda block: function(first(block))
        return replace(self, transform=both, width=width)

    def __getitem__(self, rows: slice | Array) -> Array:
        wanted = self.stacked_rows[rows]
        out = np.empty((len(wanted), self.width), np.float32)
        order = np.argsort(wanted, kind="stable")
        cuts = np.searchsorted(wanted[order], self.starts)
        for number in np.flatnonzero(np.diff(cuts)):
            checkpoint()
            targets = order[cuts[number] : cuts[number + 1]]
            local = wanted[targets] - self.starts[number]
            block = self.parts[number].read(int(local[0]), int(local[-1]) + 1)
            if not (np.diff(local) == 1).all():
                block = block[local - local[0]]
            if self.transform is not None:
                block = self.transform(block.astype(np.float32, copy=False))
            out[targets] = block
        return out

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype=dtype)
