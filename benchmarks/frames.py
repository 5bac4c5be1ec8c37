"""How quickly the views answer, in the real window at 1920 × 1080.

    python -m benchmarks.frames [overlay] [bags] [points] [photo] [slide] [document]

It needs a display; on a server use ``xvfb-run -a -s '-screen 0 1920x1080x24'``. The predictions
are generated, since what they say does not change the time to draw them. Each step is timed from
its input until the window is painted. "CPU" counts the window's thread alone.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from PySide6.QtCore import QEventLoop, QPoint, QPointF, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractScrollArea, QApplication

from bagstudio import formats
from bagstudio.core.bags import Bags
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.findings import Findings
from bagstudio.core.labels import Labels
from bagstudio.core.prediction import Prediction
from bagstudio.gui.app import launch
from bagstudio.gui.views.canvas.canvas import Canvas
from bagstudio.gui.views.loader import Loader
from bagstudio.media.lookup import with_findings
from bagstudio.project import Project, edits
from benchmarks.datasets import data_folder, print_table
from benchmarks.documents import paragraphs
from benchmarks.encoding import write_slide

Rows = Iterator[list[Any]]
STEPS = 60
SMOOTH = "30 a second"


def pause(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder, self.window = folder, launch()
        self.session, self.views = self.window.session, self.window.workbench.views
        self.window.resize(1920, 1080)
        self.session.failed.connect(sys.exit)
        pause(200)

    def open(self, dataset: Dataset, name: str) -> None:
        project = Project.create(self.folder / f"{name}.bagproj")
        project.apply(edits.AddData(dataset))
        for missing in sorted({"good", "defect"} - {*dataset.classes}, reverse=True):
            project.apply(edits.AddClass(missing))
        project.set_view("live", False)
        self.session.open(project)
        pause(100)
        if dataset.sources:
            self.session.jobs.cancel_all()
        self.session.show_prediction(generated(project.dataset()))

    def rest(self) -> None:
        """Wait until nothing is left to load."""
        loaders = self.window.findChildren(Loader)
        for _ in range(3):
            pause(10)
            while self.session.jobs.active or any(loader.busy for loader in loaders):
                pause(2)

    def time(
        self,
        title: str,
        target: str,
        step: Callable[[int], object],
        done: Callable[[], bool] | None = None,
        steps: int = STEPS,
    ) -> list[Any]:
        """With ``done``, the steps come one at a time, and last until it holds."""
        self.rest()
        times = []
        for number in range(steps):
            started = time.perf_counter(), time.thread_time()
            step(number)
            QApplication.processEvents()
            while done is not None and not done():
                pause(1)
            # The views redraw from a timer, and Qt paints in the round after that.
            for _ in range(2):
                QApplication.processEvents()
            times.append((time.perf_counter() - started[0], time.thread_time() - started[1]))
            if done is not None:
                self.rest()
        wall, cpu = 1000 * np.array(times).T
        rate = f"{1000 / wall.mean():.0f}" if done is None else ""
        figures = (f"{value:.0f}" for value in (np.median(wall), wall.max(), np.median(cpu)))
        return [title, target, *figures, rate]

    def scroll(self, title: str, area: QAbstractScrollArea) -> list[Any]:
        bar = area.verticalScrollBar()
        return self.time(title, SMOOTH, lambda n: bar.setValue(bar.maximum() * (n + 1) // STEPS))

    def navigate(self, title: str, canvas: Canvas) -> Rows:
        def circle(number: int) -> None:
            canvas.box.translateBy(
                25 * QPointF(np.cos(number / 10), np.sin(number / 10)) / canvas.box.zoom
            )

        def idle() -> bool:
            return not any(n.busy for n in canvas.parent().findChildren(Loader))

        yield self.time(f"{title}: pan, all in sight", SMOOTH, circle)
        canvas.box.fit()
        yield self.time(f"{title}: zoom", SMOOTH, lambda _: canvas.box.scaleBy((1 / 1.035,) * 2))
        yield self.time(f"{title}: pan, zoomed in", SMOOTH, circle)
        yield self.time(
            f"{title}: a jump, until sharp",
            "",
            lambda n: canvas.box.translateBy(QPointF(900 * (-1) ** n, 0) / canvas.box.zoom),
            idle,
            6,
        )
        yield self.time(
            f"{title}: hover",
            SMOOTH,
            lambda n: QTest.mouseMove(canvas.viewport(), QPoint(200 + 7 * n, 300)),
        )

    def image_shown(self) -> bool:
        view, dataset = self.views.views["Image"], self.session.dataset
        assert dataset is not None
        frame, wanted = view.frame, dataset.sources[dataset.sources_of(self.session.current_bag)[0]]
        return bool(frame and frame.layout.ref == wanted and frame.shows(view.display.colouring()))

    def sliders(self, title: str) -> Rows:
        controls = self.views.controls
        for slider in (controls.opacity, controls.threshold):
            name = f"{title}: {slider.accessibleName().lower()}"
            yield self.time(name, "30 ms", lambda n, s=slider: s.setValue(20 + n))  # type: ignore[misc]


def generated(dataset: Dataset) -> Prediction:
    bags = dataset.bags
    hot = np.random.default_rng(0).random(bags.n_instances, np.float32) ** 4
    values = np.column_stack([hot, 1 - hot])
    return Prediction(
        classes=("defect", "good"),
        background="good",
        bag_names=dataset.bag_names,
        offsets=bags.offsets,
        bag_proba=values[bags.argmax(hot)],
        instance_values=values,
        instance_output="probability",
        status=np.zeros(len(bags), np.int8),
        unusual=np.zeros(len(bags), bool),
    )


def table(n_bags: int, size: int) -> Dataset:
    random = np.random.default_rng(0)
    values = random.standard_normal((n_bags * size, 16), np.float32)
    values += 2 * random.standard_normal((8, 16), np.float32)[random.integers(8, size=len(values))]
    offsets = np.arange(n_bags + 1) * size
    return Dataset(
        bags=Bags(values, offsets),
        labels=Labels.build(offsets, ["good", "defect"] * (n_bags // 2)),
        bag_names=tuple(f"bag {number}" for number in range(n_bags)),
        columns=tuple(Column(f"f{number}") for number in range(16)),
        rows=np.arange(len(values)),
        background="good",
    )


def overlay(bench: Bench) -> Rows:
    options = DataOptions().having(encoder="basic", tile=16)
    bench.open(formats.read(data_folder() / "images/magnetic_tile", options), "overlay")
    session, shown = bench.session, bench.image_shown
    yield bench.time("Magnetic tile: the next bag", "50 ms", lambda _: session.advance(), shown, 30)
    jump = "Magnetic tile: any other bag"
    yield bench.time(jump, "", lambda n: session.set_current_bag(100 + 19 * n), shown, 30)
    yield from bench.sliders("Magnetic tile")
    bench.views.show_view("Gallery")
    yield bench.scroll("Magnetic tile: scroll the gallery", bench.views.views["Gallery"].bags.cards)


def bags(bench: Bench) -> Rows:
    bench.open(table(50_000, 4), "bags")
    yield bench.scroll("50,000 bags: scroll the list", bench.window.workbench.bag_list.view)
    bench.views.show_view("Gallery")
    yield bench.scroll("50,000 bags: scroll the gallery", bench.views.views["Gallery"].bags.cards)


def points(bench: Bench) -> Rows:
    bench.open(table(1000, 1000), "points")
    views = bench.views
    yield from bench.navigate("1,000,000 in the scatter", views.views["Scatter"].canvas)
    views.show_view("Table")
    views.views["Table"].scope.setCurrentIndex(1)
    yield bench.scroll("1,000,000 in the table: scroll", views.views["Table"].table)
    views.views["Table"].table.selectAll()
    yield bench.scroll("1,000,000 in the table: scroll, all selected", views.views["Table"].table)


def picture(bench: Bench, path: Path, title: str, tile: int) -> Rows:
    dataset = formats.read(path, DataOptions().having(encoder="basic", tile=tile))
    bench.open(dataset, path.stem)
    yield from bench.navigate(title, bench.views.views["Image"].canvas)
    yield from bench.sliders(title)


def photo(bench: Bench) -> Rows:
    small = np.random.default_rng(0).integers(0, 256, (720, 1080, 3), np.uint8)
    Image.fromarray(small).resize((8660, 5774)).save(path := bench.folder / "photo.jpg")
    yield from picture(bench, path, "50 megapixels", 32)


def slide(bench: Bench) -> Rows:
    write_slide(path := bench.folder / "slide.tiff")
    yield from picture(bench, path, "40,000 × 40,000 slide", 64)


def document(bench: Bench) -> Rows:
    """300 pages of 3,000 characters, in paragraphs and then without any line break."""
    for name, between in (("300 pages", "\n\n"), ("300 pages in one paragraph", " ")):
        (path := bench.folder / f"{name}.txt").write_text(between.join(paragraphs(900_000)))
        bench.open(formats.read(path, DataOptions().having(encoder="basic")), name)
        session, page = bench.session, bench.views.views["Document"].page
        unsearched = replace(session.prediction, candidates=Findings.unsearched(1))
        session.show_prediction(with_findings(session.dataset, unsearched))
        bar = page.verticalScrollBar()
        yield bench.time(f"{name}: scroll", SMOOTH, lambda n, bar=bar: bar.setValue(3 * n))
        yield bench.scroll(f"{name}: scroll, a whole new screen each frame", page)
        yield from bench.sliders(name)


def main() -> None:
    parts = {part.__name__: part for part in (overlay, bags, points, photo, slide, document)}
    chosen = [parts[name] for name in sys.argv[1:] or parts]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BAGSTUDIO_HOME"] = os.environ["BAGSTUDIO_CACHE"] = folder
        bench = Bench(Path(folder))
        header = ["Work", "Target", "Median ms", "Worst ms", "CPU ms", "Frames a second"]
        try:
            print_table(header, (row for part in chosen for row in part(bench)), "Views")
        finally:
            bench.window.close()


if __name__ == "__main__":
    main()
