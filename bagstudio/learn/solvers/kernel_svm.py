"""Support vector machines on a kernel between bags, with their cost chosen on held-out groups."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.progress import checkpoint
from bagstudio.learn.bag_targets import BagTargets
from bagstudio.learn.solvers.kernel_ridge import RidgeFit, column_means, kernel_coordinates
from bagstudio.learn.solvers.primal_svm import PrimalSVM

# Relative to the kernel's mean variance, as is a cost that the user gives.
_COSTS = (0.1, 1.0, 10.0, 100.0)
# So much larger than the features that the penalty hardly restrains the bias.
_CONSTANT = 5.0
# The cost is chosen on this many of the commonest classes.
_TUNING_CLASSES = 4


def fit_svm(
    kernel: Array, references: Array, targets: BagTargets, C: float | None = None
) -> RidgeFit:
    """Like ``fit_ridge``, but with a squared hinge for each class against the rest.

    Without ``C``, the cost is the one with the least loss on left-out groups of the references.
    """
    checkpoint()
    coordinates, back = kernel_coordinates(kernel, references)
    scale = float(np.einsum("ij,ij->i", coordinates, coordinates).mean() + 1e-30) ** -0.5
    features = np.full((len(kernel), coordinates.shape[1] + 1), _CONSTANT, np.float32)
    np.multiply(coordinates, scale, out=features[:, :-1])
    C = C or _best_cost(features[references], targets[references])
    solver, groups = PrimalSVM(features), targets.groups_by_size()
    decisions = np.zeros((features.shape[1], targets.values.shape[1]))
    held_out = np.zeros(targets.values.shape)
    for code in targets.contrasts:
        solver.restart()
        held_out[:, code] = _solve(solver, 2 * targets.values[:, code] - 1, C, groups)
        decisions[:, code] = solver.w
    decisions, held_out = targets.mirrored(decisions), targets.mirrored(held_out)
    weights = back @ decisions[:-1] * (scale / 2)
    intercept = targets.scores(_CONSTANT * decisions[-1]) - column_means(kernel) @ weights
    held_out = targets.validated(held_out, features @ decisions.astype(np.float32))
    return RidgeFit(weights, intercept, targets.scores(held_out))


def _best_cost(features: Array, targets: BagTargets) -> float:
    solver, groups, losses = PrimalSVM(features), targets.groups_by_size(), np.zeros(len(_COSTS))
    for code in targets.contrasts[:_TUNING_CLASSES]:
        solver.restart()
        signs = 2 * targets.values[:, code] - 1
        for place, cost in enumerate(_COSTS):
            gaps = np.maximum(1 - signs * _solve(solver, signs, cost, groups), 0)
            losses[place] += gaps[~targets.lone] @ gaps[~targets.lone]
    return _COSTS[int(losses.argmin())] if losses.any() else _COSTS[-1]


def _solve(solver: PrimalSVM, signs: Array, cost: float, groups: list[Array]) -> Array:
    """Solve, and give each group's left-out values.

    The mean label of the other bags always points away from this group's, so that is taken out.
    """
    costs, centred = np.full(len(signs), cost, np.float32), signs - signs.mean()
    solver.solve(signs, costs)
    values = solver.groups_left_out(signs, costs, groups)
    for rows in groups:
        values[rows] += centred[rows].sum(axis=1, keepdims=True) / (len(signs) - rows.shape[1])
    return values
