"""One loss per kind of label, with its gradient. Logits are (outputs, instances) throughout."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.learn.classifiers.combiners import sigmoid, softmax
from bagstudio.learn.instance_scorer.loss_targets import LossTargets, all_logits

# Typed proportions are rough: however large the bag, one counts for at most this many instances.
_MAX_COUNTED = 400


def pool(logits: Array, offsets: Array, sharpness: float = 1.0) -> tuple[Array, Array]:
    """Each bag's log-mean-exp, and each instance's part in it, which is also the derivative.

    If logits are log likelihood ratios, this is that of a bag with one witness, whatever its size.
    A lower ``sharpness`` moves it towards the mean.
    """
    starts, sizes = offsets[:-1], np.diff(offsets)
    top = np.maximum.reduceat(logits, starts, axis=1)
    parts = logits - np.repeat(top, sizes, axis=1)
    parts *= sharpness
    # Without the floor, products reach float32's subnormal range, which is very slow.
    np.exp(np.maximum(parts, -30, out=parts), out=parts)
    total = np.add.reduceat(parts, starts, axis=1)
    parts /= np.repeat(total, sizes, axis=1)
    return top + np.log(total / sizes) / sharpness, parts


def cross_entropy(logits: Array, targets: Array, weights: Array) -> tuple[float, Array]:
    """The weighted loss of yes-or-no targets, and its gradient."""
    value = (weights * (np.logaddexp(0, logits) - targets * logits)).sum()
    return float(value), weights * (sigmoid(logits) - targets)


def presence_loss(
    logits: Array, shift: Array, targets: LossTargets, sharpness: float
) -> tuple[float, Array, Array]:
    """Cross-entropy of the pooled logits plus ``shift``, with the gradients of both."""
    pooled, parts = pool(logits, targets.offsets, sharpness)
    value, slope = cross_entropy(pooled + shift[:, None], targets.holds, targets.hold_weights)
    kept = np.where(np.abs(slope) > 1e-12, slope, 0).astype(parts.dtype)
    parts *= np.repeat(kept, np.diff(targets.offsets), axis=1)
    return value, parts, slope.sum(axis=1)


def count_loss(proba: Array, targets: LossTargets) -> tuple[float, Array]:
    """The multinomial deviance of each bag's counts under its mean probabilities, and its gradient
    in the logits of all classes. For a bag of one it is the cross-entropy."""
    sizes, shares = np.diff(targets.offsets), targets.shares
    mean = np.add.reduceat(proba, targets.offsets[:-1], axis=1, dtype=np.float64) / sizes + 1e-12
    weights = targets.share_weights * sizes / (1 + (sizes - 1) / _MAX_COUNTED)
    value = (weights * shares * np.log(np.maximum(shares, 1e-12) / mean)).sum()
    slope = np.repeat((weights / sizes * (1 - shares / mean)).astype(proba.dtype), sizes, axis=1)
    slope -= (slope * proba).sum(axis=0)
    slope *= proba
    return float(value), slope


def instance_loss(proba: Array, targets: LossTargets) -> tuple[float, Array]:
    """Cross-entropy of the labelled instances, and its gradient in the logits of all classes."""
    weights = targets.instance_weights.astype(proba.dtype)
    own = targets.codes, np.arange(proba.shape[1])
    slope = proba * weights
    slope[own] -= weights
    return -float(np.sum(weights * np.log(proba[own]), dtype=np.float64)), slope


def joint_loss(
    logits: Array, shift: Array, targets: LossTargets, sharpness: float = 1.0
) -> tuple[float, Array, Array]:
    """The sum of the three losses, with the gradients of the logits and of the bags' ``shift``."""
    if targets.pooled:
        total, slope, shift_slope = presence_loss(logits, shift, targets, sharpness)
    else:
        total, slope, shift_slope = 0.0, np.zeros_like(logits), np.zeros_like(shift)
    terms = ((count_loss, targets.share_weights), (instance_loss, targets.code_weights))
    if losses := [loss for loss, weights in terms if weights.any()]:
        proba = softmax(all_logits(logits, targets.reference).T).T
        for loss in losses:
            value, class_slope = loss(proba, targets)
            total += value
            slope += class_slope[targets.scored]
    return total, slope, shift_slope
