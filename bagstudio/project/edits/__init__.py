"""Every change that a user can make to a project.

``bags``, ``instances`` and ``image`` are positions in the project's present dataset.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.shapes import Shape
from bagstudio.core.texts import Texts
from bagstudio.formats.spelling import counted
from bagstudio.project.edits import add_data, classes, labels, recut, roles
from bagstudio.project.edits import bags as regrouping
from bagstudio.project.files import links
from bagstudio.project.state import Positions, State

Effort = Literal["labels", "bags", "files"]


class Edit(ABC):
    """``effort`` says what the edit works through, and so how long it may take."""

    effort: ClassVar[Effort] = "labels"

    @property
    @abstractmethod
    def title(self) -> str:
        """What follows "Undo" in a menu."""

    @abstractmethod
    def apply(self, state: State) -> State: ...


@dataclass(frozen=True, eq=False)
class Together(Edit):
    """Several edits as one step. The positions in each are those after the ones before it."""

    edits: Sequence[Edit]
    name: str

    @property
    def effort(self) -> Effort:  # type: ignore[override]
        efforts = {edit.effort for edit in self.edits}
        return "files" if "files" in efforts else "bags" if "bags" in efforts else "labels"

    @property
    def title(self) -> str:
        return self.name

    def apply(self, state: State) -> State:
        for edit in self.edits:
            state = edit.apply(state)
        return state


@dataclass(frozen=True, eq=False)
class AddData(Edit):
    """The first or further data, as it was read. Its bags come after the present ones."""

    dataset: Dataset
    effort = "files"
    title = "Add data"

    def apply(self, state: State) -> State:
        return add_data.add_data(state, self.dataset)


@dataclass(frozen=True, eq=False)
class LabelBags(Edit):
    """A class, a set of classes, a mapping from class to fraction or count, or None."""

    bags: Positions
    label: Any

    @property
    def title(self) -> str:
        verb = "Clear the label of" if self.label is None else "Label"
        return f"{verb} {counted(len(self.bags), 'bag')}"

    def apply(self, state: State) -> State:
        return labels.label_bags(state, self.bags, self.label)


@dataclass(frozen=True, eq=False)
class ImportLabels(Edit):
    """Take the bag labels, groups and columns of a copy of the dataset that has them attached."""

    labelled: Dataset
    effort = "bags"
    title = "Import labels"

    def apply(self, state: State) -> State:
        return labels.import_labels(state, self.labelled)


@dataclass(frozen=True, eq=False)
class LabelInstances(Edit):
    instances: Positions
    label: str | None

    @property
    def title(self) -> str:
        verb = "Clear the label of" if self.label is None else "Label"
        return f"{verb} {counted(len(self.instances), 'instance')}"

    def apply(self, state: State) -> State:
        return labels.label_instances(state, self.instances, self.label)


@dataclass(frozen=True)
class AddShape(Edit):
    image: int
    shape: Shape

    @property
    def title(self) -> str:
        return "Erase" if self.shape.label is None else "Paint"

    def apply(self, state: State) -> State:
        return labels.add_shapes(state, {self.image: [self.shape]})


@dataclass(frozen=True, eq=False)
class AddShapes(Edit):
    shapes: Mapping[int, Sequence[Shape]]
    effort = "files"
    title = "Add shapes"

    def apply(self, state: State) -> State:
        return labels.add_shapes(state, self.shapes)


@dataclass(frozen=True, eq=False)
class RemoveShapes(Edit):
    """Some of an image's shapes, or with None all its shapes and instance labels."""

    image: int
    positions: Positions | None = None
    title = "Remove shapes"

    def apply(self, state: State) -> State:
        return labels.remove_shapes(state, self.image, self.positions)


@dataclass(frozen=True)
class AddClass(Edit):
    name: str
    colour: str | None = None
    title = "Add a class"

    def apply(self, state: State) -> State:
        return classes.add(state, self.name, self.colour)


@dataclass(frozen=True)
class RenameClass(Edit):
    name: str
    new_name: str
    title = "Rename a class"

    def apply(self, state: State) -> State:
        return classes.rename(state, self.name, self.new_name)


@dataclass(frozen=True)
class MergeClasses(Edit):
    names: Sequence[str]
    into: str
    title = "Merge classes"

    def apply(self, state: State) -> State:
        return classes.merge(state, self.names, self.into)


@dataclass(frozen=True)
class DeleteClass(Edit):
    name: str
    title = "Delete a class"

    def apply(self, state: State) -> State:
        return classes.delete(state, self.name)


