"""Wires the form, the board and the watching process together."""

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QCloseEvent, QDesktopServices
from PySide6.QtWidgets import QFrame, QWidget

from bagstudio.core.words import counted
from bagstudio.gui import crashes
from bagstudio.gui.dialogs.messages import choose, show_error
from bagstudio.gui.state.session import Session
from bagstudio.gui.watch.board import Board
from bagstudio.gui.watch.jobs import Update
from bagstudio.gui.watch.runner import WatchRunner
from bagstudio.gui.watch.setup import WatchSetup
from bagstudio.gui.widgets.basic import button, rule, styled
from bagstudio.gui.widgets.layouts import hbox, vbox
from bagstudio.gui.widgets.text import ElidedLabel, enable, label, show_text
from bagstudio.media.encoding.weights import Download
from bagstudio.workflow.watch.judging import Judge
from bagstudio.workflow.watch.output import MODEL

_MARGINS = (14, 10, 14, 10)


def show_watch_window(parent: QWidget, session: Session) -> None:
    """Open the one watching window, with the project's model if there is one."""
    window = parent.findChild(WatchWindow) or WatchWindow(session, parent)
    window.show()
    window.raise_()
    window.activateWindow()
    if session.results.shown is not None:
        session.training.when_up_to_date(window.take_model, scored=True)


class WatchWindow(QWidget):
    """The window in which a folder is watched.

    It goes on whatever project the main window opens. Closing it stops the watching.
    """

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Watch a folder – bagstudio")
        self.session = session
        self.runner, self.setup, self.board = WatchRunner(self), WatchSetup(), Board()
        self.toggle = button("Start", "primary")
        self.toggle.setMinimumWidth(96)
        self.status = ElidedLabel()
        self.open_results = button("Open the results", icon="folder")
        self.warning = label(role="warning", wrap=True)
        self.note = ElidedLabel(role="muted")
        self._backlog, self._shown_output = 0, self.setup.output
        top = styled(QFrame(), "panel")
        bar = hbox(self.toggle, (self.status, 1), self.open_results, spacing=12)
        vbox(self.setup, bar, self.warning, self.note, on=top, spacing=8, margins=_MARGINS)
        vbox(top, rule(), (self.board, 1), on=self, spacing=0)
        self.resize(self.screen().availableSize().boundedTo(QSize(1200, 760)))

        self.toggle.clicked.connect(self._start_or_stop)
        self.open_results.clicked.connect(self._open_results)
        self.setup.changed.connect(self._refresh)
        self.runner.changed.connect(self._refresh)
        self.runner.updated.connect(self._take)
        self.runner.refused.connect(self._ask_which_model)
        self.runner.failed.connect(self._show_error)
        self.runner.crashed.connect(self._show_crash)
        self._take(Update())

    def take_model(self) -> None:
        """Use a project's model, with the project's scale and least size."""
        session = self.session
        if self.runner.state == "stopped" and session.model and session.project and session.dataset:
            model = session.model.with_measures(session.dataset.recipe)
            self.setup.set_model(model, f"The model of {session.project.path.stem}")

    def closeEvent(self, event: QCloseEvent) -> None:
        self.runner.close()

    def _start_or_stop(self) -> None:
        if self.runner.state != "stopped":
            self.runner.stop()
        elif self.setup.model is not None:
            self.session.io_thread.run(
                Judge(self.setup.model, {}).download, on_done=self._ask_first
            )

    def _ask_first(self, download: Download | None) -> None:
        if download is None:
            self._start()
        else:
            question = f"{download.request} Your files stay on this computer."
            choose(self, question, {"Download": self._start})

    def _start(self) -> None:
        if self.runner.state != "stopped" or not self.isVisible():
            return
        if self.setup.output != self._shown_output:
            self._shown_output = self.setup.output
            self.board.clear()
        self.runner.start(*self.setup.arguments())

    def _take(self, update: Update) -> None:
        if self.runner.state == "starting":
            self.setup.remember()
            if (model := self.setup.model) is not None and self.session.is_final(model):
                self.session.keep_model(model, f"Watched {self.setup.folder.name}")
        self._backlog = update.backlog
        self.board.set_totals(update.totals)
        if update.shown is not None:
            self.board.add(update.shown)
        show_text(self.warning, "\n".join(update.warnings))
        notes = [note for note in update.notes if note not in update.warnings]
        if notes or self.runner.state != "watching":
            show_text(self.note, notes[-1] if notes else "")
        self._refresh()

    def _refresh(self) -> None:
        state, why_not = self.runner.state, self.setup.why_not()
        waiting = f" {counted(self._backlog, 'file')} waiting." if self._backlog else ""
        self.status.setText(
            {
                "stopped": why_not
                or "Not watching. Start judges each file that has no verdict yet.",
                "starting": "Loading the model…",
                "watching": f"Watching {self.setup.folder}.{waiting}",
                "stopping": "Stopping…",
            }[state]
        )
        self.setup.setVisible(state == "stopped")
        self.open_results.setVisible(
            state == "watching" or self.board.recent.topLevelItemCount() > 0
        )
        title = "Start" if state == "stopped" else "Stop"
        self.toggle.setText(title)
        self.toggle.setAccessibleName(title)
        enable(self.toggle, why_not)

    def _ask_which_model(self) -> None:
        def anew() -> None:
            self.setup.use_new_output()
            self._start_or_stop()

        def as_before() -> None:
            if self.setup.load_model(self.setup.output / MODEL):
                self._start_or_stop()

        question = (
            f"{self.setup.output} holds the results of another model, or of another threshold or "
            "scale. The two are not mixed."
        )
        choose(
            self, question, {"Use a new folder": anew, "Go on with the earlier model": as_before}
        )

    def _open_results(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self._shown_output))

    def _show_error(self, message: str) -> None:
        show_error(self, message)

    def _show_crash(self, details: str) -> None:
        crashes.report(details, self)
