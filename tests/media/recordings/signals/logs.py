"""Generated signals, and the ways in which loggers write them."""

import numpy as np

import bagstudio
from bagstudio.media.lookup import medium_of
from tests.made import write_rows

RATE = 100


def waves(times, burst_at=None, seed=0):
    """(rows, 2): a hum and a slow swell, the first with a ripple for 0.4 s from ``burst_at``."""
    rng = np.random.default_rng(seed)
    hum = np.sin(2 * np.pi * 2 * times + rng.uniform(0, 6))
    if burst_at is not None:
        hum += ((times >= burst_at) & (times < burst_at + 0.4)) * np.sin(2 * np.pi * 11 * times)
    curves = np.column_stack([hum, 1000 + 5 * np.sin(times + seed)])
    return (curves + rng.normal(0, 0.03, curves.shape)).round(3)


def write_strip(path, burst_at=None, seed=0, rate=RATE, seconds=8):
    times = np.arange(seconds * rate) / rate
    rows = np.column_stack([times.round(4), waves(times, burst_at, seed)])
    return write_rows(path, [("seconds", "hum", "swell"), *rows.tolist()])


def write_strips(folder, count=16):
    """Every other strip is faulty, with a burst at 1 s plus a third of its number."""
    (folder / "series").mkdir(parents=True)
    labels = [("file", "label")]
    for number in range(count):
        write_strip(
            folder / "series" / f"{number}.csv", 1 + number / 3 if number % 2 else None, number
        )
        labels.append((f"{number}.csv", "faulty" if number % 2 else "good"))
    write_rows(folder / "labels.csv", labels)
    return folder


def drive_rows(drives=12, days=60):
    """A row for each drive and day, day by day. Every third drive warms up from day 40."""
    rng = np.random.default_rng(drives)
    rows = [("date", "serial_number", "model", "capacity", "warmth", "errors")]
    for day in range(days):
        for drive in range(drives):
            warmth = 30 + drive % 5 + rng.normal() + 8 * (drive % 3 == 0 and day >= 40)
            date = np.datetime64("2024-01-01") + np.timedelta64(day, "D")
            rows.append((date, f"Z{drive:02}", "A", 4000, round(warmth, 1), rng.poisson(3)))
    return rows


def long_rows(seconds=240, bursts=range(7, 240, 23), label=("ok", "fault")):
    """One log with a label in each row."""
    times = np.arange(seconds * RATE) / RATE
    during = np.zeros(len(times), bool)
    for start in bursts:
        during |= (times >= start) & (times < start + 0.4)
    hum = waves(times)[:, 0] + during * np.sin(2 * np.pi * 11 * times)
    cells = zip(times.round(2).tolist(), hum.round(3).tolist(), during.tolist(), strict=True)
    return [("time", "hum", "label"), *((time, value, label[bad]) for time, value, bad in cells)]


def read(path, **options):
    return bagstudio.read(path, as_="signal", **options)


def samples(dataset, source=0):
    """What the timeline draws of a source."""
    trace = medium_of(dataset).trace(source)
    return np.concatenate(list(trace.blocks(0, dataset.sources[source].width)))
