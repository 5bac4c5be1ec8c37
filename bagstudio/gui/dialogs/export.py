"""Choosing what to export, and where."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QStandardPaths, Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QGridLayout,
    QLineEdit,
    QMessageBox,
    QPushButton,
    QWidget,
)

from bagstudio.core.manifest import read_manifest
from bagstudio.core.words import counted
from bagstudio.export.destination import foreign_files
from bagstudio.export.registry import EXPORTS
from bagstudio.export.results import Results
from bagstudio.gui import user_folder
from bagstudio.gui.dialogs.messages import accept_or_cancel, ask_path, message_box, present
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.layouts import USUAL, hbox, vbox
from bagstudio.gui.widgets.text import enable, label, show_text
from bagstudio.workflow.command import command_line
from bagstudio.workflow.export import export_shown
from bagstudio.workflow.live.machine import Task
from bagstudio.workflow.live.tasks import on_dataset

_USUAL = ["model", "csv", "report"]
_HELD_OUT = (
    "A model is too sure of the bags that it learned from. With this, their rows come from models "
    "that did not see them, as in the score."
)


class ExportDialog(QDialog):
    """Lets the user choose the exports and their folder.

    It opens at once, while the model may still be trained and scored. An export that is asked
    for meanwhile starts when they are there, and runs in a worker once the dialog has closed.
    """

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        assert session.project and session.dataset and session.prediction
        self.session, self._asked = session, False
        self.boxes = {name: QCheckBox(export.title) for name, export in EXPORTS.items()}
        self._notes = {name: label(role="muted") for name in EXPORTS}
        remembered, grid = session.project.view("exports", _USUAL), QGridLayout()
        results = Results(session.dataset, **self._parts())
        for row, (name, box) in enumerate(self.boxes.items()):
            box.setChecked(isinstance(remembered, list) and name in remembered)
            if not EXPORTS[name].suits(session.dataset):
                continue
            obstacle = EXPORTS[name].obstacle(results)
            if obstacle and not session.prediction.classes and name not in (*_USUAL, "folds"):
                continue  # No training would give a number masks or findings.
            grid.addWidget(box, row, 0)
            grid.addWidget(self._notes[name], row, 1)
        self.held_out = QCheckBox("Give held-out predictions for the labelled bags")
        self.waiting = label(wrap=True)
        self.at_once = QPushButton("Export now, without the score", autoDefault=False)
        self.at_once.clicked.connect(self._export)
        self.folder = QLineEdit(str(_fresh_folder(session.project.path.stem)))
        self.folder.setAccessibleName("The folder to export to")
        self.folder.setMinimumWidth(380)
        self.folder.textChanged.connect(self._check)
        browse = QPushButton("Choose…", autoDefault=False)
        browse.clicked.connect(self._browse)
        self.warning = label(role="warning", wrap=True)
        buttons, self.go = accept_or_cancel(self, "Export")
        place = hbox(label("Into the folder"), self.folder, browse)
        waiting = hbox((self.waiting, 1), self.at_once)
        parts = grid, self.held_out, place, self.warning, waiting, buttons
        vbox(*parts, on=self, spacing=12, margins=USUAL)
        for box in self.boxes.values():
            box.toggled.connect(self._check)
        session.training.changed.connect(self._follow_training, Qt.ConnectionType.QueuedConnection)
        self._follow_training()

    def accept(self) -> None:
        self._asked = True
        self._follow_training()

    def done(self, result: int) -> None:
        self._asked = False
        super().done(result)

    def _parts(self) -> dict[str, Any]:
        session, own, command = self.session, self.session.results.own_score, ""
        if session.project and not session.training.applied:
            command = command_line(session.project.path, session.resolved_settings(), "evaluate")
        return {
            "prediction": session.prediction,
            "model": session.model,
            "evaluation": own.evaluation if own and not session.evaluation_stale else None,
            "colours": session.colours,
            "command": command,
        }

    def _follow_training(self) -> None:
        session, training = self.session, self.session.training
        if session.dataset is None or session.prediction is None:
            return
        trained, scoring = training.up_to_date, session.jobs.find(Task.SCORE) is not None
        ready, results = trained and not scoring, Results(session.dataset, **self._parts())
        obstacles = {name: export.obstacle(results) for name, export in EXPORTS.items()}
        if not ready:
            obstacles |= {"model": "", "folds": ""}  # They are on their way.
        for name, box in self.boxes.items():
            enable(box, obstacles[name])
            box.setChecked(box.isChecked() and not obstacles[name])
            self._notes[name].setText(obstacles[name] or EXPORTS[name].files)
        enable(self.held_out, obstacles["folds"], _HELD_OUT)
        self.held_out.setChecked(self.held_out.isChecked() and self.held_out.isEnabled())
        doing = f"The model is being {'scored' if trained else 'trained'}."
        then = "The export starts after that." if self._asked else "You can choose meanwhile."
        show_text(self.waiting, "" if ready else training.problem or f"{doing} {then}")
        # A limit has no threshold without the score.
        self.at_once.setVisible(trained and scoring and session.results.limit is None)
        self._check()
        if self._asked and ready:
            self._asked = False
            if self.go.isEnabled():
                self._export()

    def _export(self) -> None:
        parts = self._parts()
        scored = parts["evaluation"] is not None
        session, names, folder = self.session, self._names(), self._folder()
        session.remember("exports", names)
        if (model := parts["model"]) is not None and session.dataset is not None:
            model = model.with_measures(session.dataset.recipe)
            session.keep_model(model, f"Exported to {folder.name}")
        session.run(
            "read",
            on_dataset,
            *(
                session.source(),
                export_shown,
                parts,
                folder,
                [n for n in names if scored or n != "folds"],
            ),
            self.held_out.isChecked() and scored,
            title="Exporting",
            key=folder,
            on_done=partial(_announce, self.parentWidget(), folder),
        )
        super().accept()

    def _names(self) -> list[str]:
        return [name for name, box in self.boxes.items() if box.isChecked()]

    def _folder(self) -> Path:
        return Path(self.folder.text().strip()).expanduser().absolute()

    def _browse(self) -> None:
        ask_path(self, "Export into", self._choose, folder=True)

    def _choose(self, folder: Path) -> None:
        self.folder.setText(str(folder))

    def _check(self) -> None:
        files = [file for name in self._names() for file in EXPORTS[name].files.split(", ")]
        folder = self._folder()
        every = [file for export in EXPORTS.values() for file in export.files.split(", ")]
        foreign = foreign_files(folder, every)
        # Path.exists raises on a half-typed name that is too long or not allowed.
        earlier = [f for f in every if f not in foreign and os.path.isfile(folder / f)]  # noqa: PTH113
        why_not = "" if self.folder.text().strip() else "Choose a folder."
        if own := [file for file in files if file in foreign]:
            why_not = f"That folder has your own {', '.join(own)}. Choose another folder."
            self.warning.setText(why_not)
        elif earlier or read_manifest(folder):
            self.warning.setText("This replaces an earlier export in that folder.")
        else:
            self.warning.setText("")
        enable(self.go, why_not if files else "Tick something to export.")
        self.at_once.setEnabled(self.go.isEnabled() and self._names() != ["folds"])


def _fresh_folder(project: str) -> Path:
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return user_folder.unused(Path(documents), f"{project} results")


def _announce(parent: QWidget | None, folder: Path, files: list[Path]) -> None:
    box = message_box(parent, f"Exported {counted(len(files), 'file')} to {folder}")
    box.addButton(QMessageBox.StandardButton.Close)
    show = box.addButton("Open the folder", QMessageBox.ButtonRole.AcceptRole)
    show.clicked.connect(partial(QDesktopServices.openUrl, QUrl.fromLocalFile(folder)))
    present(box)
