"""Finding bags that are parts of one series, so that no fold is tested between its training bags.

Neighbours in a series are alike and often share a label. A bag that is hidden alone can therefore
be read off its neighbours, which a new series does not offer.
"""

from collections.abc import Iterator

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bag_rules import windows_along
from bagstudio.core.dataset import Dataset
from bagstudio.core.media import TABLE
from bagstudio.core.texts import Texts
from bagstudio.core.words import natural_ranks
from bagstudio.formats.roles.dates import are_numeric_dates, are_written_dates
from bagstudio.formats.roles.sequence import places_in_order
from bagstudio.formats.spelling import NONE, name_words, named
from bagstudio.formats.table.numbers import is_number
from bagstudio.model.preprocess import Preprocess

STRETCHES = 10
_INPUT_ORDER = "the input"
_ORDER_WORDS = frozenset(
    {"time", "timestamp", "t", "ts", "day", "week", "step", "frame", "cycle", "epoch", "hour"}
)
# Several machines may be logged in turn, so that a row's own neighbour is a few rows away.
_LAGS = 8
_SAMPLE_BAGS, _SAMPLE_ROWS = 5000, 50_000
# Standard errors of a correlation beyond which it is no luck: over all features, and for one.
_POOLED_Z, _SINGLE_Z = 3.5, 5.0
# In thousands of bags even a trace is significant. Without times, weaker ones are no series.
_POOLED_LEAST, _SINGLE_LEAST = 0.1, 0.3
# The squared step from row to row is about the same within a window of a series as into the next.
_BORDER_STEP = 2.0
# Above this correlation with the previous bag, a feature drifts rather than comes in families.
_DRIFTING = 0.9


def keep_stretches_together(dataset: Dataset) -> Dataset:
    """The dataset with ten stretches as its groups, if its labelled bags lie along one series.

    Present groups stay whole. ``group="none"`` turns it off.
    """
    labelled = dataset.labels.labelled
    if dataset.recipe.group == NONE or labelled.sum() < 2:
        return dataset
    groups = dataset.bags.fold_groups
    ungrouped = dataset.bags.groups is None or len(np.unique(groups[labelled])) < 2
    if ungrouped and (declared := _declared_order(dataset)) is not None:
        return _in_stretches(dataset, np.arange(len(dataset)), *declared)
    if len(np.unique(groups[labelled])) <= STRETCHES:
        return dataset
    for places, along, timed in _possible_orders(dataset):
        # Links say which rows are related, and linked rows are often listed side by side.
        if dataset.bags.links_cross_bags and not timed:
            break
        if _follow_each_other(places[labelled], groups[labelled]):
            bags = np.flatnonzero(labelled)[np.argsort(places[labelled], kind="stable")]
            sample = _one_per_group(dataset, bags, groups)
            if _neighbours_are_alike(sample, timed) and (timed or not _are_listed_objects(sample)):
                if dataset.bags.groups is not None:
                    along += f", keeping each {dataset.group_source or 'group'} whole"
                return _in_stretches(dataset, groups, places, along)
    return dataset


def has_guessed_stretches(dataset: Dataset) -> bool:
    """Whether only the order of the file made the groups. A list that is sorted by source looks
    like a series too, and new bags may then come from an old source as well as from a new one."""
    guessed = dataset.group_source == f"stretches of {_INPUT_ORDER}"
    return guessed and not dataset.recipe.rule


def _declared_order(dataset: Dataset) -> tuple[Array, str] | None:
    """Each bag's place in the series that the user named, and the name of its order."""
    recipe = dataset.recipe
    if (along := windows_along(recipe.rule)) is not None:
        # Windows are stored in their order.
        return np.arange(len(dataset), dtype=float), along or _INPUT_ORDER
    order = named(recipe.order)
    if order is None or len(dataset) < dataset.bags.n_instances:
        return None
    places = _bag_places(dataset, order)
    return _input_places(dataset) if places is None else places, order


def _possible_orders(dataset: Dataset) -> Iterator[tuple[Array, str, bool]]:
    """Each bag's place by each column of times. Then in the input, by name, and by each running
    number, wherever the labels come in spells: a file may have been sorted by class. With each
    order come its name, and whether the data has times."""
    columns = {**dataset.bag_extras, **dataset.extras}
    timed = False
    for name, cells in columns.items():
        holds_times = name == dataset.recipe.order or _holds_times(name, cells)
        if holds_times and (places := _bag_places(dataset, name)) is not None:
            timed = True
            yield places, name, timed
    places = _input_places(dataset)
    codes, measured = dataset.labels.codes, dataset.labels.measured
    if measured.any():
        numbers = dataset.labels.numbers
        codes = np.where(measured, numbers > np.nanmedian(numbers), -1)
    if not (codes >= 0).any():
        codes = dataset.labels.instances[dataset.bags.offsets[:-1]]
    if timed or _come_in_spells(codes[np.argsort(places)]):
        yield places, _INPUT_ORDER, timed
    for places, along in _numberings(dataset):
        if _come_in_spells(codes[np.argsort(places, kind="stable")]):
            yield places, along, timed


def _numberings(dataset: Dataset) -> Iterator[tuple[Array, str]]:
    for name, cells in dataset.extras.items():
        numbers = name in dataset.recipe.ignore and all(map(is_number, cells.values[:200]))
        if numbers and (places := _bag_places(dataset, name)) is not None:
            yield places, name
    if len(dataset) < dataset.bags.n_instances:
        yield np.array(natural_ranks(dataset.bag_names), float), "the bags' names"


def _holds_times(name: str, cells: Texts) -> bool:
    if len(cells.values) <= STRETCHES:
        return False
    if not _ORDER_WORDS.isdisjoint(name_words(name)) or are_written_dates(cells.values):
        return True
    head = places_in_order(cells.values[:200])[0]
    return bool(np.isfinite(head).all()) and are_numeric_dates(name, head, np.zeros(len(head), int))


