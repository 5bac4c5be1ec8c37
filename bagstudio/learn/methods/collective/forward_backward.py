"""The forward-backward algorithm over many linear chains at once."""

from dataclasses import dataclass
from math import isqrt

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.progress import checkpoint


@dataclass(frozen=True, eq=False)
class Chains:
    """What the rest of its chain says about each row's class, as (rows, classes) factors.

    ``emissions`` and ``transitions`` are potentials, not logarithms; ``first`` marks the rows that
    begin a chain.
    """

    emissions: Array
    transitions: Array
    first: Array
    before: Array
    after: Array

    @classmethod
    def solve(cls, emissions: Array, transitions: Array, offsets: Array) -> "Chains":
        first = np.zeros(len(emissions) + 1, bool)
        first[offsets] = True
        before = _forward(emissions, transitions, first[:-1])
        after = _forward(emissions[::-1], transitions.T, first[:0:-1])[::-1]
        return cls(emissions, transitions, first[:-1], before, after)

    def marginals(self) -> Array:
        return _normalised(self.before * self.emissions * self.after)

    def log_partition(self) -> float:
        """The logarithm of the total potential of all labellings."""
        return float(np.log(_totals(self.before * self.emissions)).sum())

    def pair_counts(self) -> Array:
        """(classes, classes): the expected number of steps from one class to the other."""
        rows = np.flatnonzero(~self.first)
        left = _normalised(self.before * self.emissions)[rows - 1]
        right = (self.emissions * self.after)[rows]
        right /= _totals(self.before[rows] * right)
        return np.asarray(self.transitions * (left.T @ right))


def _forward(emissions: Array, transitions: Array, first: Array) -> Array:
    """For each row, the normalised message from the row before it, or ones where there is none.

    A loop over the rows would take seconds on one long chain. Instead the rows are cut into √n
    pieces, which advance side by side: first to find the message that enters each, and then from
    those messages.
    """
    count, k = emissions.shape
    length = isqrt(count) + 1
    pieces = -(-count // length)
    padding = pieces * length - count
    emitted = np.pad(emissions, ((0, padding), (0, 0)), constant_values=1).reshape(pieces, -1, k)
    fresh = np.pad(first, (0, padding)).reshape(pieces, length)
    arriving, uniform = np.empty((pieces, length, k)), np.full((pieces, k), 1 / k)

    def advance(message: Array) -> Array:
        for step in range(length):
            checkpoint()
            message = message @ transitions
            message[fresh[:, step]] = 1
            arriving[:, step] = message
            message = _normalised(message * emitted[:, step])
        return message

    if fresh[:-1].any(axis=1).all():
        # A chain begins in every piece, so what leaves a piece does not depend on what enters it.
        advance(np.roll(advance(uniform), 1, axis=0))
    else:
        advance(_entering(emitted, transitions, fresh))
    return arriving.reshape(-1, k)[:count]


def _entering(emitted: Array, transitions: Array, fresh: Array) -> Array:
    """The message that enters each piece, by way of a matrix that carries any through a piece."""
    pieces, length, k = emitted.shape
    carry = np.tile(np.eye(k), (pieces, 1, 1))
    for step in range(length):
        checkpoint()
        carry = (carry.reshape(-1, k) @ transitions).reshape(pieces, k, k)
        carry[fresh[:, step]] = 1
        carry *= emitted[:, step, None]
        carry /= _totals(carry.reshape(pieces, -1))[:, None]
    messages = np.full((pieces, k), 1 / k)
    for piece in range(1, pieces):
        leaving = messages[piece - 1] @ carry[piece - 1]
        messages[piece] = leaving / leaving.sum()
    return messages


def _totals(rows: Array) -> Array:
    # A product is many times faster than a sum along short rows.
    return np.asarray(rows @ np.ones((rows.shape[1], 1)))


def _normalised(rows: Array) -> Array:
    return np.asarray(rows / _totals(rows))
