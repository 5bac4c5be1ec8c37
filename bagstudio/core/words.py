"""Names as people list and sort them."""

import re
from collections.abc import Iterable


def in_series(names: Iterable[str]) -> str:
    """One or more names as a phrase.

    >>> in_series(["a", "b", "c"])
    'a, b and c'
    """
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def natural_key(name: str) -> tuple[list[str], str]:
    """Sorts 2 before 10, whatever the letter case."""
    pieces = re.split(r"(\d+)", name.casefold())
    return [piece.zfill(20) if piece.isdecimal() else piece for piece in pieces], name
