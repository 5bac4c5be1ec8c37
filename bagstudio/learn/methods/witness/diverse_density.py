"""Diverse density: a point near an instance of every positive bag and far from all others."""

from functools import partial
from typing import NamedTuple

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.classifiers.combiners import softmax
from bagstudio.learn.classifiers.predictors import scores_of
from bagstudio.learn.methods.witness.base import WitnessFinder, finder_info, starting_points
from bagstudio.learn.params import param, variant_param
from bagstudio.learn.solvers.optimisers import Objective, adam
from bagstudio.learn.stored import shaped, stored

# No instance is surer than exp(-_NEAREST), which keeps the slope of a negative one finite.
_NEAREST = 0.02
_RATE = 0.2
# Many bags are climbed on in batches of at least so many, and so many of the rarer kind.
_BATCH_BAGS, _BATCH_RARER = 500, 100


@stored("concepts")
class Concepts:
    """The log of the mean of bumps ``exp(-Σ weight · (x − centre)²)``, one per row."""

    centres: Array
    weights: Array

    def __post_init__(self) -> None:
        shaped(self.weights, *shaped(self.centres, None, None))

    @classmethod
    def at(cls, point: Array) -> "Concepts":
        """From (2, concepts, features): the centres, and the logarithms of the weights."""
        return cls(point[0], np.exp(np.minimum(point[1], 20)))

    @property
    def width(self) -> int:
        return len(self.centres)

    def distances(self, powers: Array) -> Array:
        """(concepts, rows), from ``with_squares`` of rows that all share or that each has."""
        table = np.hstack([self.weights, -2 * self.weights * self.centres])
        moved = table @ powers.T if powers.ndim == 2 else (powers @ table[:, :, None])[:, :, 0]
        moved += (self.weights * self.centres**2).sum(axis=1, keepdims=True)
        return np.asarray(np.maximum(moved, 0))

    def scores(self, X: Array) -> Array:
        distances = self.distances(with_squares(X))
        least = distances.min(axis=0)
        return np.asarray(np.log(np.exp(least - distances).mean(axis=0)) - least)[:, None]


def with_squares(X: Array) -> Array:
    """Weighted distances to any centre are linear in these features."""
    return np.hstack([X * X, X])


def density_loss(
    point: Array, powers: Array, offsets: Array, positive: Array, mixed: bool = True
) -> tuple[float, Array]:
    """Minus the log of the noisy-or diverse density, and its gradient at ``point``.

    A positive bag is explained by any one of the concepts; the other bags must avoid them all.
    Unless they are ``mixed``, each concept has to explain every bag, and their losses are averaged.
    """
    concepts = Concepts.at(point)
    distances = concepts.distances(powers) + _NEAREST
    # Measured from each bag's nearest instance, a far bag's slope does not round to zero.
    sizes = np.diff(offsets)
    far = np.maximum(np.minimum.reduceat(distances, offsets[:-1], axis=1) - 12, 0) * positive
    near = np.exp(-np.minimum(distances - np.repeat(far, sizes, axis=1), 60))
    hazard = -np.add.reduceat(np.log1p(-near), offsets[:-1], axis=1)
    found = -np.expm1(-hazard)
    missed = far - np.log(found)
    if mixed:
        shares = softmax(-missed.T).T
        explained = missed.min(axis=0) + np.log(len(found) * shares.max(axis=0))
    else:
        shares, explained = np.full_like(missed, 1 / len(found)), missed.mean(axis=0)
    loss = np.where(positive, explained, hazard.mean(axis=0)).sum()
    by_bag = np.where(positive, shares * (1 / found - 1), -1 / len(found))
    pull = np.repeat(by_bag, sizes, axis=1) * near / (1 - near)
    sums = pull @ powers if powers.ndim == 2 else (pull[:, None] @ powers)[:, 0]
    (squares, values), total = np.hsplit(sums, 2), pull.sum(axis=1, keepdims=True)
    centres = concepts.centres
    slopes = [2 * (centres * total - values), squares - 2 * centres * values + centres**2 * total]
    return float(loss), concepts.weights * np.array(slopes)


