"""The controls of each way to make bags or groups."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QDoubleSpinBox,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QSpinBox,
    QWidget,
)

from bagstudio.gui.widgets.basic import named
from bagstudio.gui.widgets.layouts import form_on
from bagstudio.gui.widgets.text import label
from bagstudio.project.bagging import rules
from bagstudio.project.bagging.units import Units, column_names, path_of

# Enough names to see how the files are laid out, and few enough to look at without a pause.
SAMPLED_NAMES = 2000
LISTED_COLUMNS = 2000
# What a window's length may be counted in, and how many of each make a day.
MEASURES = {"Days, or the column's units": 1, "Hours": 24, "Minutes": 1440}


class RulePage(QWidget):
    """The controls of one way to make bags or groups.

    ``why_not`` says why this way does not fit the data, if it does not.
    """

    changed = Signal()
    title = ""
    why_not = ""

    def __init__(self, explanation: str) -> None:
        super().__init__()
        self.form = form_on(self)
        self.form.addRow(label(explanation, "muted", wrap=True))

    def rule(self) -> rules.Rule | None:
        return None

    def _number(self, caption: str, value: int, most: int) -> QSpinBox:
        box = named(QSpinBox(minimum=1, maximum=max(most, 1), value=value), caption)
        box.valueChanged.connect(self.changed)
        self.form.addRow(caption, box)
        return box

    def _choice(self, caption: str) -> QComboBox:
        box = named(QComboBox(minimumContentsLength=12), caption)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.currentTextChanged.connect(self.changed)
        self.form.addRow(caption, box)
        return box


class NothingPage(RulePage):
    title = "Nothing"

    def __init__(self) -> None:
        super().__init__("Every bag stands alone, and any two may be split between folds.")


class ColumnsPage(RulePage):
    title = "Columns"

    def __init__(self, units: Units) -> None:
        super().__init__("Those with the same values in the ticked columns go together.")
        self.columns = named(QListWidget(), "Columns")
        self.columns.setUniformItemSizes(True)
        for name in column_names(units.dataset)[:LISTED_COLUMNS]:
            item = QListWidgetItem(name, self.columns)
            item.setData(Qt.ItemDataRole.UserRole, name)
            used = units.of_bags and name == units.dataset.group_source
            item.setCheckState(Qt.CheckState.Checked if used else Qt.CheckState.Unchecked)
        self.columns.itemChanged.connect(self.changed)
        self.form.addRow(self.columns)
        self.why_not = "" if self.columns.count() else "No columns. A labels file can bring some."

    def rule(self) -> rules.Rule:
        items = map(self.columns.item, range(self.columns.count()))
        ticked = (item for item in items if item.checkState() == Qt.CheckState.Checked)
        return rules.ByColumns(tuple(item.data(Qt.ItemDataRole.UserRole) for item in ticked))


class FoldersPage(RulePage):
    title = "Folders"

    def __init__(self, units: Units) -> None:
        super().__init__("The files in one folder go together.")
        names = units.files().values
        paths = map(path_of, names[:: len(names) // SAMPLED_NAMES + 1])
        deepest = max((path.parent.parts for path in paths), key=len)
        self.level = self._choice("Folder")
        self.level.addItem("The one that holds the file")
        for depth in range(1, len(deepest)):
            self.level.addItem(f"Level {depth}, such as {'/'.join(deepest[:depth])}", depth)
        self.why_not = "" if deepest else "The data has no subfolders."

    def rule(self) -> rules.Rule:
        return rules.ByFolder(self.level.currentData())


class PatternPage(RulePage):
    title = "Part of the name"

    def __init__(self, units: Units) -> None:
        super().__init__("Those whose names share a part, such as a patient's number, go together.")
        first = units.files().values[0]
        self.part = self._choice("Part")
        self.pattern = self._choice("Pattern")
        self.pattern.setEditable(True)
        self.part.currentIndexChanged.connect(self.pattern.setCurrentIndex)
        for pattern, part in rules.suggested_patterns(first):
            self.pattern.addItem(pattern)
            self.part.addItem(f"“{part}” of {path_of(first).name}")
        self.pattern.activated.connect(self.part.setCurrentIndex)
        help = (
            "In a pattern, * is any text, ? one character and # a number. Brackets mark the part."
        )
        self.form.addRow(label(help, "muted", wrap=True))

    def rule(self) -> rules.Rule:
        return rules.ByPattern(self.pattern.currentText())


class WindowsPage(RulePage):
    title = "Windows along an order"

    def __init__(self, units: Units) -> None:
        super().__init__("Neighbours in time, or in any other order, go together.")
        self.column = self._choice("Order")
        self.column.addItem("As in the input")
        for name in column_names(units.dataset)[:LISTED_COLUMNS]:
            self.column.addItem(name, name)
        self.length = named(QDoubleSpinBox(decimals=0, minimum=1, maximum=1e12, value=10), "Length")
        self.length.valueChanged.connect(self.changed)
        self.form.addRow("Length", self.length)
        self.measure = self._choice("Counted in")
        self.measure.addItem("Bags" if units.of_bags else "Instances")
        for title, in_a_day in MEASURES.items():
            self.measure.addItem(title, in_a_day)
        self.measure.currentIndexChanged.connect(self._fit_measure)

    def _fit_measure(self) -> None:
        fractions = self.measure.currentData() == 1
        self.length.setDecimals(4 * fractions)
        self.length.setMinimum(0.0001 if fractions else 1)

    def rule(self) -> rules.Rule:
        in_a_day = self.measure.currentData()
        size = self.length.value() / (in_a_day or 1)
        return rules.ByWindows(self.column.currentData(), size, in_a_day is not None)


class ClustersPage(RulePage):
    title = "Clusters"

    def __init__(self, units: Units) -> None:
        super().__init__("Those with similar features go together. No label is used.")
        self.count = self._number("Clusters", min(8, len(units)), min(len(units), 5000))

    def rule(self) -> rules.Rule:
        return rules.ByClusters(self.count.value())


class RandomPage(RulePage):
    title = "At random"

    def __init__(self, units: Units) -> None:
        super().__init__("They are shuffled and dealt out evenly.")
        self.members = self._number("Size", min(10, len(units)), len(units))
        self._seed = 0
        self.again = QPushButton("Shuffle again", autoDefault=False)
        self.again.clicked.connect(self._shuffle)
        self.form.addRow("", self.again)

    def _shuffle(self) -> None:
        self._seed += 1
        self.changed.emit()

    def rule(self) -> rules.Rule:
        return rules.AtRandom(self.members.value(), self._seed)


def pages_for(units: Units) -> list[RulePage]:
    kinds = (ColumnsPage, FoldersPage, PatternPage, WindowsPage, ClustersPage, RandomPage)
    return [kind(units) for kind in kinds]
