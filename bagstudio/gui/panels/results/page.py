"""What the tabs of the results panel share."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QLabel,
    QStackedLayout,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.basic import flat_table
from bagstudio.gui.widgets.layouts import vbox
from bagstudio.gui.widgets.text import label, tooltip
from bagstudio.media.lookup import medium_of
from bagstudio.workflow.live.tasks import on_dataset


def mark_outdated(text: str, outdated: bool) -> str:
    """Text about a result, with a prefix if the project has changed since."""
    return f"Before your last change: {text}" if outdated else text


class ResultsPage(QWidget):
    """A tab that is brought up to date only while it shows, and says why when it is empty."""

    title = ""
    has_levels = needs_classes = False
    least_height = 180

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.level = session, "bag"
        self.message: QLabel = label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setMargin(12)
        content = QWidget()
        self.body = vbox(on=content, spacing=4, margins=(10, 6, 10, 6))
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.message)
        self._stack.addWidget(content)
        self._dirty, self._request = True, 0
        session.training.changed.connect(self._renew_message)

    def suits_labels(self) -> bool:
        """Whether the tab has a meaning for the project's kind of label."""
        return self.session.quantity is None or not self.needs_classes

    def follow(self, *signals: SignalInstance) -> None:
        for signal in signals:
            signal.connect(self.outdate)

    def outdate(self) -> None:
        self._dirty = not self.isVisible()
        self._request += 1
        if not self._dirty:
            self.refresh()

    def _renew_message(self) -> None:
        """Why there is no score changes as training goes on."""
        if self.session.evaluation is None and self._stack.currentIndex() == 0:
            self.outdate()

    def refresh(self) -> None:
        raise NotImplementedError

    def showEvent(self, event: QShowEvent) -> None:
        if self._dirty:
            self.outdate()

    def say(self, why_empty: str) -> None:
        """Show this in place of the content, or with nothing to say, the content."""
        self.message.setText(why_empty)
        self._stack.setCurrentIndex(0 if why_empty else 1)

    def why_no_score(self) -> str:
        training = self.session.training
        if self.session.evaluation is not None:
            return ""
        if training.applied:
            return training.score_problem or "Label some of these bags to score the model on them."
        if training.follows_labels and not training.score_problem:
            return "The score follows in a moment, from bags that the model did not train on."
        usual = "Press Train. The score comes from bags that the model did not train on."
        return training.score_problem or training.why_not() or training.problem or usual

    def compute(
        self, function: Callable[..., Any], *args: Any, then: Callable[[Any], None]
    ) -> None:
        """Sorting a million instances would stall the window, so it is done on a thread."""
        self.session.io_thread.run(
            function, *args, on_done=partial(self._computed, self._request, then)
        )

    def _computed(self, request: int, then: Callable[[Any], None], result: Any) -> None:
        if request == self._request:
            then(result)

    def run_long(self, title: str, function: Callable[..., Any], *args: Any, **then: Any) -> None:
        """Run ``function(dataset, *args)`` in a worker; ``then`` are the callbacks of the job."""
        source = self.session.source()
        self.session.run(
            "score", on_dataset, source, function, *args, title=title, key=title, **then
        )

    def why_not_long(self) -> str:
        """Why nothing can be compared or measured yet."""
        if self.session.dataset is not None and not self.session.encoded.all():
            return f"Wait until all {medium_of(self.session.dataset).inputs_noun} are encoded."
        return self.session.training.why_not()


def plain_table(name: str) -> QTableWidget:
    """A compact read-only table."""
    table = QTableWidget()
    table.setShowGrid(False)
    flat_table(table, name, table.fontMetrics().height() + 5)
    table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
    table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
    table.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    table.horizontalHeader().setHighlightSections(False)
    return table


def cell(text: str, tip: str = "") -> QTableWidgetItem:
    item = QTableWidgetItem(text)
    item.setToolTip(tooltip(tip))
    return item


def fill_table(table: QTableWidget, header: list[str], rows: list[list[QTableWidgetItem]]) -> None:
    """Replace all cells, and fit the columns to them. The last one takes the spare width."""
    table.setColumnCount(len(header))
    table.setRowCount(len(rows))
    table.setHorizontalHeaderLabels(header)
    for row, items in enumerate(rows):
        for column, item in enumerate(items):
            table.setItem(row, column, item)
    # Switching it on again is what stretches the column after a second filling.
    table.horizontalHeader().setStretchLastSection(False)
    table.resizeColumnsToContents()
    table.horizontalHeader().setStretchLastSection(True)
