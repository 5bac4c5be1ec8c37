"""Make bags and Keep together: choose a way on the left, see what it gives on the right."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QDialog,
    QHeaderView,
    QRadioButton,
    QStackedWidget,
    QTreeWidgetItem,
    QWidget,
)

from bagstudio.gui.dialogs.bagging.pages import NothingPage, RulePage, pages_for
from bagstudio.gui.dialogs.messages import accept_or_cancel
from bagstudio.gui.option_names import in_window
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.basic import plain_list
from bagstudio.gui.widgets.layouts import USUAL, hbox, vbox
from bagstudio.gui.widgets.text import enable, label
from bagstudio.gui.workers.lanes import Job
from bagstudio.project.bagging.plan import SHOWN, BaggingPlan, preview_bags, preview_groups
from bagstudio.project.bagging.rules import ByColumns
from bagstudio.project.bagging.units import Units

PAUSE_MS = 150


class RuleDialog(QDialog):
    """Applies exactly the edit whose preview is on screen."""

    def __init__(
        self,
        session: Session,
        parent: QWidget | None,
        pages: list[RulePage],
        words: tuple[str, str],
        headings: list[str],
    ) -> None:
        super().__init__(parent)
        title, introduction = words
        self.setWindowTitle(title)
        self.resize(880, 560)
        self.session, self.pages = session, pages
        self.preview: BaggingPlan | None = None
        self._job: Job | None = None
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self._start)

        self.ways, self._stack = QButtonGroup(self), QStackedWidget()
        for number, page in enumerate(pages):
            way = QRadioButton(page.title)
            enable(way, page.why_not)
            self.ways.addButton(way, number)
            self._stack.addWidget(page)
            page.changed.connect(self.outdate)
        heading = label("Go by", "heading")
        self.choices = vbox(heading, *self.ways.buttons(), 8, (self._stack, 1), spacing=6)
        self.ways.idToggled.connect(self._choose)

        self.summary = label("", "heading", wrap=True)
        self.table = plain_list("Preview", headings)
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.notes = label("", "warning", wrap=True)
        buttons, self.ok = accept_or_cancel(self, title)
        self.ok.setProperty("role", "primary")

        outcome = vbox(self.summary, self.table, self.notes, spacing=6)
        body = hbox((self.choices, 2), (outcome, 3))
        vbox(label(introduction, wrap=True), (body, 1), buttons, on=self, spacing=16, margins=USUAL)
        next(way for way in self.ways.buttons() if way.isEnabled()).setChecked(True)

    @property
    def page(self) -> RulePage:
        return self.pages[self.ways.checkedId()]

    def request(self) -> tuple[Callable[..., BaggingPlan], tuple[Any, ...]]:
        """The function that makes the preview, and its arguments after the project's path."""
        raise NotImplementedError

    def outdate(self) -> None:
        self._stop()
        self.preview = None
        enable(self.ok, "The preview is being made.")
        self.table.setEnabled(False)
        self._pause.start()

    def accept(self) -> None:
        if self.preview is not None and self.preview.structure != self.session.structure:
            self.outdate()
        elif self.preview is not None and self.session.apply(self.preview.edit):
            super().accept()

    def done(self, result: int) -> None:
        self._stop()
        super().done(result)

    def _choose(self, number: int, checked: bool) -> None:
        if checked:
            self._stack.setCurrentIndex(number)
            self.outdate()

    def _stop(self) -> None:
        self._pause.stop()
        if self._job is not None:
            self._job.cancel()
            self._job = None

    def _start(self) -> None:
        if self.page.rule() == ByColumns(()):
            self._show_problem("Tick a column to see what it gives.")
        elif self.session.project is not None:
            function, arguments = self.request()
            self.summary.setText("Working it out…")
            self._job = self.session.run(
                "read",
                function,
                self.session.project.path,
                *arguments,
                on_done=self._show,
                on_error=self._show_problem,
                title="Making a preview",
            )

    def _show(self, preview: BaggingPlan) -> None:
        self.preview = preview
        cut = f" (the first {SHOWN} are listed)" if len(preview.rows) == SHOWN else ""
        self.summary.setText(preview.summary + cut)
        self.notes.setText("\n".join(map(in_window, preview.notes)))
        self.table.clear()
        self.table.addTopLevelItems(
            [QTreeWidgetItem([name, f"{size:,}", detail]) for name, size, detail in preview.rows]
        )
        self.table.setEnabled(True)
        enable(self.ok, "")

    def _show_problem(self, message: str) -> None:
        self.summary.setText(message)
        self.notes.clear()
        self.table.clear()
        enable(self.ok, message)


class MakeBagsDialog(RuleDialog):
    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        dataset = session.dataset
        assert dataset is not None
        words = (
            "Make bags",
            f"A bag is a group of {session.nouns.instances} that gets one label. To make one by "
            "hand, select instances in a view, or draw on an image.",
        )
        self.within = QCheckBox("Only divide the present bags")
        self._divisible = len(dataset) < dataset.bags.n_instances
        super().__init__(
            session, parent, pages_for(Units(dataset)), words, ["Bag", "Instances", "Label"]
        )
        enable(self.within, "" if self._divisible else "Each present bag is a single instance.")
        self.within.toggled.connect(self.outdate)
        self.choices.addWidget(self.within)

    def request(self) -> tuple[Callable[..., BaggingPlan], tuple[Any, ...]]:
        return preview_bags, (self.page.rule(), self.within.isChecked())

    def _choose(self, number: int, checked: bool) -> None:
        rule = self.pages[number].rule()
        if checked and rule is not None:
            self.within.setChecked(self._divisible and rule.invents_names)
        super()._choose(number, checked)


class KeepTogetherDialog(RuleDialog):
    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        dataset = session.dataset
        assert dataset is not None
        now = f" They are now kept together by {dataset.group_source}."
        words = (
            "Keep together",
            "Bags from one patient, part or batch are alike, so a score is only honest if they are "
            "never split between training and testing." + (now if dataset.group_source else ""),
        )
        pages = [*pages_for(Units(dataset, of_bags=True)), NothingPage()]
        super().__init__(session, parent, pages, words, ["Group", "Bags", "Such as"])

    def request(self) -> tuple[Callable[..., BaggingPlan], tuple[Any, ...]]:
        return preview_groups, (self.page.rule(),)
