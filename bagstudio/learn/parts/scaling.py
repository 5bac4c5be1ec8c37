"""Putting features on one scale."""

from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.errors import InputError
from bagstudio.core.progress import checkpoint
from bagstudio.learn.parts.stored import stored

_BLOCK_VALUES = 1 << 19


def check_finite(values: Array) -> None:
    # A NaN or an infinity shows in the extremes, and those need no temporary array.
    if not np.isfinite([values.min(), values.max()]).all():
        raise InputError("The features hold NaN or infinity. bagstudio.train fills such cells.")


@stored("scaler")
@dataclass(frozen=True, eq=False)
class Scaler:
    """``(x - centre) * factor``."""

    centre: Array
    factor: Array

    @classmethod
    def standard(cls, bags: Bags) -> "Scaler":
        """Mean 0 and variance 1 for each feature; a constant one is ignored from then on."""
        first = bags.values[: max(_BLOCK_VALUES // bags.n_features, 1)]
        check_finite(first)
        origin = first.mean(axis=0, dtype=np.float64).astype(np.float32)
        total, squares = np.zeros((2, bags.n_features))
        for start in range(0, bags.n_instances, len(first)):
            checkpoint()
            shifted = bags.values[start : start + len(first)] - origin
            # Single precision is several times faster, and enough unless the squares overflow.
            block_squares = np.einsum("ij,ij->j", shifted, shifted)
            if bags.n_instances == len(first) or not np.isfinite(block_squares).all():
                check_finite(shifted)
                shifted = shifted.astype(np.float64)
                block_squares = np.einsum("ij,ij->j", shifted, shifted)
            total += np.ones(len(shifted), shifted.dtype) @ shifted
            squares += block_squares
        mean = total / bags.n_instances
        spread = np.sqrt(np.maximum(squares / bags.n_instances - mean**2, 0))
        factor = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-30)
        return cls((origin + mean).astype(np.float32), factor.astype(np.float32))

    def __call__(self, X: Array) -> Array:
        scaled: Array = X - self.centre
        scaled *= self.factor
        return scaled
