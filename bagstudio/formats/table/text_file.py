"""A text file, gzipped or not, in any encoding, as UTF-8."""

import codecs
import gzip
import io
import os
import string
import zlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from bagstudio.core.errors import InputError, explained
from bagstudio.core.progress import checkpoint
from bagstudio.formats import limits

_PIECE = 4 << 20
_CACHED = 1 << 17
_PRINTABLE = string.printable.encode()
# Deflate shrinks nothing by more than this.
_BEST_RATIO = 1032


@dataclass(frozen=True)
class TextStream:
    """UTF-8 with ``\\n`` or ``\\r\\n`` line ends, and the encoding that the file had."""

    stream: BinaryIO
    size: int
    lines: int
    encoding: str


def open_text(path: Path, encoding: str | None) -> TextStream:
    """Open a file as UTF-8, in memory only if it must be converted. The caller closes it."""
    raw = unchanged = _unpacked(path)
    is_ascii = raw.isascii()
    if encoding is None:
        # A first accent may come anywhere; where there is none, the start says it all.
        encoding = _guess_encoding(raw[:_PIECE] if is_ascii else raw)
    checkpoint()
    try:
        name = codecs.lookup(encoding).name
        if name not in ("utf-8", "utf-8-sig"):
            raw = raw.decode(encoding).encode()
        elif not is_ascii:
            for _ in codecs.iterdecode(iter(partial(io.BytesIO(raw).read, _PIECE), b""), name):
                checkpoint()
    except (LookupError, UnicodeError) as error:
        raise InputError(
            f"{path} cannot be read as text in {encoding}.",
            "If it is text, name its encoding, such as {encoding:windows-1252}; "
            "if not, save it as CSV.",
        ) from error
    if b"\r" in raw and raw.count(b"\r") != raw.count(b"\r\n"):
        raw = raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    stream: BinaryIO = (
        path.open("rb") if raw is unchanged and not _is_gzip(path) else io.BytesIO(raw)
    )
    stream.seek(len(codecs.BOM_UTF8) if raw.startswith(codecs.BOM_UTF8) else 0)
    return TextStream(stream, len(raw), line_ends(raw) + 1, encoding)


def line_ends(raw: bytes) -> int:
    """The number of line feeds, counted several times quicker than by ``bytes.count``."""
    codes = np.frombuffer(raw, np.uint8)
    pieces = (codes[at : at + _CACHED] for at in range(0, len(raw), _CACHED))
    return sum(int(np.count_nonzero(piece == ord("\n"))) for piece in pieces)


def read_lines(path: Path, encoding: str | None) -> list[str]:
    with open_text(path, encoding).stream as stream:
        return stream.read().decode().split("\n")


def _guess_encoding(raw: bytes) -> str:
    # UTF-16 and ISO 2022 can be all ASCII too, but then hold control characters.
    if raw.isascii() and not raw.translate(None, _PRINTABLE):
        return "utf-8"
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(raw, max_bytes=len(raw), encoding_era=era)["encoding"]
    return "utf-8" if found in (None, "ascii") else str(found)


def _is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def _unpacked(path: Path) -> bytes:
    size = path.stat().st_size
    limits.check_size(path, size)
    if not _is_gzip(path):
        return path.read_bytes()
    damage = (EOFError, zlib.error, gzip.BadGzipFile)
    with (
        explained(damage, f"{path} is damaged or cut short", "Copy it again."),
        gzip.open(path) as stream,
    ):
        if size * _BEST_RATIO > limits.UNPACKED_BYTES:
            # Measure first, so that a refusal costs no memory.
            while stream.tell() < stream.seek(_PIECE, os.SEEK_CUR):
                checkpoint()
                limits.check_unpacked(path, stream.tell())
            stream.rewind()
        return stream.read()
