"""What the methods that classify a bag as a whole learn from."""

from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array, offsets_of, runs_by_size
from bagstudio.learn.sampling import fair_sample


@dataclass(frozen=True, eq=False)
class BagTargets:
    """The labels of the training bags. A score estimates ``centred``, and so is 0 by chance.

    Parameters
    ----------
    values : (bags, classes), 1 where the bag has the class.
    groups : numbers from 0; bags that share one are held out together.
    empty : for sets of classes, the background's column; otherwise None.
    """

    values: Array
    groups: Array
    empty: int | None = None

    @classmethod
    def of(cls, values: Array, groups: Array | None, empty: int | None = None) -> "BagTargets":
        """A class that lies in a single group could not be held out, so its bags stand alone."""
        own = np.arange(len(values))
        if groups is None:
            return cls(values, own, empty)
        groups = np.unique(groups, return_inverse=True)[1]
        confined = [len(np.unique(groups[column > 0])) == 1 for column in values.T]
        groups = np.where(values[:, confined].any(axis=1), -1 - own, groups)
        return cls(values, np.unique(groups, return_inverse=True)[1], empty)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, bags: Array) -> "BagTargets":
        return self.of(self.values[bags], self.groups[bags], self.empty)

    @property
    def centred(self) -> Array:
        return np.asarray(self.values - self.values.mean(axis=0))

    @property
    def strata(self) -> Array:
        """Each bag's rarest class."""
        return np.asarray((self.values / self.values.sum(axis=0).clip(1)).argmax(axis=1))

    @property
    def lone(self) -> Array:
        """Whether each bag is the only one of some class."""
        return np.asarray(self.values[:, self.values.sum(axis=0) == 1].any(axis=1))

    @property
    def contrasts(self) -> Array:
        """The classes to tell from the rest, the commonest first. Of two that exclude each other,
        one is enough; see ``mirrored``."""
        counts = self.values.sum(axis=0)
        order = np.argsort(-counts, kind="stable")
        order = np.asarray(order[(counts[order] > 0) & (counts[order] < len(self))])
        return order[:1] if self.empty is None and len(order) == 2 else order

    def mirrored(self, columns: Array) -> Array:
        """Decision values or weights with a column per class, of which only the ``contrasts`` are
        filled in. The second of two classes gets the opposite of the first."""
        present = np.flatnonzero(self.values.any(axis=0))
        if self.empty is None and len(present) == 2:
            columns[:, present] -= columns[:, present[::-1]]
        return columns

    def scores(self, decisions: Array) -> Array:
        """Scores from decision values, whose margins lie at -1 and 1."""
        shares = self.values.mean(axis=0)
        return np.asarray(((decisions + 1) / 2 - shares) * (shares % 1 > 0))

    def groups_by_size(self) -> list[Array]:
        """For each size of group, the (groups, size) positions of their bags."""
        order = np.argsort(self.groups, kind="stable")
        return [order[rows] for _, rows in runs_by_size(offsets_of(np.bincount(self.groups)))]

    def pick(self, most: int, seed: int) -> Array:
        """The rising positions of about ``most`` bags at most; rare classes keep all of theirs."""
        order = np.random.default_rng(seed).permutation(len(self))
        return np.sort(fair_sample(order, self.strata, most)[0])

    def validated(self, held_out: Array, fitted: Array) -> Array:
        """Held-out scores. Leaving out a class's only bag would teach that the class never occurs,
        so that bag gets its in-sample score."""
        return np.where(self.lone[:, None], fitted, held_out)
