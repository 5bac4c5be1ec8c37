"""Columns that would give the answer away: copies of the label, and names of rows or bags."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bagstudio.core.arrays import Array

COPIES_LABEL = "copies the label"
NAMES_ROWS = "only names or numbers the rows"
NAMES_BAGS = "only names the bags"
NAMES_SETS = "names sets of rows that share a label"

_SAMPLE_ROWS = 200
_MANY_NAMES = 10


@dataclass(frozen=True, eq=False)
class LabelCodes:
    """Each row's bag, and its code in each column of labels (-1 for none), in the file's order.

    ``shares`` is (bags, classes), NaN for a bag whose label is not proportions.
    """

    bag_of: Array
    labels: tuple[Array, ...]
    shares: Array
    n_columns: int

    @cached_property
    def n_bags(self) -> int:
        return int(self.bag_of.max()) + 1

    @cached_property
    def _samples(self) -> list[tuple[Array, Array]]:
        """For each label, some rows from all over, and for each an earlier one of its class.

        Comparing those rules out nearly every column without a pass over it.
        """
        samples = []
        for codes in self.labels:
            rows = np.flatnonzero(codes >= 0)
            rows = rows[:: len(rows) // _SAMPLE_ROWS + 1]
            _, first, place = np.unique(codes[rows], return_index=True, return_inverse=True)
            samples.append((rows, rows[first][place]))
        return samples

    def against_numbers(self, values: Array) -> str | None:
        if self._copies(values) or self._copies_share(values):
            return COPIES_LABEL
        head = values[:_SAMPLE_ROWS]
        if len(values) < _MANY_NAMES or not (head[1:] >= head[:-1]).all() or head[0] % 1:
            return None
        steps = np.diff(values)
        rising = len(values) >= 50 and (steps > 0).all() and not (steps % 1).any()
        if rising or (steps == 1).all():
            return NAMES_ROWS
        counts_bags = self.n_bags >= _MANY_NAMES and (values - values[0] == self.bag_of).all()
        if counts_bags:
            return NAMES_BAGS
        if not ((steps == 0) | (steps == 1)).all():
            return None
        runs = (values - values[0]).astype(np.int64)
        return NAMES_SETS if any(names_sets(runs, labels) for labels in self.labels) else None

    def against_words(self, codes: Array) -> str | None:
        values = np.where(codes >= 0, codes, np.nan)
        if self._copies(values):
            return COPIES_LABEL
        said = codes >= 0
        count, rows = len(np.unique(codes[said])), int(said.sum())
        if (count == rows and rows >= min(len(codes), 20) >= 4) or 0.95 * rows < count >= 50:
            return NAMES_ROWS
        if count == self.n_bags >= 6 and _decides(self.bag_of[said], codes[said]):
            return NAMES_BAGS
        return NAMES_SETS if any(names_sets(codes, labels) for labels in self.labels) else None

    @cached_property
    def _share_rows(self) -> Array:
        rows = np.flatnonzero(np.isfinite(self.shares).sum(axis=1)[self.bag_of])
        return rows[:: len(rows) // _SAMPLE_ROWS + 1]

    def _copies_share(self, values: Array) -> bool:
        rows = self._share_rows
        if len(rows) < _MANY_NAMES:
            return False
        shares = self.shares[self.bag_of[rows]]
        near = (abs(values[rows, None] / whole - shares) <= 0.006 for whole in (1, 100))
        return any((close.all(axis=0) & (np.ptp(shares, axis=0) > 0.05)).any() for close in near)

    def _copies(self, values: Array) -> bool:
        for codes, (rows, peers) in zip(self.labels, self._samples, strict=True):
            if (abs(values[rows] - values[peers]) > 0).any():
                continue
            both = (codes >= 0) & np.isfinite(values)
            distinct, own = np.unique(values[both], return_inverse=True)
            enough = both.sum() >= max(2 * len(distinct), (codes >= 0).sum() / 2)
            # Among many columns, one agrees with the first few labels by chance.
            chance = self.n_columns * 0.5 ** (int(both.sum()) - 1)
            enough &= len(distinct) > 1 and (chance < 0.05 or 2 * both.sum() > len(codes))
            if enough and _decides(own, codes[both]) and _decides(codes[both], own):
                return True
        return False


def names_sets(codes: Array, labels: Array, least: int = _MANY_NAMES) -> bool:
    """Whether a column has many repeated names, and the same name always has the same label."""
    both = (codes >= 0) & (labels >= 0)
    names, classes = len(np.unique(codes[both])), len(np.unique(labels[both]))
    many = classes > 1 and names >= max(least, 2 * classes)
    # The names must repeat, or they would decide any label.
    repeats = both.sum() - names >= max(least, names // 10)
    return bool(many and repeats and _decides(codes[both], labels[both]))


def _decides(cause: Array, effect: Array) -> bool:
    """Whether rows with the same cause always have the same effect."""
    seen = np.zeros(cause.max() + 1, effect.dtype)
    seen[cause] = effect
    return bool((seen[cause] == effect).all())
