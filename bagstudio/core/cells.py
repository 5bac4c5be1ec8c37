"""Text that a spreadsheet must not run as a formula."""

import re

_FORMULA = re.compile(r"'*(?![+-]+\Z)[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?%?")


def guarded(text: str) -> str:
    """The text as a CSV cell: an apostrophe goes before what looks like a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguarded(cell: str) -> str:
    """The inverse of ``guarded``."""
    return cell[1:] if cell.startswith("'") and guarded(cell[1:]) == cell else cell
