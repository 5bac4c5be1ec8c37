"""Turns a rule into an edit that makes bags or groups, and shows what it would give."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bag_rules import BAGS, GROUPS
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.words import counted
from bagstudio.project.bagging.rules import ByColumns, Rule
from bagstudio.project.bagging.steps import RuleStep
from bagstudio.project.bagging.units import Units, column_names
from bagstudio.project.edits import BagsByRule, Edit, GroupsByRule, SetGroups
from bagstudio.project.edits.by_rule import bag_cells, group_cells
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
    """The edit that forms bags by a rule. ``within_bags`` only divides the present bags."""
    step = RuleStep(rule, BAGS, within_bags)
    return BagsByRule(step, *bag_cells(dataset, step))


def keep_together(dataset: Dataset, rule: Rule | None) -> Edit:
    """The edit that forms groups by a rule, or with None does away with them."""
    if rule is None:
        return SetGroups(None)
    step = RuleStep(rule, GROUPS)
    return GroupsByRule(step, group_cells(dataset, step))


def preview_bags(path: Path, rule: Rule, within_bags: bool) -> BaggingPlan:
    from bagstudio.formats.labels.bag_labels import label_texts

    with Project.open(path, read_only=True) as project:
        edit = make_bags(project.dataset(), rule, within_bags=within_bags)
        made, notes = project.preview(edit)
    sizes, labels = made.bags.sizes, label_texts(made.labels[:SHOWN])
    rows = list(zip(made.bag_names[:SHOWN], sizes[:SHOWN].tolist(), labels, strict=True))
    return BaggingPlan(edit, project.structure, _summary(sizes, "bag", "instance"), rows, notes)


def bags_for_labels(path: Path, sheet: Path) -> tuple[str, BaggingPlan] | None:
    """The column and the bags that a labels file speaks of, if they have yet to be made.

    That is so if each row of the project is a bag, and the file has a row for each value of one
    of its columns, such as a rate for each district. Read together, the files give these bags too.
    """
    from bagstudio.formats.labels.labels_file import labels_request
    from bagstudio.formats.registry import read_table
    from bagstudio.formats.roles.bag_column import key_columns, names_the_same

    with Project.open(path, read_only=True) as project, suppress(InputError):
        dataset, lookup = project.dataset(), read_table(sheet, labels_request(DataOptions()))
        keys, units = key_columns(lookup), Units(dataset)
        if any(lookup.find(name) in keys for name in ("bag", dataset.recipe.id) if name):
            return None
        worded = {column.name for column in dataset.columns if column.kind == "category"}
        for name in column_names(dataset):
            alike = [keys[key]] if (key := lookup.find(name)) in keys else []
            if not alike and name not in worded and name not in dataset.extras:
                continue
            values = units.column(name).values
            fits = any(names_the_same(values, own) for own in alike or keys.values())
            if fits and len(values) < len(dataset):
                return name, preview_bags(path, ByColumns((name,)), False)
    return None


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
