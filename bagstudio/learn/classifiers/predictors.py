"""Fitted models as plain arrays. Each gives a score per class, and checks its arrays."""

from typing import Any, Protocol, runtime_checkable

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.progress import checkpoint
from bagstudio.learn.kernels.distances import BLOCK_VALUES, distance_blocks, gaussian, nearest
from bagstudio.learn.stored import require, shaped, stored

MAX_DEPTH = 48
MAX_NEIGHBOURS = 200


@runtime_checkable
class RowScorer(Protocol):
    """Anything that scores rows."""

    @property
    def width(self) -> int:
        """How many values a row takes on its way through."""

    def scores(self, X: Array) -> Array: ...


@stored("dense-layers")
class DenseLayers:
    """Affine layers with a rectifier between each two; one layer is a linear model."""

    weights: tuple[Array, ...]
    biases: tuple[Array, ...]

    def __post_init__(self) -> None:
        width = None
        for weights, bias in zip(self.weights, self.biases, strict=True):
            width = shaped(weights, width, None)[1]
            shaped(bias, width)
        require(width is not None, "there is no layer")

    @classmethod
    def linear(cls, weights: Array, bias: Array) -> "DenseLayers":
        return cls((np.ascontiguousarray(weights, np.float32),), (bias.astype(np.float32),))

    @property
    def width(self) -> int:
        return max(len(bias) for bias in self.biases)

    def scores(self, X: Array) -> Array:
        for depth, (weights, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            X = (np.maximum(X, 0) if depth else X) @ weights + bias
        return X


@stored("kernel-expansion")
class KernelExpansion:
    """A weighted sum of Gaussian bumps around ``centres``."""

    centres: Array
    gamma: float
    weights: Array
    bias: Array

    def __post_init__(self) -> None:
        shaped(self.weights, shaped(self.centres, None, None)[0], *shaped(self.bias, None))
        require(self.gamma > 0, "a kernel has no width")

    @property
    def width(self) -> int:
        return len(self.bias)

    def scores(self, X: Array) -> Array:
        blocks = distance_blocks(X, self.centres)
        sums = [gaussian(block, self.gamma) @ self.weights for _, block in blocks]
        return np.asarray(np.concatenate(sums) + self.bias)


@stored("trees")
class Trees:
    """The logarithm of the mean of decision trees, whose nodes share one numbering.

    A row goes to ``children[node, 1]`` if its ``features[node]`` exceeds ``thresholds[node]``. A
    negative child or root ``~leaf`` stands for that row of ``leaves``.
    """

    roots: Array
    features: Array
    thresholds: Array
    children: Array
    leaves: Array

    def __post_init__(self) -> None:
        (count,) = shaped(self.features, None, kinds="i", empty=True)
        shaped(self.thresholds, count, empty=True)
        shaped(self.children, count, 2, kinds="i", empty=True)
        shaped(self.roots, None, kinds="i")
        # Each node and leaf is reached exactly once, so no walk can go round in a circle.
        reached = np.sort(np.concatenate([self.roots, self.children.ravel()]))
        expected = np.arange(-shaped(self.leaves, None, None)[0], count)
        require(np.array_equal(reached, expected), "the nodes do not form trees")

    @classmethod
    def of(cls, fitted: list[Any], n_classes: int | None) -> "Trees":
        """From scikit-learn's trees, at most MAX_DEPTH deep: classification trees that were
        trained on codes, or without ``n_classes``, regression trees."""
        trees = [estimator.tree_ for estimator in fitted]
        starts = offsets_of([tree.node_count for tree in trees])
        pairs = [np.column_stack([tree.children_left, tree.children_right]) for tree in trees]
        is_leaf = np.concatenate(pairs)[:, 0] < 0
        number = np.where(is_leaf, -np.cumsum(is_leaf, dtype=int), np.cumsum(~is_leaf) - 1)
        number = number.astype(np.int32)
        children = np.concatenate(pairs) + np.repeat(starts[:-1], np.diff(starts))[:, None]
        leaves = []
        for estimator, tree in zip(fitted, trees, strict=True):
            leaves.append(np.zeros((tree.n_leaves, n_classes or 1), np.float32))
            columns = estimator.classes_.astype(int) if n_classes else [0]
            leaves[-1][:, columns] = tree.value[tree.children_left < 0, 0]
        return cls(
            number[starts[:-1]],
            np.concatenate([tree.feature for tree in trees])[~is_leaf].astype(np.int32),
            np.concatenate([tree.threshold for tree in trees])[~is_leaf],
            number[children[~is_leaf]],
            np.concatenate(leaves),
        )

    @property
    def width(self) -> int:
        return 4 * len(self.roots) * int(self.leaves.shape[1])

    def scores(self, X: Array) -> Array:
        return _log_shares(self.totals(X))

    def totals(self, X: Array) -> Array:
        """The sum of the leaves that each row reaches."""
        count = len(self.roots)
        nodes = np.repeat(self.roots, len(X))
        moving = np.flatnonzero(nodes >= 0)
        at, first = nodes[moving], moving % len(X) * X.shape[1]
        cells, children = X.ravel(), self.children.ravel()
        for _ in range(MAX_DEPTH):
            right = cells.take(first + self.features.take(at)) > self.thresholds.take(at)
            at = children.take(2 * at + right)
            nodes[moving] = at
            going = np.flatnonzero(at >= 0)
            if not len(going):
                break
            moving, at, first = moving.take(going), at.take(going), first.take(going)
        require(nodes.max() < 0, "a tree is too deep")
        return np.asarray(self.leaves.take(~nodes, axis=0).reshape(count, len(X), -1).sum(axis=0))


@stored("neighbours")
class Neighbours:
    """The logarithm of the ``k`` nearest examples' votes, of which the nearer count for more.

    ``votes`` is (examples, classes): each example's weight, in its class's column.
    """

    examples: Array
    votes: Array
    k: int

    def __post_init__(self) -> None:
        shaped(self.votes, shaped(self.examples, None, None)[0], None)
        require(1 <= self.k <= MAX_NEIGHBOURS, "the number of neighbours is out of range")

    @property
    def width(self) -> int:
        return self.k * int(self.votes.shape[1])

    def scores(self, X: Array) -> Array:
        found, squared = nearest(X, self.examples, self.k)
        closeness = 1 / (squared + 1e-3 * squared[:, -1:] + 1e-4)
        votes = np.einsum("ij,ijk->ik", closeness, self.votes[found])
        return _log_shares(votes * (found.shape[1] / votes.sum(axis=1, keepdims=True)))


@stored("class-distances")
class ClassDistances:
    """Minus the squared distance to each class's nearest example.

    Class ``k``'s examples begin at ``starts[k]``.
    """

    examples: Array
    starts: Array

    def __post_init__(self) -> None:
        shaped(self.starts, None, kinds="i")
        ends = np.append(self.starts, shaped(self.examples, None, None)[0])
        require(ends[0] == 0 and (np.diff(ends) > 0).all(), "a class has no example")

    @property
    def width(self) -> int:
        return len(self.starts)

    def scores(self, X: Array) -> Array:
        blocks = distance_blocks(X, self.examples)
        return -np.concatenate([np.minimum.reduceat(d, self.starts, axis=1) for _, d in blocks])


Predictor = DenseLayers | KernelExpansion | Trees | Neighbours | ClassDistances


def scores_of(predictor: RowScorer, values: Any) -> Array:
    """A predictor's scores for a matrix in memory or in files, a block at a time."""
    step = max(BLOCK_VALUES // max(predictor.width, values.shape[1]), 1)
    blocks = []
    for start in range(0, len(values), step):
        checkpoint()
        blocks.append(predictor.scores(np.asarray(values[start : start + step], np.float32)))
    return np.concatenate(blocks)


def _log_shares(votes: Array) -> Array:
    """Half a vote is spread over all classes, so that none is ever ruled out."""
    return np.asarray(np.log(votes + 0.5 / votes.shape[1]))
