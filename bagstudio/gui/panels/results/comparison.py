"""The tabs that compare: methods on the same folds, and kinds of label."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QPushButton, QTableWidgetItem

from bagstudio.core.colours import default_colours
from bagstudio.evaluate.compare import Comparison, compare
from bagstudio.evaluate.label_study import Study
from bagstudio.gui.option_names import in_window
from bagstudio.gui.panels.results.chart import ChartRow
from bagstudio.gui.panels.results.page import (
    ResultsPage,
    cell,
    fill_table,
    mark_outdated,
    plain_table,
)
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.layouts import hbox
from bagstudio.gui.widgets.text import enable, label
from bagstudio.model.summary import score_words, title
from bagstudio.workflow.evaluate import compare_label_kinds

_SORT_KEY = Qt.ItemDataRole.UserRole
_RUNNING = "This trains many models, and can take minutes. The bottom line shows how far it is."


class _Figure(QTableWidgetItem):
    """Shows text, and sorts by a number."""

    def __init__(self, text: str, number: float) -> None:
        super().__init__(text)
        self.setData(_SORT_KEY, number)

    def __lt__(self, other: QTableWidgetItem) -> bool:
        return bool(self.data(_SORT_KEY) < other.data(_SORT_KEY))


class _RunPage(ResultsPage):
    """A tab whose result is made on request, under a line with its button."""

    button_text = job_title = invitation = ""
    least_height = 290

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.start = QPushButton(self.button_text)
        self.verdict = label(role="muted", wrap=True)
        self.body.addLayout(hbox(self.start, (self.verdict, 1)))
        self._verdict_text, self._revision = self.invitation, -1
        self.follow(session.labels_changed, session.encoded_changed, session.jobs.changed)
        session.dataset_changed.connect(self.forget)

    def forget(self) -> None:
        self._verdict_text, self._revision = self.invitation, -1

    def refresh(self) -> None:
        self.say("")
        running = self.session.jobs.find(self.job_title)
        why_not = _RUNNING if running else self.why_not_long()
        enable(self.start, why_not)
        outdated = self._revision not in (-1, self.session.revision)
        self.verdict.setText(why_not or mark_outdated(self._verdict_text, outdated))

    def conclude(self, revision: int, text: str) -> None:
        self._revision, self._verdict_text = revision, text
        self.outdate()


class ComparePage(_RunPage):
    title = "Compare"
    button_text = "Compare methods"
    job_title = "Comparing methods"
    invitation = "Scores every method that suits these labels, on the same folds."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.comparison: Comparison | None = None
        self.table = plain_table("Methods compared")
        self.table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.table.cellClicked.connect(self._clicked)
        self.table.cellActivated.connect(self._adopt)
        self.start.clicked.connect(self._run)
        self.body.addWidget(self.table, 1)

    def forget(self) -> None:
        super().forget()
        self.comparison = None
        self.table.setColumnCount(0)
        self.table.setRowCount(0)

    def _run(self) -> None:
        done = partial(self._show, self.session.revision)
        self.run_long(self.job_title, compare, self.session.settings, on_done=done)

    def _show(self, revision: int, comparison: Comparison) -> None:
        self.comparison, table, name = comparison, self.table, title(*comparison.key)
        rows = []
        for number, row in enumerate(comparison.rows):
            score, problem = row.scores.get(comparison.key), in_window(row.problem)
            method = cell(row.settings.method, row.name)
            method.setData(_SORT_KEY, number)
            figure = score_words(comparison.key[1], score.value, score.interval) if score else ""
            seconds = _Figure(f"{row.seconds:.1f}", row.seconds)
            use = cell("" if problem else "Use this")
            use.setForeground(self.palette().link())
            remark = cell(problem or "among the best" * row.leader, problem)
            rows.append([method, _Figure(figure, -number), seconds, use, remark])
        table.setSortingEnabled(False)
        fill_table(table, ["Method", name[0].upper() + name[1:], "Seconds", "", ""], rows)
        table.horizontalHeader().setSortIndicator(1, Qt.SortOrder.DescendingOrder)
        table.setSortingEnabled(True)
        table.resizeColumnsToContents()
        self.conclude(revision, comparison.verdict())

    def _clicked(self, row: int, column: int) -> None:
        if column == 3:
            self._adopt(row)

    def _adopt(self, row: int, _column: int = 0) -> None:
        item = self.table.item(row, 0)
        if self.comparison is not None and item is not None:
            chosen = self.comparison.rows[item.data(_SORT_KEY)]
            if not chosen.problem:
                self.session.set_settings(chosen.settings)
                self.session.training.train()


class StudyPage(_RunPage):
    title = "Label kinds"
    needs_classes = True
    button_text = "Compare kinds of label"
    job_title = "Comparing kinds of label"
    invitation = "Which labels are worth collecting? Tries each kind, derived from the truth."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.charts = ChartRow("Score against the number of labels, for each kind of label")
        self.start.clicked.connect(self._run)
        self.body.addWidget(self.charts, 1)

    def forget(self) -> None:
        super().forget()
        self.charts.show_charts([], str)

    def why_not_long(self) -> str:
        dataset = self.session.dataset
        if dataset is None or dataset.truth is None:
            return "This needs data with a truth: a column 'truth', or a folder 'masks'."
        return "" if self.session.encoded.all() else super().why_not_long()

    def _run(self) -> None:
        done, seed = partial(self._show, self.session.revision), self.session.settings.seed
        self.run_long(self.job_title, partial(compare_label_kinds, seed=seed), on_done=done)

    def _show(self, revision: int, study: Study) -> None:
        self.charts.show_charts(study.charts(), default_colours(study.arms, None).__getitem__)
        self.conclude(revision, f"Scored against the truth, in {study.split}.")
