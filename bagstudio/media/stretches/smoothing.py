"""Smoothing the values of windows and passages over their neighbours, so that events are whole."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags

# With fewer instances a bag than this, there is nothing to smooth over.
_FEWEST = 3


class StretchSmoother:
    """The ``core.bags.Smoother`` of instances that follow each other.

    It mixes an instance with the two beside it, and keeps half of its own value.
    """

    def suits(self, bags: Bags) -> bool:
        return bags.n_instances >= _FEWEST * len(bags)

    def __call__(self, logits: Array, broad: Array | None, bags: Bags) -> Array:
        rows, owners = np.arange(bags.n_instances), bags.bag_of
        before = np.maximum(rows - 1, bags.offsets[:-1][owners])
        after = np.minimum(rows + 1, bags.offsets[1:][owners] - 1)
        values = logits if broad is None else (logits + broad) / 2
        return np.asarray(values / 2 + (values[:, before] + values[:, after]) / 4)
