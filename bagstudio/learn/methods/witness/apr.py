"""An axis-parallel rectangle that holds an instance of each positive bag and few others."""

import numpy as np

from bagstudio.core.arrays import Array, select_runs
from bagstudio.core.bags import Bags
from bagstudio.core.metrics import auc
from bagstudio.core.progress import checkpoint
from bagstudio.learn.classifiers.predictors import scores_of
from bagstudio.learn.methods.witness.base import WitnessFinder, finder_info, starting_points
from bagstudio.learn.params import param, variant_param
from bagstudio.learn.sampling import sample
from bagstudio.learn.stored import shaped, stored

_GROWTH_STEPS = 12
_MAX_NEGATIVES = 4_000


@stored("rectangle")
class Rectangle:
    """Bounds on some ``features``, around the witnesses or, if ``inverted``, around the rest."""

    features: Array
    low: Array
    high: Array
    inverted: bool = False

    def __post_init__(self) -> None:
        shaped(self.low, *shaped(self.features, None, kinds="i"))
        shaped(self.high, len(self.low))

    @property
    def width(self) -> int:
        return len(self.features)

    def scores(self, X: Array) -> Array:
        closeness = _closeness(_excess(X[:, self.features], self.low, self.high))
        return (-closeness if self.inverted else closeness)[:, None]


class APR(WitnessFinder):
    """Iterated discrimination (Dietterich, Lathrop and Lozano-Pérez 1997).

    A tight rectangle is grown around one instance of each positive bag, cut down to the features
    that rule out the other bags' instances, and grown again. It is then widened as far as witnesses
    that are left out of it require. Witnesses that share nothing but being unusual fit in no such
    rectangle; if it ranks the bags better, they are sought outside one around the background.
    """

    info = finder_info(
        "apr",
        "Axis-parallel rectangle",
        "Finds ranges of a few features that one instance of every positive bag lies within.",
    )

    variant: str = variant_param(
        "either-side",
        "published",
        "Also try a rectangle around the background, or only one around the witnesses.",
    )
    margin: float = param(
        1.0, "How many standard deviations outside rule an instance out.", 0.0, 10.0
    )
    rounds: int = param(3, "The most rounds of growing and choosing features.", 1, 20)

    def _search(self, bags: Bags, positive: Array) -> tuple[Rectangle, Array]:
        tried = [self._around_witnesses(bags, positive)]
        if self.variant != "published":
            tried.append(_around_background(bags, positive))
        return max(tried, key=lambda found: auc(positive, found[1]))

    def _around_witnesses(self, bags: Bags, positive: Array) -> tuple[Rectangle, Array]:
        inside = bags[positive]
        negatives = sample(bags[~positive], _MAX_NEGATIVES, self.random_state)
        features = np.arange(bags.n_features)
        seed = starting_points(bags, positive, 1, self.random_state)[0][0]
        for _ in range(self.rounds):
            witnesses = inside.X[grow(inside, inside.X[:, features], seed[features])]
            low, high = witnesses.min(axis=0), witnesses.max(axis=0)
            kept = features[discriminating(_excess(negatives, low, high)[:, features], self.margin)]
            seed, settled, features = np.median(witnesses, axis=0), len(kept) == len(features), kept
            if settled:
                break
        box = Rectangle(features, low[features], high[features])
        tops, corners = bags.max(scores_of(box, bags.X)[:, 0]), witnesses[:, features]
        tops[positive] = _closeness(_excess(corners, *_bounds_of_others(corners, corners)))
        return box, tops


def _around_background(bags: Bags, positive: Array) -> tuple[Rectangle, Array]:
    others = np.flatnonzero(~positive)
    rest = bags[others]
    lows, highs = rest.min(rest.X), rest.max(rest.X)
    box = Rectangle(np.arange(bags.n_features), lows.min(axis=0), highs.max(axis=0), inverted=True)
    tops = bags.max(scores_of(box, bags.X)[:, 0])
    low, high = _bounds_of_others(lows, highs)
    tops[others] = rest.max(-_closeness(_excess(rest.X, low[rest.bag_of], high[rest.bag_of])))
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
    return np.asarray(np.maximum(low - X, X - high))


def _closeness(excess: Array) -> Array:
    """Minus the distance from the rectangle; inside, a little for the distance from its sides."""
    return np.asarray(-np.maximum(excess, 0).sum(axis=1) - 0.1 * excess.max(axis=1))


def _bounds_of_others(lows: Array, highs: Array) -> tuple[Array, Array]:
    """For each row of bounds, those of all other rows, which show how a new bag would fare."""
    second = min(1, len(lows) - 1)
    low, high = np.sort(lows, axis=0), np.sort(highs, axis=0)[::-1]
    return (
        np.where(lows == low[0], low[second], low[0]),
        np.where(highs == high[0], high[second], high[0]),
    )
