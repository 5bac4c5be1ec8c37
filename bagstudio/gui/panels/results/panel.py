"""The results panel: its tabs, and the switch between bags and instances."""

from PySide6.QtWidgets import QComboBox, QTabWidget, QWidget

from bagstudio.gui.panels.results.comparison import ComparePage, StudyPage
from bagstudio.gui.panels.results.confusion import ConfusionPage
from bagstudio.gui.panels.results.operating_point import ThresholdPage
from bagstudio.gui.panels.results.page import ResultsPage
from bagstudio.gui.panels.results.plots import CurvesPage, ProgressPage
from bagstudio.gui.panels.results.scores import ScoresPage
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.basic import named

_CHART_HEIGHT = 260


class ResultsPanel(QTabWidget):
    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.session = session
        self.setAccessibleName("Results")
        self.setDocumentMode(True)
        self.scores, self.curves = ScoresPage(session), CurvesPage(session)
        self.confusion, self.threshold = ConfusionPage(session), ThresholdPage(session)
        self.progress, self.compare = ProgressPage(session), ComparePage(session)
        self.study = StudyPage(session)
        self.pages: tuple[ResultsPage, ...] = (
            *(self.scores, self.curves, self.confusion, self.threshold),
            *(self.progress, self.compare, self.study),
        )
        for page in self.pages:
            self.addTab(page, page.title)
        self.level = named(QComboBox(), "Show bags or instances")
        self.level.addItem("Bags", "bag")
        self.level.addItem("Instances", "instance")
        self.setCornerWidget(self.level)
        self.level.currentIndexChanged.connect(self._change_level)
        self.currentChanged.connect(self._offer_levels)
        self.currentChanged.connect(self._make_room)
        session.evaluation_changed.connect(self._offer_levels)
        session.project_changed.connect(self._show_scores)
        session.classes_changed.connect(self._offer_tabs)
        self._offer_tabs()
        self._offer_levels()
        self._make_room(0)

    def wanted_height(self) -> int:
        """The height at which the open tab hides no score, or its chart can be read."""
        if self.currentWidget() is not self.scores:
            return 0 if self.currentWidget() is self.threshold else _CHART_HEIGHT
        self.scores.refresh()
        return self.tabBar().sizeHint().height() + self.scores.whole_height()

    def _offer_tabs(self) -> None:
        for tab, page in enumerate(self.pages):
            self.setTabVisible(tab, page.suits_labels())
        for place, title in enumerate((self.session.nouns.bags, self.session.nouns.instances)):
            self.level.setItemText(place, title.capitalize())
        title = "Predicted against given" if self.session.quantity else self.curves.title
        self.setTabText(self.indexOf(self.curves), title)

    def _offer_levels(self) -> None:
        evaluation = self.session.evaluation
        scored = [level.count > 0 for level in evaluation.levels.values()] if evaluation else []
        if any(scored) and not scored[self.level.currentIndex()]:
            self.level.setCurrentIndex(scored.index(True))
        self.level.setVisible(sum(scored) == 2 and self.pages[self.currentIndex()].has_levels)

    def _show_scores(self) -> None:
        self.setCurrentWidget(self.scores)

    def _make_room(self, tab: int) -> None:
        self.setMinimumHeight(self.pages[tab].least_height)

    def _change_level(self) -> None:
        for page in self.pages:
            if page.has_levels:
                page.level = self.level.currentData()
                page.outdate()
