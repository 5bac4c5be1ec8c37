"""The table of held-out scores, and the stability of instance labels."""

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QTableWidgetItem

from bagstudio.core.words import counted
from bagstudio.evaluate.stability import Stability, stability
from bagstudio.gui.panels.results.page import ResultsPage, cell, mark_outdated, plain_table
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.text import ElidedLabel, enable, label, tooltip
from bagstudio.model.summary import MEANINGS, TITLES, interval_text

_SHOWN_CLASSES = 40
_PER_CLASS = {"recall": "found", "precision": "right"}
_STABILITY = (
    "Train several models, each without a part of the bags, and see how far they agree on the "
    "instances. It needs no truth."
)


class ScoresPage(ResultsPage):
    title = "Scores"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.split = ElidedLabel(role="muted")
        self.stability = QPushButton("Check stability")
        self.stability.setProperty("role", "flat")
        self.stability.clicked.connect(self._measure)
        self.table = plain_table("Held-out scores")
        self.note = label(role="warning", wrap=True)
        self._measured: tuple[object, str] = (None, "")
        foot = QHBoxLayout()
        foot.addWidget(self.split, 1)
        foot.addWidget(self.stability)
        self.body.addWidget(self.table, 1)
        self.body.addWidget(self.note)
        self.body.addLayout(foot)
        self.follow(session.evaluation_changed, session.training.changed, theme.watcher().changed)
        session.project_changed.connect(self._forget)

    def refresh(self) -> None:
        session, evaluation = self.session, self.session.evaluation
        self.say(self.why_no_score())
        if evaluation is None:
            return
        self.split.setText(mark_outdated(f"{evaluation.split}.", session.evaluation_stale))
        how = "To change which bags stay together, use Keep together in the Bags menu."
        self.split.setToolTip(tooltip(f"{self.split.text()}\n{how}"))
        stamp, measured = self._measured
        self.note.setText(measured if stamp == session.stamp else " ".join(evaluation.notes))
        self.note.setVisible(bool(self.note.text()))
        silent = evaluation.first_round.prediction.instance_values is None
        why_not = "This method says nothing about instances." if silent else self.why_not_long()
        enable(self.stability, why_not, _STABILITY)
        self._fill()

    def _forget(self) -> None:
        """Another project may have the same stamp."""
        self._measured = None, ""

    def _fill(self) -> None:
        assert self.session.evaluation is not None
        levels = {k: v for k, v in self.session.evaluation.levels.items() if v.count}
        rows: list[list[QTableWidgetItem]] = []
        for name, title in TITLES.items():
            scores = [level.scores.get(name) for level in levels.values()]
            if any(scores):
                rows.append([cell(title, MEANINGS[name])])
                for score in scores:
                    figure = f"{score.value:.3f}  {interval_text(score.interval)}" if score else ""
                    guess = "" if score is None or score.guess is None else f"{score.guess:.3f}"
                    tip = "In brackets: 95% of resamples of whole groups."
                    rows[-1] += [cell(figure, tip), _muted(guess)]
        names = dict.fromkeys(name for level in levels.values() for name in level.classes)
        for name in list(names)[:_SHOWN_CLASSES]:
            rows.append([cell(f"Class {name}"[:40], name)])
            for level in levels.values():
                figures = level.classes.get(name, {})
                parts = [(figures.get(key), word) for key, word in _PER_CLASS.items()]
                text = ", ".join(
                    f"{value:.0%} {word}" for value, word in parts if value is not None
                )
                tip = "Found: the recall. Right: the precision, when this class is called."
                rows[-1] += [cell(text, tip), cell("")]
        header = [
            text for k, v in levels.items() for text in (counted(v.count, k), "Constant guess")
        ]
        self.table.setColumnCount(1 + len(header))
        self.table.setRowCount(len(rows))
        self.table.setHorizontalHeaderLabels(["Held out", *header])
        for row, items in enumerate(rows):
            for column, item in enumerate(items):
                self.table.setItem(row, column, item)
        # Switching it on again is what stretches the column after a second filling.
        self.table.horizontalHeader().setStretchLastSection(False)
        self.table.resizeColumnsToContents()
        self.table.horizontalHeader().setStretchLastSection(True)

    def _measure(self) -> None:
        session, stamp = self.session, self.session.stamp

        def done(result: Stability) -> None:
            self._measured = stamp, result.describe()
            self.outdate()

        self.run_long(
            "Measuring stability", stability, session.settings, session.thresholds, on_done=done
        )


def _muted(text: str) -> QTableWidgetItem:
    item = cell(text, "What always giving the same answer would score.")
    item.setForeground(QColor(theme.current().muted))
    return item
