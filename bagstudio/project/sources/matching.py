"""Which old instances stand where new ones do, once sources are cut in another way."""

from dataclasses import dataclass, replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset, Source
from bagstudio.core.shapes import Shape


@dataclass(frozen=True, eq=False)
class Pairing:
    """A new source and the old one that it stands for, with the rows of their instances.

    A recording may have other steps now. Old places then move: x to ``x * scale + shift``.
    """

    old: int
    before: Array
    after: Array
    scale: float = 1.0
    shift: float = 0.0

    @classmethod
    def of(cls, old: int, before: Array, after: Array, was: Source, now: Source) -> "Pairing":
        if now.height > 1 or not (was.step and now.step):
            return cls(old, before, after)
        return cls(old, before, after, was.step / now.step, (was.origin - now.origin) / now.step)

    def moved(self, xy: Array) -> Array:
        """Places on the old source, as places on the new one."""
        return np.asarray(xy * (self.scale, 1) + (self.shift, 0))

    def moved_shape(self, shape: Shape) -> Shape:
        return replace(
            shape, points=tuple((x * self.scale + self.shift, y) for x, y in shape.points)
        )


def centres(dataset: Dataset) -> Array:
    assert dataset.bags.boxes is not None
    return np.asarray(dataset.bags.boxes[:, :2] + dataset.bags.boxes[:, 2:] / 2)


def nearest(known: Array, places: Array) -> Array:
    """For each place, the position of the closest of the known ones."""
    from scipy.spatial import KDTree

    return np.asarray(KDTree(known).query(places)[1])
