"""A hash of each instance's features."""

import numpy as np

from bagstudio.core.arrays import Array


def row_hashes(rows: Array) -> Array:
    """One unsigned 64-bit number for each row of a float32 matrix."""
    factors = _mixed(np.arange(1, rows.shape[1] + 1, dtype=np.uint64)) | np.uint64(1)
    return _mixed(np.einsum("ij,j->i", np.ascontiguousarray(rows).view(np.uint32), factors))


def _mixed(values: Array) -> Array:
    """SplitMix64's finaliser. Model files hold its results, so it must never change."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(values ^ (values >> np.uint64(31)))
