"""How the training bags lie around the centres of their classes, to measure drift against."""

from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.learn.stored import shaped, stored

_SAMPLE_BAGS, _DIRECTIONS, _FOLDS = 200, 32, 4
# A class with fewer bags has no centre of its own, which would give its bags away.
_FEWEST_BAGS = 4
#: A drift of less than this part of the usual distance from the centre is not worth a warning.
_TOLERANCE = 0.5
_CHANCE = 1e-3
# Features vary together, so many of them average out no better than about this many would.
_MOST_FREEDOM = 20


@stored("bag-spread")
class BagSpread:
    """A shrunken Mahalanobis distance between bags, each given as its scaled mean instance.

    Parameters
    ----------
    centres : (classes, features). A bag is measured from the nearest, so that another mixture of
        the classes is no drift.
    directions, damping : where the training bags vary most, and the part of a distance in each
        such direction that does not count.
    usual : the root mean square distance of a bag that was held out.
    bags : how many bags these come from.
    """

    centres: Array
    directions: Array
    damping: Array
    usual: float
    bags: int

    def __post_init__(self) -> None:
        shaped(self.directions, *shaped(self.damping, None), shaped(self.centres, None, None)[1])

    @classmethod
    def fit(cls, means: Array, codes: Array, groups: Array) -> "BagSpread | None":
        """None if there are too few groups to hold some out. ``codes`` are the bags' classes."""
        step = -(-len(means) // _SAMPLE_BAGS)
        some = np.random.default_rng(0).permutation(len(means))[::step]
        means, codes = means[some].astype(float), codes[some]
        folds = np.unique(groups[some], return_inverse=True)[1] % _FOLDS
        if folds.max() < _FOLDS - 1:
            return None
        held_out = [
            cls._of(means[folds != fold], codes[folds != fold]).offsets(means[folds == fold])
            for fold in range(_FOLDS)
        ]
        usual = np.sqrt(np.square(np.concatenate(held_out)).sum(axis=1).mean())
        return replace(cls._of(means, codes), usual=float(usual)) if usual > 0 else None

    @classmethod
    def _of(cls, means: Array, codes: Array) -> "BagSpread":
        classes = (codes == code for code in np.unique(codes))
        centres = [means[own].mean(axis=0) for own in classes if own.sum() >= _FEWEST_BAGS]
        points = np.array(centres or [means.mean(axis=0)], np.float32)
        _, lengths, directions = np.linalg.svd(_from_nearest(means, points), full_matrices=False)
        ridge = np.square(lengths).sum() / means.shape[1] or 1
        damping = 1 - np.sqrt(ridge / (ridge + lengths[:_DIRECTIONS] ** 2))
        return cls(points, directions[:_DIRECTIONS].astype(np.float32), damping, 1.0, len(means))

    def offsets(self, means: Array) -> Array:
        """Each bag's offset from the nearest centre, scaled so that a usual one has length 1."""
        return _from_nearest(self._damped(means), self._damped(self.centres)) / self.usual

    def drift(self, offsets: Array) -> float:
        """How far the median of some ``offsets`` lies out, where past 1 is more than a tolerable
        shift and chance together."""
        from scipy.special import chdtri

        freedom = min(offsets.shape[1], _MOST_FREEDOM)
        # The variance of the median of the new bags, and of the centre of the training bags.
        noise = np.pi / 2 / len(offsets) + len(self.centres) / self.bags
        limit = _TOLERANCE**2 + noise * chdtri(freedom, _CHANCE) / freedom
        return float(np.linalg.norm(np.median(offsets, axis=0)) / np.sqrt(limit))

    def _damped(self, points: Array) -> Array:
        return np.asarray(points - (points @ self.directions.T * self.damping) @ self.directions)


def _from_nearest(points: Array, centres: Array) -> Array:
    nearest = (np.square(centres).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
    return np.asarray(points - centres[nearest])
