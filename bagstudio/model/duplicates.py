"""Finding bags that show the same thing twice, so that no fold is tested on its own training."""

from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.progress import checkpoint
from bagstudio.model.familiar import Profile
from bagstudio.model.preprocess import Preprocess

# Past this many bags only exact copies are looked for, as comparing all pairs grows too fast.
MAX_COMPARED = 20_000
# More equal rows than this are a common combination of values, not copies of one object.
_MAX_COPIES = 20
_NEIGHBOURS = 12
_NEAR = 0.15


def keep_duplicates_together(dataset: Dataset) -> Dataset:
    """The dataset with groups that also join its duplicate and near-duplicate bags.

    Labels and truth play no part. ``--group none`` turns it off.
    """
    if dataset.recipe.group == "none" or len(dataset) < 3:
        return dataset
    pairs = _duplicate_pairs(dataset)
    before = np.arange(len(dataset)) if dataset.bags.groups is None else dataset.bags.groups
    pairs = before[pairs]
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    if not len(pairs):
        return dataset
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = int(before.max()) + 1
    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(size, size))
    joined = connected_components(graph, directed=False)[1][before]
    _, first, groups = np.unique(joined, return_index=True, return_inverse=True)
    old_names = dataset.bag_names if dataset.bags.groups is None else dataset.group_names
    moved = int(np.isin(before, pairs).sum())
    return replace(
        dataset,
        bags=replace(dataset.bags, groups=groups),
        group_names=tuple(old_names[group] for group in before[first]),
        group_source=f"{dataset.group_source or 'bag'}, with {moved} look-alikes kept together",
    )


def _duplicate_pairs(dataset: Dataset) -> Array:
    profile = Profile.of(Preprocess.fit(dataset)(dataset))
    _, first, kind, copies = np.unique(
        profile.prints, return_index=True, return_inverse=True, return_counts=True
    )
    copied = np.flatnonzero((copies[kind] <= _MAX_COPIES) | (dataset.bags.sizes > 1))
    pairs = [np.column_stack([copied, first[kind[copied]]])]
    if len(first) <= MAX_COMPARED:
        means = profile.means[first]
        spread = means.std(axis=0)
        scaled = (means - means.mean(axis=0)) / np.where(spread > 0, spread, 1)
        pairs.append(first[_close_pairs(scaled, _NEAR)])
    return np.concatenate(pairs)


def _close_pairs(points: Array, ratio: float) -> Array:
    """The pairs that are far closer to each other than either is to its other neighbours."""
    count = len(points)
    k = min(_NEIGHBOURS, count // 2)
    if k < 2:
        return np.zeros((0, 2), int)
    norms = np.einsum("ij,ij->i", points, points)
    nearest, squares = np.empty((count, k), int), np.empty((count, k))
    for start in range(0, count, 512):
        checkpoint()
        rows = np.arange(start, min(start + 512, count))
        block = norms[rows, None] + norms - 2 * points[rows] @ points.T
        block[rows - start, rows] = np.inf
        nearest[rows] = np.argpartition(block, k - 1, axis=1)[:, :k]
        squares[rows] = np.take_along_axis(block, nearest[rows], axis=1)
    reach = squares.max(axis=1)
    one, slot = np.nonzero(squares < ratio**2 * np.minimum(reach[:, None], reach[nearest]))
    return np.column_stack([one, nearest[one, slot]])
