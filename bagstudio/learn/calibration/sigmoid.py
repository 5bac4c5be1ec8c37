"""Logistic curves, as a slope and a shift, that turn scores into probabilities."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.learn.classifiers.combiners import sigmoid
from bagstudio.learn.instance_scorer.loss_targets import LossTargets
from bagstudio.learn.instance_scorer.losses import cross_entropy, joint_loss
from bagstudio.learn.solvers.optimisers import lbfgs

_BINS = 200
# The least factor on logits, which keeps their ranking however badly they validate.
_LEAST_TRUST = 0.05
# At most this part of the background's instances may look more like a witness than not.
_FALSE_ALARMS = 0.02
# The least slope per standard deviation of the background, which keeps its chances near 0.
_MIN_SLOPE = 2.5
# A witness scores at least this part of the way from the background to a usual bag's peak.
_MIN_PEAK_FRACTION = 0.3


def platt_curve(scores: Array, positive: Array) -> tuple[float, float]:
    """Platt's curve. Its softened targets keep a handful of bags from giving certainty."""
    found, others = int(positive.sum()), int((~positive).sum())
    if not found or not others:
        return 1.0, 0.0 if found else -10.0
    scores = scores.astype(np.float64)
    centre, spread = float(scores.mean()), float(scores.std()) + 1e-4
    standard = (scores - centre) / spread
    targets = np.where(positive, (found + 1) / (found + 2), 1 / (others + 2))

    def objective(curve: Array) -> tuple[float, Array]:
        # The slope stays positive, so that calibrating never reverses a ranking.
        slope = np.exp(min(curve[0], 8))
        value, change = cross_entropy(slope * standard + curve[1], targets, np.ones(1))
        # It takes more than a few dozen bags to show that a score is worthless.
        pull = curve[0] * (3 if curve[0] < 0 else 0.1)
        gradient = [slope * (change @ standard) + pull, change.sum()]
        return value + pull * curve[0] / 2, np.array(gradient)

    fitted = lbfgs(objective, np.array([0, np.log(found / others)]), 50, 1e-9)
    slope = float(np.exp(min(fitted[0], 8))) / spread
    return slope, float(fitted[1]) - slope * centre


def tempering(logits: Array, positive: Array) -> tuple[float, float]:
    """The curve that draws too sure ``logits`` towards the classes' odds, as far as these held-out
    labels ask. Platt's shift is left out: fits to fewer bags would put it in the wrong place."""
    from scipy.optimize import minimize_scalar

    found, others = int(positive.sum()), int((~positive).sum())
    targets = np.where(positive, (found + 1) / (found + 2), 1 / (others + 2))
    odds, logits = float(np.log(found / others)), logits.astype(np.float64)

    def loss(factor: float) -> float:
        return cross_entropy(odds + factor * (logits - odds), targets, np.ones(1))[0]

    factor = float(minimize_scalar(loss, bounds=(_LEAST_TRUST, 1), method="bounded").x)
    return factor, odds * (1 - factor)


def presence_log_loss(pooled: Array, targets: LossTargets) -> float:
    """The cross-entropy of the bags' labels after Platt's curves, for (outputs, bags) scores."""
    total = 0.0
    for scores, holds, known in zip(pooled, targets.holds, targets.hold_weights > 0, strict=True):
        slope, shift = platt_curve(scores[known], holds[known])
        total += cross_entropy(slope * scores[known] + shift, holds[known], np.ones(1))[0]
    return total


