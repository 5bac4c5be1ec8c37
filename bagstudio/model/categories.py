"""Matching the categories of new data with a model's, where their spelling leaves no doubt."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.formats.spelling import class_key

# Pairs of opposites, each in its usual spellings. They count only where a model knows both sides.
_OPPOSITES = (
    ({"yes", "y", "true", "t", "1"}, {"no", "n", "false", "f", "0"}),
    ({"male", "m", "man"}, {"female", "f", "woman"}),
    ({"positive", "pos", "+"}, {"negative", "neg", "-"}),
    ({"left", "l"}, {"right", "r"}),
)


def matched(values: Sequence[str], levels: Sequence[str]) -> Array:
    """The position of each value among ``levels``, or -1.

    >>> matched(["Y", "N", "maybe", "Not  Known"], ["no", "not_known", "yes"]).tolist()
    [2, 0, -1, 1]
    """
    # Case may tell categories apart, as with the genotypes AA and Aa, so it is tried first.
    exact = {level: number for number, level in enumerate(levels)}
    counts = Counter(map(_key, levels))
    loose = {key: number for level, number in exact.items() if counts[key := _key(level)] == 1}
    # Beside a 2, a 1 is a code of some other scheme.
    coded = any(key.isdecimal() and key not in ("0", "1") for key in (*map(_key, values), *counts))
    for sides in _OPPOSITES:
        known = [[loose[word] for word in side if word in loose] for side in sides]
        if all(len(found) == 1 for found in known) and not coded:
            pairs = zip(sides, known, strict=True)
            loose = {word: found[0] for side, found in pairs for word in side} | loose
    return np.array([exact.get(value, loose.get(_key(value), -1)) for value in values], int)


def _key(value: str) -> str:
    """Without case and spacing. Between digits a space or a hyphen has a meaning, and stays."""
    return re.sub(r"(?<=[^\W\d_])[ _-]+(?=[^\W_])|(?<=\d)[ _-]+(?=[^\W\d_])", "", class_key(value))
