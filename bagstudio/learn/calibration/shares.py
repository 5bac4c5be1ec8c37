"""Shares that are not pulled towards those of the training bags, and their intervals.

Where classes overlap, a bag's mean probability moves less than its true share does. So the mean
score of held-out bags is regressed on their shares, and that line is read backwards: the classical
calibration of a measuring instrument, and the adjusted count of quantification.
"""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from bagstudio.core.arrays import Array, run_of_row
from bagstudio.learn.classifiers.combiners import sigmoid, softmax
from bagstudio.learn.stored import require, shaped, stored

LEVEL = 0.9
# The part by which removing the bias may raise the share error on bags like those in training.
_ALLOWED_LOSS = 0.07
# The prior odds that a new bag's shares are like the training bags', rather than anything at all.
_FAMILIAR_ODDS = 9
# The part by which the line's slope may differ from the one that the probabilities imply.
_SLOPE_DOUBT = 0.5
# A slope is taken to be at least so many of its standard errors, which bounds its inverse.
_LEAST_SLOPE = 2.5
# The error that is assumed, with the weight of one bag, beside those that were measured.
_PRIOR_ERROR = 0.05
# The variance of an error is proportional to share · (1 - share) plus one of these.
_FLOORS = (10.0, 0.1, 0.02)
# The temperature of soft scores, in standard deviations of the log-odds; and the part of their
# squared error below which the probabilities are used instead.
_SOFTNESS, _CLEARLY = 0.6, 0.7
# Probabilities whose line has less gain than this hardly shrink.
_LEAST_GAIN = 1.2
# The part by which the slope may be off far from the training bags, however many there were.
_DRIFT = 0.1
_TINY = 1e-9


@stored("share-line")
class ShareLine:
    """Reads a bag's shares from the mean of ``softmax((logits - centre) / temperature)``.

    A mean of ``origin`` stands for the shares ``usual``, and ``gain`` turns a change in the mean
    into one in the shares.
    """

    centre: Array
    temperature: float
    origin: Array
    usual: Array
    gain: Array

    def __post_init__(self) -> None:
        (count,) = shaped(self.centre, None)
        for array in (self.origin, self.usual):
            shaped(array, count)
        shaped(self.gain, count, count)
        require(self.temperature > 0, "a temperature is out of range")

    @classmethod
    def fit(cls, logits: Array, offsets: Array, shares: Array) -> "ShareLine":
        """A line through soft scores, unless the probabilities hardly shrink or read better.

        Training stretches logits until their probabilities are little more than votes, cast at a
        point that suits the training shares. Soft scores, centred between the classes, are less
        noisy, above all for bags that consist mostly of a class that was rare.
        """
        proba = softmax(logits)
        centre = _class_means(logits, proba).mean(axis=0)
        spread = float(np.sqrt(2 * (logits - logits.mean(axis=1)[:, None]).var(axis=0).mean()))
        forms = (centre, _SOFTNESS * max(spread, 1e-3)), (0 * centre, 1.0)
        lines = [cls._through(*form, logits, proba, offsets, shares) for form in forms]
        soft, plain = (np.square(line.read(logits, offsets) - shares).sum() for line in lines)
        unshrunk = np.linalg.norm(lines[1].gain, 2) < _LEAST_GAIN
        return lines[int(unshrunk or plain < _CLEARLY * soft)]

    @classmethod
    def _through(
        cls,
        centre: Array,
        temperature: float,
        logits: Array,
        proba: Array,
        offsets: Array,
        shares: Array,
    ) -> "ShareLine":
        count, usual = len(centre), shares.mean(axis=0)
        line = cls(centre, temperature, usual, usual, np.eye(count))
        scores = line.scores(logits)
        means = _means(scores, offsets)
        # Shares add up to 1, so they vary in one dimension fewer than there are classes.
        basis = np.linalg.svd(np.eye(count) - 1 / count)[0][:, :-1]
        # Each class's mean score by the probabilities gives a first line, which the bags correct.
        implied = _class_means(scores, proba)
        first = basis @ np.linalg.pinv(basis.T @ implied @ basis, 1e-4)
        x, y = (shares - usual) @ basis, (means - means.mean(axis=0)) @ first
        fitted = x @ np.linalg.lstsq(x, y, rcond=None)[0]
        residuals = y - fitted
        noise = (np.square(residuals).mean(axis=1).sum() + _PRIOR_ERROR**2) / max(len(x) - count, 1)
        # Where the instances of a bag are alike, as in an image, the slope is many times that.
        steepness = max(np.square(fitted).sum() / (np.square(x).sum() + noise), 1)
        prior = np.eye(count - 1) * noise / (_SLOPE_DOUBT**2 * steepness)
        inverse = np.linalg.inv(x.T @ x + prior)
        slope = inverse @ (x.T @ y + prior)
        strengths, axes = np.linalg.eigh((slope + slope.T) / 2)
        least = np.minimum(_LEAST_SLOPE * np.sqrt(noise * np.diag(axes.T @ inverse @ axes)), 1)
        slope += (axes * np.maximum(least - strengths, 0)) @ axes.T
        return replace(line, origin=means.mean(axis=0), gain=first @ np.linalg.inv(slope) @ basis.T)

    def scores(self, logits: Array) -> Array:
        return softmax((logits - self.centre.astype(logits.dtype)) / self.temperature)

    def read(self, logits: Array, offsets: Array) -> Array:
        """(bags, classes) shares without bias, which noise may take below 0 or above 1."""
        means = _means(self.scores(logits), offsets)
        return np.asarray(self.usual + (means - self.origin) @ self.gain)