def _input_places(dataset: Dataset) -> Array:
    return dataset.bags.min(dataset.rows).astype(float)


def _bag_places(dataset: Dataset, name: str) -> Array | None:
    """Where each bag starts in a column. None if bags span much of it, as series of their own."""
    per_row = name in dataset.extras
    cells = dataset.extras[name] if per_row else dataset.bag_extras.get(name)
    if cells is None:
        return None
    values = np.append(places_in_order(cells.values)[0], np.nan)[cells.codes]
    starts = dataset.bags.offsets[:-1] if per_row else np.arange(len(dataset))
    first, last = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    known = np.isfinite(first)
    if known.mean() < 0.9:
        return None
    short = np.median((last - first)[known]) * STRETCHES < np.ptp(first[known])
    return np.where(known, first, np.nanmax(first)) if short else None


def _come_in_spells(codes: Array) -> bool:
    """Whether classes last for a while and then return. A file sorted by class has no spells."""
    codes = codes[codes >= 0]
    shares = np.bincount(codes) / max(len(codes), 1)
    changes, by_chance = np.count_nonzero(np.diff(codes)), len(codes) * (1 - shares @ shares)
    return bool(2 * np.count_nonzero(shares) <= changes < by_chance - 2 * np.sqrt(by_chance))


def _follow_each_other(places: Array, groups: Array) -> bool:
    """Whether the usual group covers only a small part of the order."""
    order = np.lexsort((places, groups))
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    spans = np.maximum.reduceat(places[order], starts) - places[order][starts]
    return bool(np.median(spans) * STRETCHES < np.ptp(places))


def _one_per_group(dataset: Dataset, bags: Array, groups: Array) -> Dataset:
    """The first of these bags in each group, in this order; of many, those in the middle."""
    bags = bags[np.sort(np.unique(groups[bags], return_index=True)[1])]
    start = max(len(bags) - _SAMPLE_BAGS, 0) // 2
    return dataset[bags[start : start + _SAMPLE_BAGS]]


def _are_listed_objects(sample: Dataset) -> bool:
    """Whether the bags are separate things that are listed by family, as compounds often are.

    Each then has a measurement of its own, its rows are in no order and unlike those of the next
    bag, and no feature drifts. Windows of a series fail one of these.
    """
    labels, bags = sample.labels, sample.bags
    if sample.medium != TABLE or bags.streamed or bags.n_instances < 2 * len(bags):
        return False
    if not labels.measured.all() or np.mean(np.diff(labels.numbers) == 0) > 0.25:
        return False
    coded = Preprocess.fit(sample)(sample[: np.searchsorted(bags.offsets, _SAMPLE_ROWS) + 1])
    rows = coded.X[:, coded.X.std(axis=0) > 0]
    rows = ((rows - rows.mean(axis=0)) / rows.std(axis=0)).clip(-2.5, 2.5)
    means, inner = coded.mean(rows), np.diff(coded.bag_of) == 0
    steps = np.square(np.diff(rows, axis=0)).sum(axis=1)
    # The mean squared distance between any two rows of a bag, added up over the steps.
    shuffled = 2 * np.square(rows - means[coded.bag_of]).sum()
    unordered = steps[inner].sum() > 0.8 * shuffled
    if not unordered or inner.all() or steps[~inner].mean() < _BORDER_STEP * steps[inner].mean():
        return False
    wander = np.square(np.diff(means, axis=0)).mean(axis=0)
    return bool((wander >= 2 * (1 - _DRIFTING) * means.var(axis=0)).all())


def _neighbours_are_alike(sample: Dataset, timed: bool) -> bool:
    """Whether the bags' features are serially correlated beyond what their labels explain."""
    coded = Preprocess.fit(sample)(sample)
    means = np.vstack([block.mean(block.X) for _, block in coded.blocks()]).astype(float)
    labels = sample.labels
    shares = labels.instance_counts() / sample.bags.sizes[:, None]
    numbers = np.nan_to_num(labels.numbers)
    known = np.column_stack([np.ones(len(means)), labels.values, shares, numbers])
    rest = means - known @ np.linalg.lstsq(known, means)[0]
    varied = rest.std(axis=0) > 1e-6 * abs(means).max(axis=0)
    # Clipped, so that two outliers side by side are no series.
    rest = (rest[:, varied] / rest[:, varied].std(axis=0)).clip(-2.5, 2.5)
    for lag in range(1, min(_LAGS, len(rest) // STRETCHES) + 1 if varied.any() else 0):
        products = rest[lag:] * rest[:-lag]
        pooled, root = products.mean(axis=1), np.sqrt(len(products))
        strongest = products.mean(axis=0).max()
        if not timed and pooled.mean() < _POOLED_LEAST and strongest < _SINGLE_LEAST:
            continue
        if pooled.mean() * root > _POOLED_Z * pooled.std() or strongest * root > _SINGLE_Z:
            return True
    return False


def _in_stretches(dataset: Dataset, groups: Array, places: Array, along: str) -> Dataset:
    """Cut the order into stretches with equally many labelled bags, keeping ``groups`` whole."""
    starts = np.full(groups.max() + 1, np.inf)
    np.minimum.at(starts, groups, places)
    places = starts[groups]
    known = np.sort(places[dataset.labels.labelled])
    cuts = np.unique(known[np.arange(1, STRETCHES) * len(known) // STRETCHES])
    codes = np.searchsorted(cuts[cuts > known[0]], places, "right")
    names = tuple(f"stretch {number + 1}" for number in range(STRETCHES))
    return dataset.with_groups(Texts(codes, names), f"stretches of {along}")
