"""The labelled instances of some bags: samples of them, folds over them, and held-out logits."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.folds import assign_folds
from bagstudio.learn.classifiers.fitting import Classifier, fit_classifier
from bagstudio.learn.sampling import fair_sample, sort_keys

FOLDS = 5
# At most this many feature values, 512 MB, are trained on.
MAX_VALUES = 1 << 27
_MAX_VALIDATION_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class InstanceSample:
    """Some labelled ``rows``, their classes, and how many instances each stands for."""

    rows: Array
    codes: Array
    weights: Array

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, key: Array) -> "InstanceSample":
        return InstanceSample(self.rows[key], self.codes[key], self.weights[key])


@dataclass(frozen=True, eq=False)
class Examples:
    """The labelled instances of some bags, for a classifier to learn from.

    ``codes`` gives each instance's class, or -1. Every class has an example.
    """

    bags: Bags
    codes: Array
    n_classes: int
    seed: int = 0

    def with_features(self, values: Array) -> "Examples":
        """The same examples, samples and folds, with other features."""
        other = replace(self, bags=replace(self.bags, values=values))
        vars(other).update(shuffled=self.shuffled, folds=self.folds, validation=self.validation)
        return other

    @cached_property
    def rows(self) -> Array:
        return np.flatnonzero(self.codes >= 0)

    @cached_property
    def shuffled(self) -> Array:
        """The labelled rows in a random order that does not depend on their order in the bags."""
        keys = sort_keys(self.bags, self.seed)[self.rows]
        order = self.rows[np.argsort(keys, kind="stable")]
        return np.random.default_rng(self.seed).permutation(order)

    def sample(self, most: int = MAX_VALUES, among: Array | None = None) -> InstanceSample:
        """Labelled rows ``among`` those of a mask. Past ``most``, common classes are thinned."""
        most = min(most, MAX_VALUES // self.bags.n_features)
        rows = self.rows if len(self.rows) <= most else self.shuffled
        rows, weights = fair_sample(rows if among is None else rows[among[rows]], self.codes, most)
        order = np.argsort(rows, kind="stable")
        return InstanceSample(rows, self.codes[rows], weights)[order]

    def features(self, rows: Array) -> Array:
        """The features of rising rows."""
        everything = len(rows) == self.bags.n_instances
        return self.bags.X if everything else np.asarray(self.bags.values[rows], np.float32)

    def fit(
        self,
        base: str,
        C: float,
        sample: InstanceSample | None = None,
        *,
        start: Classifier | None = None,
        rough: bool = False,
    ) -> Classifier:
        """A base classifier of the sample, or of all examples."""
        sample = self.sample() if sample is None else sample
        return fit_classifier(
            base,
            self.features(sample.rows),
            sample.codes,
            self.n_classes,
            weights=sample.weights / sample.weights.mean(),
            C=C,
            seed=self.seed,
            start=start,
            rough=rough,
        )

    @cached_property
    def folds(self) -> Array:
        """Each instance's fold. Groups, else bags, stay whole, unless most classes lie in just one,
        as with a folder per person or a single painted image."""
        bags, rows = self.bags, self.rows
        units = bags.bag_of
        if bags.groups is not None:
            units = np.unique(bags.groups, return_inverse=True)[1][units]
        met = np.unique(units[rows] * self.n_classes + self.codes[rows]) % self.n_classes
        if (np.bincount(met) > 1).sum() < max(2, self.n_classes / 2):
            units, rows = np.arange(bags.n_instances), self.shuffled
        fold_of = np.full(units.max() + 1, -1)
        fold_of[units[rows]] = assign_folds(self.codes[rows], units[rows], FOLDS, self.seed)
        # What has no label at all is a fold of its own, predicted from every example.
        fold_of[fold_of < 0] = FOLDS
        return np.asarray(fold_of[units])

    @cached_property
    def validation(self) -> InstanceSample:
        """The examples to validate on: those whose class also occurs outside their fold. There are
        none unless that holds for two classes."""
        folds, codes = self.folds[self.rows], self.codes[self.rows]
        met = np.unique(folds * self.n_classes + codes) % self.n_classes
        spread = np.bincount(met) > 1
        return self.sample(
            _MAX_VALIDATION_ROWS, np.append(spread & (spread.sum() > 1), False)[self.codes]
        )

    def held_out(
        self, fit: Callable[[InstanceSample], Callable[[Array], Array]], rows: Array, most: int
    ) -> Array:
        """The logits of rising ``rows``, each from a ``fit`` to at most ``most`` examples outside
        its fold."""
        logits = np.empty((len(rows), self.n_classes), np.float32)
        step = MAX_VALUES // (8 * self.bags.n_features) + 1
        for fold in np.unique(self.folds[rows]):
            predict = fit(self.sample(most, self.folds != fold))
            inside = np.flatnonzero(self.folds[rows] == fold)
            for part in np.split(inside, range(step, len(inside), step)):
                logits[part] = predict(self.features(rows[part]))
        return logits
