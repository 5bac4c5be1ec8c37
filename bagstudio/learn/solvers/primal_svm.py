"""Support vector machines with a squared hinge, solved in the primal (Chapelle 2007).

Alternating methods solve many problems that differ in a few labels. Newton's method, started from
the last solution with the last Hessian, then needs a step or two where scikit-learn's starts anew.
It also gives left-out values in closed form. docs/benchmarks.md has the timings.
"""

from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.progress import checkpoint
from bagstudio.learn.classifiers.predictors import KernelExpansion
from bagstudio.learn.kernels.distances import BLOCK_VALUES
from bagstudio.learn.kernels.landmarks import Nystroem

# Larger than any kernel feature, so that the penalty hardly restrains the bias.
_CONSTANT = 2.0


class PrimalSVM:
    """Minimises ``|w|² + Σ cost · max(0, 1 − sign · (features @ w))²``.

    ``w`` is the latest solution and ``values`` its decision value for each row.
    """

    def __init__(self, features: Array) -> None:
        self.features = features
        self._hessian = np.eye(features.shape[1])
        self._counted = np.zeros(len(features), np.float32)
        self.restart()

    def restart(self) -> None:
        """Start the next solution from zero, for a problem unlike the last."""
        self.w: Array = np.zeros(self.features.shape[1], np.float32)
        self.values: Array = np.zeros(len(self.features), np.float32)

    def solve(self, signs: Array, costs: Array, steps: int = 30) -> bool:
        """Take at most ``steps`` Newton steps; whether they reached the minimum."""
        signs, costs = signs.astype(np.float32), costs.astype(np.float32)
        active, loss = self._loss(signs, costs, self.w, self.values)
        for _ in range(steps):
            checkpoint()
            step = self._newton(active, signs)
            change = self.features @ step
            for length in 0.5 ** np.arange(12, dtype=np.float32):
                w, values = self.w + length * step, self.values + length * change
                now_active, now = self._loss(signs, costs, w, values)
                if now <= loss:
                    break
            self.w, self.values = w, values
            if now > loss * (1 - 1e-4) or (length == 1 and np.array_equal(active, now_active)):
                return True
            active, loss = now_active, now
        return False

    def each_class(self, codes: Array, costs: Array, rows: Array) -> tuple[Array, Array]:
        """Solve for each class against the rest. Gives the (features, classes) weights, and the
        ``left_out`` values of the given rows."""
        count, costs = codes.max() + 1, costs.astype(np.float32)
        weights, values = np.empty((len(self.w), count)), np.empty((len(rows), count))
        for code in range(int(count == 2), count):
            signs = np.where(codes == code, 1, -1)
            self.restart()
            self.solve(signs, costs)
            weights[:, code], values[:, code] = self.w, self.left_out(signs, costs, rows)
        if count == 2:
            weights[:, 0], values[:, 0] = -weights[:, 1], -values[:, 1]
        return weights, values

    def left_out(self, signs: Array, costs: Array, rows: Array) -> Array:
        """The values that these rows would get if each were left out of the solution, supposing
        that the other support vectors stayed the same."""
        active = self._loss(signs, costs, self.w, self.values)[0]
        inside = active[rows] > 0
        if not inside.any():
            return np.asarray(self.values[rows])
        F = self.features[rows[inside]]
        leverage = np.zeros(len(rows))
        if len(F) > 2 * len(self.w):
            whitened = F @ _whitening(self._hessian_at(active)).astype(np.float32)
            leverage[inside] = np.einsum("ij,ij->i", whitened, whitened)
        else:
            leverage[inside] = np.einsum("ij,ji->i", F, self._divide(active, F.T))
        leverage = np.minimum(leverage * active[rows], 0.999)
        return np.asarray((self.values[rows] - leverage * signs[rows]) / (1 - leverage))

    def values_without(self, signs: Array, costs: Array, hidden: Array) -> Array:
        """Every row's value if the rows of a mask were left out together, supposing the same."""
        active = self._loss(signs, costs * ~hidden, self.w, self.values)[0].astype(np.float32)
        step = self._newton(active, signs.astype(np.float32))
        return np.asarray(self.values + self.features @ step)

    def groups_left_out(self, signs: Array, costs: Array, groups: list[Array]) -> Array:
        """Like ``left_out`` for all rows, where each row of the (groups, size) arrays of positions
        is left out as a whole."""
        if all(rows.shape[1] == 1 for rows in groups):
            return self.left_out(signs, costs, np.arange(len(signs)))
        roots = np.sqrt(self._loss(signs, costs, self.w, self.values)[0])
        # Whole groups need the Hessian in double precision, unlike the one that is kept.
        support = self.features[roots > 0].astype(np.float64) * roots[roots > 0, None]
        whitened = self.features @ _whitening(support.T @ support + np.eye(len(self.w)))
        values = self.values.astype(np.float64)
        for rows in groups:
            checkpoint()
            parts = whitened[rows] * roots[rows, None]
            across, misses = parts.transpose(0, 2, 1), (roots * (signs - self.values))[rows, None]
            if rows.shape[1] <= len(self.w):
                step = across @ np.linalg.solve(np.eye(rows.shape[1]) - parts @ across, misses)
            else:
                step = np.linalg.solve(np.eye(len(self.w)) - across @ parts, across @ misses)
            values[rows] -= (whitened[rows] @ step)[:, :, 0]
        return values

    @staticmethod
    def _loss(signs: Array, costs: Array, w: Array, values: Array) -> tuple[Array, float]:
        """The costs of the rows inside the margin, and the objective."""
        gaps = np.maximum(1 - signs * values, 0)
        return costs * (gaps > 0), float(w @ w + (costs * gaps) @ gaps)

    def _newton(self, active: Array, signs: Array) -> Array:
        pull = active * (signs - self.values)
        rows = np.flatnonzero(active)
        few = 4 * len(rows) < len(active)
        descent = (pull[rows] @ self.features[rows] if few else pull @ self.features) - self.w
        return self._divide(active, descent).astype(np.float32)

    def _divide(self, active: Array, right: Array) -> Array:
        """The inverse of the Hessian times ``right``."""
        rows = np.flatnonzero(active)
        if not len(rows):
            return right
        if len(rows) < 0.7 * len(self.w):
            # With few support vectors, Woodbury's identity leaves a smaller system.
            F = self.features[rows].astype(np.float64)
            return np.asarray(right - F.T @ _solve(F @ F.T + np.diag(1 / active[rows]), F @ right))
        return _solve(self._hessian_at(active), right)

    def _hessian_at(self, active: Array) -> Array:
        """The Hessian for these costs, from the last one and the rows that have changed."""
        change = active - self._counted
        if np.count_nonzero(change) > np.count_nonzero(active):
            self._hessian, change = np.eye(len(self.w)), active
        self._add(change, np.add)
        self._add(-change, np.subtract)
        self._counted = active
        return self._hessian

    def _add(self, costs: Array, operation: np.ufunc) -> None:
        """Put the rows of positive cost into the Hessian, or take them out."""
        rows, step = np.flatnonzero(costs > 0), 4 * BLOCK_VALUES // len(self.w)
        for start in range(0, len(rows), step):
            checkpoint()
            block = self.features[rows[start : start + step]]
            block *= np.sqrt(costs[rows[start : start + step], None])
            operation(self._hessian, block.T @ block, out=self._hessian)