class DensityBatch(NamedTuple):
    """Bags whose features are ``with_squares``, and which of them are positive."""

    powers: Bags
    positive: Array


class DiverseDensity(WitnessFinder):
    """Diverse density (Maron and Lozano-Pérez 1998), with a weight for each feature.

    Gradient ascent starts from several instances of positive bags. These concepts climb together
    as a mixture, so that witnesses of several kinds are found, and not just the commonest. In the
    published variant each climbs alone, and the one of the highest density is kept.
    """

    info = finder_info(
        "diverse-density",
        "Diverse density",
        "Finds points that every positive bag comes near and no background bag does.",
    )

    variant: str = variant_param(
        "mixture", "published", "Keep the concepts of all starts as a mixture, or only the best."
    )
    starts: int = param(16, "How many instances the search starts from.", 1, 64)
    steps: int | None = param(
        None, "Steps of gradient ascent. By default 60 to 200, more for more bags.", 1, 5000
    )

    def _width(self, bags: Bags) -> int:
        return 2 * bags.n_features + 4 * self.starts

    def _search(self, bags: Bags, positive: Array) -> tuple[Concepts, Array]:
        batches = self._batches(bags, positive)
        point = self._climb(self._start(bags, positive), batches, self._steps(bags))
        if self.variant == "published":
            each = np.split(point, point.shape[1], axis=1)
            point = min(each, key=lambda one: sum(self._loss(one, b)(one)[0] for b in batches))
        concepts = Concepts.at(point)
        return concepts, bags.max(scores_of(concepts, bags.X)[:, 0])

    def _batches(self, bags: Bags, positive: Array) -> list[DensityBatch]:
        """The bags dealt out in turn, so that each batch has its share of the positive ones."""
        rarer = min(positive.sum(), (~positive).sum())
        count = min(len(bags) // _BATCH_BAGS, rarer // _BATCH_RARER)
        if count < 2:
            return [DensityBatch(bags.map(with_squares), positive)]
        order = np.random.default_rng(self.random_state).permutation(len(bags))
        order = order[np.argsort(positive[order], kind="stable")]
        parts = (order[start::count] for start in range(count))
        return [DensityBatch(bags[part].map(with_squares), positive[part]) for part in parts]

    def _start(self, bags: Bags, positive: Array) -> Array:
        centres, usual = starting_points(bags, positive, self.starts, self.random_state)
        log_weights = np.log(self._reach(bags) / usual[:, None]) + np.zeros(bags.n_features)
        return np.array([centres, log_weights], np.float32)

    def _steps(self, bags: Bags) -> int:
        """Stopping early is what keeps the many weights from fitting a few bags by chance."""
        return self.steps or int(np.clip(len(bags) // 4, 60, 200))

    def _reach(self, bags: Bags) -> float:
        """The weighted distance of a usual bag's nearest instance at which the bag is in doubt."""
        return float(0.7 + np.log(np.median(bags.sizes)))

    def _climb(self, point: Array, batches: list[DensityBatch], steps: int) -> Array:
        return descend([self._loss(point, batch) for batch in batches], point, steps)

    def _loss(self, point: Array, batch: DensityBatch) -> Objective:
        """The batch's loss, for a search that stands at ``point``."""
        return self._density(batch.powers.X, batch.powers.offsets, batch.positive)

    def _density(self, powers: Array, offsets: Array, positive: Array) -> Objective:
        mixed = self.variant == "mixture"
        return partial(density_loss, powers=powers, offsets=offsets, positive=positive, mixed=mixed)


def descend(losses: list[Objective], point: Array, steps: int) -> Array:
    """Adam from ``point``, on one of the losses a step."""
    # Adam takes full steps on any slope, so a pull to the start keeps it off rounding errors.
    rng = np.random.default_rng(0)
    return adam(
        lambda at, loss: loss(at)[1] + 1e-5 * (at - point), point, losses, steps, _RATE, rng
    )