@dataclass(frozen=True)
class RecolourClass(Edit):
    name: str
    colour: str
    title = "Change a colour"

    def apply(self, state: State) -> State:
        return classes.recolour(state, self.name, self.colour)


@dataclass(frozen=True)
class SetBackground(Edit):
    name: str | None
    title = "Choose the background"

    def apply(self, state: State) -> State:
        return classes.set_background(state, self.name)


@dataclass(frozen=True, eq=False)
class MakeBags(Edit):
    """Each instance goes to the bag that its cell names, and stays where its cell is missing.

    ``order`` is a number per instance that makes each bag a sequence.
    """

    assignment: Texts
    order: Array | None = None
    effort = "bags"
    title = "Make bags"

    def apply(self, state: State) -> State:
        return regrouping.make_bags(state, self.assignment, self.order)


@dataclass(frozen=True, eq=False)
class NewBag(Edit):
    """Split these instances off into a bag of their own."""

    instances: Positions
    name: str | None = None
    effort = "bags"
    title = "Make a bag"

    def apply(self, state: State) -> State:
        return regrouping.new_bag(state, self.instances, self.name)


@dataclass(frozen=True)
class BagFromRegion(Edit):
    image: int
    shape: Shape
    name: str | None = None
    effort = "bags"
    title = "Make a bag"

    def apply(self, state: State) -> State:
        return regrouping.bag_from_region(state, self.image, self.shape, self.name)


@dataclass(frozen=True, eq=False)
class MergeBags(Edit):
    bags: Positions
    name: str | None = None
    effort = "bags"
    title = "Merge bags"

    def apply(self, state: State) -> State:
        return regrouping.merge(state, self.bags, self.name)


@dataclass(frozen=True, eq=False)
class SplitBags(Edit):
    """A bag on several images becomes one per image; any other, one per instance."""

    bags: Positions
    effort = "bags"
    title = "Split bags"

    def apply(self, state: State) -> State:
        return regrouping.split(state, self.bags)


@dataclass(frozen=True)
class RenameBag(Edit):
    bag: int
    name: str
    effort = "bags"
    title = "Rename a bag"

    def apply(self, state: State) -> State:
        return regrouping.rename(state, self.bag, self.name)


@dataclass(frozen=True, eq=False)
class MoveInstances(Edit):
    instances: Positions
    bag: int
    effort = "bags"
    title = "Move instances"

    def apply(self, state: State) -> State:
        return regrouping.move(state, self.instances, self.bag)


@dataclass(frozen=True, eq=False)
class RemoveBags(Edit):
    bags: Positions
    effort = "bags"

    @property
    def title(self) -> str:
        return f"Remove {counted(len(self.bags), 'bag')}"

    def apply(self, state: State) -> State:
        return regrouping.remove_bags(state, self.bags)


@dataclass(frozen=True, eq=False)
class RemoveInstances(Edit):
    instances: Positions
    effort = "bags"

    @property
    def title(self) -> str:
        return f"Remove {counted(len(self.instances), 'instance')}"

    def apply(self, state: State) -> State:
        return regrouping.remove_instances(state, self.instances)


@dataclass(frozen=True, eq=False)
class SetGroups(Edit):
    """Bags with the same cell stay together. ``source`` follows the words "split by"."""

    groups: Texts | None
    source: str = "hand"
    effort = "bags"
    title = "Keep bags together"

    def apply(self, state: State) -> State:
        return regrouping.set_groups(state, self.groups, self.source)


@dataclass(frozen=True)
class GiveRole(Edit):
    """These columns name the bags or the groups, so they are no features, now or in new data."""

    columns: tuple[str, ...]
    role: Literal["bag", "group"]
    effort = "files"
    title = "Change a column's role"

    def apply(self, state: State) -> State:
        return roles.give_role(state, self.columns, self.role)


@dataclass(frozen=True, eq=False)
class SetRecipe(Edit):
    """Cut and encode the images another way."""

    recipe: DataOptions
    effort = "files"
    title = "Change the image settings"

    def apply(self, state: State) -> State:
        return recut.recut(state, self.recipe)


@dataclass(frozen=True, eq=False)
class Relink(Edit):
    """Files have moved. ``links.find_moved`` finds where to, by their content."""

    moved: Mapping[Path, Path]
    effort = "files"
    title = "Relink files"

    def apply(self, state: State) -> State:
        return links.relink(state, self.moved)


@dataclass(frozen=True)
class AcceptChanges(Edit):
    """Use the images whose content changed as they are now, with new features."""

    effort = "files"
    title = "Use the changed images"

    def apply(self, state: State) -> State:
        return links.accept_changes(state)
