"""Rows that lie along an order: their places in it, and links from each to the next."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.words import quoted
from bagstudio.formats.days import readings
from bagstudio.formats.table.numbers import number, plain_numbers, telling_marks

_FIRST_DAY, _LAST_DAY = 19_000_101, 21_001_231


def places_in_order(cells: Sequence[str]) -> tuple[Array, bool]:
    """Numbers as they are and dates as days, with NaN for anything else; and whether they are
    dates. A clock time without a date is a fraction of day 0, and no date."""
    mark = "," if telling_marks(cells) == {","} else "."
    numbers = plain_numbers(cells, mark)
    compact = numbers is not None and ((numbers >= _FIRST_DAY) & (numbers <= _LAST_DAY)).all()
    if numbers is None or compact:
        days = readings(cells)[0]
        if np.isfinite(days).all() if compact else 2 * np.isfinite(days).sum() > len(days):
            return days, bool((abs(days) >= 1).any())
    if numbers is None:
        numbers = np.array([number(cell, mark) for cell in cells], float)
    return np.where(np.isfinite(numbers), numbers, np.nan), False


def linked_in_order(dataset: Dataset, order: Array, column: str) -> Dataset:
    """Link each row to the next in this ``order``, within each group."""
    groups = dataset.bags.groups
    if groups is not None:
        order = order[np.argsort(groups[order], kind="stable")]
    pairs = np.sort(np.column_stack([order[:-1], order[1:]]), axis=1)
    if groups is not None:
        pairs = pairs[groups[pairs[:, 0]] == groups[pairs[:, 1]]]
    note = f"There are no bags, so each row's neighbours are those next to it in {quoted(column)}."
    return replace(dataset, bags=replace(dataset.bags, links=pairs, ordered=False)).with_notes(note)
