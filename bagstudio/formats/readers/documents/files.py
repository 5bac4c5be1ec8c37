"""The text of a file: plain text, Markdown, Word or PDF."""

import logging
import re
import unicodedata
import zipfile
from pathlib import Path
from typing import Any

from bagstudio.core.errors import InputError
from bagstudio.core.progress import checkpoint
from bagstudio.formats.table.text_file import open_text
from bagstudio.media.documents.passages import PAGE_BREAK, has_words
from bagstudio.media.unreadable import UnreadableError, decoding_errors

MAX_CHARACTERS = 10_000_000
MAX_PAGES = 5_000
#: Of a PDF file, and of a Word file once it is unpacked.
MAX_BYTES = 500 << 20

_LINE_END = re.compile(r"\r\n?")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_SURROGATE = re.compile("[\ud800-\udfff]")
# The container of a .doc file, in which Word also wraps a .docx file to encrypt it.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
# Word keeps what was deleted or moved under tracked changes, and each text box twice.
_SHOWN = "not(ancestor::w:del or ancestor::w:moveFrom or ancestor::*[local-name()='Fallback'])"


def text_of(path: Path, encoding: str | None = None) -> str:
    """The text in which a document's offsets count, with ``\\n`` for every line break.

    Raises ``UnreadableError`` for a file that is damaged, encrypted, too long or without text.
    """
    with decoding_errors(path, "a document"):
        if not path.stat().st_size:
            raise UnreadableError(path, "it is empty")
        match path.suffix.lower():
            case ".pdf":
                text = _pdf_text(path)
            case ".docx":
                text = _word_text(path)
            case _:
                text = _plain_text(path, encoding)
    text = with_line_feeds(text)
    _check_length(path, len(text))
    if not has_words(text):
        raise UnreadableError(path, "it holds no text")
    return text


def with_line_feeds(text: str) -> str:
    return _LINE_END.sub("\n", text)


def _check_length(path: Path, characters: int) -> None:
    if characters > MAX_CHARACTERS:
        reason = f"it is past the limit of {MAX_CHARACTERS:,} characters; split it"
        raise UnreadableError(path, reason)


def _check_bytes(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise UnreadableError(path, f"it is past the limit of {MAX_BYTES >> 20} MB; split it")


def _plain_text(path: Path, encoding: str | None) -> str:
    _check_length(path, path.stat().st_size // 4)  # No character takes more than four bytes.
    try:
        with open_text(path, encoding).stream as stream:
            text = stream.read().decode()
    except InputError as error:
        reason = f"it is not text in {encoding or 'a known encoding'}"
        raise UnreadableError(path, reason) from error
    if "\0" in text:
        raise UnreadableError(path, "it is damaged, or not text")
    return text


def _word_text(path: Path) -> str:
    """Paragraphs with a blank line between them. A table's row is a line of cells and tabs."""
    import docx

    with path.open("rb") as file:
        if file.read(len(_COMPOUND_FILE)) == _COMPOUND_FILE:
            reason = "it has a password or Word's old format; save it as .docx without a password"
            raise UnreadableError(path, reason)
    with zipfile.ZipFile(path) as archive:
        _check_bytes(path, sum(member.file_size for member in archive.infolist()))
    # The library's own paragraphs leave out tracked insertions, form fields and text boxes.
    paragraphs: dict[Any, list[str]] = {}
    for run in docx.Document(str(path)).element.body.xpath(f".//w:r[{_SHOWN}]"):
        paragraphs.setdefault(_enclosing(run, "p"), []).append(run.text)
    parts, before = [], None
    for paragraph, runs in paragraphs.items():
        checkpoint()
        if (text := "".join(runs)).strip():
            parts += [_separator(before, paragraph), text]
            before = paragraph
    return "".join(parts)


def _enclosing(element: Any, tag: str) -> Any:
    return next(element.iterancestors(f"{{*}}{tag}"), None)


def _separator(before: Any, paragraph: Any) -> str:
    if before is None:
        return ""
    for tag, separator in (("tc", "\n"), ("tr", "\t"), ("tbl", "\n")):
        shared = _enclosing(paragraph, tag)
        if shared is not None and shared is _enclosing(before, tag):
            return separator
    return "\n\n"


def _pdf_text(path: Path) -> str:
    import pypdf

    # It warns of each flaw that it reads past, and most PDF files have some.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    _check_bytes(path, path.stat().st_size)
    pages = []
    with pypdf.PdfReader(path) as reader:
        # A file that only forbids printing or editing has an empty password.
        if reader.is_encrypted and not reader.decrypt(""):
            raise UnreadableError(path, "it has a password; save a copy without one")
        if len(reader.pages) > MAX_PAGES:
            raise UnreadableError(path, f"it is past the limit of {MAX_PAGES:,} pages; split it")
        for page in reader.pages:
            checkpoint()
            pages.append(page.extract_text().replace(PAGE_BREAK, " ").replace("\0", "").strip())
    text = _SURROGATE.sub("\ufffd", f"\n{PAGE_BREAK}".join(pages))
    if not has_words(text):
        reason = "it holds no text, as in a scan; run text recognition (OCR) on it first"
        raise UnreadableError(path, reason)
    return _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
