"""Every step of a user's work, on generated data of a usual size and of ten times that.

    python -m benchmarks.workflows [tables] [photos] [--only A,B]

tables  classes, shares, counts, numbers and grades on a table of people; FCS files
photos  findings and their exports, counts and shares, on many photos and on large ones

Needs Linux. Each cell is CPU time and the peak memory of the process during that step.
"""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from io import StringIO
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from flowio import create_fcs
from PIL import Image

import bagstudio
from bagstudio.cli.app import main
from bagstudio.core.data_options import DataOptions
from bagstudio.export.registry import export
from bagstudio.export.results import Results
from bagstudio.formats.labels.labels_file import attach_labels
from bagstudio.project import Project, edits
from benchmarks.datasets import print_table, run_parts, selected
from benchmarks.measure import Cost, Work, measure

Steps = Iterator[tuple[str, Work]]
Shape = tuple[int, int]
# Bags, and the rows of each; photos, and the side of each in pixels.
TABLES = ((300, 60), (3000, 60), (300, 600))
PHOTOS = ((40, 400), (400, 400), (40, 1265))
KINDS = ("class", "percent", "count", "number", "grade")
GRADES = ("low", "moderate", "high")


def write_people(folder: Path, shape: Shape, seed: int = 0) -> Path:
    """A table with ids, dates, categories and numbers, and a sheet for each kind of label."""
    (count, size), rng = shape, np.random.default_rng(seed)
    bag, names = np.arange(count).repeat(size), np.array([f"d{seed}-{n}" for n in range(count)])
    values = rng.normal(size=(len(bag), 20)) + rng.normal(0, 0.5, (count, 20))[bag]
    buys = values[:, :3].sum(axis=1) + rng.normal(size=len(bag)) > 1.5
    pl.DataFrame(values.round(3), [f"x{n}" for n in range(20)]).with_columns(
        district=names[bag],
        id=np.char.add(f"p{seed}-", np.arange(len(bag)).astype(str)),
        seen=(np.datetime64("2020-01-01") + rng.integers(900, size=len(bag))).astype(str),
        age=rng.integers(18, 90, len(bag)),
        job=rng.choice([f"job {letter}" for letter in "abcdefghijkl"], len(bag)),
    ).write_csv(path := folder / f"people{seed}.csv")
    share = buys.reshape(shape).mean(axis=1)
    labels = {
        "class": {"label": np.where(share > np.median(share), "busy", "quiet")},
        "percent": {"buyer %": (100 * share).round(1)},
        "count": {"count": buys.reshape(shape).sum(axis=1)},
        "number": {"yield": values[:, 0].reshape(shape).mean(axis=1).round(3) + 5},
        "grade": {"grade": np.array(GRADES)[np.digitize(share, [0.15, 0.3])]},
    }
    for kind, column in labels.items():
        pl.DataFrame({"district": names, **column}).write_csv(folder / f"{kind}{seed}.csv")
    return path


