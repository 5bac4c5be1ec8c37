"""An instance scorer, and training it on the joint loss."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.progress import checkpoint
from bagstudio.learn.classifiers.predictors import DenseLayers
from bagstudio.learn.instance_scorer.batches import BagBatch
from bagstudio.learn.instance_scorer.losses import joint_loss
from bagstudio.learn.solvers.optimisers import adam, lbfgs
from bagstudio.learn.stored import require, shaped, stored


def unflatten(flat: Array, shapes: list[tuple[int, ...]]) -> list[Array]:
    """Views of consecutive pieces of a vector."""
    ends = offsets_of([np.prod(shape) for shape in shapes])
    return [flat[a:b].reshape(shape) for (a, b), shape in zip(pairwise(ends), shapes, strict=True)]


@stored("instance-scorer")
class InstanceScorer:
    """Layers with ``concepts`` scores per output. ``shift`` turns a pooled logit into a bag's."""

    layers: DenseLayers
    concepts: int
    shift: Array

    def __post_init__(self) -> None:
        (count,) = shaped(self.shift, None)
        require(len(self.layers.biases[-1]) == count * self.concepts, "a scorer is misshapen")

    def logits(self, X: Array) -> Array:
        """(outputs, instances)."""
        return _pool_concepts(np.ascontiguousarray(self.layers.scores(X).T), self.concepts)[0]


@dataclass(frozen=True)
class ScorerNetwork:
    """A scorer's shape and loss. Its numbers are one vector: the weights of each layer, then the
    biases, then the shift.

    Parameters
    ----------
    hidden : the units of a hidden layer, or 0 for none.
    concepts : how many kinds of instance a class may have; its logit is their log-mean-exp.
    penalty : the precision of a Gaussian prior on the weights.
    anchor : without a hidden layer, that prior's mean for the last input's weight.
    """

    inputs: int
    outputs: int
    hidden: int = 0
    concepts: int = 1
    penalty: float = 1.0
    sharpness: float = 1.0
    anchor: float = 0.0

    @property
    def _layers(self) -> list[tuple[int, int]]:
        widths = (self.inputs, self.hidden, self.outputs * self.concepts)
        return list(pairwise(filter(None, widths)))

    @property
    def _n_weights(self) -> int:
        return sum(rows * columns for rows, columns in self._layers)

    def start(self, rng: np.random.Generator) -> Array:
        flat = self._prior_mean()
        if self.hidden or self.concepts > 1:
            for weights in self._split(flat)[0]:
                weights += rng.normal(0, 0.5 / np.sqrt(len(weights)), weights.shape)
        return flat

    def scorer(self, flat: Array) -> InstanceScorer:
        weights, biases, shift = self._split(flat.astype(np.float32))
        return InstanceScorer(DenseLayers(tuple(weights), tuple(biases)), self.concepts, shift)

    def loss(self, flat: Array, batches: list[BagBatch]) -> tuple[float, Array]:
        """The loss of some batches, without the prior, and its gradient."""
        total, gradient = 0.0, np.zeros_like(flat)
        weight_slopes, bias_slopes, shift_slope = self._split(gradient)
        weights, biases, shift = self._split(flat.astype(np.float32))
        for batch in batches:
            checkpoint()
            last = X = batch.read()
            if self.hidden:
                last = X @ weights[0]
                last += biases[0]
                np.maximum(last, 0, out=last)
            scores = np.add((last @ weights[-1]).T, biases[-1][:, None], order="C")
            logits, parts = _pool_concepts(scores, self.concepts)
            value, slope, moved = joint_loss(logits, shift, batch.targets, self.sharpness)
            if parts is not None:
                slope = (parts * slope).reshape(scores.shape)
            total += value
            shift_slope += moved
            weight_slopes[-1] += (slope @ last).T
            bias_slopes[-1] += slope.sum(axis=1)
            if self.hidden:
                back = np.dot(slope.T, weights[1].T)
                back *= last > 0
                weight_slopes[0] += X.T @ back
                bias_slopes[0] += np.ones(len(back), back.dtype) @ back
        return total, gradient

    def train(self, start: Array, batches: list[BagBatch], passes: int, seed: int = 0) -> Array:
        """Minimise the loss and the prior. Batches in memory are read at most ``passes`` times;
        the others, by stochastic steps, a twelfth as often."""
        # A weak prior on the biases keeps them finite for a class without examples.
        prior = np.where(np.arange(len(start)) < self._n_weights, self.penalty, 1e-3)
        mean = self._prior_mean()

        def objective(flat: Array) -> tuple[float, Array]:
            value, gradient = self.loss(flat, batches)
            pull = prior * (flat - mean)
            return value + float(pull @ (flat - mean)) / 2, gradient + pull

        def noisy_gradient(flat: Array, batch: BagBatch) -> Array:
            return np.asarray(self.loss(flat, [batch])[1] + prior * (flat - mean) / len(batches))

        if all(batch.in_memory for batch in batches):
            return lbfgs(objective, start, passes)
        steps = max(passes * len(batches) // 12, 5 * passes)
        rate = 0.2 / np.sqrt(self.inputs)
        return adam(noisy_gradient, start, batches, steps, rate, np.random.default_rng(seed))

    def _prior_mean(self) -> Array:
        flat = np.zeros(self._n_weights + self.hidden + (self.concepts + 1) * self.outputs)
        if not self.hidden:
            self._split(flat)[0][0][-1] = self.anchor
        return flat

    def _split(self, flat: Array) -> tuple[list[Array], list[Array], Array]:
        layers = self._layers
        pieces = unflatten(flat, [*layers, *((columns,) for _, columns in layers), (self.outputs,)])
        return pieces[: len(layers)], pieces[len(layers) : -1], pieces[-1]


def _pool_concepts(scores: Array, concepts: int) -> tuple[Array, Array | None]:
    """The log-mean-exp over the concepts, and each one's part in it."""
    if concepts == 1:
        return scores, None
    parts = scores.reshape(concepts, -1, scores.shape[1])
    top = parts.max(axis=0)
    parts = np.exp(np.maximum(parts - top, -15))
    total = parts.sum(axis=0)
    parts /= total
    return top + np.log(total / concepts), parts
