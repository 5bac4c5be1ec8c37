"""How quickly the timeline scrolls, and in how much memory, in the real window at 1920 × 1080.

    python -m benchmarks.timeline [sound] [log]

It is run and timed as ``benchmarks.frames`` is, on generated files at their stated length and at a
tenth of it. "MB" is the window's own memory after the step, without mapped files; on Linux only.
"""

import multiprocessing
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np
import polars as pl
from PySide6.QtCore import QPointF

from bagstudio import formats
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.findings import Findings
from bagstudio.media.lookup import with_findings
from benchmarks.datasets import print_table
from benchmarks.frames import SMOOTH, Bench, Rows, pause

RATE, CHANNELS = 44_100, 6


def write_sound(path: Path, minutes: int) -> None:
    random, times = np.random.default_rng(0), np.arange(RATE) / RATE
    with av.open(str(path), "w") as file:
        stream = file.add_stream("flac", rate=RATE, layout="mono")
        for _ in range(60 * minutes):
            tone = random.random() ** 4 * np.sin(2 * np.pi * random.uniform(200, 4000) * times)
            samples = (20_000 * tone + random.normal(0, 200, RATE)).astype(np.int16)
            frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
            frame.rate = RATE
            file.mux(stream.encode(frame))
        file.mux(stream.encode())


def write_log(path: Path, rows: int) -> None:
    random, times = np.random.default_rng(0), np.arange(rows) / 100
    times[rows // 3 :] += rows / 5000
    waves = np.sin(np.outer(np.arange(1, CHANNELS + 1), times)) + random.normal(0, 0.1, rows)
    columns = {"time": times} | {f"sensor {n}": wave for n, wave in enumerate(waves, 1)}
    pl.DataFrame(columns).write_csv(path, float_precision=3)


def megabytes() -> str:
    if not (pages := Path("/proc/self/statm")).exists():
        return ""
    _, resident, mapped, *_ = map(int, pages.read_text().split())
    return f"{(resident - mapped) * os.sysconf('SC_PAGE_SIZE') / 1e6:.0f}"


def made(write: Callable[[Path, int], None], path: Path, size: int, **options: Any) -> Dataset:
    write(path, size)
    return formats.read(path, DataOptions().having(**options))


def navigate(bench: Bench, title: str, make: Callable[[], Dataset]) -> Rows:
    # As in the window, another process reads the file.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        dataset = pool.submit(make).result()
    started = time.perf_counter()
    bench.open(dataset, dataset.inputs[0].stem)
    session = bench.session
    unsearched = Findings.unsearched(len(dataset))
    prediction = replace(session.prediction, candidates=unsearched, findings_decide=True)
    timeline = bench.views.views["Timeline"].timeline
    box = timeline.canvas.box
    while timeline.track is None or timeline.summaries.reading:
        pause(5)
    opening = f"{1000 * (time.perf_counter() - started):.0f}"
    yield [f"{title}: open, until all is drawn", "", opening, "", "", "", megabytes()]
    session.show_prediction(with_findings(session.dataset, prediction))
    title += f", {len(session.prediction.findings):,} findings"

    def timed(name: str, step: Callable[[int], object]) -> list[object]:
        return [*bench.time(f"{title}: {name}", SMOOTH, step), megabytes()]

    whole = box.bounds.width()
    for share in (0.5, 0.05, 0.005, 5e-4, 5e-5, 5e-6):
        box.show_steps(0, share * whole)
        name = f"pan, {share:.4%} in sight"
        yield timed(name, lambda _: box.translateBy(QPointF(25 / box.zoom, 0)))
    box.fit()
    yield timed("zoom", lambda _: box.scaleBy((1 / 1.2,) * 2))
    box.show_steps(0, 0.005 * whole)
    bar = timeline.along
    yield timed("drag the scroll bar", lambda n: bar.setValue(bar.maximum() // 60 * n))
    box.fit()
    slider = bench.views.controls.threshold
    yield timed("threshold", lambda n: slider.setValue(20 + n))


def sound(bench: Bench) -> Rows:
    for minutes in (6, 60):
        make = partial(
            made, write_sound, bench.folder / f"{minutes}.flac", minutes, encoder="basic"
        )
        yield from navigate(bench, f"{minutes} minutes of sound", make)


def log(bench: Bench) -> Rows:
    for rows in (100_000, 1_000_000):
        path = bench.folder / f"{rows}.csv"
        make = partial(made, write_log, path, rows, as_="signal", bag_length=0)
        yield from navigate(bench, f"{rows:,} rows", make)


def main() -> None:
    parts = {part.__name__: part for part in (sound, log)}
    chosen = [parts[name] for name in sys.argv[1:] or parts]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BAGSTUDIO_HOME"] = os.environ["BAGSTUDIO_CACHE"] = folder
        bench = Bench(Path(folder))
        header = ["Work", "Target", "Median ms", "Worst ms", "CPU ms", "Frames a second", "MB"]
        try:
            print_table(header, (row for part in chosen for row in part(bench)), "Timeline")
        finally:
            bench.window.close()


if __name__ == "__main__":
    main()
