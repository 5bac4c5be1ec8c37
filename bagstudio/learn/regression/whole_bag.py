"""Regression on a bag as a whole: kernels and trees on a vector that describes it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.progress import checkpoint
from bagstudio.learn.classifiers.predictors import MAX_DEPTH, Trees
from bagstudio.learn.kernels.bag_embeddings import Embedding, Extremes
from bagstudio.learn.kernels.bag_kernels import MAX_REFERENCES, EmbeddingKernels, KernelEnsemble
from bagstudio.learn.regression.problem import Member, Problem
from bagstudio.learn.solvers.kernel_ridge import fit_ridge
from bagstudio.learn.stored import shaped, stored

# Up to this many bags, each is a reference, and the kernel is exact.
_EXACT_BAGS = 1000
_WHITENED_ROWS = 3000
_TREE_FOLDS, _TREE_BAGS = 10, 3000
# Bags times features tried at a split: the work of one tree, which sets how many a fold gets.
_TREE_WORK = 1e6


@stored("whitened-means")
class WhitenedMeans:
    """The bag's mean instance, along axes that even out the spread of the training bags. Among
    correlated descriptors, that gives a say to their small differences."""

    axes: Array

    def __post_init__(self) -> None:
        shaped(self.axes, None, None)

    @classmethod
    def fit(cls, bags: Bags, means: Array, softening: float, within: float) -> "WhitenedMeans":
        """Whiten by the covariance of the ``means``, plus ``softening`` times their mean variance,
        plus ``within`` times the covariance inside bags. The last mutes the directions in which
        the instances of one bag differ, along which its mean is partly luck."""
        some = means[:: len(means) // _WHITENED_ROWS + 1]
        spread = (some - some.mean(axis=0)) / len(some) ** 0.5
        floor = softening * np.square(spread).sum() / means.shape[1] + 1e-12
        if within:
            step = bags.n_instances // _WHITENED_ROWS + 1
            inside = bags.values[::step] - means[bags.bag_of[::step]]
            spread = np.vstack([spread, inside * (within / len(inside)) ** 0.5])
        _, spreads, axes = np.linalg.svd(spread, full_matrices=False)
        return cls(np.ascontiguousarray(axes.T / np.sqrt(spreads**2 + floor), np.float32))

    def __call__(self, bags: Bags) -> Array:
        return np.asarray(bags.mean(bags.X) @ self.axes)

    def contributions(self, X: Array, direction: Array) -> Array:
        return np.asarray(X @ (self.axes @ direction))


@stored("bag-kernel-regression")
class BagKernel:
    """Kernel ridge regression on a bag embedding."""

    ensemble: KernelEnsemble

    def __call__(self, bags: Bags) -> Array:
        return self.ensemble(bags)[:, 0]


@stored("bag-trees")
class BagTrees:
    """Extremely randomised trees (Geurts et al. 2006) on the bag's statistics and size."""

    trees: Trees
    origin: float

    def __call__(self, bags: Bags) -> Array:
        totals = self.trees.totals(_statistics(bags))[:, 0].astype(float)
        return np.asarray(self.origin + totals / len(self.trees.roots))


def _statistics(bags: Bags) -> Array:
    return np.column_stack([Extremes()(bags), bags.sizes]).astype(np.float32)


def references_of(problem: Problem) -> Array:
    """The rising positions of the bags that kernels compare with."""
    count = len(problem.y)
    order = np.random.default_rng(problem.seed).permutation(count)
    return np.sort(order[: count if count <= _EXACT_BAGS else MAX_REFERENCES])


def fit_kernels(
    problem: Problem,
    name: str,
    embedding: Embedding,
    metric: str,
    rates: Sequence[float],
    C: float | None = None,
) -> Iterator[Member[BagKernel]]:
    """A member for each rate at which similarity falls with distance."""
    vectors, references = problem.per_bag(embedding), references_of(problem)
    kernels = EmbeddingKernels.fit(embedding, vectors[references], metric, rates)
    for gamma, kernel in zip(kernels.gammas, kernels.of_vectors(vectors), strict=True):
        fit = fit_ridge(kernel, references, problem.targets(problem.y), C)
        single = replace(kernels, gammas=(gamma,))
        ensemble = KernelEnsemble(single, fit.weights[None], fit.intercept + problem.y.mean())
        yield Member(name, BagKernel(ensemble), problem.baseline + fit.held_out[:, 0])


def fit_trees(problem: Problem, name: str) -> Member[BagTrees]:
    """Each fold's trees predict its held-out bags, and together they are the forest."""
    from sklearn.tree import ExtraTreeRegressor

    vectors, rng = problem.per_bag(_statistics), np.random.default_rng(problem.seed)
    tried = int(np.clip(vectors.shape[1] // 3, 1, 60))
    count = int(np.clip(_TREE_WORK / len(vectors) / tried, 3, 20))
    leaf, origin = min(len(vectors) // 1000 + 1, 3), float(problem.y.mean())
    held_out, forest = np.full(len(vectors), origin), []
    for train, test in problem.folds(_TREE_FOLDS):
        train = rng.permutation(train)[:_TREE_BAGS]
        known, hidden = np.asfortranarray(vectors[train]), vectors[test]
        for seed in rng.integers(2**31, size=count).tolist():
            checkpoint()
            tree = ExtraTreeRegressor(
                max_features=tried, max_depth=MAX_DEPTH, min_samples_leaf=leaf, random_state=seed
            )
            forest.append(tree.fit(known, problem.y[train] - origin, check_input=False))
            held_out[test] += tree.predict(hidden, check_input=False) / count
    return Member(name, BagTrees(Trees.of(forest, None), origin), held_out)
