"""When two spellings mean the same, and what columns are usually called."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache

import numpy as np

from bagstudio.core.cells import unguarded
from bagstudio.core.texts import Texts

NONE = "none"
# The columns that say where in a folder a bag was found.
FILE, FOLDER = "file", "folder"
USUAL_NAMES = {
    "bag": ("bag", "bag_id", "bagid", "bag_name"),
    "label": ("label", "bag_label", "labels", "class", "target"),
    "instance_label": ("instance_label",),
    "truth": ("truth",),
    "group": ("group",),
    "id": ("id", "instance", "instance_id"),
}
ROLE_NAMES = frozenset(name for names in USUAL_NAMES.values() for name in names)
PATIENT = re.compile(
    r"(metadata_?)?((patient|pat|pt|case|subject|subj|participant|donor)(_?submitter)?_?"
    r"(id|no|nr|num|number|name|code|barcode)|patient|case|subject|participant|donor|mrn"
    r"|id_?(patient|case|subject)|(animal|mouse|rat)_?(id|no|nr|number))"
)
IDENTIFIER = re.compile(
    r"(.*_)?(id|uuid)|id_.*|index(_level_\d)?|level_0|idx|row|row_?(no|number|names)|unnamed_\d+"
)
_NUMBER_WORDS = frozenset({"id", "no", "nr", "num", "number", "#", "code", "name"})
_SERIAL_WORDS = frozenset(
    {"serial", "sn", "seq", "sequence", "accession", "barcode", "ticket", "invoice", "record"}
    | {"order", "frame", "sample", "specimen", "part", "item", "entry", "line", "run", "event"}
)
_SET_WORDS = frozenset(
    {"lot", "batch", "animal", "mouse", "rat", "litter", "cage", "herd", "plate", "wafer"}
    | {"slide", "specimen", "sample", "molecule", "compound", "part", "serial", "run", "session"}
)
_MEASURE_WORDS = frozenset(
    {"age", "weight", "height", "count", "counts", "score", "grade", "size", "dose", "level"}
    | {"percent", "pct", "%", "temperature", "temp", "length", "area", "volume", "days", "years"}
)

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\u200b\ufeff]")
_WHOLE = re.compile(r"[+-]?\d{1,15}\.\d*([eE][+-]?\d\d?)?|\+\d{1,15}")


def tidy(cell: str) -> str:
    """A cell without its padding, control characters and formula guard, in composed form."""
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))
    cell = cell.strip()
    return unguarded(cell).strip() if cell[:1] == "'" else cell


@lru_cache(maxsize=1 << 15)
def name_key(name: str) -> str:
    """What the spellings of a column's name share: ``Case ID``, ``case.id`` and ``case_id``."""
    return re.sub(r"[\s_.:-]+", "_", unicodedata.normalize("NFKC", name).casefold()).strip("_")


@lru_cache(maxsize=1 << 15)
def name_words(name: str) -> tuple[str, ...]:
    """The words of a column's name: ``scan`` and ``date`` from ``ScanDate`` or ``scan_date``."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return tuple(re.findall(r"[^\W\d_]+|\d+|[#%]", name_key(spaced)))


def is_named_serial(name: str) -> bool:
    """Whether a column is called like a running number: ``Serial``, ``Image No.`` or ``#``."""
    words = name_words(name)
    return bool(words) and words[-1] in _NUMBER_WORDS | _SERIAL_WORDS


def is_named_set(name: str) -> bool:
    """Whether a column is called like the name of a set: ``Lot``, ``mouse_no`` or ``site_id``."""
    words = name_words(name)
    if len(words) > 1 and words[-1] in _NUMBER_WORDS:
        return words[-1] == "id" or words[-2] in _SET_WORDS
    return bool(words) and (words == ("id",) or (words[-1] in _SET_WORDS and "per" not in words))


def is_named_measure(name: str) -> bool:
    """Whether a column is called like a measurement, such as ``Age`` or ``cell_count``."""
    return not _MEASURE_WORDS.isdisjoint(name_words(name))


def named(column: str | None) -> str | None:
    """A role's column, or None where the role is empty or turned off."""
    return None if column is None or column.casefold() == NONE else column


def evident_groups(names: list[str]) -> list[str]:
    """The columns that keep bags together unasked, the clearest first."""
    keys = {name: name_key(name) for name in names}
    found = [name for name, key in keys.items() if key == "group" or PATIENT.fullmatch(key)]
    # A patient may have several cases, so the patient is the safer group.
    return sorted(found, key=lambda name: (keys[name] != "group", "case" in keys[name]))


def column_key(name: str) -> str:
    """``name_key``, but the same for ``Patient`` and ``patient_id``, as two files may call it."""
    key = name_key(name)
    return re.sub(r"_?(id|no|nr|number)$", "", key) if evident_groups([name]) else key


def whole(cell: str) -> str:
    """``7.0`` as ``7``, which is what it was before a program took it for a number."""
    return str(int(float(cell))) if _WHOLE.fullmatch(cell) and float(cell).is_integer() else cell


def class_key(cell: str) -> str:
    folded = " ".join(unicodedata.normalize("NFKC", cell).casefold().split())
    return whole(folded).removesuffix(".") or folded


def category_key(cell: str) -> str:
    """Like a class, except that case tells short codes apart, such as ``Co`` and ``CO``."""
    return cell if len(cell) <= 2 and cell.casefold() not in ("no", "ok") else class_key(cell)


def recode(cells: Texts, change: Callable[[str], str]) -> Texts:
    """Change each distinct value. Values that become equal merge, and "" is missing."""
    changed = Texts.of(map(change, cells.values))
    return Texts(np.append(changed.codes, np.int32(-1))[cells.codes], changed.values)


def filled_down(cells: Texts) -> Texts:
    """Blank cells take the value above, as under a merged cell."""
    above = np.maximum.accumulate(np.where(cells.codes >= 0, np.arange(len(cells)), 0))
    return cells[above]


def as_names(cells: Texts) -> Texts:
    """Names stay as typed, so ``007`` is not ``7``, unless all were written like ``7.0``."""
    return recode(cells, whole) if all(whole(name) != name for name in cells.values) else cells


def unify(cells: Texts, known: Iterable[str] = (), key: Callable[[str], str] = class_key) -> Texts:
    """One spelling per value: the known one, else the most frequent, else the plainest."""
    counts = np.bincount(cells.codes + 1, minlength=len(cells.values) + 1)[1:].tolist()
    keys = {value: key(value) for value in cells.values}
    ranked = sorted(
        (count, value == keys[value], value)
        for count, value in zip(counts, cells.values, strict=True)
    )
    chosen = {keys[value]: whole(value) for _, _, value in ranked}
    chosen |= {key(name): name for name in known}
    return recode(cells, lambda value: chosen[keys[value]])