def label_curves(
    logits: Array, targets: LossTargets, sharpness: float = 1.0, steps: int = 25
) -> tuple[Array, float]:
    """The curves, (outputs, 2), of one slope under which the labels are likeliest, and the loss."""
    count, centre = len(logits), logits.mean(axis=1, keepdims=True)
    spread = float((logits - centre).std()) + 1e-6
    standard = (logits - centre) / spread

    def objective(point: Array) -> tuple[float, Array]:
        scaled = standard * float(np.exp(min(point[0], 5)))
        shifts = point[1:].astype(scaled.dtype).reshape(2, count)
        value, slope, moved = joint_loss(scaled + shifts[0, :, None], shifts[1], targets, sharpness)
        gradient = np.concatenate([[np.vdot(slope, scaled)], slope.sum(axis=1), moved])
        prior = np.where(np.arange(len(point)), 0.01, 1) * (point - start)
        return value + float(prior @ (point - start)) / 2, gradient + prior

    start = np.concatenate(
        [
            [np.log(np.clip(spread, 0.3 if targets.pooled else 1, 20))],
            centre[:, 0],
            np.zeros(count),
        ]
    )
    fitted = lbfgs(objective, start, steps, 1e-5)
    slope = float(np.exp(min(fitted[0], 5))) / spread
    shifts = fitted[1 : count + 1] - slope * centre[:, 0]
    return np.column_stack([np.full(count, slope), shifts]), objective(fitted)[0]


def witness_curve(
    inside: Array, outside: Array, painted: Array, peaks: Array, *, strict: bool = True
) -> tuple[float, float]:
    """The chance that an instance of a positive bag is a witness, from the scores ``inside`` such
    bags and ``outside`` them, any labels inside (1, 0, or -1 for none), and those bags' ``peaks``.

    The scores inside are a mixture of the background's and the witnesses', so the odds of being
    inside are constant where there is no witness, and grow by the odds of being one. Unless
    ``strict``, the other bags hold a few witnesses too, which caps those odds.
    """
    if not len(inside) or not len(outside):
        return 1.0, 0.0
    low, median, high = np.quantile(outside, [0.16, 0.5, 1 - _FALSE_ALARMS]).tolist()
    lowest = (
        max(high, median + _MIN_PEAK_FRACTION * (float(np.median(peaks)) - median))
        if strict
        else median
    )
    spread = ((high - median) / 2 if strict else median - low) + 0.1 * float(inside.std()) + 1e-4
    grid = np.linspace(-6, 14, _BINS)
    groups = (inside, outside, inside[painted == 1], inside[painted == 0])
    n_in, n_out, n_yes, n_no = (_soft_histogram((g - lowest) / spread, grid) for g in groups)
    prior = np.array([1.0, 0.2, 0, 0.05])
    usual = np.array([0.0, 0, np.log(len(inside) / len(outside)), -2])

    def objective(point: Array) -> tuple[float, Array]:
        steeper, middle = np.exp(np.minimum(point[:2], 5))
        slope = _MIN_SLOPE + steeper
        logits = slope * (grid - middle)
        capped = logits + (-np.inf if strict else point[3])
        odds = point[2] + np.logaddexp(0, logits) - np.logaddexp(0, capped)
        value, change = cross_entropy(odds, n_in / (n_in + n_out + 1e-9), n_in + n_out)
        extra, direct = cross_entropy(logits, n_yes / (n_yes + n_no + 1e-9), n_yes + n_no)
        moved = change * (sigmoid(logits) - sigmoid(capped)) + direct
        gradient = moved @ logits * steeper / slope, -moved.sum() * slope * middle, change.sum()
        away = prior * (point - usual)
        return (
            value + extra + float(away @ (point - usual)) / 2,
            np.array([*gradient, -change @ sigmoid(capped)]) + away,
        )

    steeper, middle = np.exp(np.minimum(lbfgs(objective, usual, 80, 1e-10)[:2], 5))
    slope = _MIN_SLOPE + steeper
    return slope / spread, -slope * (middle + lowest / spread)


def faint_curve(outside: Array) -> tuple[float, float]:
    """A gentle curve that is 1/2 at the upper end of the background's scores."""
    if not len(outside):
        return 1.0, 0.0
    median, high = np.quantile(outside, [0.5, 1 - _FALSE_ALARMS]).tolist()
    slope = 3 / (high - median + 1e-3)
    return slope, -slope * high


def _soft_histogram(values: Array, grid: Array) -> Array:
    """A histogram that moves smoothly with the values: each is shared by its two grid points."""
    place = (np.clip(values, grid[0], grid[-1] - 1e-3) - grid[0]) / (grid[1] - grid[0])
    below = place.astype(np.int64)
    upper = place - below
    counts = np.bincount(below, 1 - upper, len(grid)) + np.bincount(below + 1, upper, len(grid))
    return np.asarray(counts)
