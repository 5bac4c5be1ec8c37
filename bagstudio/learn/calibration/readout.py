"""From a scorer's logits, (outputs, instances), and their pooled values, (outputs, bags), to
calibrated probabilities."""

from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array, run_of_row, select_runs
from bagstudio.core.bags import Bags
from bagstudio.learn.base import Outputs
from bagstudio.learn.calibration.shares import ShareEstimator
from bagstudio.learn.calibration.sigmoid import (
    faint_curve,
    label_curves,
    platt_curve,
    witness_curve,
)
from bagstudio.learn.classifiers.combiners import (
    PROBIT_SCALE,
    combine,
    sigmoid,
    softmax,
    with_empty_set,
)
from bagstudio.learn.instance_scorer.loss_targets import LossTargets, all_logits
from bagstudio.learn.instance_scorer.losses import cross_entropy, pool
from bagstudio.learn.stored import require, shaped, stored

# Under "a large enough part", pooling lies nearer to the mean.
SHARPNESS = {"fraction": 0.25}
#: Where that part is most of a bag, the plain mean does better, and this is next to it.
MEAN_SHARPNESS = 0.02
# The folds on which a method that has no others calibrates its shares.
SHARE_FOLDS = 4
# Some witnesses score like the upper end of the background, so no chance there is below this.
_BORDERLINE_CHANCE = 0.03
# With a given fraction: the shifts of the instances' log-odds that the bags' labels may choose
# from, and the slopes of a bag's log-odds in its share.
_SHIFTS, _SLOPES = np.linspace(-6, 6, 49), np.geomspace(4, 200, 18)


