"""Formats that have no reader here: name them, and say what to convert them to."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from bagstudio.core.words import counted
from bagstudio.media.images.io.names import UNREAD_IMAGES

_AS_IMAGE = "Convert the images to TIFF or PNG."
_AS_TABLE = "Export the table as CSV or Parquet."
_AS_FEATURES = "Compute features with another program, and save them as CSV."
_AS_DOCUMENT = "Open it as a document, or export the table as CSV."
_AS_ITSELF = "Open it as sound or video."
_AS_DESCRIPTORS = "Compute descriptors, for instance with RDKit, and save them as CSV."


@dataclass(frozen=True)
class UnreadFormat:
    """A file format that is recognised only to be refused with a remedy.

    ``signature`` is a regular expression for the first bytes of such a file. ``way``
    narrows the refusal, for a format that another medium reads.
    """

    name: str
    remedy: str
    suffixes: tuple[str, ...] = ()
    signature: bytes | None = None
    way: str = ""

    @property
    def explanation(self) -> str:
        return f"in {self.name} format, which bagstudio does not read{self.way}. {self.remedy}"


_FORMATS = (
    UnreadFormat("DICOM", _AS_IMAGE, (), rb".{128}DICM[^ -~]"),
    *(UnreadFormat(name, _AS_IMAGE, (suffix,)) for suffix, name in UNREAD_IMAGES.items()),
    UnreadFormat("SQLite", _AS_TABLE, (".sqlite", ".sqlite3"), rb"SQLite format 3\0"),
    UnreadFormat("Access", _AS_TABLE, (".mdb", ".accdb")),
    UnreadFormat("Arrow", _AS_TABLE, (".feather", ".arrow"), rb"ARROW1\0"),
    UnreadFormat("R data", _AS_TABLE, (".rds", ".rdata", ".rda")),
    UnreadFormat("SPSS", _AS_TABLE, (".sav", ".zsav"), rb"\$FL[23]@"),
    UnreadFormat("Stata", _AS_TABLE, (".dta",), rb"<stata_dta>"),
    UnreadFormat("SAS", _AS_TABLE, (".sas7bdat", ".xpt")),
    UnreadFormat("AnnData", _AS_TABLE, (".h5ad",)),
    UnreadFormat("Apple Numbers", _AS_TABLE, (".numbers",)),
    UnreadFormat("JSON", _AS_TABLE, (".json", ".jsonl", ".ndjson")),
    UnreadFormat("XML", _AS_TABLE, (".xml",), rb"<\?xml "),
    UnreadFormat("GeoJSON", "Open the images that it was drawn on.", (".geojson",)),
    UnreadFormat("QuPath", "Export its measurements or its annotations.", (".qpproj", ".qpdata")),
    UnreadFormat("SDF", _AS_DESCRIPTORS, (".sdf", ".sd"), rb"([^\n]*\n){3}[ \d]{30,}V[23]000"),
    UnreadFormat("MOL", _AS_DESCRIPTORS, (".mol", ".mol2")),
    UnreadFormat("PDB", _AS_DESCRIPTORS, (".pdb",)),
    UnreadFormat("FASTA", _AS_FEATURES, (".fasta", ".fa")),
    UnreadFormat("PDF", _AS_DOCUMENT, (".pdf",), rb"%PDF-\d", " as a table"),
    UnreadFormat("Word", _AS_DOCUMENT, (".docx",), None, " as a table"),
    UnreadFormat("Word 97", "Save it as .docx.", (".doc",)),
    UnreadFormat(
        "audio", _AS_ITSELF, (".wav", ".mp3", ".flac", ".ogg", ".m4a"), None, " as a table"
    ),
    UnreadFormat("video", _AS_ITSELF, (".mp4", ".mov", ".avi", ".mkv"), None, " as a table"),
    UnreadFormat("archive", "Unpack it first.", (".tar", ".tgz", ".7z", ".rar", ".bz2", ".xz")),
    UnreadFormat("ZIP", "Unpack it; or if a workbook, name it .xlsx.", (".zip",), rb"PK\x03\x04"),
)
_BY_SUFFIX = {suffix: one for one in _FORMATS for suffix in one.suffixes}
UNREAD_SUFFIXES = frozenset(_BY_SUFFIX)


def unread_format(path: Path) -> UnreadFormat | None:
    """The format that a file's suffix names, else the one that its first bytes show."""
    if named := _BY_SUFFIX.get(Path(path.name.lower().removesuffix(".gz")).suffix):
        return named
    with path.open("rb") as file:
        head = file.read(1024)
    signed = (one for one in _FORMATS if one.signature and re.match(one.signature, head, re.DOTALL))
    return next(signed, None)


def commonest_unread(paths: Iterable[Path]) -> str | None:
    """Sentences on the unread format that most of these files have, if any has one."""
    counts = Counter(filter(None, map(unread_format, filter(Path.is_file, paths))))
    for found, count in counts.most_common(1):
        return f"It has {counted(count, 'file')} {found.explanation}"
    return None
