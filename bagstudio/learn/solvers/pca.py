"""Principal component analysis."""

import numpy as np

from bagstudio.core.arrays import Array


def principal_axes(X: Array, count: int) -> tuple[Array, Array]:
    """The (features, axes) directions in which centred rows vary most, and the variance along each.

    There are ``count`` of them, or as many as X has rows or columns if that is less. NumPy finds
    them exactly, in less time than scikit-learn takes to import (see docs/benchmarks.md).
    """
    # Both products have the same eigenvalues, so the smaller one serves.
    wide = X.shape[1] > len(X)
    values, vectors = np.linalg.eigh((X @ X.T if wide else X.T @ X).astype(np.float64))
    values, vectors = values[::-1][:count].clip(0), vectors[:, ::-1][:, :count]
    axes = X.T @ vectors / np.sqrt(values + 1e-3) if wide else vectors
    return np.ascontiguousarray(axes, np.float32), values / len(X)
