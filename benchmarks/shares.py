"""Shares: their error inside and far outside the training range, their intervals, and how well
counts and outlines agree with them.

python -m benchmarks.shares [PART]...
"""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import bagstudio
from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn import create
from bagstudio.model.preprocess import Preprocess
from benchmarks.datasets import data_folder, print_table, run_parts

SEEDS, TEST_BAGS = 10, 200
LOW, HIGH = (0.0, 0.4), (0.6, 0.9)
# From the classes of a bag's instances to their features.
Draw = Callable[[Array], Array]


def mixtures(
    random: np.random.Generator, draw: Draw, count: int, size: int, classes: int, span: Any
) -> tuple[Bags, Array]:
    """Bags whose last class has a share in the ``span``, with their true shares."""
    last = random.uniform(*span, count)[:, None]
    rates = np.hstack([random.dirichlet(np.ones(classes - 1), count) * (1 - last), last])
    codes = [random.choice(classes, size, p=row) for row in rates]
    shares = np.array([np.bincount(own, minlength=classes) / size for own in codes])
    return Bags.of([draw(own) for own in codes]), shares


def trial(train: tuple[Bags, Array], tests: list[tuple[Bags, Array]]) -> list[float]:
    """For each test, the error of the plain mean probability, that of the share, and coverage."""
    learner: Any = create("auto-instances", assumption="proportions")
    learner.fit(train[0], [dict(enumerate(row)) for row in train[1]])
    calibrated, figures = learner.readout_, []
    for bags, truth in tests:
        for learner.readout_ in (replace(calibrated, estimator=None), calibrated):
            out = learner.outputs(bags)
            figures.append(np.abs(bags.mean(out.instances) - truth).sum(axis=1).mean() / 2)
        low, high = np.moveaxis(out.share_intervals, -1, 0)
        figures.append(((low <= truth) & (truth <= high)).mean())
    return figures


def _row(work: str, one: Callable[[np.random.Generator], list[float]], seeds: int) -> list[str]:
    means = np.mean([one(np.random.default_rng(seed)) for seed in range(seeds)], axis=0)
    return [work, *(f"{v:.0%}" if at % 3 == 2 else f"{v:.3f}" for at, v in enumerate(means))]


def shifted() -> None:
    def normal(count: int, size: int, apart: float, classes: int) -> list[str]:
        def one(random: np.random.Generator) -> list[float]:
            centres = apart * np.eye(classes, 10) * (np.arange(classes) > 0)[:, None]

            def draw(codes: Array) -> Array:
                return np.asarray(random.normal(size=(len(codes), 10)) + centres[codes])

            tests = [mixtures(random, draw, TEST_BAGS, size, classes, s) for s in (LOW, HIGH)]
            return trial(mixtures(random, draw, count, size, classes, LOW), tests)

        return _row(f"{count} bags of {size}, {classes} classes {apart:g} SD apart", one, SEEDS)

    def adult(work: str, span: tuple[float, float]) -> list[str]:
        tables = data_folder() / "tables"
        data = bagstudio.read(tables / "adult.csv.gz", labels=tables / "adult_labels.csv")
        assert data.truth is not None
        X, high = Preprocess.fit(data)(data).X, data.truth.codes_in(["high"]) == 0

        def one(random: np.random.Generator) -> list[float]:
            def among(people: Array) -> Draw:
                pools = people[~high[people]], people[high[people]]
                return lambda codes: X[np.choose(codes, [random.choice(p, 128) for p in pools])]

            seen, new = map(among, np.array_split(random.permutation(len(X)), 2))
            tests = [mixtures(random, new, TEST_BAGS, 128, 2, s) for s in (span, HIGH)]
            return trial(mixtures(random, seen, 100, 128, 2, span), tests)

        return _row(work, one, 3)

    forms = (60, 50, 1, 2), (100, 100, 1, 2), (60, 50, 1.5, 2), (15, 100, 2, 2), (80, 100, 1.5, 3)
    rows = [normal(*form) for form in forms]
    rows += [adult("Adult, 0–40%", LOW), adult("Adult, random bags (24%)", (0.24, 0.24))]
    header = ["Work", "In range: plain", "share", "covered", "60–90%: plain", "share", "covered"]
    print_table(header, rows, "Share error, after training on shares of 0–40%")


def agreement() -> None:
    def row(work: str, data: Any) -> list[str]:
        result = bagstudio.cross_validate(data)
        error, covered = result.get("bag", "share_error"), result.get("bag", "coverage")
        said = bagstudio.train(data).predict(data)
        tally = said.tally()
        assert error and covered and said.shares is not None and tally is not None
        gaps = [np.abs(tally / data.bags.sizes[:, None] - said.shares).max()]
        if (found := said.findings) is not None:
            areas = found.tally(len(said.classes), found.sizes) / found.totals[:, None]
            gaps.append(np.abs(areas - said.shares)[:, said.foreground_codes].max())
        dice = result.get("instance", "pixel_dice")
        figures = f"{error.value:.3f}", f"{error.guess:.3f}", f"{covered.value:.0%}"
        gap = f"{100 * max(gaps):.1f}"
        return [work, *figures, gap, f"{dice.value:.2f}" if dice else ""]

    tables, colon = data_folder() / "tables", data_folder() / "images" / "colon"
    adult = bagstudio.read(tables / "adult.csv.gz", labels=tables / "adult_labels.csv")
    rows = [row("Adult", adult)]
    rows += [row(name, bagstudio.read(f"sample:{name}")) for name in ("districts", "ground-cover")]
    with tempfile.TemporaryDirectory() as folder:
        lines, labels = ["image,epithelial"], Path(folder) / "shares.csv"
        for mask in sorted((colon / "masks").iterdir()):
            lines.append(f"{mask.stem}.jpg,{(np.asarray(Image.open(mask)) > 0).mean():.1%}")
        labels.write_text("\n".join(lines))
        data = bagstudio.read(colon / "images", labels=labels, masks=colon / "masks", tile=20)
    rows.append(row("Colon, by the masks' share", data))
    header = ["Work", "Share error", "Constant", "Covered", "Largest gap, points", "Pixel Dice"]
    print_table(header, rows, "Five folds, and the gap between a share and its count or area")


PARTS: dict[str, Callable[[], None]] = {"shifted": shifted, "agreement": agreement}

if __name__ == "__main__":
    run_parts(PARTS, __doc__)
