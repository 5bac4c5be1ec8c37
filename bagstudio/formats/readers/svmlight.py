"""svmlight rows: ``instance:bag:label 1:v 2:v``, or the plain ``label qid:bag 1:v 2:v``."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.progress import report
from bagstudio.core.texts import Texts
from bagstudio.formats import limits
from bagstudio.formats.readers.named_arrays import with_bag_labels
from bagstudio.formats.table.table import (
    ReadRequest,
    Table,
    TableError,
    TableProblem,
    feature_numbers,
)
from bagstudio.formats.table.text_file import read_lines

_PAIRS = re.compile(r"(?:\d{1,9}:[^\s:]+(?:\s+|$))*+")


def read_table(path: Path, request: ReadRequest) -> Table:
    lines = read_lines(path, request.options.encoding)
    heads, pairs, numbers = [], [], []
    for number, line in enumerate(lines, 1):
        if number % 1000 == 0:
            report(f"Reading {path.name}", number, len(lines))
        if text := line.partition("#")[0].strip():
            head, row = _row(path, number, text)
            heads.append(head)
            pairs.append(row)
            numbers.append(number)
    entries = np.concatenate([np.empty((0, 2)), *pairs])
    # Zeros are not written, so a feature of the model may be in no row of this file.
    wanted = feature_numbers(request.expected)
    indices = entries[:, 0].astype(np.int64)
    first = min(*wanted, 1, indices.min(initial=1))
    last = max(*wanted, 0, indices.max(initial=0))
    limits.check_shape(path, len(pairs), last + 1 - first)
    matrix = np.zeros((len(pairs), last + 1 - first), np.float32, order="F")
    rows = np.repeat(np.arange(len(pairs)), [len(row) for row in pairs])
    with np.errstate(over="ignore"):
        matrix[rows, indices - first] = entries[:, 1]
    roles = zip(("id", "bag", "label"), map(Texts.of, zip(*heads, strict=True)), strict=False)
    names = [f"f{index}" for index in range(first, last + 1)]
    table = Table.of(path, matrix, {role: cells for role, cells in roles if cells.values}, names)
    return with_bag_labels(replace(table, lines=np.array(numbers)))


def _row(path: Path, number: int, text: str) -> tuple[list[str], Array]:
    """The instance, the bag and the label; and the (index, value) pairs."""
    first, *more = text.split(None, 1)
    head, rest = first.split(":"), "".join(more)
    if len(head) == 1:
        query = re.match(r"qid:(\S+)\s*", rest)
        head, rest = ["", query[1] if query else "", first], rest[query.end() if query else 0 :]
    if len(head) == 3 and _PAIRS.fullmatch(rest):
        # Several labels are a set.
        head[2] = head[2].replace(",", ";")
        with suppress(ValueError):
            return head, np.array(rest.replace(":", " ").split(), np.float64).reshape(-1, 2)
    problem = TableProblem(str(path), number, None, "this is not a row of svmlight")
    raise TableError([problem], "Write it like 'instance:bag:label 1:0.5 2:1.25'.")
