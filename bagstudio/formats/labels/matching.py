"""Which bag a row of a labels file means: by name, relative path, file name or stem."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bagstudio.formats.registry import PICKLES, SUFFIXES
from bagstudio.formats.spelling import tidy, whole
from bagstudio.formats.unread import UNREAD_SUFFIXES
from bagstudio.media.images.io import files

_SUFFIXES = "|".join(map(re.escape, (*files.SUFFIXES, *SUFFIXES, *PICKLES, *UNREAD_SUFFIXES)))
_SUFFIX = re.compile(rf"(\.ome)?(({_SUFFIXES})(\.gz)?)?$")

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
    return Matches(bags, ambiguous)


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
    return _parts(_SUFFIX.sub("", name.casefold()))


def _number(name: str) -> Parts:
    """A spreadsheet turns ``007`` into ``7``, and a program turns that into ``7.0``."""
    *folders, last = _stem(name) or ("",)
    return (*folders, whole(last).lstrip("0") or "0") if whole(last).isdecimal() else ()
