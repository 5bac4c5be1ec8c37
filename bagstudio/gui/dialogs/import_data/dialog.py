"""See how a file will be read, and change any guess, before it joins a project."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFrame,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.messages import Option
from bagstudio.core.progress import Progress
from bagstudio.formats.preview import ImportPreview, preview, with_remedy, with_role
from bagstudio.formats.spelling import NONE
from bagstudio.gui.dialogs.import_data.cells import CellsView
from bagstudio.gui.dialogs.import_data.panels import LabelsForm, LayoutBar
from bagstudio.gui.dialogs.import_data.problems import ProblemList, details, headline
from bagstudio.gui.dialogs.messages import accept_or_cancel
from bagstudio.gui.option_names import ROLES
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.basic import styled
from bagstudio.gui.widgets.layouts import USUAL, hbox, vbox
from bagstudio.gui.widgets.text import ElidedLabel, enable, label
from bagstudio.gui.workers.lanes import Job

_LAYOUT = ("sheet", "separator", "encoding", "header_row")
_SIDE_WIDTH = 340


class ImportDialog(QDialog):
    """Shows how a file will be read, and lets the user change each guess.

    Once accepted, ``options()`` reads the input as it was shown.

    With ``onto``, the input is a labels file for that dataset. With ``like``, it must have these
    features.
    """

    def __init__(
        self,
        session: Session,
        path: Path,
        options: DataOptions | None = None,
        parent: QWidget | None = None,
        *,
        onto: Dataset | None = None,
        like: tuple[Column, ...] | None = None,
    ) -> None:
        super().__init__(parent)
        self._session, self._path, self._onto = session, path, onto
        self._options = options or DataOptions()
        if onto is not None:
            self._options = replace(self._options, labels=str(path))
        self._like, self._first = like, self._options
        self._job: Job | None = None
        self.preview = ImportPreview()
        self.setWindowTitle(f"Import {path.name}")
        self.layout_bar = LayoutBar()
        self.table = CellsView()
        self.role = QComboBox(placeholderText="Role…")
        self.findings = ProblemList()
        self.headline = label(role="heading", wrap=True)
        self.details = QPlainTextEdit(readOnly=True)
        self.labels = LabelsForm(labels_only=onto is not None)
        self.status = ElidedLabel(role="muted")
        self.buttons, self.import_button = accept_or_cancel(self, "Import")
        self.reset_button = self.buttons.addButton(
            "Guess again", QDialogButtonBox.ButtonRole.ResetRole
        )
        self._role_row = QWidget()
        self._arrange()
        self._connect()
        self.resize(1120, 640)
        self._show(self.preview)
        self._read()

    def options(self) -> DataOptions:
        return self._options

    def done(self, result: int) -> None:
        if self._job is not None:
            self._job.cancel()
        super().done(result)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Enter in a field applies it, and must not import yet.
        entering = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if not (entering and isinstance(self.focusWidget(), QLineEdit)):
            super().keyPressEvent(event)

    def _arrange(self) -> None:
        for role, (title, meaning) in ROLES.items():
            self.role.addItem(title, role)
            self.role.setItemData(self.role.count() - 1, meaning, Qt.ItemDataRole.ToolTipRole)
        self.role.setMaxVisibleItems(len(ROLES))
        self.role.setAccessibleName("Role of the selected columns")
        self.details.setAccessibleName("What the data holds")
        self.details.setStyleSheet("QPlainTextEdit { border: none }")
        self.details.document().setDocumentMargin(0)
        self.reset_button.setAutoDefault(False)
        hint = label("Click a column's heading to change its role.", "muted")
        hbox((hint, 1), label("Selected columns"), self.role, on=self._role_row)
        left = vbox(self.layout_bar, self._role_row, (self.table, 1), self.findings)
        card = styled(QFrame(), "card")
        card.setFixedWidth(_SIDE_WIDTH)
        vbox(self.labels, 10, self.headline, (self.details, 1), on=card, margins=USUAL)
        foot = hbox((self.status, 1), self.buttons)
        vbox((hbox((left, 1), card), 1), foot, on=self, margins=USUAL)

    def _connect(self) -> None:
        self.layout_bar.chosen.connect(self._set_option)
        self.labels.chosen.connect(self._set_option)
        self.table.role_chosen.connect(self._set_role)
        self.table.selectionModel().selectionChanged.connect(self._show_role)
        self.role.activated.connect(self._role_picked)
        self.findings.place_chosen.connect(self.table.go_to)
        self.findings.fix_chosen.connect(self._apply_fix)
        self.reset_button.clicked.connect(self._reset)

    def _set_option(self, option: str, value: Any) -> None:
        given = self._options.given()
        if option in (*_LAYOUT, "as_"):
            # The columns will be others, so roles that name them no longer hold.
            kept = (*_LAYOUT, "decimal", "labels", "links", "image_folder", "as_", "events")
            given = {name: given[name] for name in kept if name in given}
        elif option in ("labels", "label", "label_kind", "cutoff"):
            given.pop("background", None)
            given.pop("grades", None)
        if option == "labels":
            given.pop("label", None)
            given.pop("total", None)
            if given.get("group") not in self.preview.roles:
                given.pop("group", None)
        several = option == "bag" and value is not None
        options = DataOptions.of(given | {option: (value,) if several else value})
        own = option in ("bag", "group") or (option == "label" and not self.preview.labels_columns)
        if own and value in self.preview.roles:
            options = with_role(options, [value], option)
        self._change(options)

    def _role_picked(self) -> None:
        self._set_role(self.role.currentData())

    def _set_role(self, role: str) -> None:
        if columns := self.table.selected():
            options = with_role(self._options, columns, role)
            if role == "group" and tuple(columns) == self.preview.recipe.bag:
                options = replace(options, bag=(NONE,))
            relabelled = role in ("label", "instance_label") or self.preview.recipe.label in columns
            self._change(replace(options, background=None) if relabelled else options)

    def _apply_fix(self, fix: Option) -> None:
        if fix.name == "as_":
            self._set_option(fix.name, fix.value)
        else:
            self._change(with_remedy(self._options, fix))

    def _reset(self) -> None:
        self._change(replace(self._first, labels=self._options.labels))

    def _change(self, options: DataOptions) -> None:
        self._options = options
        self._read()

    def _read(self) -> None:
        enable(self.import_button, "The data is still being read.")
        self.status.setText("Reading…")
        self._job = self._session.run(
            "read",
            preview,
            self._path,
            self._options,
            self._onto,
            self._like,
            title="Reading",
            on_done=self._show,
            on_error=self._show_failure,
            on_cancel=self._show_cancelled,
            on_progress=self._show_progress,
        )

    def _show_progress(self, progress: Progress) -> None:
        share = f" {progress.done / progress.total:.0%}" if progress.total else ""
        self.status.setText(f"{progress.stage}…{share}")

    def _show_failure(self, message: str) -> None:
        self._show(
            ImportPreview(error=InputError(message), layout_options=self.preview.layout_options)
        )

    def _show_cancelled(self) -> None:
        self.status.setText("Stopped. Guess again reads it anew.")

    def _show(self, result: ImportPreview) -> None:
        self.preview, counts = result, result.counts
        self.layout_bar.show_state(self._options, result)
        self.labels.show_state(self._options, result)
        self.table.show_preview(result, str(self._path))
        self.findings.show_preview(result)
        self._role_row.setVisible(bool(result.roles))
        self._show_role()
        self.headline.setText(headline(counts) if counts else "")
        waiting = "The counts follow once the problem is solved." if result.error else ""
        self.details.setPlainText(details(counts, result.labels) if counts else waiting)
        self.status.setText(str(self._path))
        enable(self.import_button, "" if counts else "Solve the problem shown in red first.")
        if result.problems and result.problems[0].file == str(self._path):
            self.table.go_to(result.problems[0].row, result.problems[0].column)

    def _show_role(self) -> None:
        roles = {self.preview.roles.get(name) for name in self.table.selected()}
        self.role.setCurrentIndex(self.role.findData(roles.pop()) if len(roles) == 1 else -1)
        enable(self.role, "" if self.table.selected() else "Select a column first.")
