"""Instances that are classified together: linked documents (SI-SI) and sets of faces (SI-MI).

python -m benchmarks.collective [links] [faces]
"""

import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import bagstudio
from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.settings import Settings
from bagstudio.evaluate.crossval import cross_validate
from bagstudio.learn.registry import create
from benchmarks.datasets import data_folder, load, print_table

REPEATS = 3


def accuracy(dataset: Dataset, level: str, repeats: int, **settings: Any) -> tuple[float, float]:
    """The held-out accuracy over five folds, and the CPU seconds of one repeat."""
    started = time.process_time()
    score = cross_validate(dataset, Settings(**settings), repeats=repeats).get(level, "accuracy")
    assert score is not None
    return score.value, (time.process_time() - started) / repeats


def links() -> None:
    cases = [("auto", "independent"), ("auto", "neighbours"), ("supervised", "independent")]
    cases += [(method, "neighbours") for method in ("batch", "ica", "mrf")]

    def rows() -> Iterator[list[Any]]:
        for method, assumption in cases:
            settings = {"scenario": "SI-SI", "assumption": assumption, "method": method}
            cora, seconds = accuracy(load("cora"), "instance", REPEATS, **settings)
            webkb, _ = accuracy(load("webkb"), "instance", REPEATS, **settings)
            yield [method, "yes" if assumption == "neighbours" else "no", cora, webkb, seconds]

    header = ["Method", "Uses links", "Cora", "WebKB", "CPU s for Cora's 5 folds"]
    print_table(header, rows(), f"SI-SI accuracy, {REPEATS} × 5 folds")


def faces() -> None:
    folder = data_folder() / "images/faces"
    dataset = bagstudio.read(folder, tile="whole", bag="folder", label="folder")

    def rows() -> Iterator[list[Any]]:
        for method in ("auto", "vote", "pooled-distance", "subset-kernel"):
            settings = {"scenario": "SI-MI", "assumption": "all-same", "method": method}
            yield [method, *accuracy(dataset, "bag", REPEATS, **settings)]

    print_table(["Method", "Sets right", "CPU s"], rows(), "Faces, in sets of 5 of one person")
    print_table(
        ["Method", "Training images per person", "Decided one by one", "Decided together"],
        (
            [method, taught, *whole_sets(dataset, method, taught)]
            for method in ("full-class", "auto")
            for taught in (2, 5, 8)
        ),
        "Faces, in sets of one image per person: the share of sets without any mistake",
    )


def whole_sets(dataset: Dataset, method: str, taught: int, repeats: int = 5) -> Array:
    """Train on ``taught`` random images of each person; the others form the test sets."""
    bags, rng, right = dataset.bags.loaded(), np.random.default_rng(0), []
    told = {"scenario": "SI-MI", "assumption": "each-once"} if method == "auto" else {}
    people = np.arange(len(bags))
    for _ in range(repeats):
        images = np.stack([rng.permutation(bag) for bag in bags])
        learner = create(method, **told).fit(list(images[:, :taught]), people)
        out = learner.outputs(list(images[:, taught:].swapaxes(0, 1)))
        alone = learner.outputs(images[:, taught:].swapaxes(0, 1).reshape(-1, bags.n_features))
        decisions = np.array([alone.assigned, out.assigned]).reshape(2, -1, len(people))
        right.append((decisions == people).all(axis=2).mean(axis=1))
    return np.mean(right, axis=0)


PARTS: dict[str, Callable[[], None]] = {"links": links, "faces": faces}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
