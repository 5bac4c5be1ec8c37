"""Principal component analysis."""

import numpy as np

from bagstudio.core.arrays import Array


def principal_axes(X: Array, count: int, seed: int = 0) -> tuple[Array, Array]:
    """The (features, axes) directions in which the rows vary most, and the variance along each.

    There are ``count`` of them, or as many as X has rows or columns if that is less.
    """
    from sklearn.decomposition import PCA

    # It divides by the total variance and by one less than the rows; either may be 0.
    with np.errstate(divide="ignore", invalid="ignore"):
        pca = PCA(min(count, *X.shape), random_state=seed).fit(X)
    axes = np.ascontiguousarray(pca.components_.T, np.float32)
    return axes, np.nan_to_num(pca.explained_variance_).astype(np.float64)
