"""Counts of objects on images, and their marks: python -m benchmarks.counting [PART]...

The parts are public, which needs the public data, and smears. Both download the default encoder.
"""

import csv
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy.optimize import linear_sum_assignment

import bagstudio
from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.folds import ranked_strata, splits
from bagstudio.learn import Count, Labels
from benchmarks.datasets import data_folder, print_table, run_parts

HEADER = ["Data", "Labelled", "Mean error", "Constant", "Coverage", "Marks right", "Objects marked"]
HEADER += ["One by one", "Train s", "Predict ms"]
# A mark is on a dot if its centre lies within this many pixels along each axis.
REACH = 12
Objects = dict[str, list[list[float]]]


def row(name: str, data: Dataset, objects: Objects, most: int | None = None) -> list[object]:
    """Five folds, each trained on all other images or on ``most`` of them. ``objects`` has the true
    boxes, of which training sees only how many there are. A mark and a box pair at most once."""
    boxes = [np.reshape(objects[Path(image).name], (-1, 4)) for image in data.bag_names]
    counts = np.array([len(own) for own in boxes])
    data = replace(data, labels=Labels.build(data.bags.offsets, [*map(Count, counts.tolist())]))
    said, constant = np.zeros((3, len(data))), np.zeros(len(data))
    paired, singly, seconds = 0, 0, np.zeros(2)
    for fold, (train, test) in enumerate(splits(ranked_strata(counts), data.bags.groups, 5, 0)):
        train = np.sort(np.random.default_rng(fold).permutation(train)[:most])
        started = time.process_time()
        model = bagstudio.train(data[train], folds=0)
        trained = time.process_time()
        prediction = model.predict(data[test])
        seconds += trained - started, time.process_time() - trained
        estimates, found = prediction.estimates, prediction.findings
        said[:, test] = estimates.value, estimates.low, estimates.high
        constant[test], singly = np.median(counts[train]), singly + (estimates.span is None)
        paired += sum(
            pairs(found.boxes[found.bags == at], boxes[bag]) for at, bag in enumerate(test)
        )
    errors = [abs(guess - counts).mean() for guess in (said[0], constant)]
    covered = np.mean((said[1] <= counts) & (counts <= said[2]))
    shares = paired / said[0].sum(), paired / counts.sum()
    times = f"{seconds[0] / 5:.1f}", f"{1000 * seconds[1] / len(data):.0f}"
    return [name, most or "4/5", *errors, covered, *shares, f"{singly} of 5", *times]


def pairs(marks: Array, boxes: Array) -> int:
    centres = (marks[:, :2] + marks[:, 2:] / 2)[:, None]
    inside = ((boxes[:, :2] <= centres) & (centres <= boxes[:, 2:])).all(axis=2)
    return int(inside[linear_sum_assignment(inside, maximize=True)].sum())


def around(x: float, y: float) -> list[float]:
    return [x - REACH, y - REACH, x + REACH, y + REACH]


def objects_in(path: Path) -> Objects:
    objects = defaultdict(list)
    with path.open() as file:
        for cells in csv.DictReader(file):
            names = ("x", "y") if "x" in cells else ("x0", "y0", "x1", "y1")
            numbers = [float(cells[name]) for name in names]
            objects[cells["image"]].append(around(*numbers) if "x" in cells else numbers)
    return objects


def public() -> None:
    """Crowded cells in bone marrow, and scattered defects on circuit boards."""
    sets = {
        "Marrow": ("numbers/marrow", "dots.csv", "slide"),
        "DeepPCB": ("images/deeppcb", "boxes.csv", "part"),
    }
    rows = []
    for name, (folder, truth, group) in sets.items():
        data = bagstudio.read(data_folder() / folder, group=group, masks="none")
        objects = objects_in(data_folder() / folder / truth)
        rows += [row(name, data, objects, most) for most in (None, 10)]
    print_table(HEADER, rows, "Counts on images")


def smear(path: Path, rng: np.random.Generator) -> list[list[float]]:
    """Draw red cells, white cells, dust and 0 to 4 platelets. Returns the platelets' boxes."""
    picture = Image.new("RGB", (640, 480), tuple(rng.normal((215, 200, 195), 6).astype(int)))

    def discs(count: int, radii: tuple[int, int], colour: tuple[int, ...]) -> list[list[float]]:
        places = rng.uniform(0, picture.size, (count, 2)).tolist()
        for place in places:
            fill = tuple(rng.normal(colour, 8).astype(int))
            ImageDraw.Draw(picture).circle(place, rng.uniform(*radii), fill)
        return places

    discs(rng.integers(15, 35), (36, 48), (195, 145, 155))
    discs(rng.integers(3), (40, 65), (110, 80, 170))
    discs(rng.integers(5), (2, 6), (90, 80, 70))
    platelets = discs(rng.integers(5), (7, 13), (150, 120, 185))
    pixels = rng.normal(picture.filter(ImageFilter.GaussianBlur(1.2)), 3)
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=90)
    return [around(*place) for place in platelets]


def smears() -> None:
    """Fifty generated blood smears."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        objects = {f"{n}.jpg": smear(Path(folder, f"{n}.jpg"), rng) for n in range(50)}
        data = bagstudio.read(folder)
        rows = [row("Smears", data, objects, most) for most in (None, 10)]
    print_table(HEADER, rows, "Small sparse objects")


if __name__ == "__main__":
    run_parts({part.__name__: part for part in (public, smears)}, __doc__)
