"""Any run of edits, undo, redo and reopening agrees with a model made of plain dictionaries."""

import copy
import os
import shutil
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from bagstudio.core.errors import BagstudioError
from bagstudio.core.labels import Labels
from bagstudio.core.texts import Texts
from bagstudio.media.images.options import image_options
from bagstudio.project import Project, edits, snapshot
from bagstudio.project.files.links import find_moved
from tests.project.made import content, photos, project_of, rectangle, table

EXAMPLES = int(os.environ.get("BAGSTUDIO_FUZZ_ROUNDS", 18))
NAMES = st.sampled_from(["ash", "birch", "cedar", "good"])
LABELS = st.one_of(
    st.none(),
    NAMES,
    st.dictionaries(NAMES, st.integers(1, 3), min_size=1),
    st.frozensets(NAMES.filter(lambda name: name != "good"), min_size=1),
)


@dataclass
class Plain:
    """Instances are known by their numbers; ``together`` holds sets that share a fold."""

    bags: dict = field(default_factory=dict)
    labels: dict = field(default_factory=dict)
    marks: dict = field(default_factory=dict)
    classes: set = field(default_factory=set)
    background: str | None = None
    colours: dict = field(default_factory=dict)
    together: list = field(default_factory=list)

    def know(self, names):
        if "good" in set(names) - self.classes and self.background is None:
            self.background = "good" if "none" not in self.classes else None
        self.classes |= set(names)

    def label(self, bag, label):
        self.know([] if label is None else [label] if isinstance(label, str) else label)
        if isinstance(label, dict):
            label = {name: count / sum(label.values()) for name, count in label.items()}
        self.labels[bag] = label

    def settle_sets(self):
        for bag, label in self.labels.items():
            if isinstance(label, frozenset):
                usual = self.classes & {"good", "none"}
                self.background = self.background or (usual.pop() if len(usual) == 1 else "none")
                self.classes.add(self.background)
                self.labels[bag] = label - {self.background} or frozenset({self.background})

    def rename(self, old, new):
        for bag, label in self.labels.items():
            if label == old or (isinstance(label, dict) and old in label and new is None):
                self.labels[bag] = new
            elif isinstance(label, dict) and old in label:
                label[new] = label.pop(old) + label.get(new, 0)
            elif isinstance(label, frozenset) and old in label:
                self.labels[bag] = (label | {new}) - {old, None} or None
        self.marks = {row: new if mark == old else mark for row, mark in self.marks.items()}
        self.background = new if self.background == old else self.background
        colour = self.colours.pop(old, None)
        if colour and new and new not in self.classes:
            self.colours[new] = colour
        self.classes = (self.classes | {new}) - {old, None}

    def regroup(self, moves, correcting=False):
        old, was = self.bags, self.labels
        home = {row: bag for bag, rows in old.items() for row in rows}
        self.bags = {}
        for row in sorted(home):
            if (bag := moves.get(row, home[row])) is not None:
                self.bags.setdefault(bag, []).append(row)
        self.labels = {
            bag: was[bag] if correcting else self._inferred(rows, home, old, was)
            for bag, rows in self.bags.items()
        }
        now = {row: self.labels[bag] for bag, rows in self.bags.items() for row in rows}
        singles = {r[0]: was[b] for b, r in old.items() if len(r) == 1 and isinstance(was[b], str)}
        lost = {row: label for row, label in singles.items() if now.get(row, label) != label}
        for row, label in (lost if correcting or not lost else singles).items():
            self.marks[row] = self.marks.get(row) or label
        if correcting:
            self.together = [rows - moves.keys() for rows in self.together]

    def _inferred(self, rows, home, old, was):
        sources = {home[row] for row in rows}
        clean = (self.background, {self.background}, {self.background: 1})
        if any(
            was[bag] is None or not (set(old[bag]) <= set(rows) or was[bag] in clean)
            for bag in sources
        ):
            return None
        labels = [was[home[row]] for row in rows]
        if all(label == labels[0] for label in labels):
            return copy.copy(labels[0])
        if all(isinstance(label, dict) for label in labels):
            names = set().union(*labels)
            return {n: sum(label.get(n, 0) for label in labels) / len(rows) for n in names}
        return frozenset().union(*labels) if {*map(type, labels)} == {frozenset} else None


class Machine(RuleBasedStateMachine):
    """Undo, redo and reopening, for any model."""

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.done, self.undone = [], []

    def teardown(self):
        self.project.close()
        shutil.rmtree(self.folder)

    def edit(self, edit):
        """Make the edit, and return the model for the rule to make it there too."""
        self.project.apply(edit)
        self.done, self.undone = [*self.done, copy.deepcopy(self.model)], []
        return self.model

    @rule(forwards=st.booleans(), steps=st.integers(1, 3))
    def undo_or_redo(self, forwards, steps):
        source, target = (self.undone, self.done) if forwards else (self.done, self.undone)
        for _ in range(steps):
            if source:
                assert self.project.redo() if forwards else self.project.undo()
                target.append(self.model)
                self.model = source.pop()

    @rule()
    def reopen(self):
        self.project.close()
        self.project = Project.open(self.project.path)
        self.done, self.undone = [], []
        assert self.project.undo() is None and self.project.redo() is None


