"""What the user knows: each bag's label and its instances' labels, any of them missing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array, positions, run_of_row, select_runs
from bagstudio.core.errors import LabelError
from bagstudio.core.folds import ranked_strata
from bagstudio.core.grades import merged_scale
from bagstudio.core.quantities import Grade, Number
from bagstudio.core.targets.base import Loss, Target
from bagstudio.core.targets.registry import GRADE, MISSING, TARGETS


@dataclass(frozen=True, eq=False, repr=False)
class Labels:
    """The labels of some bags and of their instances. Slices by bag, like ``Bags``.

    Bags may differ in their ``Target``, the kind of label that they have. See ``build``.

    Parameters
    ----------
    classes : ndarray of shape (classes,)
        The classes, sorted.
    kinds : ndarray of shape (bags,)
        The ``code`` of each bag's target, or 0 for a bag without a label of its own.
    values : ndarray of shape (bags, classes)
        Each class's weight in the label, as its target defines it; zeros without a label.
    instances : ndarray of shape (instances,)
        Each instance's class as a position in ``classes``, or -1.
    offsets : ndarray of shape (bags + 1,)
        Bag ``i`` holds the instances ``offsets[i]:offsets[i + 1]``.
    numbers : ndarray of shape (bags,), optional
        Each bag's count or measurement, or the position of its grade; NaN for other labels.
    grades : tuple of str
        The scale of the grades, the lowest first.
    """

    classes: Array
    kinds: Array
    values: Array
    instances: Array
    offsets: Array
    numbers: Array = field(default_factory=lambda: np.zeros(0))
    grades: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not len(self.numbers):
            object.__setattr__(self, "numbers", np.full(len(self.kinds), np.nan))

    @classmethod
    def of(cls, y: "Labels | Iterable[Any]", offsets: Array) -> "Labels":
        """Take a ``Labels`` as it is, or build one from a label per bag."""
        labels = y if isinstance(y, Labels) else cls.build(offsets, _plain(y))
        if not np.array_equal(labels.offsets, offsets):
            raise LabelError("The labels belong to other bags: their sizes differ.")
        return labels

    @classmethod
    def build(
        cls,
        offsets: Array,
        bags: Sequence[Any] | None = None,
        instances: Sequence[Any] | None = None,
        classes: Iterable[Any] = (),
    ) -> "Labels":
        """Build labels from plain values, with None for a missing one.

        A bag's label is a class, a set or list of classes, a mapping from class to fraction or
        count, or a ``Number``, ``Count`` or ``Grade``. ``classes`` adds classes that no label uses.

        >>> Labels.build(np.array([0, 2, 3]), ["good", {"good": 1, "bad": 3}]).values
        array([[0.  , 1.  ],
               [0.75, 0.25]])
        """
        n_bags, n_instances = len(offsets) - 1, int(offsets[-1])
        if bags is not None and len(bags) != n_bags:
            raise LabelError(f"There are {len(bags)} labels for {n_bags} bags.")
        if instances is not None and len(instances) != n_instances:
            raise LabelError(f"There are {len(instances)} labels for {n_instances} instances.")
        bags = [None] * n_bags if bags is None else bags
        parsed = [_parse(label) for label in bags]
        names = set(classes).union(*(weights for _, weights in parsed))
        names.update(name for name in (() if instances is None else instances) if name is not None)
        place = {name: number for number, name in enumerate(sorted(names))}
        values = np.zeros((n_bags, len(place)))
        for row, (_, weights) in zip(values, parsed, strict=True):
            for name, weight in weights.items():
                row[place[name]] = weight
        codes = np.full(n_instances, -1, np.int32)
        if instances is not None:
            codes[:] = [place.get(name, -1) for name in instances]
        kinds = np.array([target.code for target, _ in parsed], np.int8)
        grades = merged_scale(label.scale for label in bags if isinstance(label, Grade))
        numbers = np.array([_number(label, grades) for label in bags], float)
        return cls(np.array(list(place)), kinds, values, codes, offsets, numbers, grades)

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def __len__(self) -> int:
        return len(self.kinds)

    def __repr__(self) -> str:
        return f"Labels({int(self.labelled.sum())} of {len(self)} bags, {self.classes.tolist()})"

    def __getitem__(self, key: Any) -> "Labels":
        chosen = positions(key, len(self))
        rows, offsets = select_runs(self.offsets, chosen)
        return self.like(chosen, self.instances[rows], offsets)

    def like(self, bags: Array, instances: Array, offsets: Array) -> "Labels":
        """Labels for new bags: each has that of the present bag at its place in ``bags``."""
        kinds, values, numbers = self.kinds[bags], self.values[bags], self.numbers[bags]
        return Labels(self.classes, kinds, values, instances, offsets, numbers, self.grades)

    def giving(self, bags: Array, other: "Labels", sources: Array | int) -> "Labels":
        """These labels, with those of ``other`` at ``sources`` on ``bags``. The classes must be
        the same."""
        grades = merged_scale([self.grades, other.grades])
        own, other = self.with_grades(grades), other.with_grades(grades)
        arrays = {name: getattr(own, name).copy() for name in ("kinds", "values", "numbers")}
        for name, array in arrays.items():
            array[bags] = getattr(other, name)[sources]
        return replace(own, **arrays)

    def alike(self, bags: Array, other: "Labels", others: Array) -> Array:
        """Whether each of ``bags`` has the label that the same place of ``others`` has there."""
        same = np.isclose(self.numbers[bags], other.numbers[others], 1e-9, 0, equal_nan=True)
        same &= np.isclose(self.values[bags], other.values[others]).all(axis=1)
        return np.asarray(same & (self.kinds[bags] == other.kinds[others]))

    def with_grades(self, grades: tuple[str, ...]) -> "Labels":
        """The same labels on a scale that holds every grade in use."""
        if grades == self.grades:
            return self
        moved = np.array([grades.index(n) if n in grades else np.nan for n in self.grades])
        numbers, graded = self.numbers.copy(), self.kinds == GRADE.code
        numbers[graded] = moved[numbers[graded].astype(int)]
        return replace(self, numbers=numbers, grades=grades)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """One code per bag to stratify on: the rarest class of a set or of the painted instances,
        the largest of proportions, a band of numbers, and -1 for a bag without any label."""
        if self.measured.any():
            return np.asarray(ranked_strata(self.numbers), dtype)
        if not len(self.classes):
            return np.full(len(self), -1, dtype)
        held = self.held()
        rarest = (held / np.maximum(held.sum(axis=0), 1)).argmax(axis=1)
        codes = np.where(self.has_shares, held.argmax(axis=1), rarest)
        return np.asarray(np.where(held.any(axis=1), codes, -1), dtype=dtype)

    @property
    def codes(self) -> Array:
        """Each bag's class as a position in ``classes``; -1 where its label is not a class."""
        if not len(self.classes):
            return np.full(len(self), -1)
        return np.where(self._asking("class"), self.values.argmax(axis=1), -1)

    @property
    def labelled(self) -> Array:
        """Whether each bag has a label of any kind, its own or on an instance."""
        painted = np.maximum.reduceat(self.instances, self.offsets[:-1]) >= 0
        return np.asarray(self.stated | painted)

    @property
    def stated(self) -> Array:
        """Whether each bag has a label of its own."""
        return np.asarray(self.kinds != MISSING.code)

    @property
    def tagged(self) -> Array:
        """Whether each bag's label says which classes are present, as a class or a set does."""
        return self._asking("class", "set")

    @property
    def has_shares(self) -> Array:
        """Whether each bag's values are the shares that the classes take up in it."""
        return self._asking("proportions")

    @property
    def measured(self) -> Array:
        """Whether each bag's label is an amount: a count, a number or a grade."""
        return np.asarray(~np.isnan(self.numbers))

    @property
    def quantity(self) -> Target | None:
        """The commonest target among the labels that are amounts, if any is."""
        kinds = self.kinds[self.measured]
        return TARGETS[int(np.bincount(kinds).argmax()) - 1] if len(kinds) else None

    @property
    def counted(self) -> Any:
        """The class whose rows the labels count, if they all do; else None."""
        counts = self.measured & self.has_shares
        if not counts.any() or (self.stated & ~counts & ~self.tagged).any():
            return None
        shares = self.numbers[counts] / np.diff(self.offsets)[counts]
        return self.classes[abs(self.values[counts].T - shares).sum(axis=1).argmin()].item()

    @property
    def multilabel(self) -> Array:
        """Whether each bag's label answers yes or no for every class on its own."""
        return self._asking("set")

    def _asking(self, *losses: Loss) -> Array:
        return np.asarray(np.array([t.loss in losses for t in (MISSING, *TARGETS)])[self.kinds])

    def target(self, bag: int) -> Target:
        """The kind of label that a bag has; ``MISSING`` if it has none."""
        return (MISSING, *TARGETS)[int(self.kinds[bag])]

    def by_target(self) -> dict[Target, Array]:
        """The targets that occur, each with the mask of its bags."""
        masks = {target: self.kinds == target.code for target in TARGETS}
        return {target: mask for target, mask in masks.items() if mask.any()}

    def given(self) -> set[str]:
        """The losses that the bags' labels ask for, and "instance" if an instance has a class."""
        kinds = {str(target.loss) for target in self.by_target()}
        return kinds | {"instance"} if (self.instance_codes() >= 0).any() else kinds

    def weights(self, bag: int) -> dict[Any, float]:
        """The classes in a bag's label, with their values."""
        pairs = zip(self.classes.tolist(), self.values[bag].tolist(), strict=True)
        return {name: weight for name, weight in pairs if weight > 0}

    def bag_label(self, bag: int) -> Any:
        """A bag's label in the plain form that ``build`` takes."""
        target = self.target(bag)
        if target.quantity is None:
            return target.plain(self.weights(bag))
        rows = int(self.offsets[bag + 1] - self.offsets[bag])
        names = self._row_classes if target.loss == "proportions" else self.grades
        return target.plain_number(float(self.numbers[bag]), names, rows)

    @cached_property
    def _row_classes(self) -> tuple[Any, ...]:
        """The class that counts of rows are of, and then the others, the commonest first."""
        usual = self.classes[np.argsort(-self.values[self.measured].sum(axis=0))].tolist()
        counted = self[self.measured].counted
        return (counted, *(name for name in usual if name != counted))

    def words(self, bag: int) -> str:
        """A bag's label as the window shows it."""
        target = self.target(bag)
        if target.quantity is None:
            return target.words(self.weights(bag))
        return target.number_cell(self.numbers[bag], self.grades)

    def held(self) -> Array:
        """(bags, classes): the values, or for a bag without them 1 for its instances' classes."""
        return np.where(self.stated[:, None], self.values, self.instance_counts() > 0)

    def instance_counts(self) -> Array:
        """(bags, classes): how many instances of each bag carry each label."""
        known = self.instances >= 0
        cells = run_of_row(self.offsets)[known] * len(self.classes) + self.instances[known]
        return np.bincount(cells, minlength=self.values.size).reshape(self.values.shape)

    def instance_codes(self, *, inherit: bool = False) -> Array:
        """Instance labels, filled in from the class of a bag of one, or with ``inherit`` of any."""
        sizes = np.diff(self.offsets)
        from_bag = np.repeat(np.where(inherit | (sizes == 1), self.codes, -1), sizes)
        return np.where(self.instances >= 0, self.instances, from_bag)

    def used(self) -> Array:
        """Whether each class appears in some label."""
        painted = np.bincount(self.instances + 1, minlength=len(self.classes) + 1)[1:]
        return np.asarray((self.values > 0).any(axis=0) | (painted > 0))

    def hide(self, bags: Array) -> "Labels":
        """The same labels without any of those on the given bags."""
        hidden = np.zeros(len(self), bool)
        hidden[bags] = True
        return replace(
            self,
            kinds=np.where(hidden, MISSING.code, self.kinds).astype(np.int8),
            values=self.values * ~hidden[:, None],
            numbers=np.where(hidden, np.nan, self.numbers),
            instances=np.where(np.repeat(hidden, np.diff(self.offsets)), -1, self.instances),
        )

    def with_values(self, target: Target, values: Array) -> "Labels":
        """Other bag labels, all of one target. A row of zeros is a bag without a label."""
        kinds = np.where(values.any(axis=1), target.code, MISSING.code).astype(np.int8)
        return Labels(self.classes, kinds, values.astype(float), self.instances, self.offsets)

    def over(self, old: "Labels") -> tuple["Labels", Array]:
        """These labels, with those of ``old`` on the bags that have none, and the mask of the bags
        whose old label gave way to another. Both must have the same classes."""
        bare, every = np.flatnonzero(~self.stated), np.arange(len(self))
        merged = self.giving(bare, old, bare)
        return merged, ~merged.alike(every, old.with_grades(merged.grades), every) & old.stated

    def with_classes(
        self, classes: Iterable[Any], renamed: Iterable[Any] | None = None
    ) -> "Labels":
        """The same labels over other classes; a class that is not among them is dropped.

        ``renamed`` gives each present class a new name. Those that share one are merged.
        """
        names = sorted(classes)
        place = {name: number for number, name in enumerate(names)}
        old = self.classes.tolist() if renamed is None else renamed
        moved = np.array([*(place.get(name, -1) for name in old), -1], np.int32)
        values = np.zeros((len(self), len(names)))
        for column in np.flatnonzero(moved >= 0):
            values[:, moved[column]] += self.values[:, column]
        instances = moved[self.instances]
        return replace(self, classes=np.array(names), values=values.clip(0, 1), instances=instances)


def _plain(y: Iterable[Any]) -> list[Any]:
    """Fractions are the share of class 1, and rows that add up to 1 the shares of 0, 1, 2...
    Other numbers that are not all whole are measurements."""
    labels = [row.item() if isinstance(row, np.ndarray) and row.size == 1 else row for row in y]
    if all(isinstance(row, np.ndarray) and row.dtype.kind == "f" for row in labels):
        return [dict(enumerate(row)) if abs(row.sum() - 1) <= 0.02 else row for row in labels]
    numbers = all(isinstance(label, Real) for label in labels)
    if not numbers or not any(label % 1 > 0 for label in labels):
        return labels
    if any(label < 0 or label > 1 for label in labels):
        return [Number(label) if label == label else None for label in labels]
    return [{0: 1 - share, 1: share} if share == share else None for share in labels]


def _number(label: Any, grades: tuple[str, ...]) -> float:
    if isinstance(label, Grade):
        return grades.index(label.name)
    return label.value if isinstance(label, Number) else np.nan


def _parse(label: Any) -> tuple[Target, dict[Any, float]]:
    for target in reversed(TARGETS):
        if (weights := target.parse(label)) is not None:
            return target, weights
    return MISSING, {}
