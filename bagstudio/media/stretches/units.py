"""What the axis of a recording or a document counts, and how its figures are typed and shown."""

import math
import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from bagstudio.core.dataset import Source
from bagstudio.core.errors import InputError
from bagstudio.core.words import figure, quoted, with_decimal_point

_EPOCH = datetime(1970, 1, 1)
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d+)?)")
_AMOUNT = re.compile(r"([\d.,e+-]*\d\.?)\s*([^\W\d]*)\.?")


@dataclass(frozen=True, eq=False)
class Unit:
    """The unit of places and sizes.

    Parameters
    ----------
    symbol : what follows a size.
    column : the export column that holds a size.
    examples : sizes as they may be typed, for a message.
    factors : the words that may follow a typed number, and how much each is of this unit.
    """

    symbol: str
    column: str
    examples: str
    factors: dict[str, float] = field(default_factory=dict)

    def parse(self, typed: str) -> float:
        """A typed place or size in this unit, or NaN.

        >>> SECONDS.parse("250 ms"), SECONDS.parse("1:02,5"), CHARACTERS.parse("40")
        (0.25, 62.5, 40.0)
        """
        text = with_decimal_point(typed.lower())
        if self is SECONDS and (parts := _CLOCK.fullmatch(text)):
            hours, minutes, seconds = (float(part.replace(",", ".")) for part in parts.groups("0"))
            return 3600 * hours + 60 * minutes + seconds
        amount = _AMOUNT.fullmatch(text)
        try:
            return float(amount[1]) * {"": 1, **self.factors}[amount[2]] if amount else math.nan
        except (KeyError, ValueError):
            return math.nan

    def parse_size(self, typed: float | str) -> float:
        """A typed least size in this unit. Raises ``InputError`` if it is none."""
        if not 0 <= (size := self.parse(str(typed))) < math.inf:
            cause = f"{quoted(str(typed))} is no length."
            raise InputError(cause, "Give {min_size} as {}.", self.examples)
        return size

    def size_words(self, size: float) -> str:
        """A size with its unit.

        >>> SECONDS.size_words(1.25), SECONDS.size_words(5400), CHARACTERS.size_words(1200)
        ('1.25 s', '90 min', '1,200 characters')
        """
        for word, least in (("days", 2), ("h", 2), ("min", 10)) if self is SECONDS else ():
            if size >= least * self.factors[word]:
                return f"{figure(size / self.factors[word])} {word}"
        return f"{figure(size)} {self.symbol}".strip()

    def place_words(self, place: float, precision: float, dated: bool = False) -> str:
        """A place, with the decimals that tell apart two that lie ``precision`` apart.

        >>> SECONDS.place_words(62.44, 0.1), SECONDS.place_words(86_460, 600, dated=True)
        ('1:02.4', '1970-01-02 00:01')
        """
        decimals = min(max(-math.floor(math.log10(precision) + 1e-9), 0), 9)
        if dated:
            last = "milliseconds" if decimals else "seconds" if precision < 60 else "minutes"
            return (_EPOCH + timedelta(seconds=place)).isoformat(" ", last)
        return clock(place, decimals) if self is SECONDS else f"{place:,.{decimals}f}"

    def span_words(self, start: float, end: float) -> str:
        """Where a stretch lies, with the decimals that its length calls for.

        >>> SECONDS.span_words(62.4, 63.625), CHARACTERS.span_words(0, 1200)
        ('1:02.4 to 1:03.6', '0 to 1,200')
        """
        decimals = min(max(1 - math.floor(math.log10(max(end - start, 1e-6))), 0), 6)
        if self is SECONDS:
            return f"{clock(start, decimals)} to {clock(end, decimals)}"
        decimals *= bool(start % 1 or end % 1)
        return f"{start:,.{decimals}f} to {end:,.{decimals}f}"


def is_dated(source: Source) -> bool:
    """Whether a source's times are dates. Exports then count seconds from its start."""
    return source.clock == "date"


def clock(seconds: float, decimals: int) -> str:
    """Minutes and seconds, after the hours if there are any."""
    minutes, rest = divmod(round(abs(seconds), decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    lead = f"{hours}:{minutes:02}" if hours else str(minutes)
    return f"{'-' * (seconds < 0)}{lead}:{rest:0{2 + decimals + bool(decimals)}.{decimals}f}"


SECONDS = Unit(
    "s",
    "duration_s",
    "0.5, 250ms or 2min",
    dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), 1e-3)
    | dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1)
    | dict.fromkeys(("min", "mins", "minute", "minutes"), 60)
    | dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600)
    | dict.fromkeys(("d", "day", "days"), 86_400),
)
CHARACTERS = Unit(
    "characters",
    "characters",
    "a number of characters, such as 40",
    dict.fromkeys(("char", "chars", "character", "characters"), 1),
)
#: For an axis whose unit nothing states, such as the rows of a table without a time column.
PLAIN = Unit("", "duration", "a number on the data's own axis, such as 20")
UNITS = (SECONDS, CHARACTERS, PLAIN)
