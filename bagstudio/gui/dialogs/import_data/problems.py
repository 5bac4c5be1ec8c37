"""What a reading gave: the counts, and the problems and notes."""

from itertools import zip_longest
from pathlib import Path
from typing import cast

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QPlainTextEdit, QPushButton, QTreeWidgetItem, QWidget

from bagstudio.core.messages import Option
from bagstudio.core.words import counted, listed
from bagstudio.formats.labels.labels_file import LabelsReport
from bagstudio.formats.preview import Counts, ImportPreview
from bagstudio.formats.table.table import TableError
from bagstudio.gui.option_names import IMPORT_TITLES, button_title, in_window
from bagstudio.gui.widgets.basic import named, plain_list
from bagstudio.gui.widgets.layouts import STRETCH, hbox, vbox
from bagstudio.gui.widgets.text import caption, label, show_text, tooltip

_MOST_CLASSES = 8
_MOST_FIXES = 4


def headline(counts: Counts) -> str:
    sizes = ((counts.bags, "bag"), (counts.instances, "instance"), (counts.features, "feature"))
    return " · ".join(counted(number, noun) for number, noun in sizes if number)


def details(counts: Counts, report: LabelsReport | None) -> str:
    lines = []
    if counts.bags == counts.instances and counts.features:
        lines += ["Each row is a bag of its own. If rows belong together, choose Bags above.", ""]
    if counts.labelled:
        lines.append(f"{counts.labelled:,} of {counted(counts.bags, 'bag')} have {counts.kind}:")
        classes = [] if counts.span else list(counts.classes.items())
        lines += [f"    {counts.span}"] * bool(counts.span)
        lines += [
            f"    {name[:40]}: {counted(bags, 'bag')}" for name, bags in classes[:_MOST_CLASSES]
        ]
        if len(classes) > _MOST_CLASSES:
            lines.append(f"    and {len(classes) - _MOST_CLASSES:,} more")
        if counts.label_kind == "class" and all(map(str.isdecimal, counts.classes)):
            where = IMPORT_TITLES["label_kind"]
            lines.append(f"If these are grades, counts or measurements, say so under “{where}”.")
    elif not counts.labelled_instances:
        lines.append("No labels yet. Choose a column or a file, or label bags in the window.")
    if counts.labelled_instances:
        lines.append(f"{counted(counts.labelled_instances, 'instance')} with a label of their own")
    if counts.groups:
        lines.append(f"{counted(counts.groups, 'group')}, by {counts.group_source}")
    if counts.links:
        lines.append(counted(counts.links, "link"))
    if report is not None:
        lines += [
            "",
            f"The labels file matches {counted(report.matched, 'bag')} by '{report.key}'.",
        ]
        for names, noun, what in (
            (report.bags_without_row, "bag", "not in the file"),
            (report.rows_without_bag, "row", "without a bag"),
            (report.changed, "bag", "with another label before"),
        ):
            if names:
                lines.append(f"{counted(len(names), noun)} {what}: {listed(names, 200)}")
    return "\n".join(lines)


class ProblemList(QWidget):
    """The error with each of its places and its ways out, or else the notes."""

    place_chosen = Signal(object, object)
    fix_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._preview = ImportPreview()
        self._offered: list[Option] = []
        self.message = label(role="error", wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.question = label(role="warning", wrap=True)
        self.problems = plain_list("Problems", ["File", "Row", "Column", "Problem"])
        self.problems.setUniformRowHeights(True)
        self.problems.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.problems.currentItemChanged.connect(self._point)
        self.notes = named(QPlainTextEdit(readOnly=True), "Notes")
        self.fixes = [QPushButton(autoDefault=False) for _ in range(_MOST_FIXES)]
        for button in self.fixes:
            button.clicked.connect(self._fix)
        fixes = hbox(*self.fixes, STRETCH)
        vbox(self.message, self.question, fixes, self.problems, self.notes, on=self)
        self.problems.setMaximumHeight(8 * self.fontMetrics().height())
        self.notes.setMaximumHeight(5 * self.fontMetrics().height())
        self.show_preview(self._preview)

    def show_preview(self, preview: ImportPreview) -> None:
        self._preview = preview
        error, self._offered = preview.error, []
        message = in_window(error.message) if error else ""
        parts = error.message.parts if error else ()
        options = (part for part in parts if isinstance(part, Option) and button_title(part))
        self._offered = list(options)[:_MOST_FIXES]
        if isinstance(error, TableError):
            remedy = "Correct the file, or choose a way out." if self._offered else error.remedy
            message = f"{counted(error.total, 'problem')}. {in_window(remedy)}"
        elif error and len(self._offered) > 1:
            message = f"{error.args[0]} Choose here, or under “{IMPORT_TITLES['label']}”."
        show_text(self.message, message)
        possible = preview.possible_labels
        self._offered += [Option("label", name) for name in possible]
        question = f"Is the label among the features? Each bag has one value of {listed(possible)}."
        question = question if possible else ""
        if preview.fitting is not None:
            self._offered = [Option("as_", preview.fitting), *self._offered][:_MOST_FIXES]
            question = f"This looks like {preview.fitting}s. {question}".strip()
        show_text(self.question, question)
        self.problems.clear()
        for problem in preview.problems:
            file = Path(problem.file).name
            cells = [file, str(problem.row or ""), problem.column or "", problem.text]
            QTreeWidgetItem(self.problems, cells).setToolTip(3, tooltip(problem.text))
        self.problems.setVisible(bool(preview.problems))
        for button, option in zip_longest(self.fixes, self._offered):
            title = button_title(option) if option else ""
            shown = self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideMiddle, 260)
            button.setText(caption(shown))
            button.setVisible(bool(title))
        self.notes.setPlainText("\n".join(map(in_window, preview.notes)))
        self.notes.setVisible(bool(preview.notes))

    def _point(self, item: QTreeWidgetItem | None) -> None:
        if item is not None:
            problem = self._preview.problems[self.problems.indexOfTopLevelItem(item)]
            self.place_chosen.emit(problem.row, problem.column)

    def _fix(self) -> None:
        self.fix_chosen.emit(self._offered[self.fixes.index(cast(QPushButton, self.sender()))])
