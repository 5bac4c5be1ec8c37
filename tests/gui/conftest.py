import gc
import multiprocessing
import threading

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QMenu

from bagstudio.core.data_options import DataOptions
from bagstudio.gui.state import training
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets import theme
from tests.gui import drive


@pytest.fixture(autouse=True)
def _nothing_leaks(qapp, monkeypatch):
    """Fail a test that leaves a window, thread or process behind."""
    theme.apply(qapp, "light")
    monkeypatch.setattr(training, "PAUSE_MS", 5)
    monkeypatch.setattr(training, "IDLE_MS", 30)
    # Collecting on another thread could destroy a widget there.
    gc.disable()
    windows, threads = set(qapp.topLevelWidgets()), set(threading.enumerate())
    yield
    drive.spin(0)
    gc.collect(0)
    gc.enable()
    shown = [
        widget
        for widget in set(QApplication.topLevelWidgets()) - windows
        if widget.isVisible() and not isinstance(widget, QMenu)
    ]
    for widget in shown:
        widget.close()
    assert not shown, "left open: pass it to qtbot.addWidget"
    for thread in set(threading.enumerate()) - threads:
        if not thread.daemon:
            thread.join(timeout=5)
            assert not thread.is_alive(), f"{thread.name} still runs"
    assert not multiprocessing.active_children()


@pytest.fixture
def session(qapp):
    """A session without a project, whose jobs run in this process."""
    made, crashes = Session(make_worker=drive.InlineWorker), []
    made.jobs.crashed.connect(crashes.append)
    yield made
    made.shut_down()
    running = [timer for timer in made.findChildren(QTimer) if timer.isActive()]
    made.deleteLater()
    assert not running, "a timer outlived the project"
    assert not crashes, crashes[0]


@pytest.fixture
def window(session, qtbot, tmp_path, monkeypatch):
    """The main window on ``session``. Name it before ``table_session`` or ``image_session``."""
    from bagstudio.gui.main_window import MainWindow

    monkeypatch.setenv("BAGSTUDIO_HOME", str(tmp_path / "home"))
    made = MainWindow(session)
    qtbot.addWidget(made)
    made.resize(1280, 720)
    made.show()
    drive.activate(made)
    return made


@pytest.fixture
def errors(session):
    """The messages that the session asked to show as errors."""
    messages = []
    session.failed.connect(messages.append)
    return messages


@pytest.fixture
def settle():
    return drive.settle


@pytest.fixture
def train():
    def train_and_wait(session):
        session.training.train()
        drive.settle(session)
        assert session.prediction is not None, session.training.problem

    return train_and_wait


@pytest.fixture(scope="session")
def table_file(tmp_path_factory):
    """24 bags of 6 rows. Every second bag is bad, because of its first two rows."""
    rng = np.random.default_rng(0)
    lines = ["bag,label,truth,x,y,z"]
    for bag in range(24):
        for row in range(6):
            witness = bag % 2 == 1 and row < 2
            values = ",".join(f"{value:.3f}" for value in rng.normal(4.0 * witness, 1, 3))
            label, truth = "bad" if bag % 2 else "good", "bad" if witness else "good"
            lines.append(f"bag{bag:02},{label},{truth},{values}")
    path = tmp_path_factory.mktemp("table") / "parts.csv"
    path.write_text("\n".join(lines) + "\n")
    return path


@pytest.fixture(scope="session")
def image_folder(tmp_path_factory):
    """8 photos of 96 × 64, and ``labels.csv`` beside their folder. Every second one is a defect,
    with a red square at x 32 to 64, y 16 to 48."""
    rng = np.random.default_rng(0)
    folder = tmp_path_factory.mktemp("photos") / "photos"
    folder.mkdir()
    lines = ["image,label"]
    for number in range(8):
        pixels = rng.integers(110, 150, (64, 96, 3), np.uint8)
        if number % 2:
            pixels[16:48, 32:64] = (220, 30, 30)
        Image.fromarray(pixels).save(folder / f"photo{number}.png")
        lines.append(f"photo{number}.png,{'defect' if number % 2 else 'good'}")
    (folder.parent / "labels.csv").write_text("\n".join(lines) + "\n")
    return folder


@pytest.fixture
def table_session(session, table_file, tmp_path):
    from bagstudio import formats

    dataset = formats.read(table_file, DataOptions())
    return drive.open_dataset(session, dataset, tmp_path / "parts.bagproj")


@pytest.fixture
def image_session(session, image_folder, tmp_path):
    from bagstudio import formats

    options = DataOptions().having(
        encoder="basic", tile=16, labels=str(image_folder.parent / "labels.csv")
    )
    dataset = formats.read(image_folder, options)
    return drive.open_dataset(session, dataset, tmp_path / "photos.bagproj")
