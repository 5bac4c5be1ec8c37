"""Starts the window."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bagstudio.gui.main_window import MainWindow

LIBRARIES = (
    "A system library is missing, most often libxcb-cursor0. On Debian or Ubuntu: sudo apt install "
    "libxcb-cursor0 libxkbcommon-x11-0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libegl1"
)
COLLECT_MS = 500
_HEAVY_MODULES = (
    "views.workspace",
    "panels.results.panel",
    "dialogs.import_data.dialog",
    "workbench",
)


def main(argv: list[str]) -> int:
    """Run ``bagstudio [PATH] [--sample NAME]``, and return the exit code."""
    from bagstudio.workflow.samples import SAMPLES

    parser = argparse.ArgumentParser("bagstudio", description="Open the window.")
    what = parser.add_mutually_exclusive_group()
    what.add_argument("path", nargs="?", help="a project, a data file, a folder or a model")
    what.add_argument("--sample", choices=list(SAMPLES), help="open a copy of a sample")
    arguments = parser.parse_args(argv)
    path, sample = arguments.path, arguments.sample
    named = (path or "").removeprefix("sample:")
    if named in SAMPLES and not Path(path).exists():
        path, sample = None, named
    if path is not None and not Path(path).exists():
        return _refuse(f"'{path}' is neither a file, a folder nor a command. See bagstudio --help.")
    if problem := _connect_to_display():
        return _refuse(problem)
    window = launch(None if path is None else Path(path), sample)
    from PySide6.QtWidgets import QApplication

    code = QApplication.exec()
    window.session.shut_down()
    return code


def launch(path: Path | None = None, sample: str | None = None) -> "MainWindow":
    """Show the window; the caller runs the event loop."""
    # Python would collect on whichever thread is running, and a widget destroyed there crashes.
    gc.disable()
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from bagstudio.gui import crashes, user_folder
    from bagstudio.gui.main_window import MainWindow
    from bagstudio.gui.state.session import Session
    from bagstudio.gui.widgets import theme

    # Each call from Qt into Python waits this long for a thread that is making thumbnails.
    sys.setswitchinterval(0.001)
    app = QApplication.instance() or QApplication(["bagstudio"])
    assert isinstance(app, QApplication)
    app.setDesktopFileName("bagstudio")
    scheme = str(user_folder.preferences().value("scheme", "system"))
    theme.apply(app, scheme if scheme in theme.SCHEMES else "system")
    window = MainWindow(Session(app))
    crashes.install(window)
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_: app.closeAllWindows())
    collector = QTimer(window, interval=COLLECT_MS)
    collector.timeout.connect(_collect)
    collector.start()
    window.show()

    steps = _get_ready(window, path, sample)

    def step() -> None:
        if next(steps, False):
            QTimer.singleShot(5, window, step)

    QTimer.singleShot(50, window, step)
    return window


def _get_ready(window: "MainWindow", path: Path | None, sample: str | None) -> Iterator[bool]:
    """What the start page can do without, in steps short enough to leave it usable."""
    from bagstudio.learn.registry import list_methods

    for lane in ("read", "fit"):
        window.session.jobs.lanes[lane].start()
    if sample is not None:
        window.open_actions.open_sample(sample)
    window.session.io_thread.run(list_methods)
    for module in _HEAVY_MODULES:
        yield True
        import_module(f"bagstudio.gui.{module}")
    yield True
    workbench = window.workbench
    yield True
    workbench.ensurePolished()
    # What exists by now lives as long as the window, and need never be searched for cycles.
    gc.freeze()
    if path is not None:
        window.open_actions.open(path)


def _connect_to_display() -> str:
    """Make the application object, or say why there can be no window."""
    ways = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, ways)):
        return _no_window("There is no display.")
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        return _no_window(f"{error}. {LIBRARIES}")
    warnings: list[str] = []

    def listen(kind: QtMsgType, _context: object, text: str) -> None:
        warnings.append(text)
        if kind == QtMsgType.QtFatalMsg:
            # Qt would abort next, with words about plugins that help nobody.
            unreachable = "could not connect" in warnings[0].lower()
            reason = "The display does not answer." if unreachable else LIBRARIES
            os._exit(_refuse(_no_window(f"{reason}\nQt says: {warnings[0]}")))

    qInstallMessageHandler(listen)
    QApplication(["bagstudio"])
    qInstallMessageHandler(None)
    return ""


def _no_window(reason: str) -> str:
    return (
        f"The window cannot open. {reason}\n"
        "These work without one:\n  bagstudio evaluate sample:musk\n  bagstudio --help"
    )


def _collect() -> None:
    due = [count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)]
    if due[0]:
        gc.collect(2 if due[2] else int(due[1]))


def _refuse(message: str) -> int:
    print(message, file=sys.stderr, flush=True)
    return 2
