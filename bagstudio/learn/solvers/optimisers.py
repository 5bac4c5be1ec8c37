"""Minimising a function of one flat vector."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.progress import checkpoint

T = TypeVar("T")
Objective = Callable[[Array], tuple[float, Array]]
_MEMORY = 12


def lbfgs(objective: Objective, start: Array, steps: int, tolerance: float = 1e-4) -> Array:
    """Limited-memory BFGS, for at most ``steps`` evaluations.

    SciPy's line search gives up on single-precision losses and cannot be held to a number of
    evaluations, which is what bounds the time of a fit here.
    """
    point = start
    value, slope = objective(point)
    history: list[tuple[Array, Array, float]] = []
    move = -slope / max(float(np.linalg.norm(slope)), 1e-12) / 2
    stalled = 0
    for _ in range(steps):
        checkpoint()
        promised = float(slope @ move)
        if promised > -1e-12 or stalled == 3:
            break
        tried, new_slope = objective(point + move)
        if not tried <= value + 1e-4 * promised:
            # The minimum of the parabola through what is known, within safe bounds.
            move = move * min(max(0.1, promised / (2 * (promised + value - tried))), 0.5)
            continue
        change = new_slope - slope
        if (curvature := float(change @ move)) > 1e-12:
            history = [*history[1 - _MEMORY :], (move, change, curvature)]
        stalled = stalled + 1 if value - tried < tolerance * abs(tried) else 0
        point, value, slope = point + move, tried, new_slope
        move = -_newton_step(slope, history) if history and curvature > 1e-12 else 2 * move
        if float(slope @ move) >= 0:
            move = -slope * (np.linalg.norm(move) / max(float(np.linalg.norm(slope)), 1e-12))
    return point


def _newton_step(slope: Array, history: list[tuple[Array, Array, float]]) -> Array:
    step, parts = slope.copy(), []
    for move, change, curvature in reversed(history):
        parts.append(move @ step / curvature)
        step -= parts[-1] * change
    _, change, curvature = history[-1]
    step *= curvature / (change @ change)
    for move, change, curvature in history:
        step += (parts.pop() - change @ step / curvature) * move
    return step


def adam(
    gradient: Callable[[Array, T], Array],
    start: Array,
    batches: Sequence[T],
    steps: int,
    rate: float,
    rng: np.random.Generator,
) -> Array:
    """Adam, a batch a step, at a rate that falls to 0 so that the last batches leave no mark."""
    point = start.copy()
    mean, square = np.zeros_like(point), np.zeros_like(point)
    order = np.concatenate([rng.permutation(len(batches)) for _ in range(0, steps, len(batches))])
    for step, batch in enumerate(order[:steps], 1):
        checkpoint()
        slope = gradient(point, batches[batch])
        mean += 0.1 * (slope - mean)
        square += 0.01 * (slope * slope - square)
        size = rate * min(1, 2 * (1 - (step - 1) / steps)) / (1 - 0.9**step)
        point -= size * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    return point
