"""Rows that have an order but no bags: each stays a bag, and is linked to the next."""

from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.texts import Texts
from bagstudio.core.words import quoted
from bagstudio.formats.spelling import NONE

_STRETCHES = 10


def linked_in_order(dataset: Dataset, order: Array, column: str) -> Dataset:
    """Link the rows in this ``order``, within each group.

    Without groups, stretches are held out whole: a lone hidden row could be read off its
    neighbours' labels, which a new sequence does not have.
    """
    groups = dataset.bags.groups
    if groups is not None:
        order = order[np.argsort(groups[order], kind="stable")]
    pairs = np.sort(np.column_stack([order[:-1], order[1:]]), axis=1)
    if groups is not None:
        pairs = pairs[groups[pairs[:, 0]] == groups[pairs[:, 1]]]
    note = f"There are no bags, so each row's neighbours are those next to it in {quoted(column)}."
    bags = replace(dataset.bags, links=pairs, ordered=False)
    dataset = replace(dataset, bags=bags, notes=(*dataset.notes, note))
    if groups is not None or dataset.recipe.group == NONE:
        return dataset
    count = min(_STRETCHES, len(order))
    names = tuple(f"stretch {number + 1}" for number in range(count))
    stretches = Texts(np.argsort(order) * count // len(order), names)
    return dataset.with_groups(stretches, f"stretches of {column}")