class TableMachine(Machine):
    def __init__(self):
        super().__init__()
        self.project, self.model, self.made = Project.create(self.folder / "p.bagproj"), Plain(), 0
        self.add_data([3, 1, 1, 2, 2])

    def fresh(self):
        self.made += 10
        return self.made

    def pick(self, data, of_bags, least=1):
        """Positions in the project, and the names or numbers that are there."""
        found = content(self.project.dataset())
        keys = list(found) if of_bags else [row for _, rows in found.values() for row, _ in rows]
        picked = sorted(
            data.draw(st.sets(st.integers(0, len(keys) - 1), min_size=least, max_size=3))
        )
        return picked, [keys[position] for position in picked]

    def rows_of(self, bags):
        return [row for bag in bags for row in self.model.bags[bag]]

    def a_class(self, data):
        return data.draw(st.sampled_from(sorted(self.model.classes)))

    with_bags = precondition(lambda self: len(self.model.bags) > 1)
    with_classes = precondition(lambda self: self.model.classes)

    @rule(sizes=st.lists(st.integers(1, 2), min_size=1, max_size=4))
    def add_data(self, sizes):
        added = table(sizes, ["ash", "birch", "ash", None, "ash"][: len(sizes)], self.fresh())
        model = self.edit(edits.AddData(added))
        for bag, (label, rows) in content(added).items():
            model.bags[bag] = [row for row, _ in rows]
            model.label(bag, label)

    @with_bags
    @rule(data=st.data(), label=LABELS, imported=st.booleans())
    def label_bags(self, data, label, imported):
        positions, bags = self.pick(data, True)
        dataset, edit = self.project.dataset(), edits.LabelBags(positions, label)
        if imported and label is not None:
            given = [label if bag in bags else None for bag in dataset.bag_names]
            labels = Labels.build(dataset.bags.offsets, given)
            edit = edits.ImportLabels(replace(dataset, labels=labels, background=None))
        model = self.edit(edit)
        for bag in bags:
            model.label(bag, label)

    @with_bags
    @rule(data=st.data(), label=st.none() | NAMES)
    def label_instances(self, data, label):
        positions, rows = self.pick(data, False)
        model = self.edit(edits.LabelInstances(positions, label))
        model.know([label] if label else [])
        model.marks |= dict.fromkeys(rows, label)

    @rule(name=NAMES)
    def add_class(self, name):
        if name in self.model.classes:
            with pytest.raises(BagstudioError):
                self.project.apply(edits.AddClass(name))
        else:
            self.edit(edits.AddClass(name)).know([name])

    @with_classes
    @rule(data=st.data(), new=st.none() | NAMES)
    def rename_merge_or_delete_class(self, data, new):
        old = self.a_class(data)
        if new is None:
            self.edit(edits.DeleteClass(old)).rename(old, None)
        elif new not in self.model.classes:
            self.edit(edits.RenameClass(old, new)).rename(old, new)
        elif new != old:
            self.edit(edits.MergeClasses([old], new)).rename(old, new)

    @with_classes
    @rule(data=st.data(), recolour=st.booleans())
    def recolour_or_set_background(self, data, recolour):
        name, colour = self.a_class(data), f"#{self.fresh():06}"
        if recolour:
            self.edit(edits.RecolourClass(name, colour)).colours[name] = colour
        else:
            self.edit(edits.SetBackground(name)).background = name

    @with_bags
    @rule(data=st.data())
    def make_bags(self, data):
        rows = self.rows_of(self.project.dataset().bag_names)
        names = st.sampled_from([None, f"x{self.fresh()}", f"y{self.made}"])
        cells = data.draw(st.lists(names, min_size=len(rows), max_size=len(rows)))
        moves = {row: cell for row, cell in zip(rows, cells, strict=True) if cell}
        self.edit(edits.MakeBags(Texts.of(cells))).regroup(moves)

    @with_bags
    @rule(data=st.data(), way=st.sampled_from(["new", "move", "remove"]))
    def regroup_instances(self, data, way):
        positions, rows = self.pick(data, False)
        (bag, *_), (name, *_) = self.pick(data, True)
        edit, target = {
            "new": (edits.NewBag(positions, f"n{self.fresh()}"), f"n{self.made}"),
            "move": (edits.MoveInstances(positions, bag), name),
            "remove": (edits.RemoveInstances(positions), None),
        }[way]
        self.edit(edit).regroup(dict.fromkeys(rows, target), correcting=way != "new")

    @with_bags
    @rule(data=st.data(), way=st.sampled_from(["merge", "split", "remove", "rename", "group"]))
    def regroup_bags(self, data, way):
        positions, bags = self.pick(data, True, 2)
        rows, name, sizes = self.rows_of(bags), f"n{self.fresh()}", self.model.bags
        parts = {r: f"{b} #{n + 1}" for b in bags for n, r in enumerate(sizes[b]) if sizes[b][1:]}
        if way == "merge":
            self.edit(edits.MergeBags(positions, name)).regroup(dict.fromkeys(rows, name))
        elif way == "split" and parts and not set(parts.values()) & set(sizes):
            self.edit(edits.SplitBags(positions)).regroup(parts)
        elif way == "remove":
            self.edit(edits.RemoveBags(positions)).regroup(dict.fromkeys(rows), correcting=True)
        elif way == "rename":
            model = self.edit(edits.RenameBag(positions[0], name))
            model.bags[name], model.labels[name] = (
                model.bags.pop(bags[0]),
                model.labels.pop(bags[0]),
            )
        elif way == "group":
            cells = Texts.of(name if b in bags else None for b in self.project.dataset().bag_names)
            self.edit(edits.SetGroups(cells)).together = [set(rows)]

    @invariant()
    def the_project_and_its_file_agree_with_the_model(self):
        model = self.model
        model.settle_sets()
        for dataset in (self.project.dataset(), snapshot(self.project.path).dataset):
            found = content(dataset)
            assert (set(dataset.classes), dataset.background) == (model.classes, model.background)
            assert found.keys() == model.bags.keys()
            for bag, (label, rows) in found.items():
                wanted = model.labels[bag]
                assert label == (pytest.approx(wanted) if isinstance(wanted, dict) else wanted)
                assert rows == [(row, model.marks.get(row)) for row in model.bags[bag]]
            for rows in model.together:
                held = [n for n, bag in enumerate(found) if rows & set(model.bags[bag])]
                assert len({dataset.bags.groups[bag] for bag in held}) <= 1
        assert model.colours.items() <= self.project.colours.items()


