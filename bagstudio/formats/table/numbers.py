"""The one rule for what a number looks like."""

import math
import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from bagstudio.core.arrays import Array

# What programs write for no value, and what people write for no number.
NO_VALUE = frozenset(
    {"?", "nan", "<na>", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#nv"}
)
MISSING = NO_VALUE | {"", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "null", "none"}

_EXPONENT = r"(?:[eE][+-]?\d+)?"
_FORMS = {
    mark: re.compile(
        rf"(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        + _EXPONENT
    )
    for mark, other in (".,", ",.")
}
_DRESSED = re.compile(r"([+-]?)[$€£¥]? ?([+-]?)(.*?\d\.?) ?([$€£¥%]?)(-?)")
_EITHER = r"[1-9]\d{0,2}[%s]\d{3}(?![\d.,eE])"
# A whole cell, on a line of its own, that can be read with this decimal mark only.
_TELLING = {
    mark: re.compile(
        rf"^[ (+−$€£-]*(?!{_EITHER % mark})(?:\d[\d{other} \xa0\u202f']*)?[{mark}]\d+{_EXPONENT}"
        r"[ )%$€£-]*$",
        re.MULTILINE,
    )
    for mark, other in (".,", ",.")
}


def telling_marks(cells: Sequence[str]) -> set[str]:
    """The decimal marks that some cell proves: ``0,5`` does, ``1,500`` does not."""
    text = "\n".join(cells)
    return {mark for mark, proof in _TELLING.items() if mark in text and proof.search(text)}


def number(cell: str, mark: str = ".") -> float | None:
    """The cell's value, NaN if it is missing, or None if it is a word.

    >>> number("1.234,5", ","), number("(7)"), number("25%"), number("12 kg")
    (1234.5, -7.0, 0.25, None)
    """
    text = unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
    if text.casefold() in MISSING:
        return math.nan
    if text.casefold().lstrip("+-") in ("inf", "infinity", "∞"):
        return math.inf
    bracketed = text.startswith("(") and text.endswith(")")
    parts = _DRESSED.fullmatch(text[1:-1] if bracketed else text) if len(text) < 400 else None
    if parts is None:
        return None
    before, after, digits, unit, trailing = parts.groups()
    signs = before + after + trailing + "-" * bracketed
    if len(signs) > 1 or not _FORMS[mark].fullmatch(digits):
        return None
    value = float(re.sub(rf"[^\deE+{mark}-]", "", digits).replace(",", "."))
    return (-value if signs == "-" else value) / (100 if unit == "%" else 1)


def number_or_zero(cell: str) -> float:
    """The cell's value with either decimal mark, the point first; 0 if it is a word."""
    return number(cell) or number(cell, ",") or 0.0


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    return any(
        value is not None and math.isfinite(value) for value in (number(cell, m) for m in ".,")
    )


def plain_numbers(cells: Sequence[str], mark: str | None) -> Array | None:
    """The cells' values if all are numbers as a program writes them. This is the quick case."""
    text = "\n".join(cells)
    if "_" in text or (mark != "." and "." in text):
        return None
    if mark == "," and "," in text:
        cells = [cell.replace(",", ".") for cell in cells]
    try:
        return np.array(cells, np.float64)
    except ValueError:
        return None


def as_features(values: ArrayLike) -> Array:
    """A float32 copy, in which what is infinite or too large is missing."""
    with np.errstate(over="ignore"):
        block = np.array(values, np.float32)
    block[np.isinf(block)] = np.nan
    return block
