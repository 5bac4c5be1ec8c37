"""An axis-parallel rectangle that holds an instance of each positive bag and few others."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bagstudio.core.arrays import Array, select_runs
from bagstudio.core.bags import Bags
from bagstudio.core.progress import checkpoint
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.methods.witness_finder import WitnessFinder, finder_info, promising
from bagstudio.learn.params import param
from bagstudio.learn.parts.distances import sample
from bagstudio.learn.parts.stored import shaped, stored

_GROWTH_STEPS = 12
_MOST_NEGATIVES = 4_000


@stored("rectangle")
@dataclass(frozen=True, eq=False)
class Rectangle:
    """Bounds on some ``features``. A row scores minus its distance from the rectangle."""

    features: Array
    low: Array
    high: Array

    def __post_init__(self) -> None:
        shaped(self.low, *shaped(self.features, None, kinds="i"))
        shaped(self.high, len(self.low))

    @property
    def width(self) -> int:
        return len(self.features)

    def scores(self, X: Array) -> Array:
        return _closeness(_excess(X[:, self.features], self.low, self.high))[:, None]


@dataclass(kw_only=True, eq=False)
class APR(WitnessFinder):
    """Iterated discrimination (Dietterich, Lathrop and Lozano-Pérez 1997)."""

    info: ClassVar[MethodInfo] = finder_info(
        "apr",
        "Axis-parallel rectangle",
        "Finds ranges of a few features that one instance of every positive bag lies within.",
    )

    margin: float = param(1.0, "x", 0.0, 10.0)
    rounds: int = param(3, "x", 1, 20)

    def _find(self, bags: Bags, holds: Array) -> tuple[list[Any], Array]:
        found = [self._rectangle(bags, positive) for positive in holds.T]
        return [box for box, _ in found], np.column_stack([tops for _, tops in found])

    def _rectangle(self, bags: Bags, positive: Array) -> tuple[Rectangle, Array]:
        inside, outside = bags[positive], bags[~positive]
        negatives = sample(outside, _MOST_NEGATIVES, self.random_state)
        features = np.arange(bags.n_features)
        seed = promising(bags, positive, 1, self.random_state)[0][0]
        for _ in range(self.rounds):
            witnesses = inside.X[grow(inside, inside.X[:, features], seed[features])]
            low, high = witnesses.min(axis=0), witnesses.max(axis=0)
            kept = features[discriminating(_excess(negatives, low, high)[:, features], self.margin)]
            seed, settled, features = np.median(witnesses, axis=0), len(kept) == len(features), kept
            if settled:
                break
        box = Rectangle(features, low[features], high[features])
        tops = bags.max(box.scores(bags.X)[:, 0])
        tops[positive] = _left_out(witnesses[:, features])
        return box, tops


def grow(bags: Bags, X: Array, seed: Array) -> Array:
    """A row of each bag, such that their rectangle is small: from the seed outward, the bags that
    widen it least are taken in first."""
    low, high = seed.copy(), seed.copy()
    chosen, waiting = np.zeros(len(bags), np.int64), np.arange(len(bags))
    while len(waiting):
        checkpoint()
        rows, offsets = select_runs(bags.offsets, waiting)
        rest = Bags(X[rows], offsets)
        closeness = _closeness(_excess(rest.X, low, high))
        best = rest.argmax(closeness)
        first = np.argsort(-closeness[best], kind="stable")[: -(-len(bags) // _GROWTH_STEPS)]
        chosen[waiting[first]] = taken = rows[best[first]]
        low, high = np.minimum(low, X[taken].min(axis=0)), np.maximum(high, X[taken].max(axis=0))
        waiting = np.delete(waiting, first)
    return chosen


def discriminating(excess: Array, margin: float) -> Array:
    """Few columns that between them rule out every row that lies outside the rectangle."""
    furthest = excess.max(axis=1, keepdims=True)
    rules_out = (excess > 0) & (excess >= np.minimum(furthest, margin))
    counts, kept = rules_out.sum(axis=0), []
    waiting = np.ones(len(excess), bool)
    while counts.any():
        kept.append(counts.argmax())
        gone = waiting & rules_out[:, kept[-1]]
        counts -= rules_out[gone].sum(axis=0)
        waiting &= ~gone
    return np.sort(kept) if kept else np.arange(excess.shape[1])


def _excess(X: Array, low: Array, high: Array) -> Array:
    """How far each value lies outside its bounds; negative inside."""
    return np.maximum(low - X, X - high)


def _closeness(excess: Array) -> Array:
    """Minus the distance from the rectangle; inside it, a little for the distance from its sides."""
    return np.asarray(-np.maximum(excess, 0).sum(axis=1) - 0.1 * excess.max(axis=1))


def _left_out(witnesses: Array) -> Array:
    """Each witness's score for the rectangle of the others, which is how a new one would fare."""
    ranked, second = np.sort(witnesses, axis=0), min(1, len(witnesses) - 1)
    low = np.where(witnesses == ranked[0], ranked[second], ranked[0])
    high = np.where(witnesses == ranked[-1], ranked[-1 - second], ranked[-1])
    return _closeness(_excess(witnesses, low, high))