@stored("presence-readout")
class PresenceReadout:
    """For classes that are found in a background. Each curve is a slope and a shift per output.

    ``bag_curves`` give the chance that a bag holds a class, and ``witness_curves`` the chance that
    an instance of such a bag is of it. If ``strict``, a bag without the class has no such instance.
    With a ``fraction``, a bag holds a class exactly when the class's share of it reaches that.
    Otherwise the log-odds of a bag of n instances count by n / (n + ``scatter``), as the mean of a
    few says less than that of many (the Spearman-Brown formula).
    """

    background: int
    strict: bool
    bag_curves: Array
    witness_curves: Array
    faint_curves: Array
    fraction: float | None = None
    scatter: float = 0.0

    def __post_init__(self) -> None:
        count = shaped(self.bag_curves, None, 2)[0]
        shaped(self.witness_curves, count, 2)
        shaped(self.faint_curves, count, 2)
        require(0 <= self.background <= count and self.scatter >= 0, "a readout is out of range")

    @classmethod
    def fit(
        cls, logits: Array, pooled: Array, targets: LossTargets, *, strict: bool
    ) -> "PresenceReadout":
        assert targets.reference is not None
        sizes = np.diff(targets.offsets)
        peaks = np.maximum.reduceat(logits, targets.offsets[:-1], axis=1)
        bag_curves, witness_curves, faint_curves = np.empty((3, len(logits), 2))
        for output, code in enumerate(targets.scored):
            known, holds = targets.hold_weights[output] > 0, targets.holds[output]
            bag_curves[output] = platt_curve(pooled[output, known], holds[known])
            inside, outside = np.repeat(holds, sizes), np.repeat(known & ~holds, sizes)
            faint_curves[output] = faint_curve(logits[output, outside])
            painted = np.where(targets.codes >= 0, targets.codes == code, -1)
            witness_curves[output] = witness_curve(
                logits[output, inside],
                logits[output, outside],
                painted[inside],
                peaks[output, holds],
                strict=strict,
            )
        scatter = 0.0 if strict else _scatter(logits, pooled, targets)
        # A bag of the usual size is left as sure as Platt's curve makes it.
        bag_curves /= np.mean(sizes / (sizes + scatter))
        curves = bag_curves, witness_curves, faint_curves
        return cls(targets.reference, strict, *curves, scatter=scatter)

    def at_fraction(
        self, fraction: float, logits: Array, targets: LossTargets
    ) -> "PresenceReadout":
        """The readout that decides by this fraction. The labels then show how sure that is, and
        within limits, from which score an instance counts."""
        best, least = replace(self, fraction=fraction, scatter=0.0), np.full(len(logits), np.inf)
        bag_curves, witness_curves = np.zeros_like(self.bag_curves), self.witness_curves.copy()
        for shift in _SHIFTS:
            tried = replace(best, witness_curves=self.witness_curves + np.array([0, shift]))
            margins = tried._margins(
                tried.instances(logits, targets.offsets, None), targets.offsets
            )
            for output, known in enumerate(targets.hold_weights > 0):
                holds, own = targets.holds[output, known], margins[output, known]
                # Platt's softened targets, so that a few bags give no certainty.
                soft = (holds * len(holds) + 1) / (len(holds) + 2)
                losses = [cross_entropy(slope * own, soft, np.ones(1))[0] for slope in _SLOPES]
                if (loss := min(losses) + shift**2 / 8) < least[output]:
                    least[output], bag_curves[output, 0] = loss, _SLOPES[np.argmin(losses)]
                    witness_curves[output] = tried.witness_curves[output]
        return replace(best, bag_curves=bag_curves, witness_curves=witness_curves)

    def _margins(self, chances: Array, offsets: Array) -> Array:
        """(outputs, bags): how far each share is past the fraction, in whole instances' terms."""
        assert self.fraction is not None
        sizes = np.diff(offsets)
        counts = np.add.reduceat(np.delete(chances, self.background, 0), offsets[:-1], axis=1)
        return np.asarray((counts - np.ceil(self.fraction * sizes - 1e-9) + 0.5) / sizes)

    def outputs(self, logits: Array, pooled: Array, bags: Bags, sets: bool) -> Outputs:
        if self.fraction is not None:
            pooled = self._margins(self.instances(logits, bags.offsets, None), bags.offsets)
        odds = _apply_curves(self.bag_curves, pooled.astype(np.float64))
        pooled = all_logits(odds * (bags.sizes / (bags.sizes + self.scatter)), self.background).T
        proba = with_empty_set(sigmoid(pooled), self.background) if sets else softmax(pooled)
        held = np.delete(proba, self.background, axis=1).T if self.strict else None
        return Outputs(proba, self.instances(logits, bags.offsets, held).T)

    def instances(self, logits: Array, offsets: Array, held: Array | None) -> Array:
        """(classes, instances), given the chance that each bag holds a witness of each class."""
        odds = _apply_curves(self.witness_curves, logits)
        # Flattening the extremes keeps their order in single precision.
        chance = sigmoid(np.minimum(odds, 8 + np.log1p(np.maximum(odds - 8, 0))).clip(-60, 15))
        if held is not None:
            # Where no instance is a witness by its own score, the likeliest few have to be.
            none = np.exp(np.add.reduceat(np.log1p(-chance), offsets[:-1], axis=1))
            sizes = np.diff(offsets)
            chance += np.repeat(none, sizes, axis=1) * pool(odds, offsets, 3)[1]
            chance += (
                (1 - chance)
                * _BORDERLINE_CHANCE
                * sigmoid(_apply_curves(self.faint_curves, logits))
            )
            chance = np.minimum(chance, 1) * np.repeat(held.astype(chance.dtype), sizes, axis=1)
        total = chance.sum(axis=0)
        chance /= np.maximum(total, 1)
        return np.insert(chance, self.background, np.maximum(1 - total, 0), axis=0)


@stored("direct-readout")
class DirectReadout:
    """For logits that already are those of the instances' classes.

    By ``rule``, a bag is of the class with the ``largest`` share, of the one that all its instances
    share (``same``), or of any that it holds in the background (``max``). ``doubt`` is the error of
    the shares for the first, and the temperature for the second. Where shares were labelled, an
    ``estimator`` moves each bag's probabilities to its estimated shares.
    """

    reference: int | None
    curves: Array
    rule: str
    doubt: float
    estimator: ShareEstimator | None = None

    def __post_init__(self) -> None:
        shaped(self.curves, None, 2)
        require(self.rule in ("largest", "same", "max") and self.doubt > 0, "a readout is unknown")

    @classmethod
    def fit(
        cls,
        logits: Array,
        targets: LossTargets,
        rule: str,
        *,
        stretch: bool = False,
        held_out: Array | None = None,
    ) -> "DirectReadout":
        """With ``stretch``, the logits get the slope and the shifts that fit the labels best.

        ``held_out`` marks the bags whose logits come from a scorer that did not train on them.
        """
        curves = (
            label_curves(logits, targets)[0] if stretch else np.tile([1.0, 0], (len(logits), 1))
        )
        doubt, estimator = 1.0, None
        if rule == "largest":
            logits = all_logits(_apply_curves(curves, logits), targets.reference).T
            proba = softmax(logits).T
            mean = np.add.reduceat(proba, targets.offsets[:-1], axis=1) / np.diff(targets.offsets)
            errors = (mean - targets.shares)[:, targets.share_weights > 0]
            doubt = float(np.sqrt(((errors**2).mean(axis=0).sum() + 0.01) / (errors.shape[1] + 1)))
            if held_out is not None and targets.share_weights.any():
                estimator = _share_estimator(logits, targets, held_out)
        return cls(targets.reference, curves, rule, doubt, estimator)

    def outputs(self, logits: Array, pooled: Array, bags: Bags, sets: bool) -> Outputs:
        logits = all_logits(_apply_curves(self.curves, logits), self.reference).T
        if self.estimator is not None:
            proba, intervals = self.estimator(logits, bags.offsets)
            return Outputs(largest_share(proba, bags, self.doubt), proba, share_intervals=intervals)
        proba = softmax(logits)
        if self.rule == "largest":
            return Outputs(largest_share(proba, bags, self.doubt), proba)
        if self.rule == "same":
            return Outputs(softmax(bags.mean(logits).astype(np.float64) / self.doubt), proba)
        if sets and self.reference is not None:
            present = bags.max(proba).astype(np.float64)
            return Outputs(with_empty_set(present, self.reference), proba)
        return Outputs(combine("max", proba, bags, self.reference), proba)