def write_photos(folder: Path, shape: Shape) -> Path:
    """Grained surfaces. Every second has dark spots, about three to 400 × 400 pixels. Sheets
    give their count, and their share of the photo."""
    (count, side), rng, rows = shape, np.random.default_rng(0), []
    for number in range(count):
        grain = Image.fromarray(rng.integers(110, 170, (side // 4, side // 4, 3), np.uint8))
        pixels = np.array(grain.resize((side, side)))
        spots = number % 2 * (1 + rng.poisson(side**2 / 80_000))
        for x, y in rng.integers(side - 30, size=(spots, 2)):
            pixels[y : y + rng.integers(8, 30), x : x + rng.integers(8, 30)] //= 3
        path = folder / "photos" / ("good", "defect")[number % 2] / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path)
        rows.append((path.name, spots, 100 * (pixels < 70).mean()))
    sheet = pl.DataFrame(rows, ["file", "count", "spot %"], orient="row")
    sheet.drop("spot %").write_csv(folder / "count.csv")
    sheet.drop("count").write_csv(folder / "percent.csv")
    return folder / "photos"


def _command(*arguments: Any) -> None:
    with StringIO() as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        assert main([str(argument) for argument in arguments]) == 0


def model_steps(folder: Path, source: Path, options: dict[str, Any], exports: list[str]) -> Steps:
    """What follows reading. Each step is run before the next is asked for."""
    made: dict[str, Any] = {}

    def step(name: str, work: Work) -> tuple[str, Work]:
        return name, lambda: made.update({name: work()})

    yield step("read", lambda: bagstudio.read(source, **options))
    data, path = made["read"], folder / "model.bagmodel"
    yield step("train", lambda: bagstudio.train(data))
    model = made["train"]
    yield "save and load the model", lambda: (model.save(path), bagstudio.load_model(path))
    yield step("predict", lambda: model.predict(data))
    yield step("score", lambda: bagstudio.cross_validate(data))
    results = Results(data, made["predict"], model, made["score"])
    for name in exports:
        yield f"export {name}", partial(export, results, folder / name, [name])
    yield "explain", lambda: bagstudio.explain(model, data, () if data.sources else ["age", "job"])
    yield "predict, as a command", partial(_command, "predict", path, source, "-o", folder / "out")


def label_steps(kind: str, folder: Path, shape: Shape) -> Steps:
    options = {"bag": "district", "labels": folder / f"{kind}0.csv", "label_kind": kind}
    yield from model_steps(folder, write_people(folder, shape), options, ["csv", "report"])


def project_steps(folder: Path, shape: Shape) -> Steps:
    first, second = (write_people(folder, shape, seed) for seed in (0, 1))
    path = folder / "people.bagproj"
    yield "create", lambda: bagstudio.create_project(first, path, bag="district")
    yield "open", lambda: bagstudio.read(path)
    with Project.open(path) as project:
        options = DataOptions()
        labelled = partial(attach_labels, project.dataset(), folder / "class0.csv", options)
        yield "import labels", lambda: project.apply(edits.ImportLabels(labelled()))
        more = partial(bagstudio.read, second, bag="district")
        yield "add data", lambda: project.apply(edits.AddData(more()))
        yield "label a bag", lambda: project.apply(edits.LabelBags([shape[0]], "busy"))
        yield "merge two bags", lambda: project.apply(edits.MergeBags([0, 1]))
        yield "undo", project.undo


def fcs_steps(folder: Path, shape: Shape) -> Steps:
    (tubes := folder / "tubes").mkdir()
    names, rng = [f"tube{n}.fcs" for n in range(shape[0] // 15)], np.random.default_rng(0)
    for number, name in enumerate(names):
        events = rng.lognormal(5, 1, (100 * shape[1], 12))
        events[: shape[1], 3] *= 1 + 30 * (number % 2)
        with (tubes / name).open("wb") as file:
            create_fcs(file, events.ravel(), [f"FL{n}-A" for n in range(12)])
    labels = {"file": names, "label": ["healthy", "ill"] * (len(names) // 2)}
    pl.DataFrame(labels).write_csv(tubes / "labels.csv")
    yield from islice(model_steps(folder, tubes, {}, ["csv", "report"]), 7)


def photo_steps(kind: str, folder: Path, shape: Shape) -> Steps:
    exports = ["csv", "report", "masks"]
    options: dict[str, Any] = {"labels": folder / f"{kind}.csv", "label_kind": kind}
    if kind == "class":
        exports += ["xlsx", "overlays", "geojson", "coco", "yolo"]
        options = {"label": "folder"}
    options |= {"encoder": "basic", "tile": 16}
    yield from model_steps(folder, write_photos(folder, shape), options, exports)


def costs(steps: Callable[[Path, Shape], Steps], shape: Shape) -> dict[str, Cost]:
    found = {}
    with TemporaryDirectory() as folder:
        os.environ["BAGSTUDIO_CACHE"] = folder
        for name, work in steps(Path(folder), shape):
            Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak so far.
            started = time.process_time()
            work()
            peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
            found[name] = Cost(0, time.process_time() - started, int(peak) / 977)
    return found


def _rows(works: dict[str, Any], shapes: tuple[Shape, ...]) -> Iterator[list[str]]:
    for title in selected(works):
        runs = [measure(partial, costs, works[title], shape).result for shape in shapes]
        for name, usual in runs[0].items():
            yield [title, name, *(run[name].beside(usual) for run in runs)]


def tables() -> None:
    works = {kind: partial(label_steps, kind) for kind in KINDS}
    header = ["Work", "Step", "300 bags × 60 rows", "10× the bags", "10× as large"]
    print_table(header, _rows(works | {"project": project_steps, "fcs": fcs_steps}, TABLES))


def photos() -> None:
    header = ["Work", "Step", "40 photos of 400 × 400", "10× the photos", "10× the pixels"]
    print_table(header, _rows({kind: partial(photo_steps, kind) for kind in KINDS[:3]}, PHOTOS))


if __name__ == "__main__":
    run_parts({"tables": tables, "photos": photos}, __doc__)
