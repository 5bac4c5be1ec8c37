"""Putting features on one scale."""

from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.parts.stored import stored

_BLOCK_VALUES = 1 << 20


@stored("scaler")
@dataclass(frozen=True, eq=False)
class Scaler:
    """``(x - centre) * factor``."""

    centre: Array
    factor: Array

    @classmethod
    def standard(cls, bags: Bags) -> "Scaler":
        """Mean 0 and variance 1 for each feature; a constant one is ignored from then on."""
        origin = bags.values[:1][0].astype(np.float64)
        total, squares = np.zeros((2, bags.n_features))
        for _, block in bags.blocks(_BLOCK_VALUES // bags.n_features):
            shifted = block.X - origin
            total += shifted.sum(axis=0)
            squares += np.einsum("ij,ij->j", shifted, shifted)
        mean = total / bags.n_instances
        spread = np.sqrt(np.maximum(squares / bags.n_instances - mean**2, 0))
        factor = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-30)
        return cls((origin + mean).astype(np.float32), factor.astype(np.float32))

    def __call__(self, X: Array) -> Array:
        scaled: Array = X - self.centre
        scaled *= self.factor
        return scaled
