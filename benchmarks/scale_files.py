"""The parts of ``benchmarks.scale`` that use files: readers, exports, commands and streaming."""

import os
import resource
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import bagstudio
from bagstudio.core.arrays import Array
from benchmarks.datasets import data_folder, print_table, rare, selected
from benchmarks.measure import Work, measure

Shape = tuple[int, int, int]
SHAPES = ((200, 50, 32), (2000, 50, 32), (200, 500, 32), (200, 50, 320))
HEADER = ["200 bags × 50 × 32", "10× the bags", "10× as large", "10× the features"]
FORMATS = ("csv", "parquet", "xlsx", "npz", "h5", "mat", "arff", "svm", "folder")
# Images, and the side of each in pixels.
PICTURES = ((10, 256), (100, 256), (10, 810))
MEMORY_CAP = 3 << 30


def write_table(path: Path, shape: Shape) -> None:
    """Rare in the format of the path's suffix, where a .folder has an .h5 file per bag."""
    import h5py
    import polars as pl
    import scipy.io

    bags, y, _ = rare(*shape)
    arrays = {"features": bags.X, "bag_ids": bags.bag_of, "labels": y[bags.bag_of]}
    frame = pl.DataFrame(bags.X).with_columns(bag=bags.bag_of, label=arrays["labels"])

    def write_h5() -> None:
        with h5py.File(path, "w") as file:
            file.update(arrays)

    def write_arff() -> None:
        frame.write_parquet(path.with_suffix(".parquet"))
        _export(path.with_suffix(".parquet"), path.parent, "arff")()
        (path.parent / "data.arff").replace(path)

    def write_svmlight() -> None:
        cells = " ".join(f"{column + 1}:%.5g" for column in range(shape[2]))
        keys = np.column_stack([np.arange(bags.n_instances), bags.bag_of, arrays["labels"]])
        np.savetxt(path, np.hstack([keys, bags.X]), f"%d:%d:%d {cells}")

    writers: dict[str, Callable[[], Any]] = {
        ".csv": lambda: frame.write_csv(path),
        ".parquet": lambda: frame.write_parquet(path),
        ".xlsx": lambda: frame.write_excel(path),
        ".npz": lambda: np.savez(path, **arrays),
        ".h5": write_h5,
        ".mat": lambda: scipy.io.savemat(path, arrays),
        ".arff": write_arff,
        ".svm": write_svmlight,
        ".folder": lambda: write_slides(path, zip(bags, y, strict=True)),
    }
    writers[path.suffix]()


def write_slides(folder: Path, bags: Iterator[tuple[Array, int]]) -> None:
    import h5py

    folder.mkdir()
    for number, (X, label) in enumerate(bags):
        with h5py.File(folder / f"slide{number}.h5", "w") as file:
            file.update({"features": X, "label": label})


def write_pictures(folder: Path, shape: tuple[int, int]) -> None:
    from PIL import Image

    (count, side), rng = shape, np.random.default_rng(0)
    for number in range(count):
        pixels = rng.normal(128, 10, (side, side, 3))
        x, y = rng.integers(side - 32, size=2)
        pixels[y : y + 32, x : x + 32] -= 80 * (number % 2)
        path = folder / ("good", "defect")[number % 2] / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path)


def write_large(folder: Path, gigabytes: int) -> None:
    pairs = (rare(2, 10_000, 1024, seed) for seed in range(round(gigabytes * 1e9 / 81.92e6)))
    write_slides(folder, (bag for bags, y, _ in pairs for bag in zip(bags, y, strict=True)))


def _open(path: Path) -> Any:
    if path.suffix != ".pictures":
        return bagstudio.read(path)
    os.environ["BAGSTUDIO_CACHE"] = str(path.with_suffix(".cache"))
    return bagstudio.read(path, label="folder", encoder="basic", tile=16)


def _reading(path: Path) -> Work:
    return lambda: _open(path).bags.X.shape


def _export(source: Path, folder: Path, name: str) -> Work:
    from bagstudio.export.registry import EXPORTS, export
    from bagstudio.export.results import Results

    dataset = _open(source)
    model = bagstudio.train(dataset, method="joint")
    scored = name == "report" or EXPORTS[name].needs == "scores"
    evaluation = bagstudio.cross_validate(dataset, method="joint") if scored else None
    results = Results(dataset, model.predict(dataset), model, evaluation)
    return lambda: len(export(results, folder, [name]))


def command(arguments: list[Any], cap: int | None = None) -> Work:
    """``cap`` bounds the memory that the command allocates; files that it maps do not count."""
    if cap:
        resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))

    def work() -> str:
        done = subprocess.run(
            [sys.executable, *map(str, arguments)], capture_output=True, text=True
        )
        if done.returncode:
            raise bagstudio.BagstudioError(done.stderr.strip().rpartition("\n")[2])
        return "done"

    return work


