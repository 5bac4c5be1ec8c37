"""The confusion matrix. A click on a cell lists its bags."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from bagstudio.core.arrays import Array
from bagstudio.core.thresholds import Thresholds
from bagstudio.evaluate.curves import confusion, grade_confusion
from bagstudio.evaluate.held_out import Cases, HeldOutRound
from bagstudio.gui.panels.results.page import ResultsPage, cell, mark_outdated, plain_table
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.text import ElidedLabel

_MAX_CLASSES = 60


class ConfusionPage(ResultsPage):
    title = "Confusion"
    has_levels = True
    least_height = 240

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.table = plain_table("Confusion matrix")
        self.table.verticalHeader().show()
        self.table.verticalHeader().setDefaultSectionSize(26)
        self.table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignCenter)
        self.table.cellClicked.connect(self._list_bags)
        self.table.cellActivated.connect(self._list_bags)
        self.body.addWidget(self.table, 1)
        self.note = ElidedLabel(role="muted")
        self.body.addWidget(self.note)
        self._cases: Cases | None = None
        self.follow(session.evaluation_changed, session.thresholds_changed, theme.watcher().changed)

    def suits_labels(self) -> bool:
        return self.session.quantity in (None, "grade")

    def refresh(self) -> None:
        evaluation = self.session.evaluation
        if evaluation is None:
            self.say(self.why_no_score())
        elif (counts := grade_confusion(evaluation.first_round)) is not None:
            self._cases = None
            self._fill(evaluation.first_round.labels.grades, counts)
        elif evaluation.prediction.estimates:
            self.say("A confusion matrix needs classes or grades. Train again.")
        else:
            self.compute(
                _cases, evaluation.first_round, self.level, self.session.thresholds, then=self._show
            )

    def _show(self, cases: Cases) -> None:
        assert self.session.evaluation is not None
        classes, self._cases = self.session.evaluation.first_round.classes, cases
        counts = confusion(cases)
        if counts is None or len(classes) > _MAX_CLASSES:
            limit = f", of at most {_MAX_CLASSES} classes" if counts is not None else ""
            self.say(f"A confusion matrix needs held-out {self.level}s with one class each{limit}.")
            return
        self._fill(classes, counts)

    def _fill(self, classes: Sequence[str], counts: Array) -> None:
        self.say("")
        stale = self.session.evaluation_stale
        self.note.setText(mark_outdated("Held out. Click a number to list its bags.", stale))
        look, table = theme.current(), self.table
        table.setRowCount(len(classes))
        table.setColumnCount(len(classes))
        table.setHorizontalHeaderLabels([f"called {name}"[:30] for name in classes])
        table.setVerticalHeaderLabels([f"truly {name}"[:30] for name in classes])
        for (row, column), number in np.ndenumerate(counts):
            item, shade = cell(f"{number:,}"), QColor(look.good if row == column else look.danger)
            shade.setAlphaF(0.12 + 0.4 * number / counts[row].sum() if number else 0)
            item.setBackground(shade)
            item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
            table.setItem(row, column, item)
        table.resizeColumnsToContents()

    def _list_bags(self, row: int, column: int) -> None:
        evaluation, cases, dataset = self.session.evaluation, self._cases, self.session.dataset
        if evaluation is not None and (grades := evaluation.first_round.labels.grades):
            bags, given, found = evaluation.first_round.numbers
            if len(bags := bags[(given == row) & (found == column)]):
                self.session.set_bag_filter(f"{grades[row]}, called {grades[column]}", bags)
            return
        if evaluation is None or cases is None or dataset is None:
            return
        bags = np.unique(cases.bags[cases.wanted[:, row] & cases.called[:, column]])
        if (sets := evaluation.sets) is not None:
            held = np.repeat(np.isin(np.arange(len(sets.names)), bags), np.diff(sets.offsets))
            bags = np.unique(dataset.bags.bag_of[sets.rows[held]])
        if len(bags):
            classes = evaluation.first_round.classes
            self.session.set_bag_filter(f"{classes[row]}, called {classes[column]}", bags)


def _cases(held_out: HeldOutRound, level: str, thresholds: Thresholds) -> Cases:
    prediction = replace(held_out.prediction, thresholds=thresholds)
    return replace(held_out, prediction=prediction).cases(level)
