"""The command ``watch``, as a production line would run it. Needs Linux.

    python -m benchmarks.watching [delay] [memory] [kills] [drift]

``drift`` needs the public photos, and the others generate theirs. ``memory`` and ``kills`` use the
encoder ``basic``.
"""

import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

import bagstudio
from bagstudio.core.arrays import Array
from bagstudio.media.lookup import medium_of
from bagstudio.workflow.apply import open_for, results_for
from bagstudio.workflow.watch.drift import WINDOW, Drift

Process = subprocess.Popen[bytes]


def photo(number: int, side: int) -> Array:
    """A mottled surface. Every second one has a dark spot."""
    rng = np.random.default_rng(number)
    coarse = Image.fromarray(rng.integers(110, 150, (side // 4, side // 4, 3), np.uint8))
    pixels = np.array(coarse.resize((side, side), Image.Resampling.BICUBIC))
    if number % 2:
        size = max(side // 20, 8)
        x, y = rng.integers(0, side - size, 2)
        pixels[y : y + size, x : x + size] //= 3
    return pixels


def save_photos(folder: Path, numbers: range, side: int, suffix: str = ".png") -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        Image.fromarray(photo(number, side)).save(folder / f"{number}{suffix}")


def trained(home: Path, side: int, suffix: str = ".png", **options: Any) -> bagstudio.Model:
    for first, name in enumerate(("good", "defect")):
        save_photos(home / "training" / name, range(100_000 + first, 100_008, 2), side, suffix)
    model = bagstudio.train(bagstudio.read(home / "training", label="folder", **options), folds=0)
    model.save(home / "line.bagmodel")
    (home / "camera").mkdir()
    return model


@contextmanager
def watching(home: Path, *flags: str) -> Iterator[Process]:
    """The command, from the moment that it watches until it is killed."""
    places = home / "line.bagmodel", home / "camera", "-o", home / "out"
    command = [sys.executable, "-m", "bagstudio", "watch", *map(str, places), *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.stderr and any(line.startswith(b"Watching") for line in process.stderr)
            yield process
        finally:
            process.kill()


def next_line(process: Process) -> dict[str, Any]:
    assert process.stdout
    line: dict[str, Any] = json.loads(process.stdout.readline())
    return line


def cpu_seconds(process: Process) -> float:
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / 100


def megabytes(process: Process) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) / 1024


def delay(home: Path) -> None:
    """From a closed file of one megapixel to its line, beside decoding and encoding it alone."""
    model, rows = trained(home, 1000, ".jpg"), []
    save_photos(home / "new", range(12), 1000, ".jpg")
    medium_of(open_for(model, home / "new" / "0.jpg", {})).encode_once()
    with watching(home) as process:
        for path in sorted((home / "new").iterdir()):
            medium = medium_of(open_for(model, path, {}))
            start, cpu = time.perf_counter(), time.process_time()
            medium.encode_once()
            bare = time.perf_counter() - start, time.process_time() - cpu
            (home / "camera" / path.name).write_bytes(path.read_bytes())
            start, cpu = time.perf_counter(), cpu_seconds(process)
            next_line(process)
            rows.append((*bare, time.perf_counter() - start, cpu_seconds(process) - cpu))
    bare_wall, bare_cpu, wall, cpu = map(median, zip(*rows, strict=True))
    print(f"Encoding alone: {bare_wall:.2f} s, CPU {bare_cpu:.2f} s")
    print(f"File to line:   {wall:.2f} s, CPU {cpu:.2f} s; the first file {rows[0][2]:.2f} s")
    print(f"The limit, 1.5 times the encoding plus 0.3 s: {1.5 * bare_wall + 0.3:.2f} s")


def memory(home: Path, count: int = 10_000, batch: int = 1000) -> None:
    """Resident memory as tiny photos pile up in the folder."""
    trained(home, 32, encoder="basic", tile=16)
    with watching(home) as process:
        for first in range(0, count, batch):
            cpu = cpu_seconds(process)
            save_photos(home / "camera", range(first, first + batch), 32)
            assert not any("error" in next_line(process) for _ in range(batch))
            each = 1000 * (cpu_seconds(process) - cpu) / batch
            print(
                f"{first + batch:6,} files: {megabytes(process):.1f} MB, CPU {each:.1f} ms a file"
            )
        cpu = cpu_seconds(process)
        time.sleep(10)
        print(f"Idle: {10 * (cpu_seconds(process) - cpu):.0f}% of a core")


def kills(home: Path, times: int = 20) -> None:
    """Kill the watcher while it is busy, then compare its tables with those of ``predict``."""
    model, rng, printed = trained(home, 64, encoder="basic", tile=16), random.Random(), []
    for number in range(times):
        save_photos(home / "camera", range(20 * number, 20 * number + 20), 64)
        with watching(home, "--export", "masks") as process:
            printed.append(next_line(process))
            time.sleep(rng.uniform(0, 0.5))
            process.kill()
            assert process.stdout
            printed += map(json.loads, process.stdout)
    before = len(printed)
    printed += bagstudio.watch(model, home / "camera", home / "out", ["masks"], once=True)
    bagstudio.save_predictions(model, bagstudio.read_for(model, home / "camera"), home / "batch")
    names = Counter(path.name for path in (home / "camera").iterdir())
    print(f"{times} kills; {before} of {len(names)} files had their line by the last")
    logged = map(json.loads, (home / "out" / "results.jsonl").read_text().splitlines())
    for title, lines in (("Standard output", printed), ("results.jsonl", logged)):
        found = Counter(line["file"] for line in lines)
        print(f"{title}: {(names - found).total()} missing, {(found - names).total()} repeated")
    masks = Counter(path.name for path in (home / "out" / "masks").glob("*.png"))
    print(f"Masks: {(names - masks).total()} missing, {(masks - names).total()} repeated")
    for name in ("bags.csv", "findings.csv", "instances.csv"):
        ours, theirs = (rows_of(home / folder / name) for folder in ("out", "batch"))
        assert len(ours) == len(theirs), f"{name}: {len(ours)} rows, not {len(theirs)}"
        cells = (
            pair for rows in zip(ours, theirs, strict=True) for pair in zip(*rows, strict=True)
        )
        gap = max((abs(float(a) - float(b)) for a, b in cells if a != b), default=0)
        print(f"{name}: {len(ours):,} rows, at most {gap:.1g} from predict's")


def drift(_home: Path) -> None:
    """Train on 40 photos. Which runs of other parts' photos, altered or not, get the warning?"""
    rng = np.random.default_rng(1)
    changes: dict[str, Callable[[Image.Image], Any]] = {
        "blurred": lambda picture: picture.filter(ImageFilter.GaussianBlur(2.5)),
        "noisy": lambda p: rng.normal(np.asarray(p), 15).clip(0, 255).astype(np.uint8),
        "inverted": ImageOps.invert,
        "dimmed": lambda picture: ImageEnhance.Brightness(picture).enhance(0.4),
    }
    for name in ("magnetic_tile", "ksdd", "coffee_leaf"):
        data = bagstudio.read(Path(os.environ["BAGSTUDIO_TEST_DATA"], "images", name), masks="none")
        groups = data.bags.fold_groups
        own = np.isin(groups, rng.permutation(np.unique(groups))[::2])
        model = bagstudio.train(data[np.sort(rng.choice(np.flatnonzero(own), 40, False))], folds=0)
        others, follower, warned = rng.permutation(np.flatnonzero(~own))[:100], Drift(model), 0
        for bag in others:
            follower.add(results_for(model, data[[bag]]))
            warned += bool(follower.warning)
        print(f"{name}: {warned} of {len(others)} unaltered photos came with the warning")
        for title, change in changes.items():
            paths = (str(data.sources[data.sources_of(bag)[0]].path) for bag in others[:WINDOW])
            frames = [np.asarray(change(Image.open(path).convert("RGB"))) for path in paths]
            (follower := Drift(model)).add(results_for(model, bagstudio.read_for(model, frames)))
            print(f"  {WINDOW} {title}: {'warned' if follower.warning else 'not noticed'}")


def rows_of(path: Path) -> list[list[str]]:
    """The rows by bag, without the instances' numbers, which count through a file or a batch."""
    with path.open(newline="") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: row["bag"])
    return [[cell for name, cell in row.items() if name != "instance"] for row in rows]


if __name__ == "__main__":
    for part in (delay, memory, kills, drift):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as folder:
                part(Path(folder))
