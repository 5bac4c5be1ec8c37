"""The old and the new model side by side, before one replaces the other."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QHeaderView,
    QTreeWidgetItem,
    QWidget,
)

from bagstudio.core.nouns import Nouns
from bagstudio.core.words import rounded
from bagstudio.evaluate.succession import Succession
from bagstudio.gui.option_names import in_window
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.basic import plain_list
from bagstudio.gui.widgets.layouts import USUAL, vbox
from bagstudio.gui.widgets.text import label, tooltip
from bagstudio.model.identity import model_id
from bagstudio.workflow.review.teach import Lesson

_METHOD = (
    "No model is judged on a bag that it learned from ({}). Reviewing only the mistakes flatters "
    "the new model, so look at the earlier bags too."
)


class LessonDialog(QDialog):
    """Compares the old model with the new one, and asks which to use.

    ``decided`` says whether the new model is to be used. Cancel changes nothing.
    """

    decided = Signal(bool)

    def __init__(self, lesson: Lesson, nouns: Nouns, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Teach the model")
        self.setMinimumWidth(680)
        found = lesson.comparison
        said = nouns.say(found.conclusion()) if found else "The two models could not be compared."
        self.conclusion = label(said, "heading", wrap=True)
        note = nouns.say(_METHOD).format(found.split) if found else in_window(lesson.problem)
        corrected = f", and corrects {lesson.corrected:,} that it has" * bool(lesson.corrected)
        effect = (
            f"Either choice adds {nouns.count_bags(lesson.added)} to the project "
            f"{lesson.project.stem}{corrected}. You can go back under Model > Kept models."
        )
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.rejected.connect(self.reject)
        self.use_new, self.keep_old = (
            buttons.addButton(text, QDialogButtonBox.ButtonRole.AcceptRole)
            for text in ("Use the new model", "Keep the old model")
        )
        better = found is None or found.mended >= found.broken
        (self.use_new if better else self.keep_old).setDefault(True)
        self.use_new.clicked.connect(self._decide)
        self.keep_old.clicked.connect(self._decide)
        parts = [self.conclusion, _side_by_side(lesson, nouns), label(note, "muted", wrap=True)]
        if found and found.changes:
            parts.append(_changes(found, nouns))
        vbox(*parts, label(effect, wrap=True), buttons, on=self, spacing=12, margins=USUAL)

    def _decide(self) -> None:
        use_new = self.sender() is self.use_new
        self.accept()
        self.decided.emit(use_new)


def _side_by_side(lesson: Lesson, nouns: Nouns) -> QWidget:
    table, found = QWidget(), lesson.comparison
    grid = QGridLayout(table)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setHorizontalSpacing(24)
    for column, (age, model) in enumerate((("Old", lesson.old), ("New", lesson.new)), 1):
        cut = model.thresholds.bag
        about = model_id(model) + ("" if cut is None else f", threshold {rounded(cut, 2)}")
        grid.addWidget(label(f"{age} model", "heading"), 0, column)
        grid.addWidget(label(about, "muted"), 1, column)
    groups = {"Reviewed bags": found.added, "Earlier bags": found.earlier} if found else {}
    for title, measures in groups.items():
        if measures:
            grid.addWidget(label(nouns.say(title), "heading"), grid.rowCount(), 0)
        for measure in measures:
            row, change = grid.rowCount(), {1: ", better", 0: "", -1: ", worse"}[measure.gain]
            grid.addWidget(label(nouns.say(measure.title)), row, 0)
            grid.addWidget(label(measure.old), row, 1)
            grid.addWidget(label(measure.new + change, "warning" * (measure.gain < 0)), row, 2)
    return table


def _changes(found: Succession, nouns: Nouns) -> QWidget:
    headings = [nouns.say("Bag"), "Label", "Old", "New"]
    rows = plain_list(nouns.say("Bags on which the models differ"), headings)
    rows.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    rows.header().setStretchLastSection(False)
    rows.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    rows.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    for change in found.changes:
        item = QTreeWidgetItem(rows, list(change[:4]))
        item.setToolTip(0, tooltip(change.bag))
        colours = theme.current()
        item.setForeground(3, QColor(colours.good if change.mended else colours.danger))
    return rows
