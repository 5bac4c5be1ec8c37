"""Which of a column's categories get a feature of their own."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset

MAX_CATEGORIES = 500
# Rows times coded categories, up to which every column keeps MAX_CATEGORIES.
_MOST_VALUES = 32_000_000
_FEWEST_CATEGORIES = 24
# How often a column of pure noise may have a category that seems to go with a label.
_FALSE_ALARMS = 0.05
_FEWEST_CASES = 5


def chosen_levels(dataset: Dataset, codes: dict[int, Array]) -> dict[str, list[str]]:
    """The categories to code, given each row's category in the columns at some positions.

    Where there are too many, those that clearly go with a label come first, and then the commonest.
    """
    counts = {
        at: np.bincount(own[own >= 0], minlength=len(dataset.columns[at].values))
        for at, own in codes.items()
    }
    most = _room([int((own > 0).sum()) for own in counts.values()], dataset.bags.n_instances)
    levels = {}
    for at, count in counts.items():
        name, values = dataset.columns[at].name, dataset.columns[at].values
        seen = np.flatnonzero(count).tolist()
        if len(seen) > most:
            evidence = _evidence(dataset, codes[at], len(values))
            seen.sort(key=lambda code: (-evidence[code], -count[code], values[code]))
        levels[name] = sorted(values[code] for code in seen[:most])
    return levels


def _room(sizes: list[int], rows: int) -> int:
    """How many categories a column may keep, so that the coded rows fit in memory."""
    options = np.arange(_FEWEST_CATEGORIES, MAX_CATEGORIES + 1)
    widths = np.minimum(options[:, None], sizes).sum(axis=1)
    return int(options[widths * rows <= _MOST_VALUES].max(initial=_FEWEST_CATEGORIES))


def _evidence(dataset: Dataset, codes: Array, count: int) -> Array:
    """For each category, by how many standard errors the labels of its bags, or of its rows,
    differ from the others'; 0 where that could be chance, given how many are tested."""
    from scipy.sparse import csr_array
    from scipy.special import ndtri

    labels, rows = dataset.labels, np.flatnonzero(codes >= 0)
    has = csr_array((np.ones(len(rows)), (rows, codes[rows])), shape=(len(codes), count))
    painted, stated = np.flatnonzero(labels.instances >= 0), np.flatnonzero(labels.stated)
    of_rows = labels.instances[painted, None] == np.arange(len(labels.classes))
    of_bags = np.column_stack([labels.values, np.nan_to_num(labels.numbers)])[stated]
    in_bags = (dataset.bags.membership @ has)[stated].sign()
    scores = np.zeros(count)
    for present, values in ((has[painted], of_rows), (in_bags, of_bags)):
        if not len(values) or not (varied := values.std(axis=0) > 0).any():
            continue
        standard = values[:, varied] - values[:, varied].mean(axis=0)
        standard /= standard.std(axis=0)
        cases = present.sum(axis=0)
        error = np.sqrt(np.maximum(cases * (1 - cases / len(values)), 1))
        own = np.abs(present.T @ standard).max(axis=1) / error
        bar = -ndtri(_FALSE_ALARMS / (2 * count * varied.sum()))
        scores = np.maximum(scores, own * (own > bar) * (cases >= _FEWEST_CASES))
    return scores
