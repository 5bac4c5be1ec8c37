"""A text file, gzipped or not, in any encoding, as UTF-8."""

import codecs
import gzip
import os
import zlib
from pathlib import Path

from bagstudio.core.errors import InputError
from bagstudio.core.progress import checkpoint
from bagstudio.formats import limits

_PIECE = 16 << 20
# Deflate shrinks nothing by more than this.
_BEST_RATIO = 1032


def read_utf8(path: Path, encoding: str | None) -> tuple[bytes, str]:
    """The text with ``\\n`` or ``\\r\\n`` line ends, and the encoding that it had."""
    import chardet

    raw = _unpacked(path)
    if encoding is None:
        era = chardet.EncodingEra.MODERN_WEB
        found = chardet.detect(raw, max_bytes=max(len(raw), 1), encoding_era=era)["encoding"]
        encoding = "utf-8" if found in (None, "ascii") else str(found)
    try:
        if codecs.lookup(encoding).name != "utf-8" or not raw.isascii():
            raw = raw.decode(encoding).removeprefix("\ufeff").encode()
    except (LookupError, UnicodeError) as error:
        raise InputError(
            f"{path} cannot be read as text in {encoding}. "
            "If it is text, name its encoding with --encoding, such as windows-1252; "
            "if not, save it as CSV."
        ) from error
    if b"\r" in raw and raw.count(b"\r") != raw.count(b"\r\n"):
        raw = raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return raw, encoding


def read_lines(path: Path, encoding: str | None) -> list[str]:
    return read_utf8(path, encoding)[0].decode().split("\n")


def _unpacked(path: Path) -> bytes:
    size = path.stat().st_size
    limits.check_size(path, size)
    with path.open("rb") as file:
        packed = file.read(2) == b"\x1f\x8b"
    if not packed:
        return path.read_bytes()
    try:
        with gzip.open(path) as stream:
            if size * _BEST_RATIO > limits.UNPACKED_BYTES:
                # Measure first, so that a refusal costs no memory.
                while stream.tell() < stream.seek(_PIECE, os.SEEK_CUR):
                    checkpoint()
                    limits.check_unpacked(path, stream.tell())
                stream.rewind()
            return stream.read()
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Copy it again.") from error
