"""Whether one column alone gives the label: a copy, a near copy, a sub-type or a blank.

A *unit* is what carries a label: a bag, or a row that has a class of its own.
"""

import math
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.background import USUAL_NAMES
from bagstudio.core.dataset import Column
from bagstudio.core.texts import Texts
from bagstudio.formats.spelling import name_words

# What "nearly" means for a column that is constant within bags: nine bags in ten of each side,
# or as good a ranking as that. For an amount, it is the excess of pairs in the label's order.
_MOST_WRONG, _LEAST_AUC, _LEAST_GAMMA = 0.1, 0.98, 0.85
# Where units are single rows, every column is constant within them, so only a copy counts.
_MOST_WRONG_ROWS, _LEAST_GAMMA_ROWS = 0.03, 0.99
_CHANCE = 0.01
_MOST_CLASSES = 20
_PAIRS = 4000
_KIND_WORDS = frozenset(
    {"type", "subtype", "subclass", "kind", "code", "class", "category", "grade", "stage"}
    | {"diagnosis", "result", "outcome", "status", "verdict", "reason"}
)


@dataclass(frozen=True, eq=False)
class Answers:
    """The labels of some units.

    Parameters
    ----------
    units : their positions among all units.
    codes : equal for units with the same class or set of classes, and -1 for those with shares.
    marks : (units, classes), whether a unit has the class.
    amounts : the labels that are numbers, such as a class's share; NaN where a unit has none.
    sizes : each unit's number of rows.
    single : whether the units are mostly single rows.
    complete : whether most units have a label.
    """

    units: Array
    codes: Array
    marks: Array
    classes: tuple[str, ...]
    amounts: tuple[Array, ...]
    sizes: Array
    single: bool
    complete: bool

    @cached_property
    def _largest(self) -> Array:
        """The marks of the largest classes; of one only, if the other is its opposite."""
        counts = self.marks.sum(axis=0)
        order = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_CLASSES)]
        opposite = len(order) == 2 and counts.sum() == np.count_nonzero(self.codes >= 0)
        return self.marks[:, order[:1] if opposite else order]

    def follow_from(self, column: Column, values: Array, rivals: int) -> bool:
        """Whether a column's value for each unit gives its label, beyond the luck that one of
        ``rivals`` columns may have."""
        values = values[self.units]
        filled = np.isfinite(values)
        if self._copied(values, filled, rivals):
            return True
        if not filled.all() and any(self._classes_given(filled, rivals)):
            return True
        if self.amounts_follow_from(column, values):
            return True
        if column.kind != "number":
            return self._follow_from_words(column, values, rivals)
        if self.single:
            coded = len(np.unique(values[filled])) <= len(self.classes) or _names_kinds(column)
            return coded and self._decided(values, rivals)
        return self._decided(values, rivals, ordered=True)

    def amounts_follow_from(self, column: Column, values: Array) -> bool:
        """Whether these units' values restate a label that is a number, or cut it into bands."""
        for label in self.amounts:
            # A count gives a share away, once it is divided by the size of its bag.
            share = not self.single and not (abs(label - 0.5) > 0.5).any()
            forms = (values, values / self.sizes)[: 1 + share] if column.kind == "number" else ()
            if _are_bands(values, label) or any(self._ranks_like(own, label) for own in forms):
                return True
        return False

    def _follow_from_words(self, column: Column, values: Array, rivals: int) -> bool:
        codes = np.nan_to_num(values, nan=-1).astype(np.int64)
        used, codes = np.unique(codes, return_inverse=True)
        cells = [column.values[code].casefold() if code >= 0 else "" for code in used.tolist()]
        said = Texts.of(cell or None for cell in class_names_in(cells, self.classes)).codes
        if said.max() >= 0 and self._decided(said[codes], rivals):
            return True
        # A category that only happens to be a strong feature has no value for "nothing found".
        subtypes = _names_kinds(column) or not USUAL_NAMES.isdisjoint(cells) or "" in cells
        if self.single and not (subtypes or len(cells) <= len(self.classes)):
            return False
        unnumbered = Texts.of(re.sub(r"\d+", "#", cell) for cell in cells).codes
        if self._decided(values, rivals) or self._decided(unnumbered[codes], rivals):
            return True
        words = () if self.single else _common_words(cells)
        return any(self._decided(holds[codes], rivals * len(words)) for holds in words)

    def _copied(self, values: Array, filled: Array, rivals: int) -> bool:
        """Whether values and classes match one to one, however few they are."""
        both = filled & (self.codes >= 0)
        distinct, own = np.unique(values[both], return_inverse=True)
        rows = int(self.sizes[both].sum())
        if len(distinct) < 2 or rows < max(2 * len(distinct), self.sizes.sum() / 2):
            return False
        # Among many columns, one agrees with the first few labels by chance.
        if rivals * 0.5 ** (int(both.sum()) - 1) >= 0.05 and not self.complete:
            return False
        pairs = len(np.unique(own * (self.codes.max() + 1) + self.codes[both]))
        return pairs == len(distinct) == len(np.unique(self.codes[both]))

    def _decided(self, values: Array, rivals: int, *, ordered: bool = False) -> bool:
        """Whether the values give some class; every class, if the units are single rows."""
        filled = np.isfinite(values)
        for kept in (None, filled)[: 2 if 0.5 <= filled.mean() < 1 else 1]:
            given = self._classes_given(values, rivals, kept, ordered=ordered)
            if given and (all(given) if self.single else any(given)):
                return True
        return False

    def _classes_given(
        self, values: Array, rivals: int, kept: Array | None = None, *, ordered: bool = False
    ) -> list[bool]:
        """For each class, whether the values tell it from the rest."""
        kept = (self.codes >= 0) if kept is None else kept & (self.codes >= 0)
        codes = np.unique(values[kept], return_inverse=True)[1]
        given = []
        for marks in self._largest[kept].T:
            inside = int(marks.sum())
            if not 0 < inside < len(marks):
                continue
            wrong = _wrong_by_value(codes, marks)
            rate = (wrong[marks].mean() + wrong[~marks].mean()) / 2
            errors = [int(wrong.sum())] * bool(
                rate <= (_MOST_WRONG_ROWS if self.single else _MOST_WRONG) + 1e-9
            )
            if ordered:
                auc, cut_errors = _best_cut(codes, marks)
                errors += [cut_errors] * (auc >= _LEAST_AUC)
            tries = 2 * rivals * self._largest.shape[1]
            given.append(bool(errors) and _beyond_luck(len(marks), inside, min(errors), tries))
        return given

    def _ranks_like(self, values: Array, label: Array) -> bool:
        """Whether values rise or fall with a numeric label, by Goodman and Kruskal's gamma."""
        both = np.flatnonzero(np.isfinite(values) & np.isfinite(label))
        if len(both) < max(10, np.isfinite(label).sum() / 2):
            return False
        first, second = np.random.default_rng(0).choice(both, (2, _PAIRS))
        theirs = np.sign(label[first] - label[second])
        agreement = theirs * np.sign(values[first] - values[second])
        untied = np.count_nonzero(agreement)
        least = _LEAST_GAMMA_ROWS if self.single else _LEAST_GAMMA
        if np.count_nonzero(theirs) < 0.9 * _PAIRS:
            # A few grades are as easy to put in order as classes are.
            least = max(least, 2 * _LEAST_AUC - 1)
        varied = untied > 0.75 * np.count_nonzero(theirs)
        return bool(varied and abs(agreement.sum()) >= least * untied)


