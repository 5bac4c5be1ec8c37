"""Labels that are amounts: a count, a number or a grade. They are held in ``Labels.numbers``."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.estimates import Estimates, Quantity
from bagstudio.core.quantities import Count, Grade, Number, RowCount
from bagstudio.core.targets.base import Doubt, Loss, Target
from bagstudio.core.targets.proportions import ProportionsTarget

# One label in ten lies outside its interval anyway, so a doubted one is this much further out.
_DOUBTED = 1.5


class NumberTarget(Target):
    """A measurement. It has no classes, so its values are all 0."""

    code, name, phrase = 4, "number", "a number"
    label_kinds: tuple[tuple[str, str], ...] = (("number", "Measurements"),)
    reader = "bagstudio.formats.labels.quantities:read_numbers"
    editor = "bagstudio.gui.panels.label_editor.amounts:NumberEditor"
    loss: Loss = "number"
    quantity: Quantity = "number"
    form: type = Number

    def parse(self, label: Any) -> dict[Any, float] | None:
        return {} if type(label) is self.form else None

    def plain_number(self, number: float, names: tuple[str, ...], rows: int) -> Any:
        return Number(number)


class CountTarget(NumberTarget):
    """A count of things that are not the instances themselves, such as the cells in a photo."""

    code, name, phrase = 5, "count", "a count"
    label_kinds = (("count", "Counts"),)
    reader = "bagstudio.formats.labels.quantities:read_counts"
    editor = "bagstudio.gui.panels.label_editor.amounts:CountEditor"
    quantity, form = "count", Count

    def plain_number(self, number: float, names: tuple[str, ...], rows: int) -> Any:
        return Count(int(number))

    def merged_numbers(self, sums: Array) -> Array:
        return sums


class GradeTarget(NumberTarget):
    """A label that is one of some ordered grades, such as low, moderate and high.

    Its number is a position in ``Labels.grades``.
    """

    code, name, phrase = 6, "grade", "a grade"
    label_kinds = (("grade", "Grades, in order"),)
    reader = "bagstudio.formats.labels.quantities:read_grades"
    editor = "bagstudio.gui.panels.label_editor.amounts:GradeEditor"
    quantity, form = "grade", Grade

    def plain_number(self, number: float, names: tuple[str, ...], rows: int) -> Any:
        return Grade(names[int(number)], names)

    def number_cell(self, number: float, grades: Sequence[str]) -> str:
        return grades[int(number)]


class RowCountTarget(ProportionsTarget):
    """A count of the rows of one class. Its values are the shares that the count implies, so every
    method for proportions learns from it."""

    code, name, phrase = 7, "row_count", "a count of rows"
    label_kinds = ()
    editor = ""
    quantity: Quantity = "count"

    def parse(self, label: Any) -> dict[Any, float] | None:
        if not isinstance(label, RowCount):
            return None
        return {label.of: label.value / label.rows, label.rest: 1 - label.value / label.rows}

    def plain_number(self, number: float, names: tuple[str, ...], rows: int) -> Any:
        return RowCount(int(number), max(rows, int(number)), *names[:2])

    def merged_numbers(self, sums: Array) -> Array:
        return sums


def number_doubts(held_out: Estimates, numbers: Array) -> Iterable[Doubt]:
    """The bags whose number lies well outside its held-out interval."""
    reach = np.where(numbers > held_out.value, held_out.high, held_out.low) - held_out.value
    # A whole number stands for anything within half a step of it.
    reach = abs(reach) + (1e-12 if held_out.kind == "number" else 0.5)
    misses = abs(numbers - held_out.value) / reach
    for bag in np.flatnonzero(misses > _DOUBTED).tolist():
        given, found = held_out.text(numbers[bag]), held_out.words(bag)
        message = f"Labelled {given}, but held out it is predicted {found}."
        yield Doubt(bag, float(1 - 1 / misses[bag]), message)
