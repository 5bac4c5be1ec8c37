"""Wires the session, the pages and the commands together."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from bagstudio.gui import crashes, user_folder
from bagstudio.gui.actions.alerts import Alerts
from bagstudio.gui.actions.apply import ApplyActions
from bagstudio.gui.actions.commands import Commands
from bagstudio.gui.actions.label import LabelActions
from bagstudio.gui.actions.open import OpenActions
from bagstudio.gui.actions.save import SaveActions
from bagstudio.gui.actions.suggest import SuggestActions
from bagstudio.gui.actions.workbench import WorkbenchActions
from bagstudio.gui.dialogs.messages import show_error
from bagstudio.gui.panels.banners import Banners
from bagstudio.gui.panels.start import StartPage, app_icon
from bagstudio.gui.panels.status import StatusBar
from bagstudio.gui.review.actions import ReviewActions
from bagstudio.gui.state.session import Session

if TYPE_CHECKING:
    from bagstudio.gui.workbench import Workbench

USUAL_SIZE = QSize(1440, 900)
# Room for the title bar and the borders, which the system adds around the size that is asked for.
FRAME = QSize(16, 48)


class MainWindow(QMainWindow):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.setWindowIcon(app_icon())
        self.session = session
        self.open_actions = OpenActions(session, self)
        self.apply_actions = ApplyActions(self.open_actions)
        self.save_actions = SaveActions(session, self)
        self.label_actions = LabelActions(session, self)
        self.suggest_actions = SuggestActions(session, self)
        self.banners = Banners()
        self.banners.setParent(self)
        self.banners.hide()
        self.alerts = Alerts(self.banners, self.open_actions, self.label_actions, self.save_actions)
        self.review_actions = ReviewActions(
            self.banners, self.open_actions, self.apply_actions, self.save_actions
        )
        self.review_actions.wall_wanted.connect(self._show_wall)
        self.status = StatusBar(session)
        self.setStatusBar(self.status)
        self._on_panels = WorkbenchActions(
            lambda: self.workbench, self.label_actions, self.suggest_actions
        )
        self.commands = Commands(
            self,
            self.open_actions,
            self.apply_actions,
            self.save_actions,
            self._on_panels,
            self.review_actions,
            self.status.cancel_job,
        )
        self.addToolBar(self.commands.toolbar)
        self.start_page = StartPage(self.open_actions)
        self._workbench: Workbench | None = None
        self._pages = QStackedWidget()
        self._pages.addWidget(self.start_page)
        self.setCentralWidget(self._pages)

        self.resize((self.screen().availableSize() - FRAME).boundedTo(USUAL_SIZE))
        if isinstance(geometry := user_folder.preferences().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self.status.details.toggled.connect(self._show_results)
        self.suggest_actions.doubted.connect(self._show_doubt)
        session.failed.connect(self._show_error)
        session.jobs.crashed.connect(self._show_crash)
        session.dataset_changed.connect(self._turn_page)
        session.project_changed.connect(self._focus_first_step, Qt.ConnectionType.QueuedConnection)
        self._turn_page()

    @property
    def workbench(self) -> "Workbench":
        """Made when first needed, because the start page should not wait for the plots."""
        if self._workbench is None:
            from bagstudio.gui.workbench import Workbench

            self._workbench = Workbench(self.session, self.banners)
            self._workbench.bag_list.view.addActions(self.commands.on_bags)
            self._workbench.this_bag.entered.connect(self._on_panels.label_and_move_on)
            self._workbench.next_step.taken.connect(self._run_command)
            self._workbench.views.controls.limit_wanted.connect(self._show_limit)
            self._workbench.restore_layout(user_folder.preferences())
            self._pages.addWidget(self._workbench)
            self.banners.show()
        return self._workbench

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        event.acceptProposedAction()
        # The file manager hangs until this returns, so the dialogs come afterwards.
        QTimer.singleShot(0, self, lambda: self.open_actions.take(paths))

    def closeEvent(self, event: QCloseEvent) -> None:
        preferences = user_folder.preferences()
        preferences.setValue("geometry", self.saveGeometry())
        if self._workbench is not None:
            self._workbench.store_layout(preferences)
        self.session.shut_down()

    def _turn_page(self) -> None:
        session, project = self.session, self.session.project
        self.setWindowTitle(f"{project.path.stem} – bagstudio" if project else "bagstudio")
        self.commands.toolbar.setVisible(project is not None)
        page = self.start_page if session.dataset is None else self.workbench
        self._pages.setCurrentWidget(page)

    def _focus_first_step(self) -> None:
        if self.session.dataset is not None:
            self.workbench.focus_first_step()

    def _show_wall(self) -> None:
        self.workbench.views.show_view("Verdicts")

    def _show_doubt(self, text: str) -> None:
        self.banners.tell("doubt", text)

    def _run_command(self, name: str) -> None:
        self.commands.actions[name].trigger()

    def _show_results(self, shown: bool) -> None:
        self.workbench.show_results(shown)

    def _show_limit(self) -> None:
        self.workbench.results.setCurrentWidget(self.workbench.results.threshold)
        self.status.details.setChecked(True)

    def _show_error(self, message: str) -> None:
        show_error(self, message)

    def _show_crash(self, details: str) -> None:
        crashes.report(details, self)
