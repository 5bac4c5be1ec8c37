"""Shows the files that are missing or changed, and finds them again by their content."""

from pathlib import Path

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QHeaderView, QTreeWidgetItem, QWidget

from bagstudio.core.words import counted
from bagstudio.gui.dialogs.messages import ask_path
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.basic import plain_list
from bagstudio.gui.widgets.layouts import USUAL, vbox
from bagstudio.gui.widgets.text import enable, label
from bagstudio.gui.workers.lanes import Job
from bagstudio.project import edits
from bagstudio.project.files.links import FileReport
from bagstudio.project.reading import find_moved_files

LISTED = 500


class RelinkDialog(QDialog):
    """Lists the missing and changed files, and closes once every one is accounted for."""

    def __init__(self, session: Session, report: FileReport, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Relink files")
        self.resize(720, 420)
        self.session = session
        self._job: Job | None = None
        self.heading = label("", "heading", wrap=True)
        self.files = plain_list("Files", ["File", "State", "Folder"])
        self.files.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.status = label("", "warning", wrap=True)
        buttons, roles = QDialogButtonBox(), QDialogButtonBox.ButtonRole
        self.look = buttons.addButton("Look in a folder…", roles.ActionRole)
        self.look.setProperty("role", "primary")
        self.look.setDefault(True)
        self.look.clicked.connect(self._ask_folder)
        self.take = buttons.addButton("Use the changed files", roles.ActionRole)
        self.take.clicked.connect(self._take_changed)
        buttons.addButton("Later", roles.RejectRole)
        buttons.rejected.connect(self.reject)
        explanation = (
            "Your labels are safe. Choose a folder that holds the files, at any depth. They are "
            "recognised by their content, so their names may have changed."
        )
        top = vbox(self.heading, label(explanation, wrap=True))
        vbox(top, self.files, self.status, buttons, on=self, margins=USUAL)
        self._show(report)

    def look_in(self, folder: Path) -> None:
        assert self.session.project is not None
        self.status.setText(f"Looking in {folder}…")
        self._job = self.session.run(
            "read",
            find_moved_files,
            self.session.project.path,
            folder,
            on_done=self._relink,
            on_error=self.status.setText,
            title="Looking for the files",
        )

    def done(self, result: int) -> None:
        if self._job is not None:
            self._job.cancel()
        super().done(result)

    def _ask_folder(self) -> None:
        ask_path(self, "Where are the files now?", self.look_in, folder=True)

    def _relink(self, moved: dict[Path, Path]) -> None:
        self.status.clear()
        if not moved:
            self.status.setText("None of the files is in that folder. Try the one above it.")
        elif self.session.apply(edits.Relink(moved)):
            self.status.setText(
                f"Found {counted(len(moved), 'file')}. Look for the rest elsewhere."
            )
            missing = tuple(path for path in self.report.missing if path not in moved)
            changed = tuple(path for path in self.report.changed if path not in moved)
            self._carry_on(FileReport(missing, changed))

    def _take_changed(self) -> None:
        if self.session.apply(edits.AcceptChanges()):
            self._carry_on(FileReport(self.report.missing))

    def _carry_on(self, report: FileReport) -> None:
        self._show(report)
        if not report:
            self.accept()

    def _show(self, report: FileReport) -> None:
        self.report = report
        states = {"changed": report.changed, "missing": report.missing}
        counts = (
            f"{counted(len(paths), 'file')} {state}" for state, paths in states.items() if paths
        )
        self.heading.setText(", ".join(counts))
        self.files.clear()
        for state, paths in states.items():
            rows = ([path.name, state, str(path.parent)] for path in paths[:LISTED])
            self.files.addTopLevelItems(list(map(QTreeWidgetItem, rows)))
        enable(
            self.take,
            "" if report.changed else "No file has changed.",
            "Keep the labels, and compute the features again from the files as they are now.",
        )
