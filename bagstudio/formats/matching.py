"""Which bag a row of a labels file means: by name, relative path, file name or stem."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bagstudio.formats.spelling import tidy, whole

_SUFFIX = re.compile(r"(\.(?:ome|csv|tsv))?\.[a-z][a-z0-9]{1,6}$")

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
    for form in (_parts, _stems, _numbers):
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
    keys: dict[int, str], names: dict[int, str], folder: str, form: Callable[[str], list[Parts]]
) -> dict[int, list[int]]:
    """The bags that fit each key, where a bag takes the keys that share most of its path."""
    whole_keys: dict[Parts, list[int]] = defaultdict(list)
    endings: dict[Parts, list[int]] = defaultdict(list)
    for at, key in keys.items():
        for parts in form(key):
            whole_keys[parts].append(at)
            for start in range(1, len(parts)):
                endings[parts[start:]].append(at)
    above = _parts(folder)[0]
    claims: dict[int, list[int]] = defaultdict(list)
    for bag, name in names.items():
        found: list[int] = []
        for own in form(name):
            path = above + own
            for start in range(len(path)):
                longer = endings.get(path[start:], []) if start <= len(above) else []
                found = found or whole_keys.get(path[start:], []) or longer
        for at in found:
            claims[at].append(bag)
    return claims


def _parts(name: str) -> list[Parts]:
    return [
        tuple(part for part in re.split(r"[/\\]", tidy(name).casefold()) if part not in ("", "."))
    ]


def _stems(name: str) -> list[Parts]:
    """With and without a suffix, since a stem may itself hold a dot."""
    parts = _parts(name)[0]
    stem = _SUFFIX.sub("", parts[-1]) if parts else ""
    return [parts, (*parts[:-1], stem)] if stem and stem != parts[-1] else [parts]


def _numbers(name: str) -> list[Parts]:
    """A spreadsheet turns ``007`` into ``7``, and a program turns that into ``7.0``."""
    forms = [(*parts[:-1], whole(parts[-1])) for parts in _stems(name) if parts]
    return [(*parts[:-1], parts[-1].lstrip("0") or "0") for parts in forms if parts[-1].isdecimal()]
