"""What to watch, with which model, and where the results go."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QStandardPaths, Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QWidget

from bagstudio.core.errors import InputError
from bagstudio.export.registry import EXPORTS
from bagstudio.gui import user_folder
from bagstudio.gui.dialogs.messages import ask_path, show_error
from bagstudio.gui.option_names import APPLY_ANYWAY
from bagstudio.gui.widgets.basic import button, named
from bagstudio.gui.widgets.layouts import STRETCH, hbox
from bagstudio.gui.widgets.text import ElidedLabel, label, tooltip
from bagstudio.model.file import SUFFIX
from bagstudio.model.model import Model, load_model
from bagstudio.workflow.watch.judging import Judge
from bagstudio.workflow.watch.output import MODEL, PER_FILE, offered_exports


class WatchSetup(QWidget):
    """The form. It begins as it was at the last start, so that going on takes one click."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.model: Model | None = None
        self.model_name = ElidedLabel("None yet", "muted")
        self.folder_field = named(QLineEdit(), "The folder to watch")
        self.folder_field.setPlaceholderText("Where the camera or the instrument saves its files")
        self.output_field = named(QLineEdit(), "The folder for the results")
        self.exports = {name: QCheckBox(EXPORTS[name].title) for name in PER_FILE}
        self.new_only = QCheckBox("Leave out the files that are there already")
        self.new_only.setToolTip(tooltip("This counts only at the first start with these results."))
        self.anyway = QCheckBox(APPLY_ANYWAY)
        self.anyway.setToolTip(tooltip("Also judge tables whose columns are not as in training."))
        self.choose_model = button("Choose…", tip="Choose a saved model")
        self.choose_model.clicked.connect(self._ask_model)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setColumnStretch(1, 1)
        for column, widget in enumerate((label("Model"), self.model_name, self.choose_model)):
            grid.addWidget(widget, 0, column)
        for row, (title, field) in enumerate(
            (("Watch", self.folder_field), ("Results into", self.output_field)), 1
        ):
            browse = button("Choose…", tip=field.accessibleName())
            browse.clicked.connect(partial(self._ask_folder, field))
            field.textChanged.connect(self.changed)
            for column, widget in enumerate((label(title), field, browse)):
                grid.addWidget(widget, row, column)
        grid.addLayout(hbox(*self.exports.values(), STRETCH, spacing=16), 3, 1, 1, 2)
        grid.addLayout(hbox(self.new_only, self.anyway, STRETCH, spacing=16), 4, 1, 1, 2)
        self._restore()

    @property
    def folder(self) -> Path:
        return Path(self.folder_field.text().strip()).expanduser().absolute()

    @property
    def output(self) -> Path:
        return Path(self.output_field.text().strip()).expanduser().absolute()

    def why_not(self) -> str:
        """What is missing before watching can start."""
        if self.model is None:
            return "Choose a model."
        if not self.folder_field.text().strip():
            return "Choose the folder to watch."
        return "" if self.output_field.text().strip() else "Choose a folder for the results."

    def arguments(self) -> tuple[Model, Path, Path, dict[str, Any]]:
        """What ``WatchRunner.start`` takes."""
        assert self.model is not None
        model = self.model.accepting("all" if _ticked(self.anyway) else None)
        names = [name for name, box in self.exports.items() if _ticked(box)]
        options = {"exports": names, "new_only": self.new_only.isChecked()}
        return model, self.folder, self.output, options

    def set_model(self, model: Model, name: str) -> None:
        self.model, judge = model, Judge(model, {})
        self.model_name.setText(name)
        for export, box in self.exports.items():
            box.setVisible(export in offered_exports(judge))
        self.anyway.setVisible(judge.reads_tables)
        self.changed.emit()

    def load_model(self, path: Path) -> bool:
        try:
            self.set_model(load_model(path), str(path))
        except InputError as error:
            show_error(self, str(error))
            return False
        return True

    def use_new_output(self) -> None:
        self.output_field.setText(str(user_folder.unused(self.output.parent, self.output.name)))

    def remember(self) -> None:
        preferences = user_folder.preferences()
        preferences.setValue("watch/folder", str(self.folder))
        preferences.setValue("watch/output", str(self.output))
        preferences.setValue("watch/exports", " ".join(self.arguments()[3]["exports"]))

    def _restore(self) -> None:
        preferences = user_folder.preferences()
        home = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
        fresh = user_folder.unused(Path(home), "Watched results")
        self.folder_field.setText(str(preferences.value("watch/folder", "")))
        self.output_field.setText(str(preferences.value("watch/output", str(fresh))))
        for name, box in self.exports.items():
            box.setChecked(name in str(preferences.value("watch/exports", "")).split())
        self.anyway.hide()
        if (self.output / MODEL).is_file():
            self.load_model(self.output / MODEL)

    def _ask_model(self) -> None:
        ask_path(self, "Watch with a saved model", self.load_model, kinds=f"Models (*{SUFFIX})")

    def _ask_folder(self, field: QLineEdit) -> None:
        ask_path(self, field.accessibleName(), lambda path: field.setText(str(path)), folder=True)


def _ticked(box: QCheckBox) -> bool:
    return box.isChecked() and not box.isHidden()
