"""Small dialogs. None blocks: the answer comes through a callback, and the dialog then goes."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QInputDialog,
    QLabel,
    QMessageBox,
    QPushButton,
    QWidget,
)

from bagstudio.gui.widgets.text import caption


def present(dialog: QDialog) -> None:
    """Open a dialog over its window, and delete it once it closes."""
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def accept_or_cancel(dialog: QDialog, title: str) -> tuple[QDialogButtonBox, QPushButton]:
    """A dialog's row of buttons, and the default one, which has that title and accepts."""
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    accept = buttons.addButton(title, QDialogButtonBox.ButtonRole.AcceptRole)
    accept.setDefault(True)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons, accept


def message_box(parent: QWidget | None, text: str) -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.NoIcon, "bagstudio", text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return box


def show_error(parent: QWidget | None, message: str) -> None:
    """Say what went wrong, unless that very message is still on screen."""
    shown = parent.findChildren(QMessageBox) if parent else []
    if not any(box.isVisible() and box.text() == message for box in shown):
        present(message_box(parent, message))


def choose(
    parent: QWidget | None,
    question: str,
    answers: Mapping[str, Callable[[], object]],
    *,
    cautious: bool = False,
) -> None:
    """Offer a button for each answer, and Cancel. The first is the default, unless ``cautious``."""
    box = message_box(parent, question)
    buttons: dict[QPushButton, Callable[[], object]] = {
        box.addButton(caption(text), QMessageBox.ButtonRole.AcceptRole): action
        for text, action in answers.items()
    }
    cancel = box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(cancel if cautious else next(iter(buttons)))
    box.buttonClicked.connect(lambda button: buttons[button]() if button in buttons else None)
    present(box)


def ask_text(
    parent: QWidget,
    title: str,
    question: str,
    on_answer: Callable[[str], object],
    text: str = "",
    choices: Sequence[str] = (),
) -> None:
    """Ask for a line of text, or for one of ``choices``."""
    dialog = QInputDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setLabelText(caption(question))
    for widget in dialog.findChildren(QLabel):
        widget.setTextFormat(Qt.TextFormat.PlainText)
    if choices:
        dialog.setComboBoxItems(list(choices))
    else:
        dialog.setTextValue(text)
    dialog.textValueSelected.connect(on_answer)
    present(dialog)


def ask_path(
    parent: QWidget,
    title: str,
    on_answer: Callable[[Path], object],
    *,
    kinds: str = "",
    folder: bool = False,
    save_as: Path | None = None,
    start: Path | None = None,
) -> None:
    """Ask for a file of some ``kinds``, for a ``folder``, or where to write ``save_as``.

    The dialog opens in the folder ``start``, if one is given.
    """
    dialog = QFileDialog(parent, title, str(start or ""), kinds)
    dialog.setFileMode(
        QFileDialog.FileMode.Directory if folder else QFileDialog.FileMode.ExistingFile
    )
    if save_as is not None:
        dialog.setFileMode(QFileDialog.FileMode.AnyFile)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(save_as.suffix)
        dialog.selectFile(str(save_as))
    dialog.accepted.connect(lambda: on_answer(Path(dialog.selectedFiles()[0])))
    present(dialog)
