"""Small generated inputs that tests of several layers share."""

import csv
from dataclasses import replace

import numpy as np
from PIL import Image

import bagstudio
from bagstudio.core.findings import Finding, Findings


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def witness_rows(bags=30, size=6, shift=3.0, seed=0, classes=("good", "bad")):
    """Every second bag has the second class, because of its first two rows."""
    rng = np.random.default_rng(seed)
    rows = [["bag", "label", "truth", "a", "b", "c", "d"]]
    for bag in range(bags):
        for row in range(size):
            witness = bag % 2 == 1 and row < 2
            values = rng.normal(shift * witness, 1, 4).round(4)
            rows.append([f"bag{bag}", classes[bag % 2], classes[witness], *values])
    return rows


def witness_data(folder, **options):
    return bagstudio.read(write_rows(folder / "data.csv", witness_rows(**options)))


def photo_folder(folder, count=8, seed=0):
    """Grey photos of 96 × 64; every second has a red square at x 32 to 64, y 16 to 48."""
    rng = np.random.default_rng(seed)
    (folder / "images").mkdir(parents=True)
    (folder / "masks").mkdir()
    rows = [["image", "label"]]
    for number in range(count):
        pixels, mask = rng.integers(110, 150, (64, 96, 3), np.uint8), np.zeros((64, 96), np.uint8)
        if number % 2:
            pixels[16:48, 32:64], mask[16:48, 32:64] = (220, 30, 30), 255
        Image.fromarray(pixels).save(folder / "images" / f"p{number}.png")
        Image.fromarray(mask).save(folder / "masks" / f"p{number}.png")
        rows.append([f"p{number}.png", "defect" if number % 2 else "good"])
    write_rows(folder / "labels.csv", rows)
    return folder


def spot(x, y, width, height, code=0, p=0.9):
    """A rectangular finding."""
    pieces, length = np.array([[x, y, width, height]]), float(np.hypot(width, height))
    return Finding(code=code, p=p, frame=0, pieces=pieces, length=length, members=np.array([0]))


def with_spots(prediction, by_bag):
    """A prediction of ``photo_folder`` with exactly these findings."""
    placed = [[replace(one, frame=bag) for one in some] for bag, some in enumerate(by_bag)]
    found = Findings.of(placed, [64 * 96] * len(placed))
    return replace(prediction, candidates=found, findings_decide=False, cut_at=None)
