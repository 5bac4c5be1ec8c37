"""Every change that a user can make to a project.

Each kind of edit is made with the arguments of the function that does it, after the state.
``bags``, ``instances`` and ``image`` are positions in the project's present dataset.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Concatenate, Literal, ParamSpec

from bagstudio.core.words import counted
from bagstudio.project.edits import (
    add_data,
    bags,
    by_rule,
    classes,
    columns,
    kinds,
    labels,
    marks,
)
from bagstudio.project.files import links
from bagstudio.project.sources import inspection, recut, region
from bagstudio.project.state import Positions, State

Effort = Literal["labels", "bags", "files"]
P = ParamSpec("P")


@dataclass(frozen=True, eq=False)
class Edit:
    """One step of undo.

    Parameters
    ----------
    title : what follows "Undo" in a menu.
    effort : what the edit works through, and so how long it may take.
    changes : functions from a state to the next, to be applied in order.
    """

    title: str
    effort: Effort
    changes: tuple[Callable[[State], State], ...]

    def apply(self, state: State) -> State:
        for change in self.changes:
            state = change(state)
        return state


def Together(edits: Sequence[Edit], title: str) -> Edit:
    """Several edits as one step. The positions in each are those after the ones before it."""
    efforts = {edit.effort for edit in edits}
    effort: Effort = "files" if "files" in efforts else "bags" if "bags" in efforts else "labels"
    return Edit(title, effort, tuple(change for edit in edits for change in edit.changes))


def _kind(
    change: Callable[Concatenate[State, P], State],
    title: str | Callable[..., str],
    effort: Effort = "labels",
) -> Callable[P, Edit]:
    """The maker of edits that call ``change``. A title may be a function of their arguments."""

    def make(*args: P.args, **kwargs: P.kwargs) -> Edit:
        text = title if isinstance(title, str) else title(*args, **kwargs)
        return Edit(text, effort, (partial(_call, change, args, kwargs),))

    return make


def _call(change: Callable[..., State], args: Any, kwargs: Any, state: State) -> State:
    """Not a closure, as edits are sent between processes."""
    return change(state, *args, **kwargs)


def _label_title(noun: str, positions: Positions, label: Any) -> str:
    return f"{'Clear the label of' if label is None else 'Label'} {counted(len(positions), noun)}"


AddData = _kind(add_data.add_data, "Add data", "files")
SetRecipe = _kind(recut.recut, "Change the instances or the encoder", "files")
SetScale = _kind(inspection.set_scale, "Set the scale")
SetMinSize = _kind(inspection.set_min_size, "Set the least size")
SetRegion = _kind(region.set_region, "Set the search region", "files")
SetRole = _kind(columns.set_role, "Change a column's role", "files")
Relink = _kind(links.relink, "Relink files", "files")
AcceptChanges = _kind(links.accept_changes, "Use the changed files", "files")

LabelBags = _kind(labels.label_bags, lambda bags, label: _label_title("bag", bags, label))
LabelEach = _kind(labels.label_each, lambda given: f"Label {counted(len(given), 'bag')}")
LabelInstances = _kind(
    labels.label_instances, lambda instances, label: _label_title("instance", instances, label)
)
ImportLabels = _kind(labels.import_labels, "Import labels", "bags")
AddShape = _kind(labels.add_shape, lambda image, shape: "Erase" if shape.label is None else "Paint")
Mark = _kind(marks.mark, "Mark a place")
AddShapes = _kind(labels.add_shapes, "Add shapes", "files")
RemoveShapes = _kind(labels.remove_shapes, "Remove shapes")

SetLabelKind = _kind(kinds.set_kind, "Change the kind of label", "bags")
SetGrades = _kind(kinds.set_grades, "Change the grades")
RenameGrade = _kind(kinds.rename_grade, "Rename a grade")

AddClass = _kind(classes.add, "Add a class")
RenameClass = _kind(classes.rename, "Rename a class")
MergeClasses = _kind(classes.merge, "Merge classes")
DeleteClass = _kind(classes.delete, "Delete a class")
RecolourClass = _kind(classes.recolour, "Change a colour")
PutClassesFirst = _kind(classes.put_first, "Change the keys")
SetBackground = _kind(classes.set_background, "Choose the background")

MakeBags = _kind(bags.make_bags, "Make bags", "bags")
BagsByRule = _kind(by_rule.bags_by, "Make bags", "files")
GroupsByRule = _kind(by_rule.groups_by, "Keep bags together", "files")
FollowRules = _kind(by_rule.follow_rules, "Make the model's bags", "files")
NewBag = _kind(bags.new_bag, "Make a bag", "bags")
BagFromRegion = _kind(bags.bag_from_region, "Make a bag", "bags")
MergeBags = _kind(bags.merge, "Merge bags", "bags")
SplitBags = _kind(bags.split, "Split bags", "bags")
RenameBag = _kind(bags.rename, "Rename a bag", "bags")
MoveInstances = _kind(bags.move, "Move instances", "bags")
RemoveBags = _kind(bags.remove_bags, lambda bags: f"Remove {counted(len(bags), 'bag')}", "bags")
RemoveInstances = _kind(
    bags.remove_instances, lambda instances: f"Remove {counted(len(instances), 'instance')}", "bags"
)
SetGroups = _kind(bags.set_groups, "Keep bags together", "bags")