def class_names_in(cells: list[str], classes: tuple[str, ...]) -> list[str]:
    """The classes that each cell mentions as whole words, such as 'good' in 'good_part_7'."""
    names = sorted((name.casefold() for name in classes if not name.isdecimal()), key=len)
    if not names:
        return [""] * len(cells)
    either = "|".join(map(re.escape, reversed(names)))
    mention = re.compile(rf"(?<![^\W\d_])(?:{either})(?![^\W\d_])")
    return [" ".join(sorted(set(mention.findall(cell.casefold())))) for cell in cells]


def _are_bands(values: Array, label: Array) -> bool:
    """Whether a few values, of which blank may be one, each stand for a range of a numeric label,
    as "active" and "inactive" may for an affinity."""
    values, label = values[np.isfinite(label)], label[np.isfinite(label)]
    codes = np.unique(values, return_inverse=True)[1]
    if len(label) < 20 or not 0 < codes.max() < min(len(label) / 5, _MOST_CLASSES):
        return False
    levels = (np.bincount(codes, label) / np.bincount(codes))[codes]
    first, second = np.random.default_rng(0).integers(len(label), size=(2, _PAIRS))
    apart = codes[first] != codes[second]
    agreement = np.sign(label[first] - label[second]) * np.sign(levels[first] - levels[second])
    return bool(apart.mean() > 0.2 and agreement[apart].mean() >= _LEAST_GAMMA_ROWS)


def _names_kinds(column: Column) -> bool:
    return not _KIND_WORDS.isdisjoint(name_words(column.name))


def _common_words(cells: list[str]) -> list[Array]:
    """For each of the commonest words that not all cells hold, which cells do."""
    holders: dict[str, list[int]] = {}
    for at, cell in enumerate(cells):
        for word in set(re.findall(r"[^\W\d_]+", cell[:300])):
            holders.setdefault(word, []).append(at)
    partial = [found for _, found in sorted(holders.items()) if 1 < len(found) < len(cells)]
    commonest = sorted(partial, key=len, reverse=True)[:50]
    return [np.isin(np.arange(len(cells)), found) for found in commonest]


def _wrong_by_value(codes: Array, marks: Array) -> Array:
    """Which units the other units with the same value outvote. Lone values count as one value."""
    codes = np.where(np.bincount(codes)[codes] > 1, codes + 1, 0)
    votes = np.where(marks, 1, -1)
    return np.asarray((np.bincount(codes, votes)[codes] - votes) * votes <= 0)


def _best_cut(ranks: Array, marks: Array) -> tuple[float, int]:
    """The AUC of ranked values in the better direction, and the errors of the best threshold."""
    inside, outside = np.bincount(ranks, marks), np.bincount(ranks, ~marks)
    auc = inside @ (outside.cumsum() - outside / 2) / (inside.sum() * outside.sum())
    errors = inside.cumsum() + outside.sum() - outside.cumsum()
    return float(max(auc, 1 - auc)), int(min(errors.min(), len(marks) - errors.max()))


def _beyond_luck(units: int, inside: int, errors: int, tries: int) -> bool:
    """Whether few of the ways to deal out a class come within so few errors of a column."""

    def log_ways(chosen: int) -> float:
        return math.lgamma(units + 1) - math.lgamma(chosen + 1) - math.lgamma(units - chosen + 1)

    return log_ways(errors) + math.log(tries) - log_ways(inside) < math.log(_CHANCE)