def _written(folder: str, suffix: str, shapes: tuple[Any, ...]) -> list[Path]:
    paths = [Path(folder, f"rare{number}.{suffix}") for number in range(len(shapes))]
    for path, shape in zip(paths, shapes, strict=True):
        measure(partial, write_pictures if suffix == "pictures" else write_table, path, shape)
    return paths


def _row(name: str, prepare: Callable[..., Work], cases: list[tuple[Any, ...]]) -> list[str]:
    costs = [measure(prepare, *arguments) for arguments in cases]
    return [name, *(cost.beside(costs[0]) for cost in costs)]


def readers() -> None:
    def rows() -> Iterator[list[str]]:
        for suffix in selected(FORMATS):
            with TemporaryDirectory() as folder:
                yield _row(suffix, _reading, [(path,) for path in _written(folder, suffix, SHAPES)])

    print_table(["Format", *HEADER], rows(), "Reading: CPU time and peak memory")


def exports() -> None:
    from bagstudio.export.registry import EXPORTS

    def rows(paths: list[Path], names: list[str]) -> Iterator[list[str]]:
        for name in selected(names):
            yield _row(name, _export, [(path, path.with_suffix(".out"), name) for path in paths])

    drawn = [name for name, kind in EXPORTS.items() if kind.needs == "places"]
    with TemporaryDirectory() as folder:
        tables = rows(_written(folder, "parquet", SHAPES), [n for n in EXPORTS if n not in drawn])
        print_table(["Export", *HEADER], tables, "Exports of tables: CPU time and peak memory")
        paths = _written(folder, "pictures", PICTURES)
        reading = _row("read and encode", _reading, [(path,) for path in paths])
        header = ["Work", "10 images of 256 × 256", "10× the images", "10× the pixels"]
        print_table(header, [reading, *rows(paths, [*drawn, "report"])], "Images, basic encoder")


def commands() -> None:
    def line(name: str, data: Path) -> list[Any]:
        model, out = data.with_suffix(".bagmodel"), data.with_suffix(".out")
        rest = {
            "train": [data, "--folds", 0, "-o", model],
            "predict": [model, data, "-o", out],
            "compare": [data, "--method", "statistics", "--method", "joint"],
        }
        return ["-m", "bagstudio", name, *rest.get(name, [data])]

    with TemporaryDirectory() as folder:
        paths = _written(folder, "csv", SHAPES)
        names = selected(["info", "train", "predict", "evaluate", "compare"])
        rows = (_row(name, command, [(line(name, path),) for path in paths]) for name in names)
        print_table(["Command", *HEADER], rows, "Whole commands on CSV: CPU time and peak memory")


def start() -> None:
    with TemporaryDirectory() as folder:
        musk, model = data_folder() / "tables/musk1.csv", Path(folder, "musk.bagmodel")
        measure(command, ["-m", "bagstudio", "train", musk, "--folds", 0, "-o", model])
        lines = {
            "bagstudio --help": ["-m", "bagstudio", "--help"],
            "bagstudio predict, Musk1": ["-m", "bagstudio", "predict", model, musk, "-o", folder],
            "import sklearn.svm": ["-c", "import sklearn.svm"],
        }
        runs = {name: [measure(command, line) for _ in range(7)] for name, line in lines.items()}
    middle = {name: sorted(costs, key=lambda cost: cost.seconds)[3] for name, costs in runs.items()}
    rows = ([name, *cost.cells()[:2], cost.result] for name, cost in middle.items())
    print_table(["Process", "s", "CPU s", ""], rows, "Whole processes, the median of 7")


def streaming(gigabytes: int = 8) -> None:
    def rows(data: Path) -> Iterator[list[Any]]:
        model = data.with_suffix(".bagmodel")
        for name in selected(["joint", "attention", "auto-MI-SI", "auto-MI-MI"]):
            chosen = ["--scenario", name[5:]] if name.startswith("auto") else ["--method", name]
            train = ["train", data, *chosen, "--folds", 0, "-o", model]
            for line in (train, ["predict", model, data, "-o", data.with_suffix(".out")]):
                cost = measure(command, ["-m", "bagstudio", *line], MEMORY_CAP, timeout=1800)
                yield [name, line[0], *cost.cells()]
            model.unlink(missing_ok=True)

    with TemporaryDirectory() as folder:
        measure(partial, write_large, Path(folder, "slides"), gigabytes, timeout=1800)
        title = f"{gigabytes} GB of .h5 files, 10,000 × 1,024 each, with memory capped at 3 GB"
        header = ["Method", "Command", "s", "CPU s", "Peak MB", ""]
        print_table(header, rows(Path(folder, "slides")), title)


PARTS: dict[str, Callable[[], None]] = {
    "readers": readers,
    "exports": exports,
    "commands": commands,
    "start": start,
    "streaming": streaming,
}
