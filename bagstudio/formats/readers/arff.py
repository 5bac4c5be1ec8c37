"""Weka's ARFF: a row per instance, or a row per bag with a relational attribute."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.core.progress import report
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted
from bagstudio.formats.labels import stated_kind
from bagstudio.formats.labels.proportions import adds_up
from bagstudio.formats.spelling import name_key
from bagstudio.formats.table import numbers
from bagstudio.formats.table.column_builder import ColumnBuilder
from bagstudio.formats.table.header import HEAD_ROWS, Header
from bagstudio.formats.table.table import (
    ReadRequest,
    Table,
    TableError,
    TableProblem,
    distinct_names,
)
from bagstudio.formats.table.text_file import read_lines

_QUOTED = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'"""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"\s*+(?:({_QUOTED})\s*+|([^,]*+))(,|$)")
_TOKEN = re.compile(rf"{_QUOTED}|[^\s,]+")
# A percent sign starts a comment, unless it is quoted or ends a value such as 50%.
_BEFORE_COMMENT = re.compile(rf"""(?:[^%'"]++|{_QUOTED}|['"]|(?<=\w)%(?=[,}}]|$))*+""")
_LABEL_KIND = re.compile(rf"% {stated_kind.COLUMN} ({_QUOTED})")
_WEIGHT = re.compile(r"[,\s]\{\s*[\d.]+\s*\}$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


@dataclass
class _Attribute:
    name: str
    values: list[str] | None = None
    inner: list["_Attribute"] | None = None


def read_table(path: Path, request: ReadRequest) -> Table:
    stripped = [line.strip() for line in read_lines(path, request.options.encoding)]
    lines = iter([(n, line) for n, line in enumerate(stripped, 1) if line and line[0] != "%"])
    attributes = _header(path, lines)
    nested = [at for at, attribute in enumerate(attributes) if attribute.inner is not None]
    if len(nested) > 1:
        raise InputError(f"{path} has several relational attributes. Keep only the bag's.")
    at = nested[0] if nested else len(attributes)
    outer = attributes[:at] + attributes[at + 1 :]
    inner = (attributes[at].inner or []) if nested else []
    records = [(n, _record(path, n, _uncommented(line), attributes)) for n, line in lines]
    marks = attributes[at + 1 :]
    if len(marks) < 2 or not _are_classes(marks, [cells[at + 1 :] for _, cells in records]):
        marks = []
    if marks:
        outer = [*attributes[:at], _Attribute("label", [])]
    if nested and not at:
        outer.insert(0, _Attribute("bag"))
    rows = list(_instances(path, records, attributes, at, marks)) if nested else records
    names = distinct_names(attribute.name for attribute in outer + inner)
    kinds = dict(zip(names, outer + inner, strict=True))
    categories = tuple(name for name, attribute in kinds.items() if attribute.values is not None)
    last = names[len(outer) - 1]
    labelled = at < len(attributes) - 1 if nested else last in categories
    suggested = DataOptions(
        bag=(names[0],) if nested else (),
        label=last if labelled and (nested or "label" not in map(name_key, names)) else None,
        category=categories,
    )
    request = replace(
        request, texts=request.texts | set(map(name_key, (*categories, names[0], last)))
    )
    cells, header = [row for _, row in rows], Header(names, 0, 0)
    builder = ColumnBuilder(
        path, header, cells[:HEAD_ROWS], request, most_rows=len(rows), decimal="."
    )
    builder.add_rows(cells, [number for number, _ in rows])
    empty = len(records) - len({number for number, _ in rows})
    notes = (f"Skipped {counted(empty, 'empty bag')}.",) if empty else ()
    table = builder.table(DataOptions(decimal="."))
    if kind := _LABEL_KIND.fullmatch(stripped[0]):
        stated = Texts.of([_unquoted(kind[1])] * len(table))
        table = replace(table, columns={**table.columns, stated_kind.COLUMN: stated})
    return replace(table, suggested=suggested, notes=notes)


def _header(path: Path, lines: Iterator[tuple[int, str]]) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    current = attributes
    for number, line in lines:
        keyword = line.replace("%", " ").split()[0].lower()
        if keyword == "@data" and attributes:
            return attributes
        if keyword == "@end":
            current = attributes
        elif (match := _ATTRIBUTE.fullmatch(line)) and (kind := _uncommented(match[2])):
            listed = kind[1:].rpartition("}")[0]
            values = (_split if "," in listed else _tokens)(listed) if kind[0] == "{" else None
            current.append(_Attribute(_unquoted(match[1]), values))
            if kind.lower().startswith("relational") and current is attributes:
                current = attributes[-1].inner = []
        elif keyword != "@relation":
            raise _fault(path, number, "this is not an ARFF declaration")
    raise InputError(f"{path} has no @data section. Export it again.")


def _are_classes(marks: list[_Attribute], rows: list[list[str]]) -> bool:
    """Whether the attributes after the bag are each a class: 0 or 1, or shares that add up."""
    if any(mark.values is not None for mark in marks):
        return all(sorted(mark.values or ()) == ["0", "1"] for mark in marks)
    shares = ([numbers.number(cell) or 0.0 for cell in row] for row in rows if "?" not in row)
    return all(adds_up(row, percent=True) for row in shares)


def _label(marks: list[_Attribute], cells: list[str]) -> str:
    """The marks as one cell: a set of classes, or proportions."""
    pairs = zip((mark.name.replace(";", "\\;") for mark in marks), cells, strict=True)
    if marks[0].values is None:
        return ";".join(f"{name}: {cell}" for name, cell in pairs)
    return ";".join(name for name, cell in pairs if cell == "1") + ";"


def _instances(
    path: Path,
    lines: list[tuple[int, list[str]]],
    attributes: list[_Attribute],
    at: int,
    marks: list[_Attribute],
) -> Iterator[tuple[int, list[str]]]:
    """Each instance's line, and its bag's cells and its own; ``at`` is the relational attribute."""
    records = [cells for _, cells in lines]
    # Each line is a bag, even where names repeat.
    names = distinct_names(cells[0] if at else str(n) for n, cells in enumerate(records, 1))
    for (number, _), name, cells in zip(lines, names, records, strict=True):
        report(f"Reading {path.name}", number, lines[-1][0])
        after = cells[at + 1 :]
        if marks:
            after = ["" if "?" in after else _label(marks, after)]
        instances = [text.strip() for text in cells[at].split("\n") if text.strip()]
        for text in [] if instances == ["?"] else instances:
            own = _record(path, number, text, attributes[at].inner or [])
            yield number, [name, *cells[1:at], *after, *own]


def _record(path: Path, number: int, text: str, attributes: list[_Attribute]) -> list[str]:
    text = _WEIGHT.sub("", text).rstrip(", \t") if text.endswith("}") else text
    if text.startswith("{"):
        # A sparse row leaves out zeros, and first values of nominal attributes.
        cells = [(attribute.values or ["0"])[0] for attribute in attributes]
        tokens = _tokens(text[1:].removesuffix("}"))
        for index, cell in zip_longest(tokens[::2], tokens[1::2]):
            if not index.isdecimal() or len(index) > 9 or int(index) >= len(cells):
                raise _fault(path, number, f"there is no attribute {index}")
            if cell is None:
                raise _fault(path, number, f"the attribute {index} has no value")
            cells[int(index)] = cell
        return cells
    cells = _split(text)
    if len(cells) == len(attributes):
        return cells
    if len(tokens := _tokens(text)) != len(attributes):
        count = len(cells if len(cells) > 1 else tokens)
        raise _fault(path, number, f"{counted(count, 'value')}, not {len(attributes)}")
    return tokens


def _uncommented(line: str) -> str:
    match = _BEFORE_COMMENT.match(line) if "%" in line else None
    return match[0].rstrip() if match else line


def _tokens(text: str) -> list[str]:
    """The values as Weka finds them: between any run of commas and white space."""
    return [_unquoted(token) for token in _TOKEN.findall(text)]


def _split(text: str) -> list[str]:
    if "'" not in text and '"' not in text:
        return [cell.strip() for cell in text.split("," if "," in text else "\t")]
    cells = []
    for match in _CELL.finditer(text):
        cells.append(_unquoted(match[1]) if match[1] else match[2].strip())
        if not match[3]:
            break
    return cells


def _unquoted(cell: str) -> str:
    if len(cell) < 2 or cell[0] not in "'\"":
        return cell
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])


def _fault(path: Path, number: int, text: str) -> TableError:
    return TableError(
        [TableProblem(str(path), number, None, text)], "Correct it, or export it again."
    )
