"""The reader of documents, and which files and folders it takes unasked."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset
from bagstudio.formats.frames import stands_for_frame
from bagstudio.formats.readers.documents.rows import read_rows
from bagstudio.formats.readers.sources.files import is_companion
from bagstudio.formats.readers.sources.folder import read_sources
from bagstudio.formats.registry import SUFFIXES, format_of
from bagstudio.media.documents.medium import Documents
from bagstudio.media.files import find_files

_FILES_SNIFFED, _HEAD_BYTES = 25, 1 << 14
# With so many documents for each table beside them, the tables only describe the documents.
_DOCUMENTS_PER_TABLE = 10
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|(?<!\S)\W{0,3}[^\W\d_][^\s\d_,;|]*[,;]?(?!\S)")
_TOKEN = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\s,;|\u0e00-\u0e7f\u3040-\u9fff]+")
_STOP = re.compile(r"[^\W\d][.!?。！？][\"'”’)]?(\s|$)")


def read_documents(
    path: Path, options: DataOptions, *, like: Sequence[Column] | None = None
) -> Dataset:
    """Read files that are a document each, or else tables with a text in each row."""
    if stands_for_frame(path):
        is_table = True
    elif path.is_dir():
        documents, tables = _files_in(path)
        is_table = bool(tables) and not documents
    else:
        is_table = format_of(path) is not None and path.suffix.lower() != ".txt"
        is_table |= path.suffix.lower() == ".txt" and bool(options.text) and not _is_prose(path)
    return read_rows(path, options, like) if is_table else read_sources(path, options, like=like)


def holds_documents(path: Path) -> bool:
    """Whether a file or a folder is documents, and not tables that are saved as text."""
    documents, tables = _files_in(path) if path.is_dir() else ([path], [])
    documents = [file for file in documents if file.suffix.lower() in Documents.suffixes]
    if len(documents) < _DOCUMENTS_PER_TABLE * len(tables):
        names = [file.stem.encode() for file in documents[:_FILES_SNIFFED]]
        heads = map(_head, tables)
        if not all(sum(name in head for name in names) > max(len(names) / 2, 1) for head in heads):
            return False
    plain = [file for file in documents if file.suffix.lower() == ".txt" and _head(file).strip()]
    others = [file for file in documents if file.suffix.lower() != ".txt"]
    sample = plain[:: max(len(plain) // _FILES_SNIFFED, 1)]
    prose = sum(map(_is_prose, sample)) / max(len(sample), 1) * len(plain)
    return prose > len(plain) / 2 or len(others) > _DOCUMENTS_PER_TABLE * len(plain)


def _files_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files that may be documents, and the other data files."""
    files = [f for f in find_files(folder, {*SUFFIXES, *Documents.suffixes}) if not is_companion(f)]
    documents = [file for file in files if file.suffix.lower() in Documents.suffixes]
    return documents, [file for file in files if file.suffix.lower() not in Documents.suffixes]


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_HEAD_BYTES)
    except OSError:  # Reading it will say why.
        return b""


def _is_prose(path: Path) -> bool:
    """Whether a text file starts with mostly words, in lines that make no columns."""
    import chardet

    head = _head(path)
    found = chardet.detect(head, encoding_era=chardet.EncodingEra.MODERN_WEB)["encoding"]
    text = head.decode(found, "ignore") if found else ""
    lines = [line for line in text.splitlines() if line.strip()]
    if len(head) == _HEAD_BYTES and len(lines) > 1:
        lines.pop()
    if not lines or len(_WORD.findall(text)) <= len(_TOKEN.findall(text)) / 2:
        return False
    if len(lines) == 1:
        return True
    for separator in "\t;|,":
        # In running text a comma or a semicolon has a space after it, and the first line a stop.
        bare = len(re.findall(rf"{re.escape(separator)}(?! )", text)) >= len(lines) / 2
        rows = csv.reader((line.strip() for line in lines), delimiter=separator)
        if (bare or not _STOP.search(text)) and _usual([len(row) for row in rows]) > 1:
            return False
    return bool(_STOP.search(text)) or not _usual([len(line.split()) for line in lines])


def _usual(counts: list[int]) -> int:
    """The count that nearly all lines have, a title aside, or else 0."""
    count, lines = Counter(counts).most_common(1)[0]
    return count if lines >= max(0.75 * len(counts), 2) else 0