Readout = PresenceReadout | DirectReadout


def finds_witnesses(targets: LossTargets, assumption: str) -> bool:
    """Whether a bag's probability is that of holding a class."""
    return targets.pooled and not (targets.share_weights.any() and assumption == "proportions")


def fit_readout(
    logits: Array,
    pooled: Array,
    targets: LossTargets,
    assumption: str,
    background: int | None,
    held_out: Array | None = None,
    fraction: float | None = None,
) -> Readout:
    """The readout that suits the labels; held-out logits calibrate it best."""
    if finds_witnesses(targets, assumption):
        readout = PresenceReadout.fit(logits, pooled, targets, strict=assumption != "fraction")
        if fraction is None or readout.strict:
            return readout
        return readout.at_fraction(fraction, logits, targets)
    counted = bool(targets.share_weights.any())
    if background is not None and assumption == "at-least-one" and not counted:
        return DirectReadout.fit(logits, targets, "max")
    rule = "same" if assumption == "all-same" else "largest"
    return DirectReadout.fit(logits, targets, rule, stretch=counted, held_out=held_out)


def largest_share(proba: Array, bags: Bags, error: float) -> Array:
    """The chance that each class has most instances in a bag, by a normal approximation."""
    chance = bags.mean(proba * (1 - proba)).sum(axis=1) / bags.sizes
    spread = np.sqrt(2 * chance + 4 * error**2)
    return softmax(PROBIT_SCALE * bags.mean(proba).astype(np.float64) / spread[:, None])


def _scatter(logits: Array, pooled: Array, targets: LossTargets) -> float:
    """The variance of the logits within a bag, over that between bags with the same label.

    It is at most the usual size of a bag, at which the first would explain all of the second.
    """
    sizes, starts = np.diff(targets.offsets), targets.offsets[:-1]
    means = np.add.reduceat(logits, starts, axis=1) / sizes
    within = np.square(logits - np.repeat(means, sizes, axis=1)).mean()
    rows = zip(pooled, targets.holds, targets.hold_weights > 0, strict=True)
    alike = [own[known & side] for own, holds, known in rows for side in (holds, ~holds)]
    between = np.mean([part.var() for part in alike if len(part)] or [0])
    return float(min(within / (between + 1e-12), np.median(sizes)))


def _share_estimator(logits: Array, targets: LossTargets, held_out: Array) -> ShareEstimator:
    """Fitted on the bags whose shares are stated, or follow from a class for every instance."""
    stated, sizes = targets.share_weights > 0, np.diff(targets.offsets)
    counts = np.zeros((len(sizes), len(targets.shares) + 1))
    np.add.at(counts, (run_of_row(targets.offsets), targets.codes), 1)
    shares = np.where(stated[:, None], targets.shares.T, counts[:, :-1] / sizes[:, None])
    known = stated | ((counts[:, -1] == 0) & (sizes > 1))
    validated = bool((known & held_out).sum() > len(targets.shares))
    bags = np.flatnonzero(known & held_out if validated else known)
    rows, offsets = select_runs(targets.offsets, bags)
    return ShareEstimator.fit(logits[rows], offsets, shares[bags], validated)


def _apply_curves(curves: Array, values: Array) -> Array:
    slope, shift = curves.T.astype(values.dtype)
    return np.asarray(slope[:, None] * values + shift[:, None])
