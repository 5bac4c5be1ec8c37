"""Takes things out of the window: the project itself, labels, exports and the command."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication, QWidget

from bagstudio.core.progress import Cancelled
from bagstudio.gui import user_folder
from bagstudio.gui.dialogs.messages import ask_path, present
from bagstudio.gui.state.session import Session
from bagstudio.gui.workers.io_thread import wait_for
from bagstudio.project import SUFFIX, Project


class SaveActions(QObject):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self.session = session
        self.window = window

    @property
    def project(self) -> Project:
        assert self.session.project is not None
        return self.session.project

    def save(self) -> None:
        """Edits are saved at once, so Save only asks for a place or says where the project is."""
        if self._in_data_folder():
            self.pick_place()
        else:
            self.session.notice.emit(f"Every change is saved at once, in {self.project.path}")

    def pick_place(self) -> None:
        kinds, place = f"Projects (*{SUFFIX})", self._beside_data(SUFFIX)
        ask_path(self.window, "Save the project as", self.save_as, kinds=kinds, save_as=place)

    def save_as(self, path: Path) -> None:
        """A project that the user never gave a place moves; any other stays where it is too."""
        old, moves = self.project.path, self._in_data_folder() and not self.project.read_only_reason
        if path.resolve() == old:
            return
        self._flush()
        with suppress(Cancelled):
            path = wait_for("Saving", partial(self.project.save_copy, path))
            moved = wait_for("Opening", partial(Project.open, path))
            user_folder.note_recent(path, instead_of=old if moves else None)
            self.session.open(moved)
            if moves:
                with suppress(OSError):
                    old.unlink()
            self.session.notice.emit(f"The project is now {path}")

    def pick_pack_place(self) -> None:
        ask_path(self.window, "Put the packed project in", self.pack, folder=True)

    def pack(self, parent: Path) -> None:
        folder = user_folder.unused(parent, f"{self.project.path.stem} packed")
        self._flush()
        with suppress(Cancelled):
            wait_for("Packing", partial(self.project.pack, folder))
            self.session.notice.emit(f"The project and its files are packed in {folder}")

    def pick_labels_place(self) -> None:
        place = self._beside_data(" labels.csv")
        ask_path(self.window, "Export labels", self.export_labels, kinds="*.csv", save_as=place)

    def export_labels(self, path: Path) -> None:
        from bagstudio.workflow.export import export_labels

        self.session.run(
            "read",
            export_labels,
            self.session.dataset,
            path,
            key=path,
            title="Exporting",
            on_done=lambda _: self.session.notice.emit(f"The labels are in {path}"),
        )

    def export(self) -> None:
        """What leaves the window comes from a cold model that has seen every label."""
        session = self.session
        if session.prediction is None:
            session.notice.emit("Export opens with the first prediction.")
            session.training.when_up_to_date(self._open_export, scored=True)
        else:
            # The dialog itself follows the training.
            session.training.when_up_to_date(lambda: None, scored=True)
            self._open_export()

    def copy_command(self) -> None:
        from bagstudio.workflow.command import command_line

        command = command_line(self.project.path, self.session.resolved_settings())
        QApplication.clipboard().setText(command)
        self.session.notice.emit(f"Copied: {command}")

    def _open_export(self) -> None:
        from bagstudio.gui.dialogs.export import ExportDialog

        self.session.notice.emit("")
        present(ExportDialog(self.session, self.window))

    def _flush(self) -> None:
        self.session.store_now()
        self.session.io_thread.wait()

    def _in_data_folder(self) -> bool:
        return self.project.path.is_relative_to(user_folder.projects_folder())

    def _beside_data(self, ending: str) -> Path:
        inputs = self.project.dataset().inputs
        folder = inputs[0].parent if inputs and self._in_data_folder() else self.project.path.parent
        if folder.is_relative_to(user_folder.projects_folder()):
            folder = Path.home()
        return folder / f"{self.project.path.stem}{ending}"
