"""What the command line prints: results to standard output, all else to standard error."""

import json
import sys
import time
from collections.abc import Iterable, Sequence
from typing import Any

from bagstudio.core.messages import Option, worded
from bagstudio.core.progress import Progress

_QUIET_SECONDS = 1.0
_LOG_SECONDS = 10.0


def show(result: Any, lines: Iterable[str], as_json: bool) -> None:
    print(
        json.dumps(with_flags(result), indent=2) if as_json else "\n".join(map(_printable, lines))
    )


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        print(_printable(note), file=sys.stderr)


def aligned(rows: Sequence[Sequence[object]]) -> list[str]:
    """Rows as lines, in columns."""
    cells = [[str(with_flags(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


class ProgressLine:
    """One line that is rewritten on a terminal; an occasional new line in a log."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._next = time.monotonic() + _QUIET_SECONDS
        self._announced: set[str] = set()

    def __call__(self, progress: Progress) -> None:
        if not progress.total:
            if progress.stage not in self._announced:
                self._announced.add(progress.stage)
                tell([progress.stage])
        elif time.monotonic() >= self._next:
            self._next = time.monotonic() + (0.1 if self._terminal else _LOG_SECONDS)
            text = _printable(f"{progress.stage}: {progress.done:,} of {progress.total:,}")
            print(text, end="\x1b[K\r" if self._terminal else "\n", file=sys.stderr, flush=True)
        if self._terminal and progress.total and progress.done >= progress.total - 1:
            print("\x1b[K", end="", file=sys.stderr, flush=True)


def with_flags(value: Any) -> Any:
    """A text or a JSON value, with the options in its messages named as flags."""
    if isinstance(value, dict):
        return {key: with_flags(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(with_flags, value))
    return worded(value, Option.as_flag)


def _printable(text: str) -> str:
    """A name from a file must not steer the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else "?" for char in with_flags(text))
