"""Kernel ridge regression on bags, and weights to average such fits.

Unlike scikit-learn's, it leaves out each group, for every penalty, in closed form.
"""

from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.progress import checkpoint
from bagstudio.learn.bag_targets import BagTargets

# Relative to the kernel's mean variance.
_PENALTIES = np.logspace(-3, 1, 7)
# Pulls the weights of equally good members together, as strongly as this many bags would.
_EVENNESS = 10.0
# A member that explains less than this part of what the best one does only adds noise.
_MIN_RELATIVE_R2 = 0.3


@dataclass(frozen=True, eq=False)
class RidgeFit:
    """Scores are ``kernel @ weights + intercept``; ``held_out`` are those of the training bags,
    each from a fit without its group."""

    weights: Array
    intercept: Array
    held_out: Array


def fit_ridge(
    kernel: Array, references: Array, targets: BagTargets, C: float | None = None
) -> RidgeFit:
    """Fit to a kernel between the training bags and those at the positions ``references``.

    Without ``C``, the inverse of the penalty, fits over a range of penalties are averaged by how
    likely each makes the held-out labels.
    """
    checkpoint()
    features, back = kernel_coordinates(kernel, references)
    if len(references) == len(kernel):
        variances = np.einsum("ij,ij->j", features, features)
        return _fit(kernel, features / variances**0.5, variances, back / variances**0.5, targets, C)
    variances, axes = _positive_part(features.T @ features, _rounding(kernel, references))
    axes /= np.sqrt(variances)
    checkpoint()
    return _fit(kernel, features @ axes.astype(features.dtype), variances, back @ axes, targets, C)


def fit_linear_ridge(vectors: Array, targets: BagTargets, C: float | None = None) -> RidgeFit:
    """Like ``fit_ridge`` with the linear kernel, but the weights are on the vectors' columns."""
    checkpoint()
    vectors = vectors.astype(np.float64)
    centred = vectors - vectors.mean(axis=0)
    floor = 1e-10 * np.square(vectors).sum() + 1e-30
    if len(centred) <= centred.shape[1]:
        variances, basis = _positive_part(centred @ centred.T, floor)
        return _fit(vectors, basis, variances, centred.T @ basis / variances, targets, C)
    variances, axes = _positive_part(centred.T @ centred, floor)
    back = axes / np.sqrt(variances)
    return _fit(vectors, centred @ back, variances, back, targets, C)


def _fit(
    kernel: Array, basis: Array, variances: Array, back: Array, targets: BagTargets, C: float | None
) -> RidgeFit:
    wanted = targets.centred
    penalties = (_PENALTIES if C is None else np.array([1 / C])) * variances.sum() / len(kernel)
    shrinks = variances / (variances + penalties[:, None])
    along = basis.T @ wanted.astype(basis.dtype)
    shrunk = (shrinks.T[:, :, None] * along[:, None]).astype(basis.dtype)
    fitted = np.tensordot(basis, shrunk, 1).transpose(1, 0, 2)
    held_out = targets.validated(_left_out(basis, shrinks, wanted - fitted, targets), fitted)
    errors = np.log(((held_out - wanted) ** 2).sum(axis=(1, 2)) + 1e-12)
    posterior = np.exp(len(kernel) / 2 * (errors.min() - errors))
    posterior /= posterior.sum()
    weights = back @ ((posterior @ shrinks)[:, None] * along)
    return RidgeFit(weights, -column_means(kernel) @ weights, np.tensordot(posterior, held_out, 1))


def kernel_coordinates(kernel: Array, references: Array) -> tuple[Array, Array]:
    """Coordinates of the bags whose inner products are the centred kernel, and the weights on the
    kernel's columns that give each coordinate.

    Where every bag is a reference, they lie along its eigenvectors. Otherwise they are Nyström's,
    in single precision like the kernel.
    """
    floor, means = _rounding(kernel, references), column_means(kernel)
    if len(references) == len(kernel):
        centred = kernel - means
        variances, basis = _positive_part(centred - centred.mean(axis=1, keepdims=True), floor)
        return basis * np.sqrt(variances), basis / np.sqrt(variances)
    values, vectors = _positive_part(kernel[references], floor)
    whitening = vectors / np.sqrt(values)
    checkpoint()
    return (kernel - means.astype(kernel.dtype)) @ whitening.astype(kernel.dtype), whitening


