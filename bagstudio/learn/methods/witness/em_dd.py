"""EM-DD: diverse density in which one instance stands for each bag."""

from itertools import cycle

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.methods.witness.base import finder_info
from bagstudio.learn.methods.witness.diverse_density import (
    Concepts,
    DensityBatch,
    DiverseDensity,
    descend,
)
from bagstudio.learn.solvers.optimisers import Objective

_STEPS_PER_ROUND = 6


class EMDD(DiverseDensity):
    """EM-DD (Zhang and Goldman 2001).

    Each round picks every bag's instance nearest to each concept, then moves the concepts and
    their weights for those instances alone.
    """

    info = finder_info(
        "em-dd",
        "EM-DD",
        "Diverse density, made quicker by letting the nearest instance stand for each bag.",
    )

    def _width(self, bags: Bags) -> int:
        chosen = 2 * self.starts * bags.n_features * len(bags) // bags.n_instances
        return super()._width(bags) + chosen // 2

    def _reach(self, bags: Bags) -> float:
        return 0.7

    def _climb(self, point: Array, batches: list[DensityBatch], steps: int) -> Array:
        for _, batch in zip(range(0, steps, _STEPS_PER_ROUND), cycle(batches)):
            point = descend([self._loss(point, batch)], point, _STEPS_PER_ROUND)
        return point

    def _loss(self, point: Array, batch: DensityBatch) -> Objective:
        """The loss of each bag's instance that is nearest to each concept at ``point``."""
        powers, positive = batch
        nearest = [powers.argmax(-row) for row in Concepts.at(point).distances(powers.X)]
        return self._density(powers.X[nearest, :], np.arange(len(powers) + 1), positive)
