"""The centre of the window: the views as tabs, around one overlay and one selection."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QStackedWidget, QTabBar, QVBoxLayout, QWidget

from bagstudio.gui.state.session import Session
from bagstudio.gui.views.canvas.tools import shortcut
from bagstudio.gui.views.gallery.view import Gallery
from bagstudio.gui.views.image.view import ImageView
from bagstudio.gui.views.overlay.controls import LayerBar, OverlayBar
from bagstudio.gui.views.overlay.display import Display
from bagstudio.gui.views.scatter.view import ScatterView
from bagstudio.gui.views.table.strip import Strip
from bagstudio.gui.views.table.view import TableView
from bagstudio.gui.views.verdict import Verdict
from bagstudio.gui.widgets.basic import named, rule


class Workspace(QFrame):
    """Image | Gallery | Scatter | Table. Image is offered where the instances have places."""

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setProperty("role", "panel")
        self.session, self.display = session, Display.of(session)
        self.image, self.gallery = ImageView(session), Gallery(session)
        self.scatter, self.table = ScatterView(session), TableView(session)
        self.layers, self.controls = LayerBar(session), OverlayBar(session)
        self.verdict, self.strip = Verdict(session), Strip(session)
        self.tabs = named(QTabBar(expanding=False, usesScrollButtons=False), "Views")
        self.pages = QStackedWidget()
        self._views = self.image, self.gallery, self.scatter, self.table
        for number, title in enumerate(("Image", "Gallery", "Scatter", "Table")):
            self.tabs.addTab(title)
            self.tabs.setTabToolTip(number, f"Alt+{number + 1}")
            self.pages.addWidget(self._views[number])
            action = shortcut(self, f"{title} view", [f"Alt+{number + 1}"], self._take_shortcut)
            action.setData(number)
        self._lay_out()
        self.tabs.currentChanged.connect(self._turn)
        self.gallery.opened.connect(self._look_closer)
        session.instance_focused.connect(self._look_closer)
        session.project_changed.connect(self._restore)
        session.dataset_changed.connect(self._offer)
        self._pictured: bool | None = None
        self._restore()

    def _lay_out(self) -> None:
        top = QHBoxLayout()
        top.addWidget(self.tabs, 0, Qt.AlignmentFlag.AlignBottom)
        top.addWidget(self.layers, 1)
        middle = QHBoxLayout()
        middle.addWidget(self.pages, 1)
        middle.addWidget(self.verdict)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(top)
        layout.addWidget(rule())
        layout.addLayout(middle, 1)
        for widget in (self.strip, rule(), self.controls):
            layout.addWidget(widget)

    def show_view(self, view: QWidget) -> None:
        if self.tabs.isTabVisible(number := self.pages.indexOf(view)):
            self.tabs.setCurrentIndex(number)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.session.select_instances([])
        else:
            super().keyPressEvent(event)

    def _take_shortcut(self) -> None:
        action = self.sender()
        assert isinstance(action, QAction)
        self.show_view(view := self._views[action.data()])
        view.setFocus()

    def _look_closer(self) -> None:
        self.show_view(self.image if self._pictured else self.table)

    def _restore(self) -> None:
        project = self.session.project
        tab = project.view("tab") if project else None
        self._pictured = None
        self.image.tools.put_down()
        self._offer()
        if (
            isinstance(tab, int)
            and 0 <= tab < len(self._views)
            and self.session.dataset is not None
        ):
            self.show_view(self._views[tab])

    def _offer(self) -> None:
        dataset = self.session.dataset
        pictured = None if dataset is None else bool(dataset.images)
        if pictured != self._pictured:
            self._pictured = pictured
            self.tabs.setTabVisible(0, bool(pictured))
            self.show_view(self.image if pictured else self.scatter)
        self._turn()

    def _turn(self) -> None:
        dataset, number = self.session.dataset, self.tabs.currentIndex()
        self.pages.setCurrentIndex(number)
        view = self.pages.currentWidget()
        self.verdict.setVisible(view is not self.gallery)
        self.strip.setVisible(bool(dataset and dataset.bags.ordered) and view is not self.gallery)
        pictures = bool(self._pictured) and view in (self.image, self.gallery)
        self.controls.serve(pictures, dots=not pictures and view is not self.table)
        if dataset is not None and self.isVisible():
            self.session.remember("tab", number)