def _solve(symmetric: Array, right: Array) -> Array:
    from scipy.linalg.lapack import dposv

    _, solution, failed = dposv(symmetric.T, right, lower=True)
    # Under a huge cost, rounding can leave the matrix just short of positive definite.
    return np.asarray(np.linalg.lstsq(symmetric, right)[0] if failed else solution)


def _whitening(hessian: Array) -> Array:
    """A matrix whose product with its transpose is the inverse of a Hessian."""
    from scipy.linalg.lapack import dpotrf, dtrtri

    factor, failed = dpotrf(hessian.T)
    if not failed:
        return np.asarray(dtrtri(factor, overwrite_c=True)[0])
    # The penalty keeps every eigenvalue at 1 or more, but for rounding.
    values, vectors = np.linalg.eigh(hessian)
    return np.asarray(vectors / np.sqrt(values.clip(1)))


def kernel_features(basis: Nystroem, values: Any) -> Array:
    """The basis's features of a matrix in memory or in files, and a constant for the bias."""
    features = np.empty((len(values), basis.width + 1), np.float32)
    step = BLOCK_VALUES // basis.width
    for start in range(0, len(values), step):
        features[start : start + step, :-1] = basis(values[start : start + step])
    features[:, -1] = _CONSTANT
    return features


def expansion(basis: Nystroem, weights: Array) -> KernelExpansion:
    """The predictor for (features, classes) weights on ``kernel_features``."""
    weights = weights.astype(np.float32)
    folded = basis.whitening @ weights[:-1]
    return KernelExpansion(basis.landmarks, basis.gamma, folded, _CONSTANT * weights[-1])
