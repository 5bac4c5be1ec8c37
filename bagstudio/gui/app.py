"""Starts the window."""

import argparse
import ctypes
import gc
import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bagstudio.gui.main_window import MainWindow

WITHOUT_WINDOW = "These work without one:\n  bagstudio evaluate sample:musk\n  bagstudio --help"
COLLECT_MS = 500


def main(argv: list[str]) -> int:
    """Run ``bagstudio [PATH] [--sample NAME]``, and return the exit code."""
    from bagstudio.workflow.samples import SAMPLES

    parser = argparse.ArgumentParser("bagstudio", description="Open the window.")
    what = parser.add_mutually_exclusive_group()
    what.add_argument("path", nargs="?", help="a project, a data file, a folder or a model")
    what.add_argument("--sample", choices=list(SAMPLES), help="open a copy of a sample")
    arguments = parser.parse_args(argv)
    path, sample = arguments.path, arguments.sample
    if path is not None and path.removeprefix("sample:") in SAMPLES and not Path(path).exists():
        path, sample = None, path.removeprefix("sample:")
    if path is not None and not Path(path).exists():
        return _refuse(f"'{path}' is neither a file, a folder nor a command. See bagstudio --help.")
    if problem := display_problem():
        return _refuse(f"The window cannot open: {problem}\n{WITHOUT_WINDOW}")
    try:
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        return _refuse(
            f"The window cannot open, because a system library is missing: {error}. On Debian or "
            f"Ubuntu: sudo apt install libegl1 libgl1 libxkbcommon-x11-0\n{WITHOUT_WINDOW}"
        )
    window = launch(path and Path(path), sample)
    code = QApplication.exec()
    window.session.shut_down()
    return code


def launch(path: Path | None = None, sample: str | None = None) -> "MainWindow":
    """Show the window; the caller runs the event loop."""
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from bagstudio.gui import crashes, home, theme
    from bagstudio.gui.main_window import MainWindow
    from bagstudio.gui.session import Session

    # Python would collect on whichever thread is running, and a widget destroyed there crashes.
    gc.disable()
    app = QApplication.instance() or QApplication(["bagstudio"])
    assert isinstance(app, QApplication)
    app.setDesktopFileName("bagstudio")
    scheme = str(home.preferences().value("scheme", "system"))
    theme.apply(app, scheme if scheme in theme.SCHEMES else "system")
    window = MainWindow(Session(app))
    crashes.install(window)
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_: app.closeAllWindows())
    collector = QTimer(window, interval=COLLECT_MS)
    collector.timeout.connect(_collect)
    collector.start()
    window.show()

    def get_ready() -> None:
        for lane in ("read", "fit"):
            window.session.jobs.lanes[lane].start()
        if sample is not None:
            window.opening.open_sample(sample)
        window.workbench.ensurePolished()
        # What exists by now lives as long as the window, and need never be searched for cycles.
        gc.freeze()
        if path is not None:
            window.opening.open(path)

    QTimer.singleShot(50, window, get_ready)
    return window


def display_problem() -> str:
    """What would make Qt abort on Linux, found before it does."""
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    if not sys.platform.startswith("linux") or platform not in ("", "xcb"):
        return ""
    if not platform and os.environ.get("WAYLAND_DISPLAY"):
        return ""
    if not os.environ.get("DISPLAY"):
        return "there is no display."
    try:
        ctypes.CDLL("libxcb-cursor.so.0")
    except OSError:
        return (
            "libxcb-cursor0 is missing. On Debian or Ubuntu: sudo apt install libxcb-cursor0; "
            "on Fedora: sudo dnf install xcb-util-cursor"
        )
    return ""


def _collect() -> None:
    due = [count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)]
    if due[0]:
        gc.collect(2 if due[2] else int(due[1]))


def _refuse(message: str) -> int:
    print(message, file=sys.stderr)
    return 2
