"""Finding bags that show the same thing twice, so that no fold is tested on its own training."""

import numpy as np

from bagstudio.core.arrays import Array, components
from bagstudio.core.dataset import Dataset
from bagstudio.core.texts import Texts
from bagstudio.learn.kernels.distances import nearest
from bagstudio.media.lookup import medium_of
from bagstudio.model.preprocess import Preprocess
from bagstudio.model.training_fingerprint import Profile

# Past this many bags only exact copies are looked for, as comparing all pairs grows too fast.
MAX_COMPARED = 20_000
# More bags than this that look alike are a common pattern, not copies of one object.
_MAX_COPIES = 30
_NEIGHBOURS = 12
_SAMPLE_ROWS = 4096
# Near copies lie within this part of the distance to the last of their neighbours.
_NEAR = 0.15


def keep_duplicates_together(dataset: Dataset) -> Dataset:
    """The dataset with groups that also join duplicates and near-duplicates among its labelled
    bags. ``group="none"`` turns it off."""
    labelled = np.flatnonzero(dataset.labels.labelled)
    if dataset.recipe.group == "none" or len(labelled) < 3:
        return dataset
    before = dataset.bags.fold_groups
    bag_pairs = labelled[_duplicate_pairs(dataset[labelled])]
    bag_pairs = bag_pairs[before[bag_pairs[:, 0]] != before[bag_pairs[:, 1]]]
    if not len(bag_pairs):
        return dataset
    joined = components(before[bag_pairs], int(before.max()) + 1)[before]
    source = "bag" if dataset.bags.groups is None else dataset.group_source or "group"
    source += f", keeping {len(np.unique(bag_pairs)):,} look-alikes together"
    return dataset.with_groups(Texts(joined, dataset.named_groups.values), source)


def _duplicate_pairs(dataset: Dataset) -> Array:
    profile = Profile.of(Preprocess.fit(dataset)(dataset))
    _, first, kind, copies = np.unique(
        profile.hashes, return_index=True, return_inverse=True, return_counts=True
    )
    repeated = (copies[kind] > 1) & ((copies[kind] <= _MAX_COPIES) | (dataset.bags.sizes > 1))
    if repeated.any() and _alike_by_chance(dataset, copies):
        repeated &= dataset.bags.sizes > 1
    exact = np.column_stack([np.flatnonzero(repeated), first[kind[repeated]]])
    if not 3 <= len(first) <= MAX_COMPARED:
        return exact
    first.sort()
    near = _near_pairs(dataset, first, profile.means[first])
    if len(near):
        chains, codes = components(near, len(first)), dataset.labels.codes[first]
        patterns = (np.bincount(chains) > _MAX_COPIES) | _hold_a_class(codes, chains)
        near = near[~patterns[chains[near[:, 0]]]]
        if _classes_are_objects(codes, chains):
            return exact
    return np.concatenate([exact, first[near]])


def _alike_by_chance(dataset: Dataset, copies: Array) -> bool:
    """Whether the columns have so few values that different rows must often agree in all."""
    rows = dataset.bags.thinned(_SAMPLE_ROWS)
    expected, found = float(len(dataset)) ** 2, (copies * (copies - 1.0)).sum()
    for column in rows.T:
        counts = np.unique(column, return_counts=True)[1]
        expected *= (counts * (counts - 1)).sum() / max(len(rows) * (len(rows) - 1), 1)
        # Columns depend on each other, so chance gives many more pairs than their product.
        if expected < found / 20:
            return False
    return True


def _near_pairs(dataset: Dataset, bags: Array, means: Array) -> Array:
    centre, spread = means.mean(axis=0, dtype=float), means.std(axis=0, dtype=float)
    points = ((means - centre) / np.where(spread > 0, spread, 1)).astype(np.float32)
    count = min(_NEIGHBOURS, len(bags) - 1)
    others, squares = nearest(points, points, count, skip_self=True)
    pairs = np.column_stack([np.arange(len(bags)).repeat(count), others.ravel()])
    reach = _reach(np.asarray(dataset.labels)[bags], others, squares)[pairs].min(axis=1)
    # In few dimensions close pairs arise by chance; this keeps that to one data set in a hundred.
    near = min(_NEAR, (0.01 / len(pairs)) ** (1 / max(int(np.count_nonzero(spread)), 1)))
    close = squares.ravel() < near**2 * reach
    # The search rounds small distances to zero, so these are measured again.
    gaps = points[pairs[close, 0]] - points[pairs[close, 1]]
    close[close] = np.square(gaps).sum(axis=1) < near**2 * reach[close]
    return np.concatenate([pairs[close], medium_of(dataset).look_alikes(bags, pairs)])


def _reach(codes: Array, others: Array, squares: Array) -> Array:
    """How far each bag's neighbourhood goes. That of a small, distinct class ends with the class,
    or all its bags would seem copies beside those of the next."""
    same = codes[others] == codes[:, None]
    whole = same.sum(axis=1) == np.bincount(codes)[codes] - 1
    return np.asarray(np.where(same | ~whole[:, None], squares, 0).max(axis=1))


def _hold_a_class(codes: Array, chains: Array) -> Array:
    """Whether each chain holds every bag of some class: then it is what the class looks like."""
    pairs = np.unique(np.column_stack([codes, chains])[codes >= 0], axis=0)
    alone = np.bincount(pairs[:, 0])[pairs[:, 0]] == 1
    several = np.bincount(codes[codes >= 0])[pairs[:, 0]] > 1
    return np.isin(np.arange(chains.max() + 1), pairs[alone & several, 1])


def _classes_are_objects(codes: Array, chains: Array) -> bool:
    """Many classes of only a few look-alikes each, as with faces: knowing an object again is then
    the task itself, and holding out all its shots would leave nothing to learn it from."""
    pairs = np.unique(np.column_stack([codes, chains])[codes >= 0], axis=0)
    spread = np.unique(pairs[:, 0], return_counts=True)[1]
    return len(spread) >= 10 and bool(np.median(spread) < 5)
