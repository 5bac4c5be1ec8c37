"""The order of grades, as their names tell it: numbers, Roman numerals or words."""

import re
from collections.abc import Iterable, Sequence

from bagstudio.core.errors import LabelError
from bagstudio.core.words import listed

MOST_GRADES = 30
_ROMAN = ("0", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X")
# Each scale rises from one part to the next; the words of one part mean the same.
_SCALES = (
    "none absent negative neg normal no nil zero healthy - 0"
    "|trace minimal negligible +/- ±|very low"
    "|low mild minor slight weak small few light early +|medium moderate intermediate mid middle ++"
    "|high severe major marked strong large many heavy late advanced +++"
    "|very high ++++|very severe|extreme critical",
    "very poor|poor bad|fair average|good|very good|excellent",
    "well|moderately moderate|poorly poor|undifferentiated anaplastic",
    "never|rarely|sometimes|often|always",
    "strongly disagree|disagree|neutral|agree|strongly agree",
    "benign|atypical borderline|in situ|malignant invasive",
)
_FILLER = re.compile(r"\b(?:grade|stage|level|score|risk|differentiated)\b")
_STEP = re.compile(r"([^\d]*?)\s*(-?\d+(?:[.,]\d+)?|(?<![a-z])[ivx]+)\s*([a-c+]?)", re.I)


def _ranks(scale: str) -> dict[str, int]:
    phrase = re.compile(r"(?:very|strongly|in) \S+|\S+")
    parts = enumerate(scale.split("|"))
    return {word: rank for rank, part in parts for word in phrase.findall(part)}


def natural_scale(names: Iterable[str]) -> tuple[str, ...] | None:
    """The grades from lowest to highest, with any skipped whole step; None if no order is evident.

    >>> natural_scale(["High", "Low", "Moderate"]), natural_scale(["G4", "G1", "G2"])
    (('Low', 'Moderate', 'High'), ('G1', 'G2', 'G3', 'G4'))
    """
    distinct = sorted(set(names))
    return _numbered(distinct) or _worded(distinct) or _lettered(distinct) or _from_none(distinct)


def merged_scale(scales: Iterable[Sequence[str]]) -> tuple[str, ...]:
    """One scale with the grades of several."""
    given = sorted({tuple(scale) for scale in scales}, key=lambda scale: (len(scale), scale))
    if not given or all(_within(scale, given[-1]) for scale in given):
        return given[-1] if given else ()
    whole = natural_scale(name for scale in given for name in scale)
    if whole is None or not all(_within(scale, whole) for scale in given):
        raise LabelError(
            f"The grades {listed(given[0])} and {listed(given[-1])} are not of one scale.",
            "Give all of them, the lowest first, with {grades}.",
        )
    return whole


def _within(part: Sequence[str], whole: Sequence[str]) -> bool:
    return [name for name in whole if name in part] == list(part)


def _numbered(names: list[str]) -> tuple[str, ...] | None:
    """Such as 3, 2+, G2, IIb or Stage IV."""
    steps = {}
    for name in names:
        found = _STEP.fullmatch(name.strip())
        if found is None or (found[2].isalpha() and found[2].upper() not in _ROMAN):
            return None
        roman = found[2].isalpha()
        value = _ROMAN.index(found[2].upper()) if roman else float(found[2].replace(",", "."))
        steps[name] = value, found[3].casefold(), found[1].casefold(), roman
    if len({step[2] for step in steps.values()}) != 1:
        return None
    ranks = {name: step[:2] for name, step in steps.items()}
    values = [step[0] for step in steps.values()]
    plain = not any(value % 1 or ending for value, ending in ranks.values())
    span = max(values) - min(values)
    # Steps of 10 or 25 are a scale of their own, with nothing skipped.
    if plain and span < min(2 * len(values), MOST_GRADES):
        roman = any(step[3] for step in steps.values())
        prefix = re.sub(r"(?i)(-?\d+|(?<![a-z])[ivx]+)$", "", names[0].strip())
        for value in set(range(int(min(values)), int(max(values)))).difference(values):
            ranks[prefix + (_ROMAN[value] if roman else str(value))] = value, ""
    distinct = len(set(ranks.values())) == len(ranks)
    return tuple(sorted(ranks, key=ranks.__getitem__)) if distinct else None


def _worded(names: list[str]) -> tuple[str, ...] | None:
    def key(name: str) -> str:
        spaced = re.sub(r"(?<=\w)[-_](?=\w)", " ", name.casefold())
        return " ".join(_FILLER.sub("", spaced).split())

    for ranks in map(_ranks, _SCALES):
        found = {name: ranks.get(key(name), -1) for name in names}
        if -1 not in found.values() and len(set(found.values())) == len(names):
            return tuple(sorted(names, key=found.__getitem__))
    return None


def _lettered(names: list[str]) -> tuple[str, ...] | None:
    """A, B, C, or Grade A, Grade B."""
    lettered = all(re.fullmatch(r"(?i)((grade|stage|class) )?[a-h]", name) for name in names)
    return tuple(sorted(names, key=str.casefold)) if lettered else None


def _from_none(names: list[str]) -> tuple[str, ...] | None:
    """A word for nothing below numbered grades, as in negative, 1+, 2+."""
    lowest = _ranks(_SCALES[0])
    nothing = [name for name in names if lowest.get(name.casefold()) == 0 and name != "0"]
    rest = [name for name in names if name not in nothing]
    scale = _numbered(rest) if len(nothing) == 1 and rest and "0" not in rest else None
    return scale and (nothing[0], *scale)
