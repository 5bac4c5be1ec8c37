"""The training bags of a regression, and a fitted member with its held-out predictions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.folds import ranked_strata, splits
from bagstudio.learn.bag_targets import BagTargets

T = TypeVar("T")
# Pulls the weights of equally good members together, as strongly as this many bags would.
_EVENNESS = 10.0
_LEAST_WEIGHT = 0.02


@dataclass(frozen=True, eq=False)
class Member(Generic[T]):
    """A fitted part, and what it predicts for each training bag when its group is held out."""

    name: str
    part: T
    held_out: Array


@dataclass(frozen=True, eq=False)
class Problem:
    """Scaled bags and their numbers, in units of the numbers' standard deviation.

    Bags that share one of ``groups``, numbered from 0, are held out together.
    """

    bags: Bags
    y: Array
    groups: Array
    seed: int

    def targets(self, y: Array) -> BagTargets:
        """Numbers in the form that the ridge solver takes."""
        return BagTargets((y - y.mean())[:, None], self.groups)

    def mean_of_others(self, y: Array) -> Array:
        """For each bag, the mean of the numbers outside its group."""
        inside, sizes = np.bincount(self.groups, y), np.bincount(self.groups)
        return np.asarray(((y.sum() - inside) / (len(y) - sizes))[self.groups])

    @cached_property
    def baseline(self) -> Array:
        """The held-out prediction of a constant."""
        return self.mean_of_others(self.y)

    def folds(self, count: int) -> list[tuple[Array, Array]]:
        return splits(ranked_strata(self.y), self.groups, count, self.seed)

    def error(self, predicted: Array) -> float:
        """The mean squared error."""
        return float(np.mean((predicted - self.y) ** 2))

    def per_bag(self, embed: Callable[[Bags], Array]) -> Array:
        """A row for each bag, from a function of bags in memory."""
        return np.concatenate([embed(block) for _, block in self.bags.blocks(16_384)])

    def stacked(self, held_out: Sequence[Array], baseline: Array) -> tuple[Array, Array]:
        """Weights for the members' departures from a baseline, and the held-out predictions of
        that mixture. Those use weights from other bags, so a lucky member does not flatter them."""
        departures, wanted = np.column_stack(held_out) - baseline[:, None], self.y - baseline
        mixed = baseline.copy()
        for train, test in self.folds(5):
            mixed[test] += departures[test] @ _weights(departures[train], wanted[train])
        return _weights(departures, wanted), mixed


def _weights(departures: Array, wanted: Array) -> Array:
    """Non-negative least squares (Breiman 1996), drawn toward an even average."""
    from scipy.optimize import nnls

    count = departures.shape[1]
    pull = np.sqrt(_EVENNESS * ((departures.T - wanted) ** 2).mean(axis=1).min() + 1e-12)
    rows = np.vstack([departures, pull * np.eye(count)])
    weights = nnls(rows, np.append(wanted, np.full(count, pull / count)), maxiter=50 * count)[0]
    kept = weights * (weights >= _LEAST_WEIGHT * weights.max())
    return np.asarray(kept * weights.sum() / max(kept.sum(), 1e-12))
