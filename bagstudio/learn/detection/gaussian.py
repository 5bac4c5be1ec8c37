"""What the background looks like: one Gaussian, and how far an instance lies from it."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.learn.stored import shaped, stored

# The covariance gains this many times its mean variance in every direction. Neighbouring tiles are
# so alike that a few photos show only its largest directions reliably.
_SHRINKAGE = 1.0
# Measures in different units each gain this part of their own variance instead.
_OWN_SHRINKAGE = 0.3
# One that is constant counts as having this part of the mean variance. Any more would drown those
# in small units, such as colour beside the logarithms of contrast.
_FLOOR = 1e-4
_TINY = 1e-12


@stored("whitening")
class Whitening:
    """Maps the background to a ball around 0, in which a length is a Mahalanobis distance."""

    mean: Array
    matrix: Array

    def __post_init__(self) -> None:
        (width,) = shaped(self.mean, None)
        shaped(self.matrix, width, width)

    def __call__(self, X: Array) -> tuple[Array, Array]:
        """Each instance's direction from the background, of length 1, and its distance."""
        from scipy.linalg.blas import strmm

        # The matrix is upper triangular, which halves the work.
        white = strmm(1, self.matrix.T, (X - self.mean).T, lower=True, overwrite_b=True).T
        distances = np.sqrt(np.einsum("ij,ij->i", white, white))
        white /= distances[:, None] + _TINY
        return white, distances


def fit_whitenings(
    X: Array, folds: Array, count: int, mixed_units: bool, shrinkage: float = 1.0
) -> tuple[Whitening, list[Whitening]]:
    """The whitening of these instances, and for each of ``count`` folds that of the others.

    ``shrinkage`` multiplies what the covariance gains.
    """
    centre = X.mean(axis=0)
    parts = [X[folds == fold] - centre for fold in range(count)]
    sizes = np.array([len(part) for part in parts])
    sums = np.array([part.sum(axis=0) for part in parts])
    scatters = np.array([part.T @ part for part in parts])
    totals = sizes.sum(), sums.sum(axis=0), scatters.sum(axis=0)
    variances = totals[2].diagonal() / len(X)
    # Blank photos have no variance at all, and then any difference is a large one.
    usual = max(variances.mean(), 1e-8 * np.square(centre).mean(), _TINY)
    ridge = _OWN_SHRINKAGE * (variances + _FLOOR * usual) if mixed_units else _SHRINKAGE * usual
    ridge = ridge * shrinkage
    whole = _from_moments(centre, ridge, *totals)
    return whole, [
        _from_moments(
            centre, ridge, *(total - part for total, part in zip(totals, own, strict=True))
        )
        if 0 < own[0] < len(X)
        else whole
        for own in zip(sizes, sums, scatters, strict=True)
    ]


def _from_moments(
    centre: Array, ridge: Array | float, count: int, total: Array, scatter: Array
) -> Whitening:
    from scipy.linalg.lapack import spotrf, strtri

    shift = total / np.float32(count)
    covariance = scatter / np.float32(count) - np.outer(shift, shift)
    covariance[np.diag_indices_from(covariance)] += ridge
    return Whitening(centre + shift, np.ascontiguousarray(strtri(spotrf(covariance)[0])[0]))
