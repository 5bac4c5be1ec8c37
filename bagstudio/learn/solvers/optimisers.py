"""Minimising a function of one flat vector."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.progress import checkpoint
from bagstudio.learn.threads import one_thread

T = TypeVar("T")
Objective = Callable[[Array], tuple[float, Array]]


def lbfgs(
    objective: Objective, start: Array, steps: int, tolerance: float = 1e-4, memory: int = 10
) -> Array:
    """Minimise with SciPy's L-BFGS, in a way that can be cancelled.

    It ends after about ``steps`` evaluations, or when three steps have lowered the objective by
    less than ``tolerance`` times its value. SciPy's own test looks at one step, and so ends on
    the plateau that a pooled loss starts from. The curvature comes from the last ``memory`` steps.
    """
    from scipy.optimize import minimize

    values: list[float] = []

    def stop_early(intermediate_result: Any) -> None:
        checkpoint()
        values.append(intermediate_result.fun)
        if len(values) > 3 and values[-4] - values[-1] < tolerance * abs(values[-1]):
            raise StopIteration

    # A long line search would only chase the rounding of single-precision losses.
    options = {"maxfun": steps, "maxcor": memory, "maxls": 6, "ftol": 1e-12, "gtol": 1e-7}
    # SciPy and NumPy each bring a BLAS, whose idle threads would spin on the other's cores.
    with one_thread():
        found = minimize(
            objective, start, jac=True, method="L-BFGS-B", callback=stop_early, options=options
        )
    return np.asarray(found.x)


def adam(
    gradient: Callable[[Array, T], Array],
    start: Array,
    batches: Sequence[T],
    steps: int,
    rate: float,
    rng: np.random.Generator,
) -> Array:
    """Adam (Kingma and Ba 2015), a batch a step, so that features can be streamed from files, which
    SciPy's optimisers cannot do. The rate falls to 0, so that the last batches do not dominate."""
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
