"""Training an instance scorer, linear or with one hidden layer, on the joint loss."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.progress import checkpoint
from bagstudio.learn.parts.batches import Batch
from bagstudio.learn.parts.losses import joint_loss
from bagstudio.learn.parts.optimisers import adam, lbfgs
from bagstudio.learn.parts.predictors import DenseLayers


def carve(flat: Array, shapes: list[tuple[int, ...]]) -> list[Array]:
    """Views of consecutive pieces of a vector."""
    ends = offsets_of([np.prod(shape) for shape in shapes])
    return [flat[a:b].reshape(shape) for (a, b), shape in zip(pairwise(ends), shapes, strict=True)]


@dataclass(frozen=True)
class Network:
    """A scorer's shape and loss. Its numbers are one vector: the weights of each layer, then the
    biases, then the shift from a pooled logit to a bag's.

    ``penalty`` is the precision of a Gaussian prior on the weights.
    """

    inputs: int
    outputs: int
    hidden: int = 0
    penalty: float = 1.0
    sharpness: float = 1.0

    @property
    def _layers(self) -> list[tuple[int, int]]:
        return list(pairwise(filter(None, (self.inputs, self.hidden, self.outputs))))

    @property
    def _n_weights(self) -> int:
        return sum(rows * columns for rows, columns in self._layers)

    def start(self, rng: np.random.Generator) -> Array:
        flat = np.zeros(self._n_weights + self.hidden + 2 * self.outputs)
        if self.hidden:
            for weights in self._split(flat)[0]:
                weights[:] = rng.normal(0, 0.5 / np.sqrt(len(weights)), weights.shape)
        return flat

    def layers(self, flat: Array) -> DenseLayers:
        weights, biases, _ = self._split(flat.astype(np.float32))
        return DenseLayers(tuple(weights), tuple(biases))

    def loss(self, flat: Array, batches: list[Batch]) -> tuple[float, Array]:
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
            logits = np.add((last @ weights[-1]).T, biases[-1][:, None], order="C")
            value, slope, moved = joint_loss(logits, shift, batch.evidence, self.sharpness)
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

    def train(self, start: Array, batches: list[Batch], passes: int, seed: int = 0) -> Array:
        """Minimise the loss and the prior, reading the batches about ``passes`` times."""
        # A weak prior on the biases keeps them finite for a class without examples.
        prior = np.where(np.arange(len(start)) < self._n_weights, self.penalty, 1e-3)

        def objective(flat: Array) -> tuple[float, Array]:
            value, gradient = self.loss(flat, batches)
            return value + float(prior @ flat**2) / 2, gradient + prior * flat

        def noisy_gradient(flat: Array, batch: Batch) -> Array:
            return np.asarray(self.loss(flat, [batch])[1] + prior * flat / len(batches))

        if all(batch.in_memory for batch in batches):
            return lbfgs(objective, start, passes)
        steps = max(passes * len(batches) // 12, 5 * passes)
        rate = 0.2 / np.sqrt(self.inputs)
        return adam(noisy_gradient, start, batches, steps, rate, np.random.default_rng(seed))

    def _split(self, flat: Array) -> tuple[list[Array], list[Array], Array]:
        layers = self._layers
        pieces = carve(flat, [*layers, *((columns,) for _, columns in layers), (self.outputs,)])
        return pieces[: len(layers)], pieces[len(layers) : -1], pieces[-1]
