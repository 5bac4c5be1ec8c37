"""How fast files open.

    python -m benchmarks.reading [csv] [start] [formats] [--scale 0.1]

csv      a tall and a wide CSV file beside pandas.read_csv, with the peak memory
start    a small file as a whole process, beside importing sklearn.svm
formats  every reader at one size and at ten times it

Needs Linux, and pandas.
"""

import argparse
import gzip
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
import polars as pl
import xlsxwriter
from scipy import io

from bagstudio import formats
from bagstudio.core.data_options import DataOptions
from benchmarks.measure import measure

OURS = "import sys; from bagstudio import formats; formats.read(sys.argv[1])"
PANDAS = "import sys, pandas; pandas.read_csv(sys.argv[1])"
BAG_SIZE = 20


def frame_of(rows, columns, first=0):
    bags = (first + np.arange(rows)) // BAG_SIZE
    values = np.random.default_rng(first).normal(size=(rows, columns)).round(4)
    roles = pl.DataFrame({"bag": [f"b{bag}" for bag in bags], "label": bags % 2})
    return roles.hstack(pl.DataFrame(values, [f"f{n + 1}" for n in range(columns)]))


def write_csv(path, rows, columns):
    step = 2_000_000 // columns
    with path.open("wb") as file:
        for first in range(0, rows, step):
            frame_of(min(step, rows - first), columns, first).write_csv(
                file, include_header=not first
            )


def whole_process(code, path, repeats):
    """The least wall seconds, CPU seconds and peak megabytes of a fresh interpreter."""
    # The child reports its own peak, since the system's count starts from the parent's.
    peak = "; print(next(l for l in open('/proc/self/status') if 'VmHWM' in l).split()[1])"
    runs = []
    for _ in range(repeats):
        started, used = time.perf_counter(), sum(os.times()[2:4])
        said = subprocess.check_output([sys.executable, "-c", code + peak, path])
        runs.append((time.perf_counter() - started, sum(os.times()[2:4]) - used, int(said) / 977))
    return np.min(runs, axis=0)


def csv(folder, scale):
    print(
        "| File | MB | Seconds (CPU) | pandas | Ratio | Peak MB | Peak / file |\n"
        + "|---" * 7
        + "|"
    )
    for rows, columns in ((int(1_000_000 * scale), 50), (int(2_000 * scale), 6_000)):
        path = folder / "table.csv"
        write_csv(path, rows, columns)
        size = path.stat().st_size / 1e6
        ours, theirs = (whole_process(code, path, 2) for code in (OURS, PANDAS))
        print(
            f"| {rows:,} × {columns:,} | {size:.0f} | {ours[0]:.2f} ({ours[1]:.2f}) "
            f"| {theirs[0]:.2f} ({theirs[1]:.2f}) | {ours[0] / theirs[0]:.2f} "
            f"({ours[1] / theirs[1]:.2f}) | {ours[2]:.0f} | {ours[2] / size:.1f} |"
        )


def start(folder, scale):
    path = Path(os.environ.get("BAGSTUDIO_TEST_DATA", folder)) / "tables" / "musk1.csv"
    if not path.exists():
        write_csv(path := folder / "like-musk1.csv", 476, 166)
    print("| Whole process | Seconds | CPU seconds |\n|---|---|---|")
    rivals = {"pandas.read_csv": PANDAS, "import sklearn.svm": "import sklearn.svm"}
    for title, code in {f"Read {path.name}": OURS, **rivals}.items():
        seconds, cpu_seconds, _ = whole_process(code, path, 3)
        print(f"| {title} | {seconds:.2f} | {cpu_seconds:.2f} |")


def _xlsx(frame, path):
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([frame.columns, *frame.rows()]):
            sheet.write_row(number, 0, row)


def _arff(frame, path):
    inner = "".join(f"@attribute {name} numeric\n" for name in frame.columns[2:])
    lines = [
        f"@relation r\n@attribute id string\n@attribute bag relational\n{inner}@end bag\n"
        "@attribute class {0,1}\n@data"
    ]
    for bag in frame.iter_slices(BAG_SIZE):
        rows = bag[:, 2:].write_csv(include_header=False).strip().replace("\n", "\\n")
        lines.append(f'{bag[0, 0]},"{rows}",{bag[0, 1]}')
    path.write_text("\n".join(lines))


def _svmlight(frame, path):
    rows = (
        f"{n}:{bag}:{label} " + " ".join(f"{k}:{value}" for k, value in enumerate(values, 1))
        for n, (bag, label, *values) in enumerate(frame.rows())
    )
    path.write_text("\n".join(rows))


def _arrays(frame):
    bags = np.arange(len(frame)) // BAG_SIZE
    return {"features": frame[:, 2:].to_numpy(), "bag_ids": bags, "labels": bags % 2}


def _h5(path, arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


def _folder(write):
    def write_bags(frame, path):
        path.mkdir()
        for bag in frame.iter_slices(BAG_SIZE):
            write(bag[:, 2:], path / f"{bag[0, 0]}{path.suffix}")

    return write_bags


def _labelled(frame, path):
    """A bag per row, matched by its stem, and a link per row."""
    ids = pl.Series("id", [f"p{n}" for n in range(len(frame))])
    frame[:, 2:4].with_columns(ids).write_csv(path)
    pl.DataFrame({"file": ids + ".png", "label": frame["label"]}).write_csv(path.with_suffix(".l"))
    pl.DataFrame({"from": ids, "to": ids.shuffle(0)}).write_csv(path.with_suffix(".k"))
    return DataOptions(labels=str(path.with_suffix(".l")), links=str(path.with_suffix(".k")))


WRITERS = {
    "tidy.csv": pl.DataFrame.write_csv,
    "tidy.csv.gz": lambda f, path: path.write_bytes(gzip.compress(f.write_csv().encode(), 1)),
    "decimal-comma.csv": lambda f, path: f.write_csv(path, separator=";", decimal_comma=True),
    "headerless.csv": lambda f, path: f.write_csv(path, include_header=False),
    "labels-and-links.csv": _labelled,
    "book.xlsx": _xlsx,
    "table.parquet": pl.DataFrame.write_parquet,
    "bags.arff": _arff,
    "bags.svm": _svmlight,
    "bags.mat": lambda f, path: io.savemat(path, _arrays(f)),
    "bags.npz": lambda f, path: np.savez(path, **_arrays(f)),
    "bags.h5": lambda f, path: _h5(path, _arrays(f)),
    "folder-of.csv": _folder(pl.DataFrame.write_csv),
    "folder-of.npy": _folder(lambda f, path: np.save(path, f.to_numpy())),
    "folder-of.h5": _folder(lambda f, path: _h5(path, {"features": f.to_numpy()})),
}


def _reading(path, options):
    return lambda: len(formats.read(path, options))


def every_format(folder, scale):
    sizes = [int(size * scale) for size in (5_000, 50_000)]
    print(f"| 20 features | {sizes[0]:,} rows | {sizes[1]:,} rows |\n|---|---|---|")
    for name, write in WRITERS.items():
        costs = []
        for rows in sizes:
            path = folder / f"{rows}-{name}"
            options = write(frame_of(rows, 20), path)
            costs.append(
                measure(_reading, path, options if isinstance(options, DataOptions) else None)
            )
        print(f"| {name} | " + " | ".join(cost.beside(costs[0]) for cost in costs) + " |")


PARTS = {"csv": csv, "start": start, "formats": every_format}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--scale", type=float, default=1)
    arguments = parser.parse_args()
    for part in arguments.parts:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[part](Path(folder), arguments.scale)
        print()


if __name__ == "__main__":
    main()
