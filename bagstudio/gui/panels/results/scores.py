"""The table of held-out scores, and the stability of instance labels."""

from functools import partial

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableWidgetItem

from bagstudio.core.words import percent
from bagstudio.evaluate.intervals import Score
from bagstudio.evaluate.stability import Stability, stability
from bagstudio.gui.panels.results.page import (
    ResultsPage,
    cell,
    fill_table,
    mark_outdated,
    plain_table,
)
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.basic import button
from bagstudio.gui.widgets.layouts import hbox, vbox
from bagstudio.gui.widgets.text import ElidedLabel, enable, label, show_text, tooltip
from bagstudio.model.summary import (
    INTERVALS,
    MEANINGS,
    SIZE_GUESS,
    TITLES,
    finding_count,
    score_words,
)

_SHOWN_CLASSES = 40
_PER_CLASS = {"recall": "found", "precision": "right"}
_ONLY_BACKGROUND = "All labels are background, so this shows only false alarms. Misses are unknown."
_STABILITY = (
    "Train several models, each without a part of the bags, and see how far they agree on the "
    "instances. It needs no truth."
)


class ScoresPage(ResultsPage):
    title = "Scores"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.split = ElidedLabel(role="muted")
        self.stability = button("Check stability", "flat")
        self.stability.clicked.connect(self._measure)
        self.table = plain_table("Held-out scores")
        self.note = label(role="warning", wrap=True)
        self._measured: tuple[object, str] = (None, "")
        self.body.addLayout(vbox((self.table, 1), self.note, hbox((self.split, 1), self.stability)))
        self.follow(session.evaluation_changed, session.training.changed, theme.watcher().changed)
        self.follow(session.thresholds_changed)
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
        notes = _ONLY_BACKGROUND if evaluation.only_background else " ".join(evaluation.notes)
        show_text(self.note, measured if stamp == (session.stamp, session.thresholds) else notes)
        silent = evaluation.first_round.prediction.instance_values is None
        why_not = "This method says nothing about instances." if silent else self.why_not_long()
        enable(self.stability, why_not, _STABILITY)
        self.stability.setVisible(evaluation.prediction.estimated is None)
        self._fill()

    def whole_height(self) -> int:
        """The height at which the table shows all its rows."""
        table, margins = self.table, self.body.contentsMargins()
        rows = table.verticalHeader().length() + table.horizontalHeader().sizeHint().height()
        below = self.stability.sizeHint().height() + self.table.rowHeight(0)
        if self.note.text():
            below += self.note.heightForWidth(self.window().width() // 2)
        return rows + below + margins.top() + margins.bottom()

    def _forget(self) -> None:
        """Another project may have the same stamp."""
        self._measured = None, ""

    def _fill(self) -> None:
        assert self.session.evaluation is not None
        levels = {k: v for k, v in self.session.evaluation.levels.items() if v.count or v.scores}
        rows: list[list[QTableWidgetItem]] = []
        first = self.session.evaluation.main[1] if self.session.quantity else None
        for name, title in sorted(TITLES.items(), key=lambda item: item[0] != first):
            scores = [level.scores.get(name) for level in levels.values()]
            if any(scores):
                rows.append([cell(title, MEANINGS[name])])
                for level, score in zip(levels.values(), scores, strict=True):
                    text = score_words(name, score.value, score.interval) if score else ""
                    text += f", {count}" if (count := finding_count(level.findings, name)) else ""
                    rows[-1] += [
                        cell(text, INTERVALS),
                        _guesses(name, score) if score else cell(""),
                    ]
        names = dict.fromkeys(name for level in levels.values() for name in level.classes)
        for name in list(names)[:_SHOWN_CLASSES]:
            rows.append([cell(f"Class {name}"[:40], name)])
            for level in levels.values():
                figures = level.classes.get(name, {})
                parts = [(figures.get(key), word) for key, word in _PER_CLASS.items()]
                text = ", ".join(
                    f"{percent(value)} {word}" for value, word in parts if value is not None
                )
                tip = "Found: the recall. Right: the precision, when this class is called."
                rows[-1] += [cell(text, tip), cell("")]
        nouns = self.session.nouns
        count_of = {"bag": nouns.count_bags, "instance": nouns.count_instances}
        header = [
            text for k, v in levels.items() for text in (count_of[k](v.count), "Constant guess")
        ]
        fill_table(self.table, ["Held out", *header], rows)

    def _measure(self) -> None:
        session, stamp = self.session, (self.session.stamp, self.session.thresholds)

        def done(result: Stability) -> None:
            self._measured = stamp, result.describe()
            self.outdate()

        job = partial(stability, settings=session.settings, thresholds=session.thresholds)
        self.run_long("Measuring stability", job, on_done=done)


def _guesses(name: str, score: Score) -> QTableWidgetItem:
    tip = "What always giving the same answer would score."
    if score.size_guess is not None:
        text = f"{score_words(name, score.guess)}; size alone {score_words(name, score.size_guess)}"
        return cell(text, f"{tip}\n{SIZE_GUESS}")
    item = cell(score_words(name, score.guess), tip)
    item.setForeground(QColor(theme.current().muted))
    return item
