"""The tab Explain: which columns matter, rates by subgroup, and the reasons for one instance."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QFrame, QStackedWidget, QWidget

from bagstudio.evaluate.explain.explanation import Explanation
from bagstudio.evaluate.explain.subgroups import subgroup_columns
from bagstudio.export.explanation.charts import feature_chart, push_chart, rate_chart
from bagstudio.export.explanation.files import write_explanation
from bagstudio.gui.dialogs.messages import ask_path
from bagstudio.gui.option_names import in_window
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.base import View
from bagstudio.gui.views.explain.examples import ExampleCards
from bagstudio.gui.views.explain.picture import ChartPicture, Drawing
from bagstudio.gui.views.explain.state import STOPPED, Explaining
from bagstudio.gui.widgets.basic import button, combo, refill, styled
from bagstudio.gui.widgets.layouts import STRETCH, hbox, scrolling, vbox
from bagstudio.gui.widgets.text import enable, label, show_text
from bagstudio.media.lookup import medium_of
from bagstudio.workflow.live.tasks import on_dataset

COLUMNS, RATES, INSTANCE = "Which columns matter", "Rates by subgroup", "Why this instance"


class ExplainView(View):
    opened = Signal()
    """An example is to be shown in its place."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.explaining = Explaining(session, self)
        self.question, self.column = combo("What to explain"), combo("The column to give rates by")
        self.of = combo("The class to give rates of")
        self.copy = button("Copy", tip="Copy the chart, to paste into a document or a message")
        self.save = button("Save…", tip="Save the chart as PNG or SVG")
        self.export = button("Export…")
        self.again = button("Try again")
        self.message, self.note = label(role="muted", wrap=True), label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.note.setContentsMargins(16, 0, 16, 8)
        self.chart, self.examples = ChartPicture(), ExampleCards(session)
        self._waiting, sheet = QWidget(), styled(QFrame(), "panel")
        again = hbox(STRETCH, self.again, STRETCH)
        vbox(STRETCH, self.message, again, STRETCH, on=self._waiting, margins=(12, 12, 12, 12))
        vbox(self.chart, self.note, STRETCH, on=sheet, spacing=0)
        self._sheet, self.pages = scrolling(sheet), QStackedWidget()
        for page in (self._waiting, self._sheet, self.examples):
            self.pages.addWidget(page)
        choices = (self.question, 3), (self.column, 2), (self.of, 2)
        bar = hbox(
            *choices, STRETCH, self.copy, self.save, self.export, spacing=4, margins=(8, 6, 8, 4)
        )
        vbox(bar, (self.pages, 1), on=self, spacing=0)
        for box in (self.question, self.column, self.of):
            box.setMaximumWidth(220)
        # The views share one least width, which must not depend on this row.
        self.setMinimumWidth(300)
        self.copy.clicked.connect(self.chart.copy)
        self.save.clicked.connect(self.chart.ask_where)
        self.export.clicked.connect(self._ask_folder)
        self.again.clicked.connect(self._try_again)
        self.examples.chosen.connect(self._open)
        self.follow(self.question.activated, self.column.activated, self.of.activated)
        self.follow(self.explaining.changed, session.model_changed, session.labels_changed)
        self.follow(session.current_bag_changed, session.instances_changed, session.encoded_changed)
        self.follow(session.thresholds_changed)
        self._offered = False
        self._shown = Explanation()

    def forget(self) -> None:
        self.explaining.forget()
        self.examples.cards.clear()
        self._offered = False

    def hideEvent(self, event: QHideEvent) -> None:
        self.explaining.pause()

    def refresh(self) -> None:
        if self.session.dataset is None or not self.isVisible():
            return
        self._offer_choices()
        question = self.question.currentText()
        self.column.setVisible(question == RATES)
        self.of.setVisible(question == RATES and self.of.count() > 1)
        show = {COLUMNS: self._show_columns, RATES: self._show_rates, INSTANCE: self._show_instance}
        why_not = self._why_not() or show[question]()
        if why_not:
            self.message.setText(why_not)
            self.again.setVisible(why_not == STOPPED)
            self.pages.setCurrentWidget(self._waiting)
        for widget in (self.copy, self.save):
            widget.setEnabled(self.pages.currentWidget() is self._sheet)
        enable(self.export, why_not, "Write this to a folder as tables, a chart and a web page")

    def _offer_choices(self) -> None:
        dataset = self.session.dataset
        if dataset is not None and not self._offered:
            self._offered, columns = True, subgroup_columns(dataset)
            rates = [RATES] * bool(columns)
            encoded = medium_of(dataset).is_encoded
            refill(self.question, [INSTANCE, *rates] if encoded else [COLUMNS, *rates, INSTANCE])
            refill(self.column, columns)

    def _why_not(self) -> str:
        session = self.session
        if session.dataset is not None and not session.encoded.all():
            return f"Wait until all {medium_of(session.dataset).inputs_noun} are encoded."
        if session.results.final is not None and session.results.shown is not None:
            return ""
        return (
            session.training.why_not()
            or "Press Train. Then this tab says why the model answers as it does."
        )

    def _show_columns(self) -> str:
        if isinstance(whole := self.explaining.whole(), str):
            return whole
        self._shown = replace(whole, outcome=None)
        notes = " ".join(map(in_window, whole.notes))
        return self._show_chart(partial(feature_chart, whole), whole.headline(), notes)

    def _show_rates(self) -> str:
        if isinstance(by_class := self.explaining.rates(self.column.currentText()), str):
            return by_class
        refill(self.of, [rates.of for rates in by_class])
        self.of.setVisible(len(by_class) > 1)
        self._shown, rates = Explanation(rates=tuple(by_class)), by_class[self.of.currentIndex()]
        return self._show_chart(partial(rate_chart, rates), rates.conclusion)

    def _show_instance(self) -> str:
        if isinstance(reasons := self.explaining.reasons(), str):
            return reasons
        self._shown, dataset = Explanation(instances=(reasons,)), self.session.dataset
        if dataset is not None and medium_of(dataset).is_encoded:
            self.examples.show_reasons(reasons)
            self.pages.setCurrentWidget(self.examples)
            return ""
        hint = "This is the bag's strongest instance. Select another in the Table or the Scatter."
        hint *= not len(self.session.selected_instances)
        return self._show_chart(partial(push_chart, reasons), reasons.title, hint)

    def _show_chart(self, drawing: Drawing, description: str, note: str = "") -> str:
        self.pages.setCurrentWidget(self._sheet)
        self.chart.show_chart(drawing, description)
        show_text(self.note, note)
        return ""

    def _try_again(self) -> None:
        self.explaining.forget()
        self.outdate()

    def _open(self, row: int) -> None:
        self.session.focus_instance(row)
        self.opened.emit()

    def _ask_folder(self) -> None:
        ask_path(self, "Export the explanation", self._export, folder=True)

    def _export(self, folder: Path) -> None:
        session = self.session
        job = on_dataset, session.source(), write_explanation, session.model, self._shown, folder
        session.run("read", *job, title="Exporting", key=(self, folder), on_done=self._exported)

    def _exported(self, files: list[Path]) -> None:
        show_text(self.note, f"Wrote {files[-1]}, with its tables and charts beside it.")
        self.examples.hint.setText(self.note.text())
