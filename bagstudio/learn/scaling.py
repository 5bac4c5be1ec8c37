"""Putting features on one scale."""

from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.errors import InputError
from bagstudio.core.progress import checkpoint
from bagstudio.learn.stored import shaped, stored

_BLOCK_VALUES = 1 << 19


def check_finite(values: Array) -> None:
    # A NaN or an infinity shows in the extremes, and those need no temporary array.
    if not np.isfinite([values.min(), values.max()]).all():
        raise InputError("The features hold NaN or infinity. bagstudio.train fills such cells.")


@stored("scaler")
class Scaler:
    """Puts features on one scale.

    ``(x - centre) * factor``, and no farther from 0 than ``limit``.
    """

    centre: Array
    factor: Array
    limit: float | None = None

    def __post_init__(self) -> None:
        shaped(self.factor, *shaped(self.centre, None))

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

    @classmethod
    def bounded(cls, bags: Bags) -> "Scaler":
        """Standard, up to 10 standard deviations: under pooling, one value of a feature that
        hardly varied in training would decide its bag."""
        return replace(cls.standard(bags), limit=10.0)

    @classmethod
    def tempered(cls, bags: Bags) -> "Scaler":
        """Scaling that limits rare flags and outliers, for weak labels such as proportions.

        Features that are 0 or 1 share one scale, and the others end at 3 standard deviations.
        """
        plain = cls.standard(bags)
        variance = plain.centre.astype(np.float64) * (1 - plain.centre)
        flags = np.abs(variance * plain.factor.astype(np.float64) ** 2 - 1) < 1e-3
        return cls(plain.centre, np.where(flags, np.float32(1), plain.factor), 3.0)

    def __call__(self, X: Array) -> Array:
        scaled = np.empty(X.shape, np.result_type(X, self.centre))
        step = max(_BLOCK_VALUES // len(self.centre), 1)
        for start in range(0, len(X), step):
            checkpoint()
            rows = slice(start, start + step)
            block = np.subtract(X[rows], self.centre, out=scaled[rows])
            block *= self.factor
            if self.limit is not None:
                block.clip(-self.limit, self.limit, out=block)
        return scaled
