"""Names, counts and shares as people write and sort them."""

import re
from collections.abc import Iterable, Sequence

MOST_DECIMALS = 8
_DECIMAL_COMMA = re.compile(r"^([+-]?(?:0(?=,)|\d+(?!,\d{3}(?!\d)))),")


def with_decimal_point(typed: str) -> str:
    """A typed number with a point for its decimal comma. In 1,500 it may part thousands, and stays.

    >>> with_decimal_point("0,125"), with_decimal_point("2,5 mm"), with_decimal_point("1,500")
    ('0.125', '2.5 mm', '1,500')
    """
    return _DECIMAL_COMMA.sub(r"\1.", typed.strip())


def listed(names: Iterable[object], most: int = 6) -> str:
    """Names for a message, quoted, the first few only."""
    every = [str(name) for name in names]
    shown = ", ".join(quoted(name) for name in every[:most])
    return shown + (f" and {len(every) - most:,} more" if len(every) > most else "")


def quoted(cell: str) -> str:
    """A user's text for a message: in quotes, printable and short."""
    text = "".join(char if char.isprintable() else " " for char in cell[:61])
    return f"'{text[:57]}...'" if len(text) > 60 else f"'{text}'"


def shortened(value: object) -> str:
    """An option's value for people to read, who have no use for the content of a data URL."""
    return "a stored picture" if str(value).startswith("data:image/") else str(value)


def elided(text: str, letters: int) -> str:
    """The text, or if it has more ``letters`` its beginning and an ellipsis."""
    return text if len(text) <= letters else text[: letters - 1] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def in_series(names: Iterable[str]) -> str:
    """One or more names as a phrase.

    >>> in_series(["a", "b", "c"])
    'a, b and c'
    """
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def percent(value: float) -> str:
    """A percentage that is never rounded to nothing or to all."""
    if 0 < value < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= value < 1 else f"{value:.0%}"


def percent_range(low: float, high: float) -> str:
    """An interval of shares, with a decimal where its ends would read alike.

    >>> percent_range(0.291, 0.41), percent_range(0.001, 0.004)
    ('29 to 41%', '0.1 to 0.4%')
    """
    decimals = int(0 < high - low < 0.02)
    return f"{100 * low:.{decimals}f} to {100 * high:.{decimals}f}%"


def points(difference: float) -> str:
    """A difference between shares, in percentage points.

    >>> points(0.0234), points(0.01), points(0.126)
    ('2.3 points', '1 point', '13 points')
    """
    number = f"{float(f'{100 * difference:.2g}'):g}" if difference >= 1e-4 else "0"
    return f"{number} point{'s' * (number != '1')}"


def likely(probability: float) -> str:
    """A probability in words. No model is ever certain."""
    return f"{percent(min(max(probability, 0.001), 0.999))} likely"


def rounded(value: float | None, decimals: int = 3) -> str:
    """A score or a probability as text, with more decimals where it would be rounded to 0 or to 1.

    >>> rounded(0.004, 2), rounded(0.9996), rounded(1.0)
    ('0.004', '0.9996', '1.000')
    """
    if value is None:
        return ""
    tried = range(decimals, MOST_DECIMALS)
    decimals = next((n for n in tried if round(value, n) not in (0, 1)), decimals)
    return f"{value:.{decimals}f}"


def figure(value: float, digits: int = 3) -> str:
    """A measurement as people write it: all whole digits, and at least this many that count.

    >>> figure(6.5686), figure(12345.6), figure(0.000123456)
    ('6.57', '12,346', '0.000123')
    """
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value + 0.0:,.{digits}g}"


def shares_text(shares: dict[str, float], most: int | None = None) -> str:
    largest_first = sorted(shares, key=lambda name: -shares[name])[:most]
    return ", ".join(f"{percent(shares[name])} {name}" for name in largest_first)


def natural_key(name: str) -> tuple[list[str], str]:
    """Sorts 2 before 10, whatever the letter case."""
    pieces = re.split(r"(\d+)", name.casefold())
    return [piece.zfill(20) if piece.isdecimal() else piece for piece in pieces], name


def natural_ranks(names: Sequence[str]) -> list[int]:
    """Each name's place in ``natural_order``."""
    places = {name: place for place, name in enumerate(natural_order(names))}
    return [places[name] for name in names]


def natural_order(names: Iterable[str]) -> list[str]:
    """The names as people sort them; by value if all are numbers.

    >>> natural_order(["b10", "B2"]), natural_order(["0.5", "0.25", "-1"])
    (['B2', 'b10'], ['-1', '0.25', '0.5'])
    """
    every = list(names)
    numbers = all(re.fullmatch(r"[-+]?\d+(\.\d+)?", name) for name in every)
    return sorted(every, key=float) if numbers else sorted(every, key=natural_key)


def made_unique(names: Sequence[str], taken: Sequence[str] = ()) -> tuple[str, ...]:
    """The names, with a number added to each that is taken already."""
    used = set(taken)
    numbers: dict[str, int] = {}
    result = []
    for name in names:
        free = name
        while free in used:
            numbers[name] = numbers.get(name, 1) + 1
            free = f"{name} ({numbers[name]})"
        used.add(free)
        result.append(free)
    return tuple(result)
