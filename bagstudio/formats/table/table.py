"""What a reader gives: named columns of cells, before any has a role."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.core.messages import ONE_OF, Message, Option
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted, listed, made_unique, quoted
from bagstudio.formats import spelling
from bagstudio.formats.spelling import name_key, recode, tidy

MOST_PROBLEMS = 1000


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column that was read as numbers. ``odd`` holds the cells that were not plain ones."""

    values: Array
    odd: Mapping[int, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Array | slice) -> "Numbers":
        if not self.odd:
            return Numbers(self.values[rows])
        old = np.arange(len(self))[rows]
        kept = np.flatnonzero(np.isin(old, list(self.odd)))
        return Numbers(self.values[rows], {int(at): self.odd[old[at]] for at in kept})


Cells: TypeAlias = Texts | Numbers


@dataclass(frozen=True)
class TableProblem:
    """A fault at a place. Rows count as in an editor or a spreadsheet."""

    file: str
    row: int | None
    column: str | None
    text: str

    def __str__(self) -> str:
        row = f", row {self.row}" if self.row else ""
        column = f", column {quoted(self.column)}" if self.column else ""
        return f"{self.file}{row}{column}: {self.text}"


class NoRowsError(InputError):
    """A table has no rows below its header."""


class TableError(InputError):
    """The first of ``total`` problems in a table, and the remedy for all of them."""

    def __init__(self, problems: Sequence[TableProblem], remedy: str, total: int = 0) -> None:
        self.problems, self.total = tuple(problems[:MOST_PROBLEMS]), max(total, len(problems))
        self.remedy = Message("", remedy)
        super().__init__(self.problems, self.remedy, self.total)

    @property
    def message(self) -> Message:
        others = f" ({counted(self.total - 1, 'more place')} like it)" if self.total > 1 else ""
        return Message(f"{self.problems[0]}{others}.", self.remedy)


