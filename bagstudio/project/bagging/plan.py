"""Turns a rule into an edit that makes bags or groups, and shows what it would give."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted
from bagstudio.project.bagging.rules import ByColumns, ByFolder, Rule, combined
from bagstudio.project.bagging.units import Units
from bagstudio.project.edits import Edit, GiveRole, MakeBags, SetGroups, Together
from bagstudio.project.edits.carry_over import Pieces
from bagstudio.project.project import Project

SHOWN = 200


@dataclass(frozen=True, eq=False)
class BaggingPlan:
    """An edit for the project's ``structure``, and its first bags or groups: name, size, detail."""

    edit: Edit
    structure: int
    summary: str
    rows: list[tuple[str, int, str]]
    notes: tuple[str, ...]


def make_bags(dataset: Dataset, rule: Rule, *, within_bags: bool = False) -> Edit:
    """The edit that forms bags by a rule. With ``within_bags`` the present bags are only divided.

    Windows, clusters and random bags never mix groups, or none could be held out.
    """
    units, bags = Units(dataset), dataset.bags
    outer = None
    if within_bags:
        outer = Texts(bags.bag_of, dataset.bag_names)
    elif rule.invents_names and bags.groups is not None:
        outer = Texts(bags.groups[bags.bag_of], dataset.group_names)
    cells = rule.cells(units, np.zeros(len(units), int) if outer is None else outer.codes)
    if outer is not None:
        cells = combined([outer, cells])
    if not rule.invents_names:
        cells = _by_first_appearance(cells, units.input_order())
    edit = MakeBags(_require_some(cells), rule.order(units))
    if isinstance(rule, ByColumns):
        columns = (*dataset.recipe.bag, *rule.names) if within_bags else rule.names
        return Together([edit, GiveRole(tuple(dict.fromkeys(columns)), "bag")], edit.title)
    if rule == ByFolder() and not within_bags:
        return Together([edit, GiveRole(("folder",), "bag")], edit.title)
    return edit


def keep_together(dataset: Dataset, rule: Rule | None) -> Edit:
    """The edit that forms groups by a rule. Groups that share a bag are joined."""
    if rule is None:
        return SetGroups(None)
    cells = _require_some(rule.cells(Units(dataset, of_bags=True), np.zeros(len(dataset), int)))
    if not rule.invents_names:
        named = cells.codes >= 0
        bags, numbers = np.unique(dataset.bags.bag_of[named], return_inverse=True)
        pieces = Pieces.of(numbers, cells.codes[named])
        codes = np.full(len(dataset), -1)
        codes[bags] = pieces.tied(pieces.old, len(cells.values))
        cells = Texts(codes, cells.values)
    edit = SetGroups(cells, rule.source)
    if isinstance(rule, ByColumns):
        return Together([edit, GiveRole(rule.names, "group")], edit.title)
    return edit


def preview_bags(path: Path, rule: Rule, within_bags: bool) -> BaggingPlan:
    from bagstudio.formats.labels.bag_labels import label_texts

    with Project.open(path, read_only=True) as project:
        edit = make_bags(project.dataset(), rule, within_bags=within_bags)
        made, notes = project.preview(edit)
    sizes, labels = made.bags.sizes, label_texts(made.labels[:SHOWN])
    rows = list(zip(made.bag_names[:SHOWN], sizes[:SHOWN].tolist(), labels, strict=True))
    return BaggingPlan(edit, project.structure, _summary(sizes, "bag", "instance"), rows, notes)


def preview_groups(path: Path, rule: Rule | None) -> BaggingPlan:
    with Project.open(path, read_only=True) as project:
        edit = keep_together(project.dataset(), rule)
        made, notes = project.preview(edit)
    groups = made.bags.fold_groups
    sizes = np.bincount(groups)
    if len(sizes) < 2:
        notes += ("With one group nothing can be held out, so there will be no score.",)
    rows = [
        (name, int(sizes[n]), ", ".join(made.bag_names[b] for b in np.flatnonzero(groups == n)[:6]))
        for n, name in enumerate((made.group_names or made.bag_names)[:SHOWN])
    ]
    return BaggingPlan(edit, project.structure, _summary(sizes, "group", "bag"), rows, notes)


def _summary(sizes: Array, whole: str, part: str) -> str:
    least = f"{sizes.min():,} to " if sizes.min() < sizes.max() else ""
    return f"{counted(len(sizes), whole)} of {least}{counted(sizes.max(), part)}"


def _require_some(cells: Texts) -> Texts:
    if not (cells.codes >= 0).any():
        raise InputError("This matches nothing in the data. Change it, or choose another way.")
    return cells


def _by_first_appearance(cells: Texts, order: Array) -> Texts:
    """The same cells, with the values in the order in which reading the input would meet them."""
    codes = cells.codes[np.argsort(order)]
    found, first = np.unique(codes[codes >= 0], return_index=True)
    found = found[np.argsort(first)]
    moved = np.full(len(cells.values) + 1, -1)
    moved[found] = np.arange(len(found))
    return Texts(moved[cells.codes], tuple(cells.values[code] for code in found.tolist()))
