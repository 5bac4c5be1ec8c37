"""Bag embeddings: a bag of any size becomes one vector.

Each also says what single instances contribute to a linear function of that vector.
"""

from itertools import pairwise
from typing import Protocol, runtime_checkable

import numpy as np

from bagstudio.core.arrays import Array, offsets_of, runs_by_size
from bagstudio.core.bags import Bags
from bagstudio.core.progress import checkpoint
from bagstudio.learn.classifiers.predictors import KernelExpansion
from bagstudio.learn.kernels.bag_distances import closest, mean_by_bag, reduce_by_bag
from bagstudio.learn.kernels.distances import distance_blocks, gaussian, nearest
from bagstudio.learn.kernels.landmarks import Nystroem, kernel_gamma, landmarks_of, prototypes
from bagstudio.learn.sampling import sample, sample_rows
from bagstudio.learn.stored import require, shaped, stored

# Bags are handled in runs of this many instances, which bounds the memory of any embedding.
RUN_ROWS = 16_384
# A set kernel's gamma, over the median squared distance between instances.
WIDE, NARROW = 1.5, 4.5
_GRAPH_SAMPLE = 256


@runtime_checkable
class Embedding(Protocol):
    def __call__(self, bags: Bags) -> Array:
        """(bags, width), for bags in memory."""

    def contributions(self, X: Array, direction: Array) -> Array:
        """(instances, classes): how far each moves a bag along a (width, classes) direction."""


def embed(embedding: Embedding, bags: Bags) -> Array:
    """Embed any number of bags, in memory or in files."""
    return np.concatenate([embedding(block) for _, block in bags.blocks(RUN_ROWS)])


def _gaussian_sums(X: Array, centres: Array, gamma: float, weights: Array) -> Array:
    weights = weights.astype(np.float32)
    return KernelExpansion(centres, gamma, weights, np.zeros_like(weights[0])).scores(X)


@stored("extremes")
class Extremes:
    """Each feature's minimum, maximum and mean."""

    def __call__(self, bags: Bags) -> Array:
        whole = [(slice(0, bags.n_instances), bags.X)]
        parts = (
            reduce_by_bag(bags, whole, np.minimum),
            reduce_by_bag(bags, whole, np.maximum),
            mean_by_bag(bags, whole),
        )
        return np.hstack(parts)

    def contributions(self, X: Array, direction: Array) -> Array:
        # Only a value below the feature's mean of 0 is likely to be a minimum, and so on.
        low, high, mean = np.split(direction.astype(np.float32), 3)
        return np.asarray(X @ (low + mean) + np.maximum(X, 0) @ (high - low))


@stored("closeness")
class Closeness:
    """The Gaussian similarity of each point to the bag's nearest instance."""

    points: Array
    gamma: float

    def __post_init__(self) -> None:
        shaped(self.points, None, None)
        require(self.gamma > 0, "a kernel has no width")

    @classmethod
    def fit(cls, bags: Bags, count: int, gamma: float | None, seed: int) -> "Closeness":
        points = landmarks_of(bags, count, seed)
        return cls(points, gamma or 2 * kernel_gamma(points, seed))

    def __call__(self, bags: Bags) -> Array:
        return gaussian(closest(bags, self.points), self.gamma)

    def contributions(self, X: Array, direction: Array) -> Array:
        return _gaussian_sums(X, self.points, self.gamma, direction)


@stored("kernel-mean")
class KernelMean:
    """The sum of the instances in a Gaussian kernel's space, scaled to length 1, so that inner
    products are the normalised set kernel. Several ``bases`` on the same landmarks give the sum
    of their kernels. With ``graph``, the instances are weighted by ``graph_weights``. If
    ``averaged``, the sum is divided by the instances' total weight instead."""

    bases: tuple[Nystroem, ...]
    graph: bool = False
    averaged: bool = False

    def __post_init__(self) -> None:
        require(len({basis.landmarks.shape for basis in self.bases}) == 1, "landmarks differ")

    @classmethod
    def fit(
        cls,
        bags: Bags,
        count: int,
        gamma: float | None,
        seed: int,
        *,
        graph: bool = False,
        rates: tuple[float, ...] = (WIDE, NARROW),
    ) -> "KernelMean":
        """Without ``gamma``, there is a kernel for each of the ``rates``."""
        points = landmarks_of(bags, count, seed)
        gammas = [gamma] if gamma else (kernel_gamma(points, seed) * np.array(rates)).tolist()
        return cls(tuple(Nystroem.on(points, gamma) for gamma in gammas), graph)

    def __call__(self, bags: Bags) -> Array:
        weights = graph_weights(bags) if self.graph else None
        blocks = distance_blocks(bags.X, self.bases[0].landmarks)
        chunks = ((rows, self._similarities(block, rows, weights)) for rows, block in blocks)
        sums = np.split(reduce_by_bag(bags, chunks, np.add), len(self.bases), axis=1)
        parts = [total @ basis.whitening for total, basis in zip(sums, self.bases, strict=True)]
        if self.averaged:
            totals = bags.sizes if weights is None else bags.sum(weights)
            return np.asarray(np.hstack(parts) / totals[:, None], np.float32)
        # The floor keeps a bag that is far from every landmark at the origin.
        return np.hstack([p / (np.linalg.norm(p, axis=1, keepdims=True) + 1e-6) for p in parts])

    def _similarities(self, squared: Array, rows: slice, weights: Array | None) -> Array:
        rates = np.array([basis.gamma for basis in self.bases], np.float32)
        values = np.multiply(squared[:, None], -rates[:, None]).reshape(len(squared), -1)
        np.exp(np.maximum(values, -40, out=values), out=values)
        return np.asarray(values if weights is None else values * weights[rows, None])

    def contributions(self, X: Array, direction: Array) -> Array:
        parts = zip(
            self.bases, np.split(direction.astype(np.float32), len(self.bases)), strict=True
        )
        weights = np.vstack([basis.whitening @ part for basis, part in parts])
        blocks = distance_blocks(X, self.bases[0].landmarks)
        return np.vstack(
            [self._similarities(block, rows, None) @ weights for rows, block in blocks]
        )


