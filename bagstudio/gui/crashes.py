"""An unexpected error goes to the log and to a dialog, and the window lives on."""

import logging
import platform
import sys
import traceback
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from bagstudio.gui.dialogs.messages import message_box, present, show_error
from bagstudio.gui.user_folder import home_folder
from bagstudio.gui.workers.serve import plain_message

NAME = "unexpected error"


def log_path() -> Path:
    return home_folder() / "bagstudio.log"


def install(window: QWidget) -> None:
    """Catch whatever escapes a slot."""

    def catch(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if isinstance(error, KeyboardInterrupt):
            window.close()
        elif message := plain_message(error):
            show_error(window, message)
        else:
            report("".join(traceback.format_exception(kind, error, trace)), window)

    sys.excepthook = catch


def report(details: str, window: QWidget) -> None:
    details = f"Python {platform.python_version()} on {platform.platform()}\n{details}"
    _log(details)
    # An error in painting repeats without end, and one dialog is enough.
    if any(box.isVisible() for box in window.findChildren(QMessageBox, NAME)):
        return
    box = message_box(
        window,
        "bagstudio met an error that it did not expect. Your labels are saved. If it happens "
        f"again, please report it with the details, which are also in {log_path()}.",
    )
    box.setObjectName(NAME)
    box.setDetailedText(details)
    copy = box.addButton("Copy the details and close", QMessageBox.ButtonRole.ActionRole)
    copy.clicked.connect(lambda: QApplication.clipboard().setText(details))
    box.addButton(QMessageBox.StandardButton.Close)
    present(box)


def _log(details: str) -> None:
    with suppress(OSError):
        log_path().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_path(), "a", 1 << 20, 1, "utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        handler.handle(logging.makeLogRecord({"msg": details}))
        handler.close()
