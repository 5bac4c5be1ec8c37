"""What the user knows: each bag's label and its instances' labels, any of them missing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from numbers import Real
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array, positions, run_of_row, select_runs
from bagstudio.core.errors import LabelError


class Kind(IntEnum):
    """The kind of a bag's label."""

    MISSING = 0
    CLASS = 1
    PROPORTIONS = 2
    SET = 3


@dataclass(frozen=True, eq=False, repr=False)
class Labels:
    """The labels of some bags. Slices by bag, like ``Bags``.

    Parameters
    ----------
    classes : the sorted classes.
    kinds : each bag's ``Kind``.
    values : (bags, classes). One-hot for a class, fractions that sum to 1 for proportions, 0 or 1
        for a set, zeros where missing. A set that holds no other class marks the background.
    instances : each instance's position in ``classes``, or -1.
    offsets : those of the bags.
    """

    classes: Array
    kinds: Array
    values: Array
    instances: Array
    offsets: Array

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

        A bag's label is a class, a set or list of classes, or a mapping from class to fraction or
        count. ``classes`` adds classes that no label uses.

        >>> Labels.build(np.array([0, 2, 3]), ["good", {"good": 1, "bad": 3}]).values
        array([[0.  , 1.  ],
               [0.75, 0.25]])
        """
        n_bags, n_instances = len(offsets) - 1, int(offsets[-1])
        if bags is not None and len(bags) != n_bags:
            raise LabelError(f"There are {len(bags)} labels for {n_bags} bags.")
        if instances is not None and len(instances) != n_instances:
            raise LabelError(f"There are {len(instances)} labels for {n_instances} instances.")
        parsed = [_parse(label) for label in ([None] * n_bags if bags is None else bags)]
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
        kinds = np.array([kind for kind, _ in parsed], np.int8)
        return cls(np.array(list(place)), kinds, values, codes, offsets)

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
        return Labels(
            self.classes, self.kinds[chosen], self.values[chosen], self.instances[rows], offsets
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """One code per bag to stratify on: the rarest class of a set or of the painted instances,
        the largest of proportions, and -1 for a bag without any label."""
        if not len(self.classes):
            return np.full(len(self), -1, dtype)
        held = np.where((self.kinds > 0)[:, None], self.values, self.instance_counts() > 0)
        rarest = (held / np.maximum(held.sum(axis=0), 1)).argmax(axis=1)
        codes = np.where(self.kinds == Kind.PROPORTIONS, held.argmax(axis=1), rarest)
        return np.asarray(np.where(held.any(axis=1), codes, -1), dtype=dtype)

    @property
    def codes(self) -> Array:
        """Each bag's class as a position in ``classes``; -1 where its label is not a class."""
        if not len(self.classes):
            return np.full(len(self), -1)
        return np.where(self.kinds == Kind.CLASS, self.values.argmax(axis=1), -1)

    @property
    def labelled(self) -> Array:
        """Whether each bag has a label of any kind, its own or on an instance."""
        painted = np.maximum.reduceat(self.instances, self.offsets[:-1]) >= 0
        return np.asarray((self.kinds != Kind.MISSING) | painted)

    @property
    def tagged(self) -> Array:
        """Whether each bag's label names a class or a set of classes."""
        return np.isin(self.kinds, (Kind.CLASS, Kind.SET))

    def has(self, kind: Kind) -> bool:
        return bool((self.kinds == kind).any())

    def given(self) -> set[str]:
        """The kinds of label that there are: class, proportions, set and instance."""
        kinds = {kind.name.lower() for kind in Kind if kind and self.has(kind)}
        return kinds | {"instance"} if (self.instance_codes() >= 0).any() else kinds

    def bag_label(self, bag: int) -> Any:
        """A bag's label in the plain form that ``build`` takes."""
        pairs = zip(self.classes.tolist(), self.values[bag].tolist(), strict=True)
        weights = {name: weight for name, weight in pairs if weight > 0}
        if self.kinds[bag] == Kind.PROPORTIONS:
            return weights
        return frozenset(weights) if self.kinds[bag] == Kind.SET else next(iter(weights), None)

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
            kinds=np.where(hidden, Kind.MISSING, self.kinds).astype(np.int8),
            values=self.values * ~hidden[:, None],
            instances=np.where(np.repeat(hidden, np.diff(self.offsets)), -1, self.instances),
        )

    def with_classes(self, classes: Iterable[Any]) -> "Labels":
        """The same labels over other classes, which must include every class in use."""
        names = sorted(classes)
        place = {name: number for number, name in enumerate(names)}
        moved = np.array([*(place.get(name, -1) for name in self.classes.tolist()), -1], np.int32)
        kept = moved[:-1] >= 0
        values = np.zeros((len(self), len(names)))
        values[:, moved[:-1][kept]] = self.values[:, kept]
        instances = moved[self.instances]
        return replace(self, classes=np.array(names), values=values, instances=instances)


def _plain(y: Iterable[Any]) -> list[Any]:
    """Fractions are the share of class 1, and rows that add up to 1 the shares of 0, 1, 2..."""
    labels = [row.item() if isinstance(row, np.ndarray) and row.size == 1 else row for row in y]
    if all(isinstance(row, np.ndarray) and row.dtype.kind == "f" for row in labels):
        return [dict(enumerate(row)) if abs(row.sum() - 1) <= 0.02 else row for row in labels]
    numbers = all(isinstance(label, Real) for label in labels)
    if not numbers or not any(label % 1 > 0 for label in labels):
        return labels
    if any(label < 0 or label > 1 for label in labels):
        raise LabelError("The labels are measurements. Give classes, or fractions from 0 to 1.")
    return [{0: 1 - share, 1: share} if share == share else None for share in labels]


def _parse(label: Any) -> tuple[Kind, dict[Any, float]]:
    if isinstance(label, Mapping):
        total = sum(label.values())
        if not total > 0 or min(label.values()) < 0:
            raise LabelError(f"The proportions {dict(label)} must be 0 or more, and not all 0.")
        return Kind.PROPORTIONS, {name: share / total for name, share in label.items()}
    if isinstance(label, set | frozenset | list | tuple):
        return Kind.SET, dict.fromkeys(label, 1.0)
    if isinstance(label, np.ndarray):
        raise LabelError("Give one label per bag: a class, a set, or a mapping of proportions.")
    if label is None or label != label:
        return Kind.MISSING, {}
    return Kind.CLASS, {label: 1.0}
