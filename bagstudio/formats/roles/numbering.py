"""Numbers that count rows, bags or lots off, as opposed to measuring them.

Numbers that were handed out never repeat and lie close together or evenly apart. Measurements
repeat wherever they are dense, sorted or not.
"""

import re

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.formats.spelling import is_named_measure, is_named_serial, name_words

_FEWEST = 10
_HEAD = 200
# Measurements have about one tie for every two neighbours that are 1 apart, so this many such
# neighbours without a tie happen by chance about once in 3,000 columns.
_UNIT_STEPS = 20
# Above this, 32-bit numbers round whole numbers, and neighbouring serials become equal.
_EXACT_UP_TO = 1 << 24
_BARCODE_WORDS = frozenset({"barcode", "ean", "gtin", "upc", "isbn"})
_TOTAL_WORDS = frozenset(
    {"runtime", "uptime", "cumulative", "cumulated", "cum", "cumsum", "accumulated", "odometer"}
    | {"counter", "betriebsstunden", "laufzeit"}
)
_TOTAL_PHRASE = re.compile(r"\b(operating|engine|machine|running|run) (hours|hrs|h|total)\b")


def is_running_number(name: str, values: Array) -> bool:
    """Whether values number their rows: up, down or shuffled, with or without gaps."""
    head = values[:_HEAD]
    if len(values) < _FEWEST:
        return False
    if _is_running_total(name, values):
        return True
    if (head % 1 > 0).any():
        return _steps_evenly(values) and not is_named_measure(name)
    long = abs(head[0]) > _EXACT_UP_TO
    named = is_named_serial(name)
    if not (long or named) and 20 * np.count_nonzero(head[1:] == head[:-1]) > len(head):
        return False
    given = values[np.isfinite(values)]
    if len(given) < max(_FEWEST, len(values) / 2) or (given % 1).any():
        return False
    steps, gaps = np.diff(given), np.diff(np.sort(given))
    ties = np.count_nonzero(gaps == 0)
    ordered = bool((steps >= 0).all() or (steps <= 0).all())
    spread = gaps.sum() / max(abs(given).min(), 1)
    if long and 0 < spread < (0.01 if ordered else 0.0001):
        return True
    if max((steps == 1).mean(), (steps == -1).mean()) >= 0.95:
        return True
    if ties > len(given) / 50:
        return False
    if named or np.count_nonzero(gaps == 1) >= _UNIT_STEPS * (1 + ties):
        return True
    # A jump, as from one class's block of numbers to the next, says nothing about the rest.
    usual = gaps[gaps <= 20 * np.median(gaps)]
    if ties or not ordered:
        return not ties and bool((gaps == gaps[0]).all())
    # The gaps between sorted measurements vary by at least as much as their mean.
    return bool(usual.std() < usual.mean() * (0.7 if len(gaps) >= 30 else 0.4) or spread < 0.02)


def are_barcodes(name: str, values: Array) -> bool:
    """Whether values are article numbers: long ones that are named so, or any of 13 digits.

    Their last digits, and with them the check digit, are lost in 32 bits. But a measurement that
    large, such as red cells per litre, is round.
    """
    if values[0] < 1e6 or not len(given := values[np.isfinite(values)].astype(np.float64)):
        return False
    words = name_words(name)
    if not _BARCODE_WORDS.isdisjoint(words):
        return bool(given.min() >= 1e6)
    if given.min() < 1e12 or given.max() > 1e13 or is_named_measure(name) or "per" in words:
        return False
    return bool((abs(given - given.round(-8)) > 1e6).mean() > 0.5)


def _is_running_total(name: str, values: Array) -> bool:
    """Whether a column is named like a meter and climbs through the file, but for a rare reset."""
    words = name_words(name)
    if _TOTAL_WORDS.isdisjoint(words) and not _TOTAL_PHRASE.search(" ".join(words)):
        return False
    steps = np.diff(values[np.isfinite(values)])
    rises = np.count_nonzero(steps > 0)
    return bool(rises >= max(_FEWEST, len(steps) / 2) and rises >= 20 * (steps < 0).sum())


def _steps_evenly(values: Array) -> bool:
    """Whether decimals only rise or only fall, by steps too alike for sorted measurements."""
    head = np.diff(values[:_HEAD])
    if (head > 0).any() and (head < 0).any():
        return False
    steps = np.diff(values[np.isfinite(values)].astype(np.float64))
    if len(steps) < _FEWEST or not ((steps > 0).all() or (steps < 0).all()):
        return False
    gaps = abs(steps)
    usual = gaps[gaps <= 20 * np.median(gaps)]
    # Those of measurements vary by as much as their mean, give or take 1 / sqrt(their number).
    return bool(usual.std() < usual.mean() * np.clip(1 - 3 / np.sqrt(len(usual)), 0.1, 0.7))


def numbers_rows_of_bags(name: str, values: Array, bag_of: Array) -> bool:
    """Whether values count each bag's rows off anew, as the conformers 1, 2, 3 of a molecule."""
    if (values % 1 != 0).any():
        return False
    order = np.lexsort((values, bag_of))
    inside = np.diff(bag_of[order]) == 0
    gaps = np.diff(values[order])[inside]
    if len(gaps) < _FEWEST or not gaps.all():
        return False
    firsts = values[order][np.append(True, ~inside)]
    units = np.count_nonzero(gaps == 1)
    if units == len(gaps) or is_named_serial(name):
        return True
    rising = (np.diff(values)[inside] > 0).all()
    return bool(rising and units >= max(_UNIT_STEPS, len(gaps) / 4) and np.median(firsts) <= 2)
