"""Whole numbers that count rows, bags or lots off, as opposed to measuring them.

Numbers that were handed out never repeat and lie close together or evenly apart. Measurements
repeat wherever they are dense, sorted or not.
"""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.formats.spelling import is_named_serial

_FEWEST = 10
_HEAD = 200
# Measurements have about one tie for every two neighbours that are 1 apart, so this many such
# neighbours without a tie happen by chance about once in 3,000 columns.
_UNIT_STEPS = 20
# Above this, 32-bit numbers round whole numbers, and neighbouring serials become equal.
_EXACT_UP_TO = 1 << 24


def is_running_number(name: str, values: Array) -> bool:
    """Whether values number their rows: up, down or shuffled, with or without gaps."""
    head = values[:_HEAD]
    if len(values) < _FEWEST or (head % 1 > 0).any():
        return False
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
