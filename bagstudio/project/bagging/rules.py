"""The ways to say which instances form a bag, or which bags a group."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.errors import InputError
from bagstudio.core.progress import report
from bagstudio.core.texts import Texts
from bagstudio.project.bagging.units import Units, path_of, recoded, stem_of

WILDCARDS = {"*": ".*?", "?": ".", "#": "[0-9]+(?![0-9])", "(": "(", ")": ")"}
MAX_STARS = 6
CLUSTER_SAMPLE = 20_000
FIRST_MONDAY = 4  # In days since 1 January 1970.


class Rule(ABC):
    """A way to divide units, which are instances or bags, into named sets.

    A rule that ``invents_names``, such as "cluster 2", gives a name for each unit. Any other reads
    the names from the data, and gives one for each instance.
    """

    invents_names: ClassVar[bool] = False

    @property
    @abstractmethod
    def source(self) -> str:
        """The rule in the words that follow "split by" in a score's description."""

    @abstractmethod
    def cells(self, units: Units, scope: Array) -> Texts:
        """The names. ``scope`` has a number per unit: sizes are counted among equal numbers."""

    def order(self, units: Units) -> Array | None:
        """A number per unit by which each bag is sorted into a sequence, or None for no order."""
        return None


@dataclass(frozen=True)
class ByColumns(Rule):
    names: tuple[str, ...]

    @property
    def source(self) -> str:
        return " and ".join(self.names)

    def cells(self, units: Units, scope: Array) -> Texts:
        from bagstudio.formats.spelling import as_names, unify

        if not self.names:
            raise InputError("Tick at least one column.")
        columns = [as_names(units.column(name)) for name in self.names]
        # As when a file is read: letter case tells bags apart, but never groups.
        return combined([unify(c, key=str.casefold) if units.of_bags else c for c in columns])


@dataclass(frozen=True)
class ByFolder(Rule):
    """By each file's folder.

    ``depth`` 1 is the outermost folder in the data; None is the one that holds the file.
    """

    depth: int | None = None
    source = "folder"

    def cells(self, units: Units, scope: Array) -> Texts:
        files = units.files()
        folders = (path_of(name).parent.parts[: self.depth] for name in files.values)
        return recoded(files.codes, ["/".join(parts) for parts in folders])


@dataclass(frozen=True)
class ByPattern(Rule):
    """What the brackets match in a file's name, without its folders and ending, names the bag.

    ``*`` is any text, ``?`` one character and ``#`` a number: ``(*)_*`` takes ``P7`` from
    ``P7_left_2.png``.
    """

    pattern: str
    source = "file name"

    def cells(self, units: Units, scope: Array) -> Texts:
        from bagstudio.formats.spelling import unify

        files, compiled = units.files(), self.compiled()
        names: list[str | None] = []
        for done, name in enumerate(files.values):
            if done % 4096 == 0:
                report("Matching names", done, len(files.values))
            found = compiled.fullmatch(stem_of(name)) or compiled.fullmatch(path_of(name).name)
            names.append(" / ".join(found.groups()) if found else None)
        return unify(recoded(files.codes, names), key=str.casefold)

    def compiled(self) -> re.Pattern[str]:
        pattern = re.sub(r"\*+", "*", self.pattern.strip())
        if not re.fullmatch(r"[^()]*(\([^()]+\)[^()]*)+", pattern):
            raise InputError("Put brackets around the part of the name that counts, as in (*)_*.")
        if pattern.count("*") > MAX_STARS:
            raise InputError(f"Use at most {MAX_STARS} stars in the pattern.")
        return re.compile("".join(WILDCARDS.get(c) or re.escape(c) for c in pattern), re.IGNORECASE)


@dataclass(frozen=True)
class ByWindows(Rule):
    """Runs along a column, or without one along the input's order.

    Each holds ``size`` units or, with ``by_value``, that stretch of the column: days for dates.
    Windows over dates are named by their start, and whole weeks start on Mondays.
    """

    column: str | None
    size: float
    by_value: bool = False
    invents_names = True

    @property
    def source(self) -> str:
        return f"stretches of {self.column or 'the input'}"

    def cells(self, units: Units, scope: Array) -> Texts:
        if not self.size >= (1e-9 if self.by_value else 1):
            raise InputError("Give the windows a size above 0.")
        order, dated = self._places(units)
        known = ~np.isnan(order)
        time_units: tuple[str, ...] = ("D", "m", "s", "ms")
        if self.by_value:
            origin = FIRST_MONDAY if dated and self.size % 7 == 0 else 0
            # Times are sums of rounded fractions of a day, so one on a border may lie just below.
            slack = 1e-9 / self.size if dated else 1e-9
            steps = np.floor((order - origin) / self.size + slack)
            numbers, starts = steps - np.nanmin(steps), origin + steps * self.size
            time_units = time_units[self.size < 1 :]
        else:
            numbers = _ranks(scope, order) // int(self.size)
            if dated:
                # Each scope has windows of its own, which start on dates of their own.
                starts = np.empty(len(order))
                by_place = np.lexsort((order, scope))
                into = _ranks(scope, order)[by_place] % int(self.size)
                starts[by_place] = order[by_place[np.arange(len(order)) - into]]
                windows = np.column_stack([scope, numbers, starts])[by_place[into == 0]]
                dated = len(np.unique(windows[:, ::2], axis=0)) == len(windows)
                numbers = np.unique(starts, return_inverse=True)[1] if dated else numbers
        numbers = np.where(known, numbers, -1).astype(np.int64)
        named = _dated(numbers, starts, time_units) if dated else None
        return _numbered("window", numbers) if named is None else named

    def order(self, units: Units) -> Array:
        return self._places(units)[0]

    def _places(self, units: Units) -> tuple[Array, bool]:
        """Each unit's place in the order, and whether those are dates."""
        from bagstudio.formats.roles.sequence import places_in_order
        from bagstudio.formats.table.numbers import number

        if self.column is None:
            return units.input_order().astype(float), False
        cells = units.column(self.column)
        if not cells.values:
            raise InputError(f"The column '{self.column}' is empty. Choose another.")
        places, dated = places_in_order(cells.values)
        for cell in (cells.values[at] for at in np.flatnonzero(np.isnan(places))):
            if number(cell) is None or np.isnan(places).all():
                raise InputError(
                    f"'{cell[:60]}' in the column '{self.column}' is neither a number nor a date. "
                    "Choose another column, or the order of the input."
                )
        order = np.append(places, np.nan)[cells.codes]
        starts = units.dataset.bags.offsets[:-1]
        return np.fmin.reduceat(order, starts) if units.of_bags else order, dated


