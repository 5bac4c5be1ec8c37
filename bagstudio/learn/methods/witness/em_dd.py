"""EM-DD: diverse density in which one instance stands for each bag."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.methods.witness.base import finder_info
from bagstudio.learn.methods.witness.diverse_density import (
    Concepts,
    DiverseDensity,
    density_loss,
    descend,
)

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

    def _misfit(self, point: Array, powers: Array, bags: Bags, positive: Array) -> float:
        singles = np.arange(len(bags) + 1)
        return density_loss(point, _nearest(point, powers, bags), singles, positive)[0]

    def _climb(self, point: Array, powers: Array, bags: Bags, positive: Array) -> Array:
        singles = np.arange(len(bags) + 1)
        for _ in range(0, self._steps(bags), _STEPS_PER_ROUND):
            chosen = _nearest(point, powers, bags)
            point = descend(self._loss(chosen, singles, positive), point, _STEPS_PER_ROUND)
        return point


def _nearest(point: Array, powers: Array, bags: Bags) -> Array:
    """(concepts, bags, features): each bag's instance nearest to each concept."""
    return np.asarray(
        powers[[bags.argmax(-row) for row in Concepts.at(point).distances(powers)], :]
    )