def column_means(kernel: Array) -> Array:
    """In double precision, as large weights would magnify their rounding."""
    return np.asarray(kernel.mean(axis=0, dtype=np.float64))


def _rounding(kernel: Array, references: Array) -> float:
    """The kernels are single precision, so an eigenvalue below this is rounding."""
    return float(1e-6 * np.abs(kernel[references]).max() * np.sqrt(len(references)) + 1e-12)


def _positive_part(matrix: Array, floor: float) -> tuple[Array, Array]:
    """Kernels made from bag distances can be indefinite; their negative part is dropped."""
    values, vectors = np.linalg.eigh(np.add(matrix, matrix.T, dtype=np.float64) / 2)
    return values[values > floor], vectors[:, values > floor]


def _left_out(basis: Array, shrinks: Array, residuals: Array, targets: BagTargets) -> Array:
    """(penalties, bags, classes): the scores of each group, had it been left out of the fit.

    The intercept is left out of them, since the mean label of the other bags always points away
    from the label of this one.
    """
    count, wanted = len(basis), targets.centred
    scores = np.empty_like(residuals)
    for rows in targets.groups_by_size():
        misses = _group_residuals(basis[rows], count, shrinks, residuals[:, rows])
        others = -wanted[rows].sum(axis=1, keepdims=True) / (count - rows.shape[1])
        scores[:, rows] = wanted[rows] - misses - others
    return scores


def _group_residuals(parts: Array, count: int, shrinks: Array, residuals: Array) -> Array:
    """Solve ``(I - H) x = residuals`` for each group's block H of each penalty's hat matrix, to
    which the intercept of ``count`` bags adds a constant."""
    if parts.shape[1] == 1:
        squares = np.square(parts[:, 0], out=parts[:, 0])
        leverages = shrinks.astype(parts.dtype) @ squares.T + np.float64(1 / count)
        return np.asarray(residuals / (1 - leverages)[:, :, None, None])
    parts = np.concatenate([parts, np.full((*parts.shape[:2], 1), count**-0.5)], axis=2)
    shrinks = np.column_stack([shrinks, np.ones(len(shrinks))])
    size, rank = parts.shape[1:]
    across = parts.transpose(0, 2, 1)
    gram = across @ parts if size > rank else None
    out = np.empty_like(residuals)
    for number, (shrink, residual) in enumerate(zip(shrinks, residuals, strict=True)):
        checkpoint()
        if gram is None:
            out[number] = np.linalg.solve(np.eye(size) - (parts * shrink) @ across, residual)
        else:
            inner = np.linalg.solve(np.diag(1 / shrink) - gram, across @ residual)
            out[number] = residual + parts @ inner
    return out


def r_squared(held_out: Array, wanted: Array) -> Array:
    """For each member's (bags, classes) scores, the part of the labels' variance that they explain
    once rescaled; 0 where they point the wrong way."""
    scores, wanted = held_out.reshape(len(held_out), -1), wanted.ravel()
    agreement = np.maximum(scores @ wanted, 0)
    return np.asarray(agreement**2 / ((scores**2).sum(axis=1) * (wanted @ wanted) + 1e-12))


def ensemble_weights(held_out: Array, wanted: Array) -> Array:
    """Weights that sum to 1 for members with these held-out scores: non-negative least squares,
    drawn toward an even average because a hundred bags cannot tell good members apart."""
    from scipy.optimize import nnls

    r2 = r_squared(held_out, wanted)
    useful = r2 >= _MIN_RELATIVE_R2 * r2.max()
    weights = useful.astype(float)
    if useful.sum() > 1 and r2.max() > 0:
        scores = held_out[useful].reshape(useful.sum(), -1)
        evenness = _EVENNESS * (wanted**2).sum() / len(wanted)
        root = np.linalg.cholesky(scores @ scores.T + evenness * np.eye(len(scores)))
        fitted = nnls(root.T, np.linalg.solve(root, scores @ wanted.ravel()))[0]
        # Where the scores explain next to nothing, the solver may round every weight to 0.
        weights[useful] = fitted if fitted.any() else 1
        weights[weights < 0.05 * weights.max()] = 0
    return np.asarray(weights / weights.sum())
