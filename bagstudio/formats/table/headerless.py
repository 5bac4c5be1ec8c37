"""Names for the columns of a table that has none, from the layouts that the field uses."""

from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.core.texts import Texts
from bagstudio.formats.roles.groups import per_bag
from bagstudio.formats.spelling import recode
from bagstudio.formats.table.column_values import values_of
from bagstudio.formats.table.table import ReadRequest, Table, feature_names, feature_numbers

_MOST_CLASSES = 30


def name_columns(table: Table, request: ReadRequest, *, guess: bool = True) -> Table:
    """Call them ``bag``, ``label`` and ``id`` where the layout shows it, and f1, f2... otherwise.

    A role that is given by a column's position, such as ``label="3"``, is taken as it is.
    """
    old, options = list(table.columns), request.options
    asked = {"bag": next(iter(options.bag), None), "label": options.label, "id": options.id}
    roles = {
        old[int(position) - 1]: role
        for role, position in asked.items()
        if position and position.isdecimal() and 0 < int(position) <= len(old)
    }
    guessed = layout(table) if guess and len(old) > 1 else {}
    numbers = feature_numbers(request.expected)
    if numbers and guess and not roles:
        numbers += feature_numbers(options.ignore)
        guessed = _layout_for(table, options, max(numbers), guessed)
    roles |= {
        n: role for n, role in guessed.items() if n not in roles and role not in roles.values()
    }
    plain = iter(feature_names(len(old)))
    columns = {roles.get(name) or next(plain): cells for name, cells in table.columns.items()}
    if roles.get(old[-1]) == "label":
        columns["label"] = without_period(table.texts(old[-1]))
    found = [f"column {at} is the {roles[name]}" for at, name in enumerate(old, 1) if name in roles]
    said = "; ".join([*found, "the features are called f1, f2 and so on"])
    note = f"{table.path.name} has no header: {said}."
    return replace(table, columns=columns, notes=(*table.notes, note))


def without_period(cells: Texts) -> Texts:
    """The cells less the period that ends each row of a C4.5 file."""
    return recode(cells, lambda cell: cell.removesuffix("."))


def layout(table: Table) -> dict[str, str]:
    """The role of those among the first two columns and the last that evidently have one."""
    names = list(table.columns)
    first, second, last = names[0], names[1], names[-1]
    codes = {name: _codes(table, name) for name in (first, second, last)}
    counts = {name: 0 if found is None else found.max() + 1 for name, found in codes.items()}
    words = {name for name in codes if not values_of(table, name, DataOptions()).numeric}

    def labels(bag: str, label: str) -> bool:
        bags, classes = codes[bag], codes[label]
        if bags is None or classes is None or not counts[label] < counts[bag] < len(table):
            return False
        # A constant last column is more likely a feature than a label.
        if not (2 if label == last else 1) <= counts[label] <= _MOST_CLASSES:
            return False
        return not len(per_bag(classes, bags, counts[bag])[2])

    if len(names) > 2:
        for bag, label in ((second, first), (first, second), (first, last)):
            if labels(bag, label):
                named_rows = label == last and second in words and len(names) > 3
                ids = {second: "id"} if named_rows and counts[second] > len(table) / 2 else {}
                return {bag: "bag", label: "label", **ids}
    few = [
        name for name in (last, first) if 2 <= counts[name] <= min(_MOST_CLASSES, len(table) / 2)
    ]
    if few and (few[0] in words or len(few) == 1):
        return {few[0]: "label"}
    return {}


def _layout_for(
    table: Table, options: DataOptions, width: int, guessed: dict[str, str]
) -> dict[str, str]:
    """The layout that leaves a model's ``width`` features. A batch of one class, or of one bag,
    does not show it, and a wrong guess would shift every feature."""
    names = list(table.columns)
    spare, bagged = len(names) - width, "bag" in options.bag
    if len(guessed) == spare and ("bag" in guessed.values()) >= bagged:
        return guessed
    first, second, last = names[0], names[min(1, len(names) - 1)], names[-1]
    codes = {name: _codes(table, name) for name in (first, second, last)}
    counts = {name: found.max() + 1 for name, found in codes.items() if found is not None}
    lead = {first: "bag", **({second: "id"} if options.id else {})} if bagged else {}
    if spare == len(lead):
        return lead
    layouts = [{**lead, last: "label"}, {first: "label", **({second: "bag"} if bagged else {})}]
    layouts += [{first: "bag", second: "label"}] * bagged
    fitting = []
    for roles in (roles for roles in layouts if len(roles) == spare and {*roles} <= {*counts}):
        label = next(name for name, role in roles.items() if role == "label")
        fitting.append((counts[label], roles))
    fitting.sort(key=lambda pair: pair[0])
    best = [roles for count, roles in fitting if count == fitting[0][0]]
    # Layouts that only swap the bag and the label of a single bag leave the same features.
    if len({frozenset(roles) for roles in best}) == 1:
        return best[0]
    raise InputError(
        f"{table.path} has no header and {len(names)} columns, and the model has {width} features.",
        "Name the other columns by position, such as {label:1} and {bag:2}.",
    )


def _codes(table: Table, name: str) -> Array | None:
    """The codes of a column of words or integers, which could be names; else None."""
    values = values_of(table, name, DataOptions())
    finite = values.numbers[np.isfinite(values.numbers)]
    return None if values.numeric and (finite % 1).any() else table.texts(name).codes