@stored("share-estimator")
class ShareEstimator:
    """A ``line``, and how far to trust it. Each array has a value per class.

    Parameters
    ----------
    caution : the weight of the mean probability for a bag that looks like the training bags. It is
        0 unless the line's noise costs more there than its lack of bias gains.
    variety : the variance of the training bags' shares, of which there were ``bags``.
    noise : the variance of the line's errors. The part ``by_chance`` of it falls with a bag's size,
        and is given for a bag of ``size`` instances.
    floor, reach : half an interval is ``reach`` times the square root of that variance's change
        with size, and of share · (1 - share) + ``floor``.
    """

    line: ShareLine
    caution: float
    bags: int
    size: float
    by_chance: float
    floor: float
    variety: Array
    noise: Array
    reach: Array

    def __post_init__(self) -> None:
        for array in (self.variety, self.noise, self.reach):
            shaped(array, len(self.line.usual))
        parts = 0 <= self.caution <= 1 and 0 <= self.by_chance <= 1
        require(parts and min(self.bags, self.size, self.floor) > 0, "shares are out of range")

    @classmethod
    def fit(cls, logits: Array, offsets: Array, shares: Array, held_out: bool) -> "ShareEstimator":
        """Calibrate on (instances, classes) logits of bags whose (bags, classes) shares are known.

        Unless the logits are ``held_out``, their errors say too little to narrow the intervals.
        """
        line, sizes = ShareLine.fit(logits, offsets, shares), np.diff(offsets)
        read, plain = line.read(logits, offsets), _means(softmax(logits), offsets)
        bags, free = len(shares), max(len(shares) - shares.shape[1], 1)
        noise = (np.square(read - shares).sum(axis=0) + _PRIOR_ERROR**2) / free
        # What the instances' readings vary within a bag, beyond what their classes explain.
        each = line.scores(logits) @ line.gain
        within = _means(each**2, offsets) - _means(each, offsets) ** 2 - shares * (1 - shares)
        by_chance = np.clip((within / sizes[:, None]).mean() / noise.mean(), 0, 1)
        estimator = cls(
            line, 0.0, bags, float(1 / np.mean(1 / sizes)), float(by_chance), _FLOORS[0],
            shares.var(axis=0), noise, np.ones_like(noise),
        )  # fmt: skip
        allowed = _misplaced(plain, shares) * (1 + _ALLOWED_LOSS)
        for caution in np.linspace(0, 1, 11).tolist():
            estimator = replace(estimator, caution=caution)
            found = estimator._blend(read, plain, sizes)[0]
            if _misplaced(found, shares) <= allowed:
                break
        return estimator._with_intervals(found, shares, sizes) if held_out else estimator

    def __call__(self, logits: Array, offsets: Array) -> tuple[Array, Array]:
        """Probabilities whose mean is each bag's shares, and (bags, classes, 2) intervals."""
        sizes, plain = np.diff(offsets), _means(softmax(logits), offsets)
        shares, familiar = self._blend(self.line.read(logits, offsets), plain, sizes)
        near = self.reach * self._error_scale(shares, sizes)
        # Away from the training bags the line stands alone, and the doubt in its slope tells.
        doubt = self.noise / (self.bags * self.variety + self.noise) + _DRIFT**2
        far = self.noise * self._size_factor(sizes) + doubt * np.square(shares - self.line.usual)
        far *= NormalDist().inv_cdf((1 + LEVEL) / 2) ** 2
        half = np.sqrt(near**2 + (1 - familiar) ** 2 * np.maximum(far - near**2, 0))
        intervals = np.stack([shares - half, shares + half], axis=-1).clip(0, 1)
        # A tenth of an instance is left to each class, so that its likeliest ones still stand out.
        shares = np.maximum(shares, np.minimum(plain, 0.1 / sizes[:, None]))
        return shifted_to(logits, offsets, shares / shares.sum(axis=1, keepdims=True)), intervals

    def _blend(self, read: Array, plain: Array, sizes: Array) -> tuple[Array, Array]:
        """The shares, and the chance that each bag is like those in training."""
        factor, count = self._size_factor(sizes), read.shape[1]
        noise = self.noise * factor
        # The variance of a share when all mixtures of the classes are equally likely.
        anything = (count - 1) / (count**2 * (count + 1))
        odds = _log_density(read - self.line.usual, self.variety + noise)
        odds -= _log_density(read - 1 / count, anything + noise)
        familiar = sigmoid(odds + np.log(_FAMILIAR_ODDS))[:, None]
        weight = familiar * (1 - (1 - self.caution) / np.maximum(factor, 1))
        return _onto_simplex(read + weight * (plain - read)), familiar

    def _with_intervals(self, found: Array, shares: Array, sizes: Array) -> "ShareEstimator":
        """Choose the floor by likelihood, and the reach as split conformal prediction does."""
        errors, (bags, count) = np.abs(found - shares), shares.shape

        def deviance(option: ShareEstimator) -> float:
            scale = option._error_scale(found, sizes)
            return float(
                np.log(np.square(errors / scale).mean() + _TINY) + 2 * np.log(scale).mean()
            )

        best = min((replace(self, floor=floor) for floor in _FLOORS), key=deviance)
        scale = best._error_scale(found, sizes)
        ratios = errors / scale
        typical = np.sqrt(np.square(ratios).mean(axis=0)) + _TINY
        wanted = LEVEL * (bags + 1) / bags
        # With under nine bags even the largest error is exceeded too often.
        reach = typical * np.quantile(ratios / typical, min(wanted, 1)) * max(wanted, 1) ** 4
        reach *= np.sqrt(bags / max(bags - count, 1))
        return replace(best, reach=np.hypot(reach, _PRIOR_ERROR / bags / scale.mean(axis=0)))

    def _size_factor(self, sizes: Array) -> Array:
        return np.asarray(1 + self.by_chance * (self.size / sizes[:, None] - 1))

    def _error_scale(self, shares: Array, sizes: Array) -> Array:
        shape = (shares * (1 - shares) + self.floor) / (0.25 + self.floor)
        return np.asarray(np.sqrt(self._size_factor(sizes) * shape))