class ImageMachine(Machine):
    """The model gives a bag and a label to each block of 16 pixels; no tile spans two."""

    CELLS = st.tuples(st.integers(0, 1), st.integers(0, 3), st.integers(0, 2))

    def __init__(self):
        super().__init__()
        self.project = project_of(self.folder, photos(self.folder / "photos", ["a.png", "b.png"]))
        blocks = [(image, x, y) for image in range(2) for x in range(4) for y in range(3)]
        self.model = {block: ["ab"[block[0]] + ".png", None] for block in blocks}

    def cells(self, dataset):
        boxes = dataset.bags.boxes[:, :2] // 16
        return [
            (int(f), int(x), int(y)) for f, (x, y) in zip(dataset.bags.frames, boxes, strict=True)
        ]

    def shape(self, cell, label=None):
        return rectangle(16 * cell[1], 16 * cell[2], 16 * cell[1] + 16, 16 * cell[2] + 16, label)

    @rule(cell=CELLS, label=st.none() | NAMES, way=st.sampled_from(["one", "many", "rows"]))
    def paint(self, cell, label, way):
        rows = [row for row, at in enumerate(self.cells(self.project.dataset())) if at == cell]
        edit = {
            "one": edits.AddShape(cell[0], self.shape(cell, label)),
            "many": edits.AddShapes({cell[0]: [self.shape(cell, "ash"), self.shape(cell, label)]}),
            "rows": edits.LabelInstances(rows, label),
        }[way]
        if rows:
            self.edit(edit)[cell][1] = label

    @rule(image=st.integers(0, 1))
    def clear(self, image):
        for cell, entry in self.edit(edits.RemoveShapes(image)).items():
            entry[1] = None if cell[0] == image else entry[1]

    @rule(cell=CELLS.filter(lambda cell: cell[1:] != (3, 2)), remove=st.booleans())
    def take_out(self, cell, remove):
        rows = [row for row, at in enumerate(self.cells(self.project.dataset())) if at == cell]
        name = f"region {self.project.revision}"
        if rows and remove:
            del self.edit(edits.RemoveInstances(rows))[cell]
        elif rows:
            self.edit(edits.BagFromRegion(cell[0], self.shape(cell), name))[cell][0] = name

    @rule(tile=st.sampled_from([4, 8, 16]))
    def retile(self, tile):
        self.edit(edits.SetRecipe(self.project.dataset().recipe.having(tile=tile)))

    @rule()
    def move_the_images(self):
        photos_at = next(path for path in self.folder.iterdir() if path.is_dir())
        photos_at.rename(self.folder / f"{photos_at.name}x")
        self.edit(edits.Relink(find_moved(self.project.dataset(), self.folder)))
        self.reopen()

    @invariant()
    def every_tile_has_the_bag_and_label_of_its_block(self):
        for dataset in (self.project.dataset(), snapshot(self.project.path).dataset):
            names, cells = (*dataset.classes, None), self.cells(dataset)
            assert len(cells) == len(self.model) * (16 // image_options(dataset.recipe).tile) ** 2
            for cell, bag, code in zip(
                cells, dataset.bags.bag_of, dataset.labels.instances, strict=True
            ):
                assert self.model[cell] == [dataset.bag_names[bag], names[code]]


TestTables = TableMachine.TestCase
TestTables.settings = settings(max_examples=EXAMPLES, stateful_step_count=25)
TestImages = ImageMachine.TestCase
TestImages.settings = settings(max_examples=EXAMPLES // 3, stateful_step_count=15)
