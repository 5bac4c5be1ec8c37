"""Everything that was read from the user's files."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from bagstudio.core.arrays import Array, positions, select_runs, take
from bagstudio.core.bags import Bags
from bagstudio.core.data_options import DataOptions
from bagstudio.core.labels import Labels
from bagstudio.core.media import TABLE
from bagstudio.core.texts import Texts

# The sources of groups that edits make unasked, and that a patient's column overrules.
SAME_NAME, SAME_ORIGIN = "bag name", "original bag"


@dataclass(frozen=True)
class Column:
    """A raw feature. A category or a text is stored as its position in ``values``.

    ``unit`` is the unit or currency that the cells of a number stated, as in ``12 kg``.
    """

    name: str
    kind: Literal["number", "category", "text"] = "number"
    values: tuple[str, ...] = ()
    unit: str = ""


class SetAside(NamedTuple):
    """A column that is no feature while it gives the labels away, and its place among them."""

    name: str
    kind: Literal["number", "category", "text"]
    place: int


@dataclass(frozen=True)
class Source:
    """What instances lie on: a picture, upright and at full resolution, a recording or a text.

    ``path`` is None where only coordinates are known. ``page`` tells apart the parts of one file.
    A ``slide`` is a pyramid, which is read by regions and whose glass is left out.
    A recording or a text is 1 high, and as wide as it has steps. A recording's steps last ``step``
    seconds, and its first is at the time ``origin``. Its ``clock`` says how times are written: as
    plain numbers, as a date (from seconds since 1970) or as a time. A text's steps are its
    characters, and ``text`` holds them, so that it is shown and encoded without its file.
    """

    name: str
    path: Path | None
    width: int
    height: int
    digest: str = ""
    page: int = 0
    microns_per_pixel: float | None = None
    slide: bool = False
    step: float | None = None
    origin: float = 0.0
    clock: Literal["", "date", "time"] = ""
    text: str = field(default="", repr=False)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Dataset:
    """Named bags with their raw values, labels and truth. Slices by bag.

    Parameters
    ----------
    bags : raw values, NaN where missing. ``bags.frames`` indexes ``sources``, and ``bags.groups``
        indexes ``group_names``.
    labels : over classes that are text.
    bag_names : one distinct name per bag.
    columns : what each column of the raw values is.
    rows : each instance's position in the input, which identifies it.
    instance_names : the id column, if any.
    truth : reference instance classes, for scoring only; it adds no class to ``labels``.
    group_source : where the groups come from, in words that follow "split by".
    extras, bag_extras : the input's other columns, per instance and per bag.
    set_aside : those of ``extras`` that become features again if later labels clear them.
    medium : the kind of data, as a key of ``core.media.MEDIA``.
    recipe : the options that read it, with every guess filled in.
    inputs : the files and folders that it was read from, the data first.
    notes : what the user should know about how it was read, a sentence each.

    Examples
    --------
    >>> data = bagstudio.read("sample:musk")
    >>> len(data[:10]), data.classes
    (10, ('musk', 'non-musk'))
    """

    bags: Bags
    labels: Labels
    bag_names: tuple[str, ...]
    columns: tuple[Column, ...]
    rows: Array
    instance_names: Texts | None = None
    truth: Texts | None = None
    background: str | None = None
    group_names: tuple[str, ...] = ()
    group_source: str | None = None
    extras: Mapping[str, Texts] = field(default_factory=dict)
    bag_extras: Mapping[str, Texts] = field(default_factory=dict)
    set_aside: tuple[SetAside, ...] = ()
    sources: tuple[Source, ...] = ()
    medium: str = TABLE
    recipe: DataOptions = field(default_factory=DataOptions)
    inputs: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(self.labels.classes.tolist())

    def __len__(self) -> int:
        return len(self.bags)

    def __repr__(self) -> str:
        return f"Dataset({self.bags!r}, classes={list(self.classes)})"

    def __getitem__(self, key: Any) -> "Dataset":
        chosen = positions(key, len(self))
        return self.regroup(
            *select_runs(self.bags.offsets, chosen),
            names=tuple(self.bag_names[bag] for bag in chosen),
            like=chosen,
        )

    def regroup(
        self, rows: Array, offsets: Array, *, names: tuple[str, ...], like: Array
    ) -> "Dataset":
        """New bags from these instances, cut by ``offsets``.

        New bag ``i`` takes its label, group and extras from the present bag ``like[i]``.
        """
        labels = self.labels.like(like, self.labels.instances[rows], offsets)
        return replace(
            self,
            bags=self.bags.regroup(rows, offsets, take(self.bags.groups, like)),
            labels=labels,
            bag_names=names,
            rows=self.rows[rows],
            instance_names=None if self.instance_names is None else self.instance_names[rows],
            truth=None if self.truth is None else self.truth[rows],
            extras={name: cells[rows] for name, cells in self.extras.items()},
            bag_extras={name: cells[like] for name, cells in self.bag_extras.items()},
        )

    @property
    def named_groups(self) -> Texts:
        """Each bag's group. Without groups, a bag is one of its own, under its own name."""
        names = self.bag_names if self.bags.groups is None else self.group_names
        return Texts(self.bags.fold_groups, names)

    def instance_name(self, row: int) -> str:
        """What an instance is called everywhere: its id, or else its number in the input."""
        if self.instance_names is None:
            return str(self.rows[row] + 1)
        # A bare number might be the id of another row.
        return self.instance_names.at(row) or f"#{self.rows[row] + 1}"

    @property
    def named_instances(self) -> Array | Texts:
        """Every ``instance_name``, as numbers if there are no ids."""
        if self.instance_names is None:
            return self.rows + 1
        if (self.instance_names.codes >= 0).all():
            return self.instance_names
        return Texts.of(map(self.instance_name, range(len(self.rows))))

    def with_groups(self, groups: Texts | None, source: str | None) -> "Dataset":
        """The dataset with each bag in the group that its cell names, or without groups."""
        codes, names = None, []
        if groups is not None:
            used, codes = np.unique(groups.codes, return_inverse=True)
            names = [groups.values[code] for code in used.tolist()]
        bags = replace(self.bags, groups=codes)
        return replace(self, bags=bags, group_names=tuple(names), group_source=source)

    def with_notes(self, *notes: str) -> "Dataset":
        return replace(self, notes=(*self.notes, *notes))

    def sources_of(self, bag: int) -> list[int]:
        """The positions in ``sources`` of what a bag's instances lie on."""
        if self.bags.frames is None:
            return []
        frames = self.bags.frames[self.bags.rows(bag)]
        # A slide has a million equal ones in a row, and views ask at every repaint.
        return sorted({int(frames[0]), *frames[1:][frames[1:] != frames[:-1]].tolist()})

    def rows_by_source(self) -> list[Array]:
        """The instances that lie on each of the sources."""
        assert self.bags.frames is not None
        counts = np.bincount(self.bags.frames, minlength=len(self.sources))
        return np.split(np.argsort(self.bags.frames, kind="stable"), np.cumsum(counts)[:-1])