def shifted_to(logits: Array, offsets: Array, shares: Array) -> Array:
    """The probabilities after each bag's logits are shifted until their mean is its ``shares``.

    This is Bayes' rule for a change in how common the classes are.

    >>> shifted_to(np.zeros((2, 2)), np.array([0, 2]), np.array([[0.8, 0.2]])).round(2).tolist()
    [[0.8, 0.2], [0.8, 0.2]]
    """
    bag_of, count = run_of_row(offsets), shares.shape[1]
    shifts, steps = np.zeros(shares.shape), np.zeros(shares.shape)
    limits, wanted = np.full(shares.shape, 2.0), _log_odds(shares)
    for _ in range(60):
        proba = softmax(logits + shifts.astype(logits.dtype)[bag_of])
        means = _means(proba, offsets)
        # Each bag stops by itself, so that the bags beside it change nothing.
        moving = (np.abs(means - shares) > 1e-5).any(axis=1, keepdims=True)
        if not moving.any():
            break
        # Newton's step on the mean's log-odds, within a limit that halves when it overshoots.
        slopes = (_means(proba * (1 - proba), offsets) + _TINY) / (means * (1 - means) + _TINY)
        newton = (wanted - _log_odds(means)) / slopes * (count - 1) / count
        limits *= np.where(newton * steps < 0, 0.5, 1.3)
        steps = np.clip(newton, -limits, limits) * moving
        shifts += steps
    return proba


def _means(values: Array, offsets: Array) -> Array:
    sums = np.add.reduceat(values, offsets[:-1], axis=0, dtype=np.float64)
    return np.asarray(sums / np.diff(offsets)[:, None])


def _class_means(values: Array, proba: Array) -> Array:
    """(classes, columns): each class's mean of the values, going by the probabilities."""
    return np.asarray((proba.T @ values) / (proba.sum(axis=0, dtype=np.float64)[:, None] + _TINY))


def _log_odds(shares: Array) -> Array:
    return np.asarray(np.log((shares + 1e-7) / (np.maximum(1 - shares, 0) + 1e-7)))


def _misplaced(found: Array, shares: Array) -> float:
    return float(np.abs(found - shares).sum(axis=1).mean() / 2)


def _log_density(deviations: Array, variance: Array) -> Array:
    """That of independent normals, less the one dimension that the sum of the shares fixes."""
    each = -(np.square(deviations) / variance + np.log(variance)) / 2
    return np.asarray(each.mean(axis=1) * (deviations.shape[1] - 1))


def _onto_simplex(values: Array) -> Array:
    """The nearest rows that are 0 or more and add up to 1."""
    totals = np.cumsum(-np.sort(-values, axis=1), axis=1) - 1
    cut = (totals / np.arange(1, values.shape[1] + 1)).max(axis=1, keepdims=True)
    return np.asarray(np.maximum(values - cut, 0))
