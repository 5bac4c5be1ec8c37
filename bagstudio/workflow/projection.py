"""All the instances in a few dimensions, for the scatter and for comparing bags."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.progress import report
from bagstudio.model.preprocess import Preprocess

Method = Literal["pca", "tsne"]
TSNE_POINTS = 3000
_SAMPLE_ROWS = 4000
_BLOCK_CELLS = 4 << 20
_STAGE = "Placing the instances"


@dataclass(frozen=True, eq=False)
class Projection:
    """The instances as points in a plane.

    ``xy`` is (instances, 2), in the dataset's order; ``caption`` says what the axes mean.
    """

    xy: Array
    caption: str


def project(dataset: Dataset, method: Method = "pca") -> Projection:
    """The instances on a plane. No label is used."""
    if method == "tsne" and dataset.bags.n_instances > 4:
        points, _ = principal(dataset, 24)
        return Projection(_tsne(points), "Only short distances have a meaning")
    points, explained = principal(dataset, 2)
    return Projection(points, f"The axes hold {explained:.0%} of the variation")


def principal(dataset: Dataset, count: int) -> tuple[Array, float]:
    """The instances' first principal components, and the part of the variance that they hold.

    The axes come from a sample, and the features are read in blocks, so they may be of any size.
    """
    preprocess = Preprocess.fit(dataset)
    code, values = preprocess.coder(dataset.columns), dataset.bags.values
    random = np.random.default_rng(0)
    sample = code(values[_sample(len(values), random, _SAMPLE_ROWS)]).astype(float)
    centre, spread = sample.mean(axis=0), sample.std(axis=0)
    # A rare category or word would become an outlier if it were given unit variance.
    spread[len(preprocess.fill) :] = 1
    spread[spread <= 1e-9 * np.abs(centre)] = np.inf
    sample = ((sample - centre) / spread).astype(np.float32)
    axes = _axes(sample, count, random)
    explained = np.square(sample @ axes).sum() / max(np.square(sample).sum(), 1e-12)
    weights, middle = (axes / spread[:, None]).astype(np.float32), centre.astype(np.float32)
    points = np.empty((len(values), count), np.float32)
    for block in _blocks(len(values), max(preprocess.width, values.shape[1])):
        points[block] = (code(values[block]) - middle) @ weights
    return points, float(min(explained, 1))


def _sample(total: int, random: np.random.Generator, size: int) -> Array:
    return np.sort(random.choice(total, min(total, size), replace=False))


def _blocks(total: int, width: int) -> Iterator[slice]:
    step = max(1, _BLOCK_CELLS // max(width, 1))
    for start in range(0, total, step):
        report(_STAGE, start, total)
        yield slice(start, start + step)


def _axes(sample: Array, count: int, random: np.random.Generator) -> Array:
    """(features, count) principal axes by subspace iteration; those past the rank are zero.

    A table opens on the scatter, and importing scikit-learn's PCA would more than double that
    wait (see docs/benchmarks.md).
    """
    basis = random.standard_normal((sample.shape[1], count + 10)).astype(np.float32)
    for _ in range(5):
        basis = np.linalg.qr(sample.T @ (sample @ basis))[0]
    found = basis @ np.linalg.svd(sample @ basis, full_matrices=False)[2][:count].T
    return np.pad(found, ((0, 0), (0, count - found.shape[1])))


def _tsne(points: Array) -> Array:
    """t-SNE of a sample; every other instance goes among its three nearest in the sample."""
    from sklearn.manifold import TSNE
    from sklearn.neighbors import NearestNeighbors

    chosen = _sample(len(points), np.random.default_rng(0), TSNE_POINTS)
    anchors = points[chosen]
    if not np.ptp(anchors, axis=0).any():
        return np.zeros((len(points), 2), np.float32)
    report("Running t-SNE")
    perplexity = min(30, (len(anchors) - 1) / 3)
    placed = TSNE(perplexity=perplexity, max_iter=500, random_state=0).fit_transform(anchors)
    xy = np.empty((len(points), 2), np.float32)
    if len(chosen) < len(points):
        search = NearestNeighbors(n_neighbors=3).fit(anchors)
        for block in _blocks(len(points), 400):
            distances, nearest = search.kneighbors(points[block])
            # A neighbour on another island must not drag the point into the sea between them.
            apart = np.linalg.norm(placed[nearest] - placed[nearest[:, :1]], axis=2)
            weights = (apart < np.ptp(placed) / 20) / (distances + 1e-6)
            weights /= weights.sum(axis=1, keepdims=True)
            xy[block] = (weights[..., None] * placed[nearest]).sum(axis=1)
    xy[chosen] = placed
    return xy
