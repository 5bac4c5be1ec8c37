"""The page for an open project: the bags, the views with the results, and the settings."""

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtWidgets import QFrame, QSplitter, QWidget

from bagstudio.gui.panels.aggregate import AggregatePanel
from bagstudio.gui.panels.bag_list.panel import BagList
from bagstudio.gui.panels.banners import Banners
from bagstudio.gui.panels.classes import ClassesPanel
from bagstudio.gui.panels.grades import GradesPanel
from bagstudio.gui.panels.label_editor.panel import ThisBag
from bagstudio.gui.panels.label_kind import LabelKind
from bagstudio.gui.panels.method import MethodPanel
from bagstudio.gui.panels.next_step import NextStep
from bagstudio.gui.panels.results.panel import ResultsPanel
from bagstudio.gui.panels.scenario import ScenarioPanel
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.findings.panel import FindingsPanel
from bagstudio.gui.views.verdict import Verdict
from bagstudio.gui.views.workspace import Workspace
from bagstudio.gui.widgets.basic import rule, styled
from bagstudio.gui.widgets.fold import FoldLine
from bagstudio.gui.widgets.layouts import scrolling, vbox
from bagstudio.learn.registry import learner_class
from bagstudio.media.base import Medium

# The widths of the list and of the side panel, which leave the view half of a 1366 × 768 window.
LIST_WIDTH, SIDE_WIDTH = 214, 292


class Workbench(QSplitter):
    def __init__(self, session: Session, banners: Banners) -> None:
        super().__init__(childrenCollapsible=False)
        self.setObjectName("columns")
        self.session = session
        self.bag_list = BagList(session)
        self.views = Workspace(session)
        self.results = ResultsPanel(session)
        self.kind = LabelKind(session)
        self.classes = ClassesPanel(session)
        self.grades = GradesPanel(session)
        self.this_bag = ThisBag(session)
        self.verdict = Verdict(session)
        self.findings = FindingsPanel(session)
        self.scenario = ScenarioPanel(session)
        self.aggregate = AggregatePanel(session)
        self.method = MethodPanel(session)
        self.next_step = NextStep(session)
        self._training = QWidget()
        vbox(self.aggregate, self.method, on=self._training)
        self.method_line = FoldLine("Method", self._training)
        self._labelled_at_first = 0
        self._introducing = False

        self.middle = QSplitter(Qt.Orientation.Vertical)
        self.middle.addWidget(self.views)
        self.middle.addWidget(self.results)
        self.middle.setChildrenCollapsible(False)
        self.results.hide()
        self.middle.setStretchFactor(0, 1)
        centre = QWidget()
        vbox(banners, (self.middle, 1), on=centre, spacing=0)
        for part in (self.bag_list, centre, self._side(banners)):
            self.addWidget(part)
        self.setStretchFactor(1, 1)
        self.reset_layout()
        self.kind.chosen.connect(self.focus_first_step)
        self.classes.left.connect(self.bag_list.view.setFocus)
        self.views.pages.currentChanged.connect(self._name_keys)
        session.classes_changed.connect(self._suit_labels)
        session.project_changed.connect(self._introduce_scenario)
        session.labels_changed.connect(self._follow_work)
        session.training.changed.connect(self._follow_work)
        session.settings_changed.connect(self._name_method)
        session.evaluation_changed.connect(self._make_room)
        self.results.currentChanged.connect(self._fit_results)
        self.scenario.line.clicked.connect(self._end_introduction)
        self._suit_labels()
        self._name_keys()
        self._introduce_scenario()

    def show_results(self, shown: bool) -> None:
        """Unfold the results, high enough for every score if the view can spare that."""
        self.results.setVisible(shown)
        self._fit_results()

    def _make_room(self) -> None:
        """A new score may need more rows, but never takes back room that the user gave."""
        if self.results.isVisible() and self.results.wanted_height() > self.results.height():
            self._fit_results()

    def _fit_results(self) -> None:
        if self.results.isVisible():
            whole, least = self.middle.height(), self.results.minimumHeight()
            height = max(min(self.results.wanted_height(), int(0.65 * whole)), least)
            self.middle.setSizes([whole - height, height])

    def focus_first_step(self) -> None:
        """Go to where classes or grades are named, if they are needed, and else to the bags."""
        session = self.session
        self.bag_list.view.setFocus()
        if session.quantity is None and not session.classes:
            self.classes.begin_adding()
        elif session.quantity == "grade" and not session.grades:
            self.grades.begin_adding()

    def _name_keys(self) -> None:
        tabs = self.views.tabs
        self.findings.name_keys(tabs.tabText(tabs.currentIndex()) not in Medium.views)

    def _suit_labels(self) -> None:
        session = self.session
        # Under a count of rows, the first label brings the two classes.
        named = session.quantity is None or bool(session.classes)
        self.classes.setVisible(named and not session.classless)
        self.grades.setVisible(session.quantity == "grade")
        self.scenario.setVisible(session.quantity is None)
        self.aggregate.setVisible(session.classless)

    def reset_layout(self) -> None:
        self.setSizes([LIST_WIDTH, max(self.width() - LIST_WIDTH - SIDE_WIDTH, 600), SIDE_WIDTH])

    def restore_layout(self, preferences: QSettings) -> None:
        if isinstance(state := preferences.value(self.objectName()), QByteArray):
            self.restoreState(state)

    def store_layout(self, preferences: QSettings) -> None:
        preferences.setValue(self.objectName(), self.saveState())

    def _introduce_scenario(self) -> None:
        """The picker is open in a project whose scenario nobody has chosen or worked with."""
        session, project = self.session, self.session.project
        seen = project is None or project.view("scenario seen", False)
        self._introducing = not seen and session.settings.scenario is None
        self._labelled_at_first = int(session.labelled.sum())
        self.scenario.line.setChecked(self._introducing)
        self._name_method()

    def _follow_work(self) -> None:
        session = self.session
        begun = session.labelled.sum() != self._labelled_at_first
        if self._introducing and (begun or session.training.fit_asked or session.training.applied):
            self.scenario.line.setChecked(False)
            self._end_introduction()

    def _end_introduction(self) -> None:
        if self._introducing:
            self._introducing = False
            self.session.remember("scenario seen", True)

    def _name_method(self) -> None:
        self.method_line.summarise(learner_class(self.session.settings.method).info.name)

    def _side(self, banners: Banners) -> QWidget:
        panel, side = styled(QFrame(), "panel"), QWidget()
        labels = self.scenario, self.kind, self.classes, self.grades, rule(), self.this_bag, rule()
        answers = self.verdict, self.findings
        sections = *labels, *answers, rule(), self.method_line, self._training
        vbox(*sections, on=panel, spacing=4, margins=(9, 4, 8, 4)).addStretch(1)
        vbox((scrolling(panel), 1), banners.aside, self.next_step, on=side, spacing=0)
        # The kinds of label are its widest row, in any font; the rest is margins and scroll bar.
        side.setMinimumWidth(self.kind.sizeHint().width() + 28)
        return side
