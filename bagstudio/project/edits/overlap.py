"""What added data has in common with a project: columns in another spelling, and repeated rows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array, select_runs
from bagstudio.core.dataset import Dataset
from bagstudio.core.texts import Texts
from bagstudio.formats.spelling import column_key


def spelled_like(further: Dataset, first: Dataset) -> Dataset:
    """``further`` with the names that ``first`` has for the columns that are no features."""
    own, known = ([*data.bag_extras, *data.extras] for data in (further, first))
    by_key = {column_key(name): name for name in known if name not in own}
    names: dict[str, str] = {}
    for name in own:
        if name not in known and name not in names:
            names[name] = by_key.pop(column_key(name), name)

    def renamed(columns: Mapping[str, Texts]) -> dict[str, Texts]:
        return {names.get(name, name): cells for name, cells in columns.items()}

    bag = tuple(names.get(name, name) for name in further.recipe.bag)
    return replace(
        further,
        extras=renamed(further.extras),
        bag_extras=renamed(further.bag_extras),
        recipe=replace(further.recipe, bag=bag),
    )


def repeated_rows(dataset: Dataset, old: Array, new: Array) -> Array:
    """(2, repeats): rows of the ``old`` bags, and their repeats in the ``new`` namesakes.

    A file that is added again, or has grown since, starts every such bag with the same rows. Where
    only some bags agree, or all those rows are one and the same, it may be chance, and none counts.
    """
    bags = dataset.bags
    shared = np.minimum(bags.sizes[old], bags.sizes[new])
    rows = []
    for chosen in (old, new):
        every, cuts = select_runs(bags.offsets, chosen)
        sizes = np.diff(cuts)
        rows.append(every[np.arange(len(every)) < np.repeat(cuts[:-1] + shared, sizes)])
    before, again = (np.nan_to_num(bags.values[part], nan=np.inf) for part in rows)
    same = np.array_equal(before, again) and (again != again[0]).any()
    return np.array(rows) if same else np.empty((2, 0), int)
