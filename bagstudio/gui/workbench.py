"""The page for an open project: the bags, the views with the results, and the settings."""

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QSplitter, QWidget

from bagstudio.gui.panels.aggregate import AggregatePanel
from bagstudio.gui.panels.bag_list.panel import BagList
from bagstudio.gui.panels.banners import Banners
from bagstudio.gui.panels.classes import ClassesPanel
from bagstudio.gui.panels.grades import GradesPanel
from bagstudio.gui.panels.label_editor.panel import ThisBag
from bagstudio.gui.panels.label_kind import LabelKind
from bagstudio.gui.panels.method import MethodPanel
from bagstudio.gui.panels.results.panel import ResultsPanel
from bagstudio.gui.panels.scenario import ScenarioPanel
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.findings.panel import FindingsPanel
from bagstudio.gui.views.workspace import Workspace
from bagstudio.gui.widgets.basic import rule, styled
from bagstudio.gui.widgets.layouts import scrolling, vbox


class Workbench(QSplitter):
    def __init__(self, session: Session, banners: Banners) -> None:
        super().__init__(childrenCollapsible=False)
        self.setObjectName("across")
        self.session = session
        self.bag_list = BagList(session)
        self.views = Workspace(session)
        self.results = ResultsPanel(session)
        self.kind = LabelKind(session)
        self.classes = ClassesPanel(session)
        self.grades = GradesPanel(session)
        self.this_bag = ThisBag(session)
        self.findings = FindingsPanel(session)
        self.scenario = ScenarioPanel(session)
        self.aggregate = AggregatePanel(session)
        self.method = MethodPanel(session)

        self.middle = QSplitter(Qt.Orientation.Vertical)
        self.middle.setObjectName("down")
        self.middle.addWidget(self.views)
        self.middle.addWidget(self.results)
        self.middle.setCollapsible(0, False)
        self.middle.setStretchFactor(0, 3)
        self.middle.setStretchFactor(1, 1)
        centre = QWidget()
        vbox(banners, (self.middle, 1), on=centre, spacing=0)
        for part in (self.bag_list, centre, self._side()):
            self.addWidget(part)
        self.setStretchFactor(1, 1)
        self.reset_layout()
        self.kind.chosen.connect(self.focus_first_step)
        session.classes_changed.connect(self._suit_labels)
        self._suit_labels()

    def focus_first_step(self) -> None:
        """Go to where classes or grades are named, if they are needed, and else to the bags."""
        session = self.session
        self.bag_list.view.setFocus()
        if session.quantity is None and not session.classes:
            self.classes.begin_adding()
        elif session.quantity == "grade" and not session.grades:
            self.grades.begin_adding()

    def _suit_labels(self) -> None:
        session = self.session
        # Under a count of rows, the first label brings the two classes.
        named = session.quantity is None or bool(session.classes)
        self.classes.setVisible(named and not session.classless)
        self.grades.setVisible(session.quantity == "grade")
        self.scenario.setVisible(session.quantity is None)
        self.aggregate.setVisible(session.classless)

    def reset_layout(self) -> None:
        self.setSizes([260, max(self.width() - 600, 600), 340])
        self.middle.setSizes([1000, 360])

    def restore_layout(self, preferences: QSettings) -> None:
        for splitter in (self, self.middle):
            if isinstance(state := preferences.value(splitter.objectName()), QByteArray):
                splitter.restoreState(state)

    def store_layout(self, preferences: QSettings) -> None:
        for splitter in (self, self.middle):
            preferences.setValue(splitter.objectName(), splitter.saveState())

    def _side(self) -> QScrollArea:
        panel = styled(QFrame(), "panel")
        labels = self.kind, self.classes, self.grades, rule(), self.this_bag, rule(), self.findings
        sections = *labels, self.scenario, self.aggregate, rule(), self.method
        vbox(*sections, on=panel, spacing=7, margins=(12, 6, 12, 12)).addStretch(1)
        side = scrolling(panel)
        side.setMinimumWidth(320)
        return side
