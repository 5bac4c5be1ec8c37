"""Recognising the bags that a model was trained on, and those unlike any of them."""

from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.labels import Labels
from bagstudio.learn.scaling import Scaler
from bagstudio.learn.stored import stored
from bagstudio.model.bag_spread import BagSpread
from bagstudio.model.column_profile import ColumnProfile
from bagstudio.model.large_bags import SizeCorrection
from bagstudio.model.row_hashes import row_hashes

# A bag is unusual this many times further out than 99% of the training bags.
_MARGIN = 1.5
_OVERSIZED = 1.5
_SAMPLE_ROWS = 8192


@dataclass(frozen=True, eq=False)
class Profile:
    """Each bag's mean instance, and a hash of its instances that ignores their order."""

    means: Array
    hashes: Array

    @classmethod
    def of(cls, bags: Bags) -> "Profile":
        means = np.empty((len(bags), bags.n_features), np.float32)
        hashes = np.empty(len(bags), np.uint64)
        for run, block in bags.blocks():
            means[run] = block.mean(block.X)
            hashes[run] = block.sum(row_hashes(block.X))
        return cls(means, hashes)


@stored("training-fingerprint")
class TrainingFingerprint:
    """What a model keeps about its training bags. No instance can be recovered from it.

    ``largest`` is the size of the largest, and ``correction`` serves bags that are well past it.
    ``columns`` describes a table's columns. Drift is measured against ``spread``, and against the
    ``brightness`` of the darkest and the brightest of some photos.
    """

    hashes: Array
    scaler: Scaler
    limit: float
    largest: int | None = None
    correction: SizeCorrection | None = None
    columns: ColumnProfile | None = None
    spread: BagSpread | None = None
    brightness: tuple[float, float] | None = None

    @classmethod
    def fit(cls, bags: Bags, labels: Labels) -> "TrainingFingerprint":
        """Remember the bags. Those with labels count as trained on."""
        profile = Profile.of(bags)
        sample = bags.thinned(_SAMPLE_ROWS)
        factor = Scaler.standard(Bags.of([sample])).factor
        scaler = Scaler(profile.means.mean(axis=0, dtype=np.float64).astype(np.float32), factor)
        # New bags lie further from the centre than those that it was computed from.
        slack = _MARGIN * (len(bags) + 2) / max(len(bags) - 1, 1)
        means, hashes = scaler(profile.means), np.unique(profile.hashes[labels.labelled])
        limit = slack * np.quantile(np.linalg.norm(means, axis=1), 0.99)
        spread = BagSpread.fit(means, labels.codes, bags.fold_groups)
        return cls(hashes, scaler, float(limit), int(bags.sizes.max()), spread=spread)

    def oversized(self, bags: Bags) -> Array:
        """A mask of the bags that are well past the size of every training bag."""
        if self.largest is None or self.largest == 1:
            return np.zeros(len(bags), bool)
        return bags.sizes > _OVERSIZED * self.largest

    def recognise(self, bags: Bags) -> tuple[Array, Array]:
        """Two masks of the bags: those that were trained on, and those that are unusual."""
        profile = Profile.of(bags)
        seen = np.isin(profile.hashes, self.hashes)
        return seen, ~seen & (np.linalg.norm(self.scaler(profile.means), axis=1) > self.limit)
