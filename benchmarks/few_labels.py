"""What a few labelled photos give on six sets, at default settings, and what a new photo costs.

    python -m benchmarks.few_labels [PART]...

Each of three draws holds out 55% of the physical parts, tests on up to 110 of their photos, and
labels photos of the other parts. Training is told nothing of parts or masks. The part `patchcore`
needs anomalib.
"""

import os
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import bagstudio
from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.metrics import auc
from bagstudio.model.model import Model
from benchmarks.datasets import data_folder, print_table, run_parts, selected

SETS = ("magnetic_tile", "ksdd", "aitex", "deeppcb", "colon", "coffee_leaf")
HEADER = ["Data", "Image AUC", "Balanced accuracy", "Hit rate", "Dice", "Area within 2×"]
DRAWS, GOOD, HELD_OUT, MOST_TESTED, TIMED = 3, 10, 0.55, 110, 12


def read(name: str) -> Dataset:
    return bagstudio.read(data_folder() / "images" / name)


def is_faulty(dataset: Dataset) -> Array:
    return dataset.labels.codes != dataset.classes.index(str(dataset.background))


def draw(dataset: Dataset, faulty: int, seed: int) -> tuple[Model, Dataset]:
    """A model, and the photos to test it on."""
    rng, bad = np.random.default_rng(seed), is_faulty(dataset)
    names = dataset.bag_names if dataset.bags.groups is None else dataset.named_groups.tolist()
    parts = np.unique(names, return_inverse=True)[1]
    hidden = rng.permutation(parts.max() + 1)[: int((parts.max() + 1) * HELD_OUT)]
    free, held = (rng.permutation(np.flatnonzero(np.isin(parts, hidden) == v)) for v in (0, 1))
    train = dataset[np.concatenate([free[~bad[free]][:GOOD], free[bad[free]][:faulty]])]
    train = replace(train, bags=replace(train.bags, groups=None), truth=None)
    return bagstudio.train(train), dataset[held[:MOST_TESTED]]


def true_pixels(dataset: Dataset, bag: int) -> Array:
    ref = dataset.sources[dataset.sources_of(bag)[0]]
    assert ref.path is not None
    for path in (ref.path.parent.parent / "masks").glob(f"{ref.path.stem}.*"):
        return np.asarray(Image.open(path).convert("RGB")).any(axis=2)
    return np.zeros((ref.height, ref.width), bool)


def figures(model: Model, test: Dataset) -> list[float]:
    prediction, bad = model.predict(test), is_faulty(test)
    background = prediction.background_code
    said = prediction.bag_codes != background
    hottest = test.bags.boxes[test.bags.argmax(-prediction.instance_values[:, background])]
    photos = []
    for bag in np.flatnonzero(bad):
        if (true := true_pixels(test, bag)).any():
            found = np.zeros_like(true)
            for finding in prediction.findings.of_bag(bag):
                for x, y, width, height in finding.pieces:
                    found[y : y + height, x : x + width] = True
            x, y, width, height = hottest[bag].astype(int)
            dice = 2 * (true & found).sum() / (true.sum() + found.sum())
            near = 0.5 <= found.sum() / true.sum() <= 2
            photos.append([true[y : y + height, x : x + width].any(), dice, near])
    accuracy = (said[bad].mean() + (~said[~bad]).mean()) / 2
    return [auc(bad, -prediction.bag_proba[:, background]), accuracy, *np.mean(photos, axis=0)]


def table(faulty: int) -> None:
    def rows() -> Iterator[list[Any]]:
        means = []
        for name in selected(SETS):
            dataset = read(name)
            draws = [figures(*draw(dataset, faulty, seed)) for seed in range(DRAWS)]
            means.append(np.mean(draws, axis=0))
            yield [name, *means[-1].tolist()]
        yield ["Mean", *np.mean(means, axis=0).tolist()]

    print_table(HEADER, rows(), f"{GOOD} good and {faulty} faulty photos")


def patchcore() -> None:
    """CPU time from a file to findings, or to an anomaly map, in turn and with one thread each.
    PatchCore's weights are random, which does not change its time."""
    import torch
    from anomalib.models.image.patchcore.torch_model import PatchcoreModel

    torch.set_num_threads(1)
    os.environ["BAGSTUDIO_ENCODER_THREADS"] = "1"
    peer = PatchcoreModel(["layer2", "layer3"], "wide_resnet50_2", pre_trained=False).eval()
    peer.memory_bank = torch.randn(GOOD * 32 * 32 // 10, 1536)

    def theirs(path: Path) -> None:
        pixels = np.asarray(Image.open(path).convert("RGB").resize((256, 256)), np.float32)
        with torch.inference_mode():
            peer(torch.from_numpy(pixels / 255).permute(2, 0, 1)[None])

    def seconds(work: Any, *arguments: Any) -> float:
        started = time.process_time()
        work(*arguments)
        return time.process_time() - started

    rows = []
    for name in selected(SETS):
        model, test = draw(read(name), GOOD, 0)
        paths = [test.sources[test.sources_of(bag)[0]].path for bag in range(TIMED + 1)]
        with tempfile.TemporaryDirectory() as scratch:
            times = []
            for number, path in enumerate(paths):
                # The cache knows a file by its bytes, and decoders ignore those after the end.
                fresh = Path(scratch, f"{number}{path.suffix}")
                fresh.write_bytes(path.read_bytes() + os.urandom(8))
                times.append([seconds(bagstudio.predict, model, fresh), seconds(theirs, fresh)])
        rows.append([name, *np.mean(times[1:], axis=0).tolist()])
    rows.append(["Mean", *np.mean([row[1:] for row in rows], axis=0).tolist()])
    print_table(["Data", "bagstudio", "PatchCore"], rows, "CPU seconds for a new photo")


PARTS = {"mixed": lambda: table(GOOD), "good-only": lambda: table(0), "patchcore": patchcore}

if __name__ == "__main__":
    run_parts(PARTS, __doc__)
