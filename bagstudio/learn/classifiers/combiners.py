"""From the class probabilities of instances to those of their bags."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags

COMBINERS = ("noisy-or", "max", "mean", "product", "vote", "fraction")
# sigmoid(PROBIT_SCALE * z) is the normal distribution function, to within 0.01.
PROBIT_SCALE = 1.702
_TINY = 1e-12


def sigmoid(logits: Array) -> Array:
    """The logistic function, without overflow."""
    return np.asarray(1 / (1 + np.exp(np.clip(-logits, -80, 80))))


def softmax(logits: Array) -> Array:
    """(rows, classes) probabilities from logits of the same shape."""
    # NumPy reduces short rows slowly, so the classes go on the first axis.
    proba = np.array(logits.T, np.result_type(logits.dtype, np.float32), order="C")
    proba -= proba.max(axis=0)
    np.exp(np.maximum(proba, -80, out=proba), out=proba)
    proba /= proba.sum(axis=0)
    return proba.T


def against_background(found: Array, weights: Array, background: int) -> Array:
    """Rows that sum to 1: ``found`` is shared among the other classes by their ``weights``."""
    weights = weights + _TINY
    weights[:, background] = 0
    proba: Array = found[:, None] * weights / weights.sum(axis=1, keepdims=True)
    proba[:, background] = 1 - found
    return proba


def combine(
    name: str, instance_proba: Array, bags: Bags, background: int | None, fraction: float = 0.25
) -> Array:
    """(bags, classes), with rows that sum to 1.

    ``noisy-or``, ``max`` and ``fraction`` look for the other classes in the ``background``, where
    there is one. ``fraction`` is the chance that at least that part of the bag is not background.
    """
    proba = np.asarray(instance_proba, np.float64)
    if name == "product":
        return softmax(bags.sum(np.log(np.maximum(proba, _TINY))))
    if name == "vote":
        # A small part of the mean settles ties, and cannot outweigh one vote.
        votes = np.eye(proba.shape[1])[proba.argmax(axis=1)]
        return _normalised(bags.sum(votes) + 1e-3 * bags.mean(proba))
    if name == "noisy-or":
        weights = bags.sum(-np.log(np.maximum(1 - proba, _TINY)))
    else:
        weights = {"max": bags.max, "mean": bags.mean, "fraction": bags.mean}[name](proba)
    if background is None or name == "mean":
        return _normalised(weights)
    absent = proba[:, background]
    if name == "noisy-or":
        found = -np.expm1(bags.sum(np.log(np.maximum(absent, _TINY))))
    elif name == "max":
        found = 1 - bags.min(absent)
    else:
        spread = np.sqrt(bags.sum(absent * (1 - absent)) + _TINY)
        excess = bags.sum(1 - absent) - (np.ceil(fraction * bags.sizes - 1e-9) - 0.5)
        found = sigmoid(PROBIT_SCALE * excess / spread)
    return against_background(found, weights, background)


def combine_sets(
    name: str, instance_proba: Array, bags: Bags, background: int, fraction: float = 0.25
) -> Array:
    """(bags, classes): how likely each bag holds each class; for the background, no other."""
    pairs = (np.column_stack([1 - column, column]) for column in instance_proba.T)
    present = np.column_stack([combine(name, pair, bags, 0, fraction)[:, 1] for pair in pairs])
    return with_empty_set(present, background)


def with_empty_set(present: Array, background: int) -> Array:
    """Fill the background's column with the chance that no other class is present."""
    present[:, background] = 0
    present[:, background] = np.prod(1 - present, axis=1)
    return present


def with_background_score(scores: Array, background: int) -> Array:
    """Fill the background's column with 1 minus the highest score of the other classes."""
    scores[:, background] = 0
    scores[:, background] = 1 - scores.max(axis=1)
    return scores


def _normalised(weights: Array) -> Array:
    weights = weights + _TINY
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