@dataclass(frozen=True)
class ByClusters(Rule):
    """k-means on the standardised features. No label is used."""

    count: int
    seed: int = 0
    invents_names = True
    source = "cluster"

    def cells(self, units: Units, scope: Array) -> Texts:
        from sklearn.cluster import KMeans

        from bagstudio.model.preprocess import Preprocess

        dataset = units.dataset
        code = Preprocess.fit(dataset).coder(dataset.columns)
        if units.of_bags:
            blocks = [np.vstack([b.mean(code(b.X)) for _, b in dataset.bags.blocks()])]
            sample = blocks[0]
        else:
            count = min(len(units), max(CLUSTER_SAMPLE, 5 * self.count))
            rows = np.random.default_rng(self.seed).choice(len(units), count, replace=False)
            sample = code(dataset.bags.values[np.argsort(units.input_order())[np.sort(rows)]])
        centre, spread = sample.mean(axis=0), sample.std(axis=0)
        spread[spread <= 1e-6 * np.abs(centre)] = np.inf
        different = len(np.unique(sample, axis=0))
        if not 1 <= self.count <= different:
            raise InputError(f"Choose from 1 to {different:,} clusters.")
        report("Finding clusters")
        means = KMeans(self.count, n_init=1, max_iter=30, random_state=self.seed)
        means.fit((sample - centre) / spread)
        every = blocks if units.of_bags else map(code, units.blocks())
        return _numbered(
            "cluster", np.concatenate([means.predict((b - centre) / spread) for b in every])
        )


@dataclass(frozen=True)
class AtRandom(Rule):
    """Random sets of nearly equal size, as close to ``size`` as the number of units allows."""

    size: int
    seed: int = 0
    invents_names = True
    source = "random groups"

    def cells(self, units: Units, scope: Array) -> Texts:
        if self.size < 1:
            raise InputError("Give a size of at least 1.")
        counts = np.maximum(np.round(np.bincount(scope) / self.size), 1).astype(np.int64)
        shuffled = np.random.default_rng(self.seed).permutation(len(units))
        shuffled = shuffled[np.argsort(np.argsort(units.input_order()))]
        return _numbered("random", _ranks(scope, shuffled) % counts[scope])


def combined(columns: list[Texts]) -> Texts:
    """The cells joined by " / ", and missing where any of them is."""
    joined = columns[0]
    for cells in columns[1:]:
        span = max(len(cells.values), 1)
        pairs = np.where(
            (joined.codes < 0) | (cells.codes < 0),
            -1,
            joined.codes.astype(int) * span + cells.codes,
        )
        found, codes = np.unique(pairs, return_inverse=True)
        names = [
            f"{joined.values[pair // span]} / {cells.values[pair % span]}" if pair >= 0 else ""
            for pair in found.tolist()
        ]
        # Two pairs may read alike and must still differ, so equal names are not merged.
        joined = Texts(np.where(pairs < 0, -1, codes), tuple(names))
    return joined


def suggested_patterns(name: str) -> list[tuple[str, str]]:
    """Patterns that fit a file's name, each with the part that it takes."""
    stem = stem_of(name)
    marks = re.findall(r"[-_ .]", stem)[: MAX_STARS - 1]
    patterns = [f"(*{''.join(m + '*' for m in marks[:n])}){marks[n]}*" for n in range(len(marks))]
    for n in range(1, len(marks) + 1):
        rest = f"{marks[n]}*" if n < len(marks) else ""
        patterns.append("".join(f"*{mark}" for mark in marks[:n]) + f"(*){rest}")
    found = (
        (p, ByPattern(p).compiled().fullmatch(stem)) for p in [*patterns, "(*)#", "*(#)*", "(*)"]
    )
    return [(pattern, match[1]) for pattern, match in found if match and match[1]]


def _ranks(scope: Array, keys: Array) -> Array:
    """Each unit's place among those of its scope, sorted by key."""
    order = np.lexsort((keys, scope))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order)) - offsets_of(np.bincount(scope))[scope[order]]
    return ranks


def _numbered(word: str, numbers: Array) -> Texts:
    found, codes = np.unique(numbers, return_inverse=True)
    return recoded(codes, [f"{word} {n + 1}" if n >= 0 else None for n in found.tolist()])


def _dated(numbers: Array, starts: Array, units: tuple[str, ...]) -> Texts | None:
    """Windows named by the day on which each ``starts``, in the first of the ``units`` of time
    that tells them all apart."""
    from bagstudio.formats.days import written

    found, first, codes = np.unique(numbers, return_index=True, return_inverse=True)
    known = found >= 0
    for unit in units:
        names = written(starts[first[known]], unit)
        if len(set(names)) == len(names):
            return recoded(codes, [*[None] * int((~known).sum()), *names])
    return None
