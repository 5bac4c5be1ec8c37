"""Where a table starts among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from pathlib import Path

from bagstudio.core.errors import InputError
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted
from bagstudio.formats.spelling import filled_down, tidy
from bagstudio.formats.table.numbers import MISSING, is_number, number_or_zero
from bagstudio.formats.table.table import ReadRequest, Table, as_texts

HEAD_ROWS = 60
_EDGE = 12
_UNIT = re.compile(r"[\[(].*[\])]|-|units?")
_SUMMARY = re.compile(
    r"(grand )?totals?|sum|summe|gesamt|average|mean|median|sd|std", re.IGNORECASE
)

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    """A table's column names, and where they and its data start.

    ``row`` is the header's position among the rows, or None. Data begins at ``start``.
    """

    names: list[str]
    row: int | None
    start: int
    notes: tuple[str, ...] = ()


def is_blank(row: Row) -> bool:
    return not any(map(str.strip, row))


def find_header(
    path: Path, rows: Sequence[Row], lines: Sequence[int], request: ReadRequest
) -> Header:
    """Skip titles and export details, and tell names from units and from data."""
    filled = [at for at, row in enumerate(rows) if not is_blank(row) and row[0][:3] != "```"]
    if not filled:
        raise InputError(f"{path} is empty. Export or copy it again.")
    width = Counter(len(rows[at]) for at in reversed(filled)).most_common(1)[0][0]
    given = request.options.header_row
    if given:
        if given not in lines or is_blank(rows[lines.index(given)]):
            raise InputError(f"{path} has no column names in row {given}.", "Check {header_row}.")
        return _header_at(rows, lines.index(given), lines.index(given) + 1, width)
    # The outer columns are enough to judge by, and the roles are among them.
    seen = [column for column in range(width) if column < 2 * _EDGE or column >= width - _EDGE]
    views = {at: [tidy(rows[at][c]) if c < len(rows[at]) else "" for c in seen] for at in filled}
    counts = {at: sum(map(bool, view)) for at, view in views.items()}
    usual = sorted(counts.values())[len(counts) * 3 // 4]
    least = max(min(usual, 2), (usual + 1) // 2)
    named = {at for at in filled[:20] if any(map(request.knows, views[at]))}
    dense = [
        at
        for at in filled
        if (counts[at] >= least or (at in named and counts[at] > 1))
        and not _is_remark(rows[at], width)
    ] or filled
    numeric = _numeric_columns([views[at] for at in dense[len(dense) // 2 :][:12]])
    row, start = (None, dense[0]) if given == 0 else _locate(views, dense, named, numeric)
    header = (
        Header([""] * width, None, start) if row is None else _header_at(rows, row, start, width)
    )
    skipped = [str(lines[at]) for at in filled if at < start and at != row]
    if not skipped:
        return header
    where = skipped[0] if len(skipped) == 1 else f"{skipped[0]} to {skipped[-1]}"
    note = f"Skipped {counted(len(skipped), 'row')} of titles or units in {path.name} ({where})."
    return replace(header, notes=(note,))


def without_summary(table: Table) -> Table:
    """Drop the totals and the footnotes below the data."""
    end = len(table)
    while end > max(1, len(table) - _EDGE) and _is_summary(table, end - 1):
        end -= 1
    if end == len(table):
        return table
    note = f"Skipped the totals or remarks of {table.path.name}, from row {table.lines[end]} on."
    return replace(table[:end], notes=(*table.notes, note))


def _is_summary(table: Table, row: int) -> bool:
    """Whether a row opens with a word for totals and holds no other, or is just one remark."""
    cells = ((name, tidy(as_texts(c[row : row + 1]).at(0))) for name, c in table.columns.items())
    filled = ((name, cell) for name, cell in cells if cell)
    name, word = next(filled, ("", ""))
    if _SUMMARY.fullmatch(word.rstrip(":")):
        fits = all(is_number(cell) for _, cell in filled)
    else:
        first = name == next(iter(table.columns)) and len(table.columns) > 2
        fits = first and len(word.split()) > 1 and next(filled, None) is None
    return fits and (table.texts(name).codes == table.texts(name).codes[row]).sum() == 1


def _is_remark(row: Row, width: int) -> bool:
    first = row[0].strip()
    return first.endswith(":") or (first.startswith(("#", "sep=")) and len(row) != width)


def _numeric_columns(views: Sequence[Row]) -> list[int]:
    columns = ([cell for cell in cells if _says(cell)] for cells in zip(*views, strict=True))
    return [at for at, cells in enumerate(columns) if 2 * sum(map(is_number, cells)) > len(cells)]


def _says(cell: str) -> bool:
    return cell.casefold() not in MISSING


def _locate(
    views: dict[int, list[str]], dense: list[int], named: set[int], numeric: list[int]
) -> tuple[int | None, int]:
    """The positions of the header and of the first row of data."""

    def words(at: int) -> int:
        return sum(_says(views[at][c]) and not is_number(views[at][c]) for c in numeric)

    def numbers(at: int) -> int:
        return sum(is_number(views[at][c]) for c in numeric)

    # Export details may be as wide as a narrow table, but a blank row ends them.
    for position, at in enumerate(dense[1:12], 1):
        if at - 1 not in views and dense[0] not in named and at != dense[-1]:
            wordy = words(at) > numbers(at) or not numeric
            if wordy and (at in named or (numeric and words(at) == len(numeric))):
                dense = dense[position:]
                break
    above = list(takewhile(lambda at: words(at) > numbers(at) or not numbers(at), dense))
    if not numeric or len(above) == len(dense):
        first, second = dense[0], dense[min(1, len(dense) - 1)]
        row = second if second in named and first not in named else first
    elif any(at in named or words(at) for at in above):
        row = max(
            above, key=lambda at: (at in named, words(at) > 0, _distinct_names(views[at]), at)
        )
    elif dense[0] in named or _is_axis([[views[at][c] for c in numeric] for at in dense[:3]]):
        row = dense[0]
    else:
        return None, dense[0]
    below = next((at for at in views if at > row), row)
    if below != row and not numbers(below):
        others = [cell for c, cell in enumerate(views[below]) if c not in numeric]
        blank = all(not cell or _UNIT.fullmatch(cell) for cell in others)
        if blank and (others or len(numeric) > 1):
            return row, below + 1
    return row, row + 1


def _distinct_names(row: Row) -> int:
    return len({cell for cell in row if cell and not _UNIT.fullmatch(cell)})


def _is_axis(rows: Sequence[Row]) -> bool:
    """Whether the first row's numbers are names: 0, 1, 2 from pandas, or wavelengths."""
    if len(rows[0]) >= 2 and list(rows[0][:8]) == [str(n) for n in range(min(len(rows[0]), 8))]:
        return len(rows[0]) > 2 or "." in "".join(rows[-1])

    def even(row: Row) -> bool:
        values = [number_or_zero(cell) for cell in row[:_EDGE]]
        steps = [b - a for a, b in pairwise(values)]
        return len(steps) >= 4 and all(abs(s - steps[0]) < 0.3 * abs(steps[0]) for s in steps)

    return even(rows[0]) and not any(map(even, rows[1:]))


def _header_at(rows: Sequence[Row], row: int, start: int, width: int) -> Header:
    names = [" ".join(tidy(cell).split()) for cell in rows[row]]
    names[0] = names[0].removeprefix("# ")
    while len(names) > width and not names[-1]:
        names.pop()
    above = [tidy(cell) for cell in rows[row - 1]] if row else []
    repeats = Counter(names)
    if len(above) == len(names) and sum(map(bool, above)) > 1:
        # A row of group names tells equal names apart. A merged cell names its first column only.
        groups = filled_down(Texts.of(above)).tolist()
        names = [
            f"{group}_{name}" if name and group and repeats[name] > 1 else name
            for group, name in zip(groups, names, strict=True)
        ]
    data = [cells for cells in rows[start:] if not is_blank(cells)]
    longer = {cells[0] for cells in data if len(cells) == len(names) + 1}
    if len(longer) == len(data) and any(cells[-1].strip() for cells in data):
        # R's write.table gives the column of row names no header cell.
        names.insert(0, "")
    return Header(names, row, start)
