"""Kernel ridge regression on directions, with the fits that leave out each fold in closed form."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.progress import checkpoint
from bagstudio.learn.stored import shaped, stored


@stored("exemplars")
class Exemplars:
    """Directions of length 1, each with a weight for every output, under the von Mises-Fisher
    kernel: exp(``concentration`` * (cosine - 1))."""

    directions: Array
    weights: Array
    concentration: float

    def __post_init__(self) -> None:
        shaped(self.weights, shaped(self.directions, None, None)[0], None)

    @classmethod
    def fit(
        cls, directions: Array, targets: Array, penalties: Array, concentration: float
    ) -> "Exemplars":
        from scipy.linalg.lapack import spotrs

        weights = spotrs(_cholesky(directions, penalties, concentration), targets)[0]
        return cls(directions, np.ascontiguousarray(weights), concentration)

    def __call__(self, directions: Array) -> Array:
        return np.asarray(_kernel(directions, self.directions, self.concentration) @ self.weights)


def cross_fit(
    directions: Array,
    folds: Array,
    chosen: Array,
    targets: Array,
    penalties: Array,
    concentration: float,
) -> tuple[Exemplars, Array]:
    """Fit the instances at the positions ``chosen``, each with its targets and its penalty.

    Returns the fit, and for all instances the outputs of a fit without their fold.
    """
    from scipy.linalg import cho_factor, cho_solve
    from scipy.linalg.lapack import spotri

    basis = directions[chosen]
    inverse = spotri(_cholesky(basis, penalties, concentration), overwrite_c=True)[0]
    inverse += np.triu(inverse, 1).T
    weights = inverse @ targets
    outputs = np.empty((len(directions), targets.shape[1]), np.float32)
    for fold in np.unique(folds):
        checkpoint()
        own, rest = np.flatnonzero(folds[chosen] == fold), weights
        if len(own):
            columns = inverse[:, own]
            rest = weights - columns @ cho_solve(cho_factor(columns[own]), weights[own])
        outputs[folds == fold] = Exemplars(basis, rest, concentration)(directions[folds == fold])
    return Exemplars(basis, weights, concentration), outputs


def _cholesky(directions: Array, penalties: Array, concentration: float) -> Array:
    """The upper triangular factor of the kernel plus the penalties."""
    from scipy.linalg.lapack import spotrf

    kernel = _kernel(directions, directions, concentration)
    kernel[np.diag_indices_from(kernel)] += penalties
    return np.asarray(spotrf(kernel.T, overwrite_a=True)[0])


def _kernel(first: Array, second: Array, concentration: float) -> Array:
    values = (concentration * first) @ second.T
    values -= concentration
    return np.asarray(np.exp(values, out=values))
