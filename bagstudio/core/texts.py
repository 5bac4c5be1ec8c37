"""A column of text, stored as codes into its distinct values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from bagstudio.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Texts:
    """Row ``i`` holds ``values[codes[i]]``, or nothing where its code is -1."""

    codes: Array
    values: tuple[str, ...]

    @classmethod
    def of(cls, cells: Iterable[str | None]) -> "Texts":
        """Code the cells in order of first appearance; None and "" are missing."""
        place: dict[str, int] = {}
        codes = [place.setdefault(cell, len(place)) if cell else -1 for cell in cells]
        return cls(np.array(codes, np.int32), tuple(place))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Array | slice) -> "Texts":
        return Texts(self.codes[rows], self.values)

    def trimmed(self) -> "Texts":
        """Without the values that no row holds, which taking some rows leaves behind."""
        used, codes = np.unique(np.append(self.codes, np.int32(-1)), return_inverse=True)
        return Texts((codes[:-1] - 1).astype(np.int32), tuple(self.values[at] for at in used[1:]))

    def at(self, row: int) -> str:
        return self.values[self.codes[row]] if self.codes[row] >= 0 else ""

    def per_row(self, per_value: Iterable[Any], missing: Any, dtype: DTypeLike) -> Array:
        """Each row's item, given one for each of ``values`` and one for a missing cell."""
        return np.asarray(np.array([*per_value, missing], dtype)[self.codes])

    def tolist(self) -> list[str]:
        """The cells, with "" where one is missing."""
        cells: list[str] = self.per_row(self.values, "", object).tolist()
        return cells

    def filled_from(self, other: "Texts") -> "Texts":
        """These cells, with those of ``other`` where they are missing."""
        return Texts.of(a or b for a, b in zip(self.tolist(), other.tolist(), strict=True))

    def codes_in(self, values: Sequence[str], unknown: int = -1) -> Array:
        """Each cell's position in other values: -1 if it is missing, ``unknown`` if not there."""
        place = {value: number for number, value in enumerate(values)}
        return self.per_row((place.get(value, unknown) for value in self.values), -1, np.int32)
