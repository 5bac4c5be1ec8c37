"""Signals: scores on ECG strips and on generated sensors, and what a long log costs.

python -m benchmarks.signals [scores] [long]

``scores`` reads recordings/ecg from BAGSTUDIO_TEST_DATA.
"""

import os
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import bagstudio
from benchmarks.datasets import data_folder, print_table, run_parts, selected
from benchmarks.measure import Work, measure
from benchmarks.sound import background_only

RATE = 5000
VIBRATIONS = ("knocks", "louder", "whine")
HISTORIES = ("step", "drift", "level", "stuck")


def vibration(kind: str, random: np.random.Generator) -> tuple[pl.DataFrame, list[tuple]]:
    """Six runs of 20 machines that differ in speed and size. Half have a fault for 0.1 s."""
    runs, events, times = [], [], np.arange(RATE) / RATE
    for machine in range(20):
        turns, size = random.uniform(40, 90), random.uniform(0.7, 1.4)
        for run in range(6):
            angle = 2 * np.pi * turns * times + random.uniform(0, 6, (3, 1))
            axes = size * (np.sin(angle) + 0.4 * np.sin(3 * angle))
            axes += random.normal(0, 0.4, axes.shape)
            name, start = f"{machine}-{run}", random.uniform(0.05, 0.85)
            since = times - start
            during = (since >= 0) & (since < 0.1) & bool(run % 2)
            if kind == "knocks":
                axes[1] += during * 1.6 * np.exp(-(since % 0.012) / 0.0016) * np.sin(9500 * since)
            elif kind == "louder":
                axes *= 1 + 0.5 * during
            else:
                axes[0] += during * 0.35 * np.sin(3500 * times)
            events += [(name, start, start + 0.1)] * (run % 2)
            facts = {"run": name, "machine_name": machine, "label": ("good", "fault")[run % 2]}
            runs.append(pl.DataFrame(facts | {"time": times} | dict(zip("xyz", axes, strict=True))))
    return pl.concat(runs), events


def history(kind: str, random: np.random.Generator) -> tuple[pl.DataFrame, list[tuple]]:
    """150 drives with eight wandering sensors in different units, of which a twentieth of the
    readings are missing. In a third, one sensor goes wrong."""
    drives, events = [], []
    for drive in range(150):
        days = int(random.integers(150, 250))
        sensors = random.normal(size=(8, days)) + random.normal(0, 0.1, (8, days)).cumsum(axis=1)
        sensors += random.normal(0, 0.5 if kind == "level" else 3, (8, 1))
        start = 0 if kind == "level" else int(days * random.uniform(0.5, 0.8))
        end = start + 30 if kind == "stuck" else days
        if faulty := drive % 3 == 0:
            own = sensors[2, start:end]
            added = {"step": 3, "level": 3, "drift": np.linspace(0, 4, len(own))}
            own += added.get(kind, own[0] - own)
            events.append((str(drive), start, end))
        sensors = 1000 + sensors * np.logspace(-2, 3, 8)[:, None]
        sensors[random.random(sensors.shape) < 0.05] = np.nan
        facts = {"run": str(drive), "machine_name": drive, "label": ("good", "fault")[faulty]}
        readings = {f"sensor {number}": values for number, values in enumerate(sensors)}
        drives.append(pl.DataFrame(facts | {"day": np.arange(days)} | readings))
    return pl.concat(drives), events


def made(kind: str, folder: Path) -> dict:
    log, events = (vibration if kind in VIBRATIONS else history)(kind, np.random.default_rng(0))
    log.write_csv(folder / "log.csv", float_precision=5)
    pl.DataFrame(events, ["bag", "start", "end"], orient="row").write_csv(folder / "events.csv")
    options = {"bag": "run", "group": "machine_name", "events": folder / "events.csv"}
    return {"source": folder / "log.csv", **options}


def scores() -> None:
    def rows(folder: Path):
        ecg = {"source": data_folder() / "recordings" / "ecg", "group": "record"}
        for name in selected(dict.fromkeys(("ecg", *VIBRATIONS, *HISTORIES))):
            data = bagstudio.read(**(ecg if name == "ecg" else made(name, folder)), as_="signal")
            found = bagstudio.cross_validate(data).summary()
            labelled = found["bag"]["auc"], found["instance"]["hit_rate"]
            yield [name, *labelled, *background_only(data, data.background)]

    header = ["Data", "Bag AUC", "Hit rate", "AUC, good only", "Hit rate, good only"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(header, rows(Path(folder)), "Five grouped folds")


def reading(path: Path) -> Work:
    os.environ["BAGSTUDIO_CACHE"] = str(path.parent / "cache")
    return lambda: bagstudio.read(path, as_="signal").bags.n_instances


def long() -> None:
    def rows(folder: Path):
        for count in (10_000, 1_000_000, 3_000_000):
            axes = np.random.default_rng(0).normal(size=(3, count)).round(3)
            dates = np.datetime64("2024-01-01", "ms") + 10 * np.arange(count)
            costs = []
            for times in np.arange(count) / 100, dates:
                log = pl.DataFrame({"time": times} | dict(zip("xyz", axes, strict=True)))
                log.write_csv(path := folder / "log.csv")
                costs.append(measure(reading, path))
            yield [f"{count:,}", *(cost.beside(cost) for cost in costs)]

    with tempfile.TemporaryDirectory() as folder:
        title = "Reading and encoding three channels"
        print_table(["Rows", "Seconds", "Dates"], rows(Path(folder)), title)


if __name__ == "__main__":
    run_parts({"scores": scores, "long": long}, __doc__)
