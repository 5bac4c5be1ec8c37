"""Kernel ridge regression on directions, with the fits that leave out each fold in closed form."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.progress import checkpoint
from bagstudio.learn.stored import shaped, stored

# The kernel is exp(this * (cosine - 1)): 1 for the same direction, and 0.14 for unrelated ones.
_CONCENTRATION = 2.0


@stored("exemplars")
class Exemplars:
    """Directions of length 1, each with a weight for every output."""

    directions: Array
    weights: Array

    def __post_init__(self) -> None:
        shaped(self.weights, shaped(self.directions, None, None)[0], None)

    def __call__(self, directions: Array) -> Array:
        return np.asarray(_kernel(directions, self.directions) @ self.weights)


def fit_exemplars(
    directions: Array, folds: Array, chosen: Array, targets: Array, penalties: Array
) -> tuple[Exemplars, Array]:
    """Fit the instances at the positions ``chosen``, each with its targets and its penalty.

    Returns the fit, and for all instances the outputs of a fit without their fold.
    """
    from scipy.linalg import cho_factor, cho_solve
    from scipy.linalg.lapack import spotrf, spotri

    basis = directions[chosen]
    kernel = _kernel(basis, basis)
    kernel[np.diag_indices_from(kernel)] += penalties
    inverse = spotri(spotrf(kernel.T, overwrite_a=True)[0], overwrite_c=True)[0]
    inverse += np.triu(inverse, 1).T
    weights = inverse @ targets
    outputs = np.empty((len(directions), targets.shape[1]), np.float32)
    for fold in np.unique(folds):
        checkpoint()
        own, rest = np.flatnonzero(folds[chosen] == fold), weights
        if len(own):
            columns = inverse[:, own]
            rest = weights - columns @ cho_solve(cho_factor(columns[own]), weights[own])
        outputs[folds == fold] = Exemplars(basis, rest)(directions[folds == fold])
    return Exemplars(basis, weights), outputs


def _kernel(first: Array, second: Array) -> Array:
    values = first @ (_CONCENTRATION * second).T
    values -= _CONCENTRATION
    return np.asarray(np.exp(values, out=values))
