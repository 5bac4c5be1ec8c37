"""The centre of the window: the views as tabs, around one overlay and one selection."""

from pkgutil import resolve_name

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QStackedWidget, QTabBar, QWidget

from bagstudio.gui.state.session import Session
from bagstudio.gui.views.canvas.tools import shortcut
from bagstudio.gui.views.findings.review import FindingReview
from bagstudio.gui.views.overlay.controls import LayerBar, OverlayBar
from bagstudio.gui.views.overlay.display import Display
from bagstudio.gui.views.table.strip import Strip
from bagstudio.gui.widgets.basic import named, rule
from bagstudio.gui.widgets.layouts import hbox, vbox
from bagstudio.media.base import Medium
from bagstudio.media.lookup import media


class Workspace(QFrame):
    """Shows the tabs that the dataset's medium names. ``views`` has those of all media, by title.

    A medium's own view has the number 0, and those of all media follow, so each keeps its shortcut.
    """

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setProperty("role", "panel")
        self.session, self.display = session, Display.of(session)
        paths = {title: path for kind in media().values() for title, path in kind.views.items()}
        self.views = {t: resolve_name(paths[t])(session) for t in sorted(paths, key=_number)}
        self.layers, self.controls = LayerBar(session), OverlayBar(session)
        self.strip = Strip(session)
        self.tabs = named(QTabBar(expanding=False, usesScrollButtons=False), "Views")
        self.pages = QStackedWidget()
        for title, view in self.views.items():
            self.tabs.setTabToolTip(self.tabs.addTab(title), f"Alt+{_number(title) + 1}")
            self.pages.addWidget(view)
        for number, title in enumerate(("Main", *Medium.views)):
            action = shortcut(self, f"{title} view", [f"Alt+{number + 1}"], self._take_shortcut)
            action.setData(number)
        top = hbox(self.tabs, (self.layers, 1))
        top.setAlignment(self.tabs, Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignLeft)
        vbox(top, rule(), (self.pages, 1), self.strip, rule(), self.controls, on=self, spacing=0)
        self.tabs.currentChanged.connect(self._turn)
        self.views["Gallery"].opened.connect(self._look_closer)
        self.views["Explain"].opened.connect(self._look_closer)
        self.views["Verdicts"].opened.connect(self._look_closer)
        session.instance_focused.connect(self._follow_instance)
        FindingReview.of(session).sought.connect(self._look_closer)
        session.project_changed.connect(self._restore)
        session.dataset_changed.connect(self._offer)
        self._medium = Medium  # The base class stands for no data.
        self._restore()

    def show_view(self, title: str) -> None:
        if self.tabs.isTabVisible(number := list(self.views).index(title)):
            self.tabs.setCurrentIndex(number)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.session.select_instances([])
        else:
            super().keyPressEvent(event)

    def _take_shortcut(self) -> None:
        action = self.sender()
        assert isinstance(action, QAction)
        if self._show_number(action.data()):
            self.views[self.tabs.tabText(self.tabs.currentIndex())].setFocus()

    def _show_number(self, number: object) -> bool:
        titles = [title for title in self._medium.views if _number(title) == number]
        for title in titles[:1]:
            self.show_view(title)
        return bool(titles)

    def _look_closer(self) -> None:
        self.show_view(self._medium.detail_view)

    def _follow_instance(self) -> None:
        """Explain stays in view, as it answers for whichever instance is chosen."""
        if self.pages.currentWidget() is not self.views["Explain"]:
            self._look_closer()

    def _restore(self) -> None:
        project = self.session.project
        tab = project.view("tab") if project else None
        self._offer()
        self.show_view(self._medium.first_view)
        if self.session.dataset is not None:
            self._show_number(tab)

    def _offer(self) -> None:
        medium = self.session.medium
        before, self._medium = self._medium, medium
        for number, title in enumerate(self.views):
            self.tabs.setTabVisible(number, offered := title in medium.views)
            self.views[title].setEnabled(offered)
            # The views of other media must not ask for room.
            policy = QSizePolicy.Policy.Preferred if offered else QSizePolicy.Policy.Ignored
            self.views[title].setSizePolicy(policy, policy)
        self.tabs.updateGeometry()  # Showing a tab does not ask for more room.
        if medium is not before:
            self.show_view(medium.first_view)
        self._turn()

    def _turn(self) -> None:
        dataset, number = self.session.dataset, self.tabs.currentIndex()
        self.pages.setCurrentIndex(number)
        title = self.tabs.tabText(number)
        self.controls.setVisible(title not in ("Explain", "Verdicts"))
        self.layers.setVisible(title != "Verdicts")
        in_order = self._medium.has_axis and title == self._medium.detail_view
        self.strip.setVisible(
            bool(dataset and dataset.bags.ordered)
            and not (in_order or title in ("Gallery", "Verdicts"))
        )
        pictures = self._medium.has_places and title not in ("Scatter", "Table")
        self.controls.serve(pictures, dots=not pictures and title != "Table")
        if dataset is not None and self.isVisible():
            self.session.remember("tab", _number(title))


def _number(title: str) -> int:
    return list(Medium.views).index(title) + 1 if title in Medium.views else 0