def graph_weights(bags: Bags) -> Array:
    """For each instance, one over the number of its bag's instances, itself included, that are
    nearer to it than the mean distance in the bag. In a large bag, a sample of them is counted."""
    weights = np.empty(bags.n_instances, np.float32)
    for _, rows in runs_by_size(bags.offsets):
        checkpoint()
        stack = others = bags.X[rows] - bags.X[rows[:, :1]]
        if rows.shape[1] > _GRAPH_SAMPLE:
            picked = [sample_rows(bags.X[own], _GRAPH_SAMPLE) for own in rows]
            others = np.take_along_axis(stack, np.array(picked)[:, :, None], axis=1)
        apart = stack @ (-2 * others.transpose(0, 2, 1))
        apart += np.square(stack).sum(axis=2)[:, :, None]
        apart += np.square(others).sum(axis=2)[:, None]
        np.sqrt(np.maximum(apart, 0, out=apart), out=apart)
        pairs = max((rows.shape[1] - 1) * others.shape[1], 1)
        # Just short of the mean, as rounding would otherwise put equal distances on either side.
        limits = 0.999 * apart.sum(axis=(1, 2), dtype=np.float64, keepdims=True) / pairs
        weights[rows] = 1 / (apart < limits).sum(axis=2).clip(1)
    return weights


@stored("vocabulary")
class Vocabulary:
    """k-means centres. An instance is an occurrence of its nearest word."""

    words: Array

    def __post_init__(self) -> None:
        shaped(self.words, None, None)

    @classmethod
    def fit(cls, bags: Bags, count: int | None, seed: int) -> "Vocabulary":
        """Without a ``count``, the vocabulary grows with the root of the number of instances."""
        return cls(prototypes(bags, count or min(int(2 * bags.n_instances**0.5), 256), seed))

    def nearest_word(self, X: Array) -> Array:
        return nearest(X, self.words)[0][:, 0]

    def counts(self, bags: Bags) -> Array:
        """(bags, words)."""
        cells = bags.bag_of * len(self.words) + self.nearest_word(bags.X)
        return np.bincount(cells, minlength=len(bags) * len(self.words)).reshape(len(bags), -1)

    def __call__(self, bags: Bags) -> Array:
        """The square roots of the words' shares, between which distances are Hellinger's."""
        return np.sqrt(self.counts(bags) / bags.sizes[:, None]).astype(np.float32)

    def contributions(self, X: Array, direction: Array) -> Array:
        return np.asarray(direction[self.nearest_word(X)])


@stored("concept-rules")
class ConceptRules:
    """Yes or no for each rule: a bag holds between ``low`` and ``high`` instances of a concept.

    The concepts are the words of several vocabularies, from coarse to fine, numbered in turn.
    """

    vocabularies: tuple[Vocabulary, ...]
    concept: Array
    low: Array
    high: Array

    def __post_init__(self) -> None:
        count = shaped(self.concept, None, kinds="i")[0]
        shaped(self.low, count, kinds="i")
        shaped(self.high, count, kinds="i")
        known = sum(len(vocabulary.words) for vocabulary in self.vocabularies)
        require(0 <= self.concept.min() <= self.concept.max() < known, "a rule has no concept")

    @classmethod
    def fit(cls, bags: Bags, finest: int, rules: str, seed: int) -> "ConceptRules":
        """``presence`` asks for one instance, ``threshold`` for at least some number that occurs
        in training, and ``count`` also for a number within a band."""
        some = sample(bags, 4000, seed)
        sizes = sorted({max(finest // part, 2) for part in (1, 2, 4, 8)})
        vocabularies = tuple(Vocabulary(prototypes(some, size, seed)) for size in sizes)
        runs = bags.blocks(RUN_ROWS)
        counts = np.vstack(
            [np.hstack([v.counts(block) for v in vocabularies]) for _, block in runs]
        )
        table, endless = [], np.iinfo(np.int64).max
        for concept, seen in enumerate(counts.T):
            steps = [1]
            if rules != "presence" and seen.any():
                usual = np.quantile(seen[seen > 0], np.linspace(0.1, 0.9, 7), method="higher")
                steps = sorted({1, *usual.tolist()})
            table += [(concept, low, endless) for low in steps]
            if rules == "count":
                table += [(concept, low, high - 1) for low, high in pairwise(steps)]
        return cls(vocabularies, *np.array(table, np.int64).T.copy())

    def __call__(self, bags: Bags) -> Array:
        counts = np.hstack([words.counts(bags) for words in self.vocabularies])[:, self.concept]
        return ((counts >= self.low) & (counts <= self.high)).astype(np.float32)

    def contributions(self, X: Array, direction: Array) -> Array:
        """An instance takes the weight of every rule on its concepts."""
        starts = offsets_of([len(words.words) for words in self.vocabularies])
        weights = np.zeros((starts[-1], direction.shape[1]))
        np.add.at(weights, self.concept, direction)
        pairs = zip(starts, self.vocabularies, strict=False)
        return np.asarray(sum(weights[start + words.nearest_word(X)] for start, words in pairs))
