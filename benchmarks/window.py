"""Drives the real window, with its worker processes, and times what a user waits for.

    python -m benchmarks.window [launch] [live] [switch] [stall] [list]

It needs a display (xvfb-run will do). All but launch and list need BAGSTUDIO_TEST_DATA, and encode
the magnetic tiles once with the default encoder.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from bagstudio.core.data_options import DataOptions
from bagstudio.core.files import cache_folder
from bagstudio.core.settings import Settings
from benchmarks.datasets import data_folder, print_table, run_parts

FIND_REGIONS = Settings(scenario="MI-SI", assumption="at-least-one")
_UNTIL_PAINTED = """
from PySide6.QtCore import QEvent, QObject, QTimer
import os
class Painted(QObject):
    def eventFilter(self, target, event):
        if event.type() == QEvent.Type.Paint:
            QTimer.singleShot(0, lambda: os._exit(0))
        return False
watcher = Painted()
window.installEventFilter(watcher)
QApplication.exec()
"""
_LAUNCHES = {
    "a bare window with pyqtgraph": (
        "from PySide6.QtWidgets import QApplication, QMainWindow\nimport pyqtgraph\n"
        "app = QApplication([])\nwindow = QMainWindow()\nwindow.resize(1440, 900)\nwindow.show()"
    ),
    "the start page": (
        "from PySide6.QtWidgets import QApplication\n"
        "from bagstudio.gui.app import launch\nwindow = launch()"
    ),
}


def launch() -> None:
    times: dict[str, list[float]] = {name: [] for name in _LAUNCHES}
    for _ in range(7):
        for name, script in _LAUNCHES.items():
            start = time.perf_counter()
            subprocess.run([sys.executable, "-c", script + _UNTIL_PAINTED], check=True)
            times[name].append(time.perf_counter() - start)
    bare = median(next(iter(times.values())))
    rows = [(name, median(each), f"{median(each) / bare:.2f}×") for name, each in times.items()]
    print_table(["Launch to", "Seconds", "Ratio (target ≤ 1.5×)"], rows, "Launch")


def live() -> None:
    window = _with_tiles()
    session, image = window.session, window.workbench.views.views["Image"]
    truth = session.dataset.labels
    order = np.random.default_rng(0).permutation(len(truth))

    def overlay_is_new() -> bool:
        shown = session.results.shown
        current = shown is not None and shown.basis == session.stamp
        return current and _shows_overlay(image)

    def rows() -> Iterator[tuple[Any, ...]]:
        for labelled, target in ((len(order), 2.0), (40, 0.5)):
            session.label_bags(None, order[labelled - 5 :])
            session.training.set_live(True)
            _wait(lambda: overlay_is_new() and not session.stale)
            first, whole = [], []
            for bag in order[labelled - 5 : labelled]:
                session.set_current_bag(bag)
                _idle(0.3)
                start = time.perf_counter()
                _press(window, str(session.classes.index(truth.bag_label(bag)) + 1))
                _wait(overlay_is_new)
                first.append(time.perf_counter() - start)
                _wait(lambda: not session.stale)
                whole.append(time.perf_counter() - start)
            yield labelled, median(first), max(first), target, median(whole)

    header = ["Labelled", "To the new overlay, median s", "Worst", "Target", "To all 710 bags"]
    print_table(header, rows(), "A label changes")


def switch() -> None:
    window = _with_tiles()
    session, views = window.session, window.workbench.views
    session.label_bags(None, np.flatnonzero(np.arange(len(session.dataset)) % 17))
    session.training.train()
    _wait(lambda: session.training.up_to_date and not session.jobs.active)

    def timed(act: Callable[[int], object]) -> list[float]:
        times = []
        for step in range(20):
            _idle(0.25)
            start = time.perf_counter()
            act(step)
            _wait(lambda: _shows_overlay(views.views["Image"]))
            views.views["Image"].canvas.viewport().repaint()
            times.append(1000 * (time.perf_counter() - start))
        return [round(median(times)), round(max(times))]

    rows = [
        ("Next bag", *timed(lambda _: _press(window, "PgDown")), 50),
        ("Opacity", *timed(lambda step: views.controls.opacity.setValue(30 + step)), 30),
        ("Threshold", *timed(lambda step: views.controls.threshold.setValue(30 + step)), 30),
    ]
    print_table(["Change", "Median ms", "Worst", "Target"], rows, "Looking around")


def stall() -> None:
    window = _window()
    session, open_actions = window.session, window.open_actions
    stalls, cancels = [], []

    def cancel(what: str, lane: str) -> None:
        start = time.perf_counter()
        session.jobs.cancel_all()
        _wait(lambda: not session.jobs.lanes[lane].busy)
        cancels.append((what, time.perf_counter() - start, 0.5))

    with _longest_stall("Importing 710 photos", stalls):
        # A tile size that no other part uses, so that its features are not in the cache.
        open_actions.create(*_tiles(tile=17))
        _wait(lambda: session.dataset is not None)
        _idle(1)
    session.set_settings(FIND_REGIONS)
    entries = [part.path for part in session.dataset.bags.values.parts]
    session.encoding.resume(download=True)
    with _longest_stall("Encoding, with Live on", stalls):
        _idle(20)
    cancel("Encoding", "read")
    session.open(None)
    for entry in entries:
        assert entry.is_relative_to(cache_folder())
        entry.unlink(missing_ok=True)

    tables = data_folder() / "tables"
    with _longest_stall("Importing 32,512 rows", stalls):
        options = DataOptions(labels=str(tables / "adult_labels.csv"))
        open_actions.create(tables / "adult.csv.gz", options)
        _wait(lambda: session.dataset is not None)
        _idle(1)
    _with_tiles()
    with _longest_stall("Training on 710 photos", stalls):
        session.training.train()
        _wait(lambda: session.training.up_to_date)
        _idle(2)
    cancel("Scoring", "score")
    session.training.train()
    _idle(0.5)
    cancel("Training", "fit")
    print_table(["While", "Longest stall, ms", "Target"], stalls, "The event loop")
    print_table(["Cancel", "Seconds until the work stops", "Target"], cancels, "Cancel")


def long_list() -> None:
    window, rng = _window(), np.random.default_rng(0)
    session, path = window.session, _home() / "many.csv"
    bags = np.repeat(np.arange(50_000), 4)
    table = np.column_stack([bags, bags % 2, rng.normal(bags[:, None] % 2, 1, (len(bags), 3))])
    np.savetxt(path, table, ["%d", "%d", *["%.3f"] * 3], ",", header="bag,label,a,b,c", comments="")
    session.open(None)
    window.open_actions.create(path, DataOptions())
    _wait(lambda: session.dataset is not None)
    session.set_settings(FIND_REGIONS)
    _wait(lambda: session.predicted.all())
    session.training.set_live(False)
    session.jobs.cancel_all()
    _idle(1)
    view = window.workbench.bag_list.view
    bar, rows = view.verticalScrollBar(), []
    for name, step in (("Scroll by the wheel", 60), ("Drag the scroll bar", bar.maximum() // 201)):
        bar.setValue(0)
        start = time.perf_counter()
        for _ in range(200):
            bar.setValue(bar.value() + step)
            view.viewport().repaint()
            _app().processEvents()
        rows.append((name, f"{200 / (time.perf_counter() - start):.0f} frames a second", "≥ 30"))
    start = time.perf_counter()
    for _ in range(10):
        _press(window, "2")
        _app().processEvents()
    rows.append(("Label and move on", f"{100 * (time.perf_counter() - start):.0f} ms", ""))
    print_table(["With 50,000 bags", "Measured", "Target"], rows, "The bag list")


def _tiles(tile: int = 16) -> tuple[Path, DataOptions]:
    folder = data_folder() / "images" / "magnetic_tile"
    return folder / "images", DataOptions().having(
        labels=str(folder / "labels.csv"), group="part", tile=tile
    )


def _with_tiles() -> Any:
    """The window on a new project of the magnetic tiles, encoded, with Live off."""
    window = _window()
    session = window.session
    session.open(None)
    window.open_actions.create(*_tiles())
    _wait(lambda: session.dataset is not None)
    session.training.set_live(False)
    session.set_settings(FIND_REGIONS)
    session.encoding.resume(download=True)
    _wait(lambda: session.encoded.all() and not session.jobs.active)
    return window


def _shows_overlay(image: Any) -> bool:
    _app().processEvents()
    right = image.image in image.session.dataset.sources_of(image.session.current_bag)
    found = image.review.findings
    right = right and (found is None or found.searched[image.session.current_bag])
    return bool(right and image.frame and image.frame.shows(image.display.over_images()))


@contextmanager
def _longest_stall(name: str, rows: list[Any]) -> Iterator[None]:
    from PySide6.QtCore import Qt, QTimer

    ticks = [time.perf_counter()]
    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    yield
    timer.stop()
    rows.append((name, round(1000 * np.diff(ticks).max()), 100))


def _home() -> Path:
    return Path(os.environ["BAGSTUDIO_HOME"])


def _app() -> Any:
    from PySide6.QtWidgets import QApplication

    return QApplication.instance()


# Qt is imported inside functions because every worker process imports this module again.
@cache
def _window() -> Any:
    from bagstudio.gui.app import launch

    window = launch()
    sys.excepthook = sys.__excepthook__
    window.session.failed.connect(sys.exit)
    window.session.jobs.crashed.connect(sys.exit)
    window.activateWindow()
    _idle(3)
    return window


def _press(window: Any, key: str) -> None:
    from PySide6.QtGui import QKeySequence
    from PySide6.QtTest import QTest

    QTest.keySequence(window, QKeySequence(key))


def _wait(condition: Callable[[], object], seconds: float = 1800) -> None:
    from PySide6.QtCore import QEventLoop, QTimer

    loop, deadline = QEventLoop(), time.perf_counter() + seconds
    while not condition():
        if time.perf_counter() > deadline:
            raise TimeoutError
        QTimer.singleShot(2, loop.quit)
        loop.exec()


def _idle(seconds: float) -> None:
    end = time.perf_counter() + seconds
    _wait(lambda: time.perf_counter() > end)


PARTS = {"launch": launch, "live": live, "switch": switch, "stall": stall, "list": long_list}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["BAGSTUDIO_HOME"] = home
        try:
            run_parts(PARTS, __doc__)
        finally:
            if _window.cache_info().currsize:
                _window().close()