@dataclass(frozen=True)
class ReadRequest:
    """What is known before a file is read.

    ``expected`` and ``texts`` are name keys: of columns that should be there, and of those that
    must keep their spelling. A ``lookup`` is a labels or links file: all text, and often typed.
    For a column's name, ``parser`` may give a function that turns each block of its text into
    something smaller, so that a million distinct cells are never held at once.
    A ``brief`` reading may stop after the first rows.
    """

    options: DataOptions = field(default_factory=DataOptions)
    expected: frozenset[str] = frozenset()
    texts: frozenset[str] = frozenset()
    lookup: bool = False
    brief: bool = False
    parser: Callable[[str], Callable[[Texts], Cells] | None] = lambda _: None

    @cached_property
    def _named(self) -> frozenset[str]:
        given = self.options
        roles = (given.id, given.group, given.order, given.label, given.instance_label, given.truth)
        lists = (*given.bag, *given.ignore, *given.category, *given.text)
        names = (*roles, given.image_column, *lists)
        return frozenset(name_key(name) for name in names if name) - {"none"}

    def knows(self, name: str) -> bool:
        """Whether a cell reads like the name of a column."""
        key = name_key(name)
        return key in spelling.ROLE_NAMES or key in self._named or key in self.expected

    def keeps_text(self, name: str) -> bool:
        key = name_key(name)
        if self.lookup or key in spelling.ROLE_NAMES or key in self._named or key in self.texts:
            return True
        names = spelling.PATIENT.fullmatch(key) or spelling.IDENTIFIER.fullmatch(key)
        return bool(names) or spelling.is_named_set(name) or self.parser(name) is not None


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length.

    Parameters
    ----------
    lines : each row's number in the file, for messages.
    suggested : the roles that the format itself gives.
    written : how the file turned out to be written: encoding, separator, header row and so on.
    origins : each row's file, where the table joins several.
    """

    path: Path
    columns: Mapping[str, Cells]
    lines: Array
    suggested: DataOptions = field(default_factory=DataOptions)
    written: DataOptions = field(default_factory=DataOptions)
    notes: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    origins: Texts | None = None

    @classmethod
    def of(
        cls, path: Path, matrix: Array, others: Mapping[str, Cells], names: Sequence[str] = ()
    ) -> "Table":
        """A matrix of features, after other columns such as ``bag`` and ``label``."""
        names = distinct_names([*others, *(names or feature_names(matrix.shape[1]))])
        with np.errstate(over="ignore"):
            features = np.array(matrix, np.float32, order="F", copy=None).T
        columns = dict(zip(names, [*others.values(), *map(Numbers, features)], strict=True))
        return cls(path, columns, np.arange(len(matrix)) + 1)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: Array | slice) -> "Table":
        columns = {name: cells[rows] for name, cells in self.columns.items()}
        origins = None if self.origins is None else self.origins[rows]
        return replace(self, columns=columns, lines=self.lines[rows], origins=origins)

    @cached_property
    def keys(self) -> dict[str, str]:
        """The first column for each name key."""
        return {name_key(name): name for name in reversed(list(self.columns))}

    @cached_property
    def _tidied(self) -> dict[str, Texts]:
        return {}

    @property
    def headed(self) -> bool:
        """Whether the columns' names are the file's own."""
        return self.written.header_row != 0

    def find(self, name: str) -> str | None:
        return name if name in self.columns else self.keys.get(name_key(name))

    def require(self, name: str, option: str) -> str:
        """The column with this name, in any spelling, or at this position from 1."""
        found = self.find(name)
        if found is None and name.isdecimal() and 0 < int(name) <= len(self.columns):
            found = list(self.columns)[int(name) - 1]
        if found is None:
            raise InputError(
                f"{self.path} has no column {quoted(name)}.",
                ONE_OF,
                Option(option),
                listed(self.columns, 12),
            )
        return found

    def texts(self, name: str) -> Texts:
        """A column as tidy text."""
        if name not in self._tidied:
            self._tidied[name] = recode(as_texts(self.columns[name]), tidy)
        return self._tidied[name]

    def problem(self, row: int, column: str | None, text: str) -> TableProblem:
        file = self.path if self.origins is None else self.path / self.origins.at(row)
        return TableProblem(str(file), int(self.lines[row]), column, text)

    def fault(self, rows: Array | Sequence[int], column: str, text: str, remedy: str) -> TableError:
        """The error for cells of one column; ``{}`` in the text stands for the cell."""
        cells = self.texts(column)
        problems = [
            self.problem(row, column, text.replace("{}", quoted(cells.at(row))))
            for row in rows[:MOST_PROBLEMS]
        ]
        return TableError(problems, remedy, len(rows))


def as_texts(cells: Cells) -> Texts:
    if isinstance(cells, Texts):
        return cells
    distinct, codes = np.unique(cells.values, return_inverse=True)
    words = ["" if word == "nan" else word.removesuffix(".0") for word in map(str, distinct)]
    codes[list(cells.odd)] = len(words) + np.arange(len(cells.odd))
    return recode(Texts(codes, (*words, *cells.odd.values())), str)


def stack(parts: Sequence[Cells]) -> Cells:
    """The parts of one column, end to end."""
    if len(parts) == 1:
        return parts[0]
    numbers = [part for part in parts if isinstance(part, Numbers)]
    if len(numbers) == len(parts):
        starts = offsets_of([len(part) for part in parts]).tolist()
        odd = {
            start + row: cell
            for start, part in zip(starts, numbers, strict=False)
            for row, cell in part.odd.items()
        }
        return Numbers(np.concatenate([part.values for part in numbers]), odd)
    place: dict[str, int] = {}
    codes = []
    for texts in map(as_texts, parts):
        moved = [place.setdefault(value, len(place)) for value in texts.values]
        codes.append(texts.per_row(moved, -1, np.int32))
    return Texts(np.concatenate(codes), tuple(place))


def feature_names(count: int) -> list[str]:
    return [f"f{number}" for number in range(1, count + 1)]


def feature_numbers(names: Iterable[str]) -> list[int]:
    """The numbers in those names that are like ``feature_names``."""
    return [int(name[1:]) for name in names if re.fullmatch(r"f\d{1,9}", name)]


def distinct_names(names: Iterable[str]) -> list[str]:
    """Name the unnamed columns, and number the repeats."""
    return list(made_unique([name or f"unnamed {at}" for at, name in enumerate(names, 1)]))
