"""Deciding the instances of a bag together, where it holds each class at most once."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.errors import InputError
from bagstudio.core.progress import checkpoint
from bagstudio.learn.base import Outputs
from bagstudio.learn.classifiers.combiners import softmax

_BALANCING_ROUNDS = 40
_BARRED = -1e6


def each_once(bags: Bags, proba: Array, named: Array | None, background: int | None) -> Outputs:
    """The likeliest assignment, probabilities that respect the rule, and their mean in each bag.

    ``named`` is (bags, classes): the classes that each bag may be given; a row without any allows
    all. A bag with more instances than classes cannot keep the rule: its spare instances are
    background, or without one, of their likeliest class.
    """
    shape = len(bags), proba.shape[1]
    if named is None or named.ndim != 2:
        named = np.ones(shape, bool)
    if named.shape != shape:
        raise InputError(f"The named classes must be bags by classes, {shape}, not {named.shape}.")
    named = named.astype(bool) | ~named.any(axis=1, keepdims=True)
    crowded = bags.sizes > named.sum(axis=1)
    room = np.ones(shape)
    if background is None:
        room[crowded] = np.inf
    else:
        named[crowded, background] = True
        room[crowded, background] = np.inf
    scores = np.where(named[bags.bag_of], np.log(np.maximum(proba, 1e-30)), _BARRED)
    assigned = scores.argmax(axis=1)
    cells = bags.bag_of * shape[1] + assigned
    repeats = np.bincount(cells, minlength=named.size).reshape(shape).max(axis=1) > 1
    for bag in np.flatnonzero(repeats).tolist():
        checkpoint()
        rows = bags.rows(bag)
        assigned[rows] = _assign(scores[rows], named[bag], background if crowded[bag] else None)
    balanced = _balance(bags, softmax(scores) * named[bags.bag_of], room)
    return Outputs(bags.mean(balanced), balanced, assigned)


def _assign(scores: Array, named: Array, spare: int | None) -> Array:
    """The Hungarian assignment. Instances that it leaves over get the class ``spare``."""
    from scipy.optimize import linear_sum_assignment

    codes = scores.argmax(axis=1) if spare is None else np.full(len(scores), spare)
    columns = np.flatnonzero(named)
    gains = scores[:, columns] - scores[np.arange(len(codes)), codes][:, None]
    if spare is not None:
        gains = np.maximum(gains, 0)
    rows, chosen = linear_sum_assignment(gains, maximize=True)
    taken = (gains[rows, chosen] > 0) | (spare is None)
    codes[rows[taken]] = columns[chosen[taken]]
    return np.asarray(codes)


def _balance(bags: Bags, proba: Array, room: Array) -> Array:
    """Sinkhorn's scaling: damp each class until no bag expects more of it than has ``room``."""
    damping, balanced = np.ones(room.shape), proba
    for _ in range(_BALANCING_ROUNDS):
        checkpoint()
        spare = room / np.maximum(bags.sum(balanced), 1e-30)
        if spare.min() > 0.999:
            break
        damping = np.minimum(damping * spare, 1)
        balanced = proba * damping[bags.bag_of]
        balanced /= balanced.sum(axis=1, keepdims=True)
    return balanced
