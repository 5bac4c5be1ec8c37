"""The size of a pixel, as ImageJ, OME and plain TIFF files state it."""

import html
import math
import re
import unicodedata
from contextlib import suppress
from typing import Any

MIN_MICRONS, MAX_MICRONS = 0.0001, 100_000
#: By a unit's name in OME or ImageJ, in lower case and without a plural's s.
_MICRONS = {
    "pm": 1e-6,
    **dict.fromkeys(("å", "angstrom"), 1e-4),
    **dict.fromkeys(("nm", "nanometer", "nanometre"), 1e-3),
    **dict.fromkeys(("μm", "um", "\\u00b5m", "\\u03bcm", "micron", "micrometer", "micrometre"), 1),
    **dict.fromkeys(("mm", "millimeter", "millimetre"), 1e3),
    **dict.fromkeys(("cm", "centimeter", "centimetre"), 1e4),
    **dict.fromkeys(("m", "meter", "metre"), 1e6),
    **dict.fromkeys(("in", "inch", "inche"), 25_400),
}
#: By the value of the tag ResolutionUnit.
_TAG_UNITS = {2: "inch", 3: "cm", 4: "mm", 5: "um"}
_OME_PIXELS = re.compile(r"<(?:\w+:)?Pixels\s[^>]*")
_ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*["']([^"']*)""")


def tiff_scale(file: Any) -> float | None:
    """The microns per pixel that a ``TiffFile`` states, or None.

    For oblong pixels it is the side of a square as large, so that areas are right.
    """
    with suppress(ValueError, ArithmeticError, TypeError):
        return _ome_scale(file.pages.first.description) or _resolution_scale(file)
    return None


def microscopic(microns: float) -> float | None:
    """The microns per pixel, or None for a mere printer's resolution such as 72 or 300 dpi."""
    return microns if 0.01 <= microns <= 20 else None


def _ome_scale(description: str) -> float | None:
    pixels = _OME_PIXELS.search(description)
    stated = dict(_ATTRIBUTE.findall(pixels[0])) if pixels else {}
    sides = [
        float(stated[name]) * _microns_in(html.unescape(stated.get(f"{name}Unit", "um")))
        for name in ("PhysicalSizeX", "PhysicalSizeY")
        if name in stated
    ]
    return _usable(math.sqrt(sides[0] * sides[-1])) if sides else None


def _resolution_scale(file: Any) -> float | None:
    """ImageJ names its unit in the description, and keeps pixels per unit in the usual tags."""
    first = file.pages.first
    if "XResolution" not in first.tags:
        return None
    across, down = first.resolution
    per_unit = math.sqrt(across * down) if "YResolution" in first.tags else across
    named = str((file.imagej_metadata or {}).get("unit", ""))
    unit = _microns_in(named or _TAG_UNITS.get(first.resolutionunit, ""))
    # ImageJ passes a photo's dots per inch on as if they were a calibration.
    calibrated = named and unit != _MICRONS["inch"]
    return _usable(unit / per_unit) if calibrated else microscopic(unit / per_unit)


def _microns_in(unit: str) -> float:
    return _MICRONS.get(unicodedata.normalize("NFKC", unit).strip().lower().removesuffix("s"), 0)


def _usable(microns: float) -> float | None:
    return float(f"{microns:.9g}") if MIN_MICRONS <= microns <= MAX_MICRONS else None
