"""The data that the benchmarks share: public tables, and generated bags of any size."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset

CLASSIC = ("musk1", "musk2", "fox", "tiger", "elephant")
# Each set's file and options; the values of "labels" and "links" are files too.
_PUBLIC: dict[str, tuple[str, dict[str, str]]] = {
    "musk1": ("tables/musk1.csv", {}),
    **{name: (f"tables/{name}.csv.gz", {}) for name in (*CLASSIC[1:], "hockey")},
    "birds": ("tables/birds.csv.gz", {"labels": "tables/birds_labels.csv"}),
    "adult": ("tables/adult.csv.gz", {"labels": "tables/adult_labels.csv"}),
    "cora": ("tables/cora.csv.gz", {"instance_label": "topic", "links": "tables/cora_links.csv"}),
    "webkb": (
        "tables/webkb.csv.gz",
        {"instance_label": "topic", "links": "tables/webkb_links.csv"},
    ),
    "mutagenesis": ("formats/mutagenesis3_atoms.arff", {}),
}


_ONLY: set[str] = set()


def data_folder() -> Path:
    """The folder of public data, which the repository does not hold."""
    folder = os.environ.get("BAGSTUDIO_TEST_DATA")
    if not folder:
        sys.exit("Set BAGSTUDIO_TEST_DATA to the folder of public data sets.")
    return Path(folder)


@cache
def load(name: str) -> Dataset:
    """A public set, read as the product reads it. Text columns are not yet one-hot coded."""
    from bagstudio import formats

    file, given = _PUBLIC[name]
    options = {k: data_folder() / v if k in ("labels", "links") else v for k, v in given.items()}
    return formats.read(data_folder() / file, DataOptions.of(options))


def rare(
    n_bags: int = 1000, size: int = 100, n_features: int = 128, seed: int = 0
) -> tuple[Bags, Array, Array]:
    """Bags with rare witnesses, each bag's class (0 or 1) and each instance's.

    Instances are standard normal. Every second bag is positive: 1 to 5 of its instances have 1
    added to the first 16 features. The usual split trains on the first four fifths.
    """
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_bags * size, n_features), dtype=np.float32)
    y, truth = np.arange(n_bags) % 2, np.zeros(n_bags * size, np.int64)
    for bag in np.flatnonzero(y):
        witnesses = rng.choice(size, min(rng.integers(1, 6), size), replace=False)
        truth[bag * size + witnesses] = 1
    X[truth == 1, :16] += 1
    return Bags(X, np.arange(n_bags + 1) * size), y, truth


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]], title: str = "") -> None:
    """Print a Markdown table, each row as soon as it is ready. Floats get three decimals."""
    print(f"\n## {title}\n" if title else "")
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)


def run_parts(parts: Mapping[str, Callable[[], None]], description: str | None) -> None:
    """A benchmark's command line: run the parts that it names, or all."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--only", default="", metavar="A,B", help="just these methods or rows")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.parts if name not in parts]:
        parser.error(f"there is no part '{unknown[0]}'")
    _ONLY.update(filter(None, arguments.only.split(",")))
    for name in arguments.parts or parts:
        parts[name]()


def selected(names: Iterable[str]) -> list[str]:
    """The names that ``--only`` leaves."""
    return [name for name in names if not _ONLY or name in _ONLY]
