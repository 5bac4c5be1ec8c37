"""What each fold trains on and is tested on. Nothing here looks at the truth."""

from dataclasses import dataclass, replace

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError, LabelError
from bagstudio.core.folds import assign_folds
from bagstudio.core.labels import Labels
from bagstudio.core.settings import Settings
from bagstudio.core.targets.registry import CLASS
from bagstudio.learn.advice import all_different
from bagstudio.model.duplicates import keep_duplicates_together
from bagstudio.model.stretches import keep_stretches_together

FOLDS = 5


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """How to cross-validate. SI-MI forms test sets of ``set_size`` from single instances."""

    folds: int = FOLDS
    repeats: int = 1
    set_size: int = 5

    def __post_init__(self) -> None:
        if self.folds < 2 or self.repeats < 1 or self.set_size < 1:
            raise InputError("The folds must be 2 or more, and the repeats and set size 1 or more.")


@dataclass(frozen=True, eq=False)
class TestSets:
    """Bags formed for testing from the instances ``rows`` of the dataset."""

    rows: Array
    offsets: Array
    names: tuple[str, ...]

    def of(self, dataset: Dataset) -> Dataset:
        """The sets as a dataset. A set whose instances share a class has that class."""
        like = dataset.bags.bag_of[self.rows[self.offsets[:-1]]]
        sets = dataset.regroup(self.rows, self.offsets, names=self.names, like=like)
        codes = dataset.labels.instance_codes(inherit=True)[self.rows]
        labels = replace(sets.labels, instances=codes)
        held = labels.instance_counts() > 0
        pure = held.sum(axis=1, keepdims=True) == 1
        return replace(sets, labels=labels.with_values(CLASS, held & pure))


@dataclass(frozen=True, eq=False)
class Split:
    """Fold ``k`` trains on the other folds of ``source``, and predicts its own bags of ``tested``.

    The two are one dataset, unless test ``sets`` had to be formed.
    """

    source: Dataset
    source_folds: Array
    tested: Dataset
    tested_folds: Array
    description: str
    sets: TestSets | None = None

    @property
    def folds(self) -> list[int]:
        return [int(fold) for fold in np.unique(self.tested_folds) if fold >= 0]


def make_splits(dataset: Dataset, settings: Settings, protocol: Protocol) -> list[Split]:
    """One split per repeat. They depend on the method not at all, so methods can be compared."""
    seeds = range(settings.seed, settings.seed + protocol.repeats)
    if settings.scenario == "SI-MI" and not _has_test_bags(dataset, settings):
        return [_instance_split(dataset, settings, protocol, seed) for seed in seeds]
    grouped = _grouped(dataset)
    splits = []
    for seed in seeds:
        folds = _folds(grouped, protocol.folds, seed)
        # An unlabelled bag is predicted only where there is a truth to score it against.
        tested = (
            folds if dataset.truth is not None else np.where(grouped.labels.labelled, folds, -1)
        )
        splits.append(Split(grouped, folds, grouped, tested, _words(grouped, folds)))
    return splits


def _grouped(dataset: Dataset) -> Dataset:
    """The dataset in memory, with each stretch of a series and each set of look-alikes a group."""
    if dataset.labels.labelled.all() or dataset.bags.links_cross_bags:
        dataset = replace(dataset, bags=dataset.bags.loaded())
    return keep_duplicates_together(keep_stretches_together(dataset))


def _folds(dataset: Dataset, count: int, seed: int) -> Array:
    """Labelled groups are dealt out evenly by class; groups without a label follow in turn."""
    labelled, groups = dataset.labels.labelled, dataset.bags.fold_groups
    if len(np.unique(groups[labelled])) < 2:
        unit = "bags" if dataset.bags.groups is None else f"groups ({dataset.group_source})"
        raise LabelError(
            f"A held-out score needs labels in at least two {unit}, as one is hidden to test on.",
            "Label more." if dataset.bags.groups is None else "Label more, or use {group:none}.",
        )
    fold_of_group = np.arange(groups.max() + 1) % min(count, len(np.unique(groups[labelled])))
    strata = np.asarray(dataset.labels)[labelled]
    fold_of_group[groups[labelled]] = assign_folds(strata, groups[labelled], count, seed)
    return np.asarray(fold_of_group[groups])


def _words(dataset: Dataset, folds: Array, unit: str = "bag") -> str:
    source = (dataset.group_source or "group") if dataset.bags.groups is not None else unit
    return f"{len(np.unique(folds))} folds split by {source}"


def _has_test_bags(dataset: Dataset, settings: Settings) -> bool:
    labels = dataset.labels
    if settings.assumption == "each-once":
        return all_different(labels)
    bags_of_class = np.bincount(np.asarray(labels)[labels.labelled])
    return len(dataset) < dataset.bags.n_instances and not (bags_of_class == 1).any()


def _instance_split(dataset: Dataset, settings: Settings, protocol: Protocol, seed: int) -> Split:
    rows = np.flatnonzero(dataset.labels.instance_codes(inherit=True) >= 0)
    if not len(rows):
        raise LabelError("SI-MI needs a class on instances, or on bags that are all one class.")
    singles = TestSets(rows, np.arange(len(rows) + 1), tuple(map(str, rows + 1))).of(dataset)
    codes = singles.labels.codes
    if not _groups_divide(singles.labels, singles.bags.groups):
        singles = replace(singles, bags=replace(singles.bags, groups=None), group_source=None)
    singles = _grouped(singles)
    each_once = settings.assumption == "each-once"
    count = protocol.folds
    if not each_once:
        rarest = np.unique(codes, return_counts=True)[1].min()
        count = int(np.clip(rarest // protocol.set_size, 2, count))
    folds = _folds(singles, count, seed)
    shuffled = np.random.default_rng(seed).permutation(len(rows))
    members, set_folds = [], []
    for fold in np.unique(folds):
        held = shuffled[folds[shuffled] == fold]
        by_class = [held[codes[held] == code] for code in np.unique(codes[held])]
        formed = _one_of_each(by_class, seed) if each_once else _chunks(by_class, protocol.set_size)
        members += formed
        set_folds += [fold] * len(formed)
    sizes = [len(member) for member in members]
    names = tuple(f"set {number + 1}" for number in range(len(members)))
    sets = TestSets(rows[np.concatenate(members)], offsets_of(sizes), names)
    tested = sets.of(dataset)
    tested = replace(tested, bags=replace(tested.bags, groups=None))
    size = f"{max(sizes)}" if min(sizes) == max(sizes) else f"{min(sizes)} to {max(sizes)}"
    form = "one instance per class" if each_once else size
    words = f"{_words(singles, folds, 'instance')}, tested in sets of {form}"
    return Split(singles, folds, tested, np.array(set_folds), words, sets)


def _groups_divide(labels: Labels, groups: Array | None) -> bool:
    """Whether every class lies in several groups, so that whole groups can be held out."""
    if groups is None:
        return False
    pairs = np.unique(np.column_stack([labels.codes, groups]), axis=0)
    return bool((np.unique(pairs[:, 0], return_counts=True)[1] > 1).all())


def _one_of_each(by_class: list[Array], seed: int) -> list[Array]:
    # Shuffled, so that an instance's place in its set does not give its class away.
    rng = np.random.default_rng(seed)
    return [rng.permutation(members) for members in zip(*by_class, strict=False)]


def _chunks(by_class: list[Array], size: int) -> list[Array]:
    return [
        members[start : start + size]
        for members in by_class
        for start in range(0, max(len(members) - size, 0) + 1, size)
    ]
