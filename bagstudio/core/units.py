"""Units that a column's name or cells state, and the exact conversions between them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from bagstudio.core.dataset import Column

#: The unit of cells such as ``25%``, which are read as 0.25.
RATIO = "ratio"
_INCH, _POUND = 0.0254, 0.45359237
_PREFIXES = {"p": 1e-12, "n": 1e-9, "u": 1e-6, "μ": 1e-6, "m": 1e-3, "c": 1e-2, "": 1, "k": 1e3}
_METRIC = ("m", "g", "l", "L", "s", "M", "mol", "Pa", "V", "A", "W", "Wh", "J", "N", "Hz")
# Each unit's quantity, and its size in that quantity's base unit. Gallons, tons and calories are
# absent, as they have several sizes.
_SIZES: dict[str, tuple[str, float]] = {
    **{p + base: (base.replace("L", "l"), f) for base in _METRIC for p, f in _PREFIXES.items()},
    **{"M" + base: (base, 1e6) for base in ("Pa", "W", "Wh", "J", "Hz")},
    **dict.fromkeys(("in", "inch", "inches"), ("m", _INCH)),
    **dict.fromkeys(("ft", "feet"), ("m", 12 * _INCH)),
    **dict.fromkeys(("mi", "miles"), ("m", 63_360 * _INCH)),
    **dict.fromkeys(("lb", "lbs", "pounds"), ("g", 1000 * _POUND)),
    **dict.fromkeys(("dl", "dL"), ("l", 0.1)),
    **dict.fromkeys(("h", "hr", "hrs", "hours"), ("s", 3600)),
    "oz": ("g", 1000 * _POUND / 16),
    "Kg": ("g", 1000),
    "KG": ("g", 1000),
    "sec": ("s", 1),
    "min": ("s", 60),
    "days": ("s", 86_400),
    "hPa": ("Pa", 100),
    "mbar": ("Pa", 100),
    "bar": ("Pa", 1e5),
    "psi": ("Pa", _POUND * 9.80665 / _INCH**2),
    "mph": ("m/s", 63_360 * _INCH / 3600),
    "%": (RATIO, 0.01),
    "ppm": (RATIO, 1e-6),
    "ppb": (RATIO, 1e-9),
    RATIO: (RATIO, 1),
}
# A temperature's size in kelvins, and where its zero lies.
_DEGREES = {"K": (1.0, 0.0), "°C": (1.0, 273.15), "°F": (5 / 9, 459.67 * 5 / 9)}
_SYMBOLS = {"eur": "€", "usd": "$", "gbp": "£", "jpy": "¥"}
_BRACKETED = re.compile(r"(.+?)\s*[(\[]([^()\[\]]+)[)\]]\s*")
_SUFFIXED = re.compile(r"(.+?)[\s_]+([^\s_]+)")


def split_name(name: str) -> tuple[str, str]:
    """A column's name without its unit, and the unit, as in ``mass (kg)`` or ``mass_kg``."""
    for form in (_BRACKETED, _SUFFIXED):
        if (parts := form.fullmatch(name)) and _is_known(parts[2]):
            return parts[1], parts[2]
    return name, ""


def in_other_unit(name: str, names: Iterable[str]) -> str | None:
    """The only one of ``names`` that differs from ``name`` in nothing but its unit."""
    stem, unit = split_name(name)
    found = [
        other
        for other, (its_stem, its_unit) in ((other, split_name(other)) for other in names)
        if unit and its_unit and its_stem.casefold() == stem.casefold()
        if conversion(its_unit, unit) or _is_currency(unit)
    ]
    return found[0] if len(found) == 1 else None


def positions(names: Sequence[str], columns: Sequence[Column]) -> dict[str, int]:
    """The position of each column by its name, and by any of ``names`` in another unit."""
    place = {column.name: number for number, column in enumerate(columns)}
    spare = place.keys() - set(names)
    for name in names:
        if name not in place and (other := in_other_unit(name, spare)):
            place[name] = place[other]
    return place


def differing_units(given: Column, earlier: Column) -> tuple[str, str] | None:
    """The units of a column now and earlier, if both are stated and they are not the same."""
    if (given.name, given.unit) == (earlier.name, earlier.unit):
        return None
    now, then = (column.unit or split_name(column.name)[1] for column in (given, earlier))
    return (now, then) if now and then and now != then else None


def conversion(source: str, target: str) -> tuple[float, float] | None:
    """The factor and the offset from one unit to another, or None if they are not exact.

    >>> conversion("kg", "g"), conversion("$", "€")
    ((1000.0, 0.0), None)
    """
    old, new = _measure(source), _measure(target)
    if old is None or new is None:
        return (1.0, 0.0) if _spelling(source).casefold() == _spelling(target).casefold() else None
    return (old[1] / new[1], (old[2] - new[2]) / new[1]) if old[0] == new[0] else None


def _measure(unit: str) -> tuple[str, float, float] | None:
    """A unit's quantity, size and zero. It may be a power or a ratio, as in mm² or mg/dL."""
    unit = _spelling(unit)
    if unit in _DEGREES:
        return ("K", *_DEGREES[unit])
    if unit in _SIZES:
        return (*_SIZES[unit], 0.0)
    if unit[-1:] in ("2", "3") and unit[:-1] in _SIZES:
        quantity, size = _SIZES[unit[:-1]]
        return quantity + unit[-1], size ** int(unit[-1]), 0.0
    top, slash, bottom = unit.partition("/")
    if slash and (upper := _measure(top)) and (lower := _measure(bottom)):
        return f"{upper[0]}/{lower[0]}", upper[1] / lower[1], 0.0
    return None


def _spelling(unit: str) -> str:
    unit = unicodedata.normalize("NFKC", unit).strip()
    return _SYMBOLS.get(unit.casefold(), unit)


def _is_currency(unit: str) -> bool:
    return _spelling(unit) in _SYMBOLS.values()


def _is_known(unit: str) -> bool:
    return _measure(unit) is not None or _is_currency(unit)
