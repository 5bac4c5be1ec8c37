"""Which bag a row of a labels file means: by name, relative path, file name, stem or date."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from bagstudio.formats.days import readings, written
from bagstudio.formats.registry import PICKLES, SUFFIXES
from bagstudio.formats.roles.dates import are_written_dates
from bagstudio.formats.spelling import tidy, whole
from bagstudio.formats.unread import UNREAD_SUFFIXES
from bagstudio.media.lookup import media

# The number that a spreadsheet holds for 1 January 1970.
_SPREADSHEET_EPOCH = 25_569

Parts = tuple[str, ...]


@dataclass(frozen=True)
class Matches:
    """Each key's bag, or -1; and the keys that fit several bags equally well."""

    bags: list[int]
    ambiguous: dict[int, list[int]]

    @property
    def count(self) -> int:
        return len(set(self.bags).union(*self.ambiguous.values()) - {-1})


def match(keys: Sequence[str], names: Sequence[str], folder: str = "") -> Matches:
    """Match exactly, then ever more loosely among the keys and bags that are left.

    Folders must agree as far as both name them, so ``bad/1.jpg`` never labels ``good/1.jpg``.
    ``folder`` holds the bags, and lets ``test/1.jpg`` win over ``train/1.jpg`` for ``1.jpg``.
    """
    place = {name: bag for bag, name in enumerate(names)}
    bags = [place.get(key, -1) for key in keys]
    ambiguous: dict[int, list[int]] = {}
    for form in (_parts, _stem, _number):
        left = [at for at, bag in enumerate(bags) if bag < 0 and at not in ambiguous]
        free = sorted(set(range(len(names))) - set(bags)) if left else []
        if not free:
            break
        claims = _claims({at: keys[at] for at in left}, {b: names[b] for b in free}, folder, form)
        for at, claimants in claims.items():
            if len(claimants) == 1:
                bags[at] = claimants[0]
            elif claimants:
                ambiguous[at] = claimants
    if -1 in bags and len(set(bags)) <= len(names):
        _match_dates(keys, names, bags, ambiguous)
    return Matches(bags, ambiguous)


def _match_dates(
    keys: Sequence[str], names: Sequence[str], bags: list[int], ambiguous: dict[int, list[int]]
) -> None:
    """Give the keys that are left the bags of the same date, however each side spells it."""
    if not (names and are_written_dates(names)):
        return
    place: dict[str, list[int]] = defaultdict(list)
    for bag, moment in enumerate(written(readings(names)[0], "ms")):
        place[moment].append(bag)
    place.pop("NaT", None)
    options = readings(keys)
    if all(key.isdecimal() and len(key) == 5 for key in keys):
        options = [np.array(keys, float) - _SPREADSHEET_EPOCH]
    fits = ([place.get(moment, []) for moment in written(days, "ms")] for days in options)
    for at, found in enumerate(max(fits, key=lambda fit: sum(map(bool, fit)))):
        if bags[at] < 0 and len(found) == 1:
            bags[at] = found[0]
        elif bags[at] < 0 and found:
            ambiguous[at] = found


def _claims(
    keys: dict[int, str], names: dict[int, str], folder: str, form: Callable[[str], Parts]
) -> dict[int, list[int]]:
    """The bags that fit each key, where a bag takes the keys that share most of its path."""
    whole_keys: dict[Parts, list[int]] = defaultdict(list)
    endings: dict[Parts, list[int]] = defaultdict(list)
    for at, key in keys.items():
        parts = form(key)
        whole_keys[parts].append(at)
        for start in range(1, len(parts)):
            endings[parts[start:]].append(at)
    above = _parts(folder)
    claims: dict[int, list[int]] = defaultdict(list)
    for bag, name in names.items():
        own = form(name)
        path = above + own if own else ()
        for start in range(len(path)):
            longer = endings.get(path[start:]) if start <= len(above) else None
            if found := whole_keys.get(path[start:]) or longer:
                for at in found:
                    claims[at].append(bag)
                break
    return claims


def _parts(name: str) -> Parts:
    return tuple(
        part for part in re.split(r"[/\\]", tidy(name).casefold()) if part not in ("", ".")
    )


def _stem(name: str) -> Parts:
    return _parts(_suffix().sub("", name.casefold()))


@cache
def _suffix() -> re.Pattern[str]:
    """The end of any data file's name. It is made on use, as it imports every medium."""
    sources = [suffix for kind in media().values() for suffix in sorted(kind.suffixes)]
    suffixes = "|".join(map(re.escape, (*sources, *SUFFIXES, *PICKLES, *UNREAD_SUFFIXES)))
    return re.compile(rf"(\.ome)?(({suffixes})(\.gz)?)?$")


def _number(name: str) -> Parts:
    """A spreadsheet turns ``007`` into ``7``, and a program turns that into ``7.0``."""
    *folders, last = _stem(name) or ("",)
    return (*folders, whole(last).lstrip("0") or "0") if whole(last).isdecimal() else ()
