"""Generated recordings with known events: a machine that sometimes knocks, and chirps in wind."""

import csv
import wave
from pathlib import Path

import numpy as np

RATE, SECONDS, CLIPS, GROUPS = 22_050, 6, 100, 10
TIME = np.arange(RATE * SECONDS) / RATE


def noise(rng, slope, count=len(TIME)):  # noqa: B008
    """Noise of deviation 1 whose power falls with this power of the frequency."""
    spectrum = np.fft.rfft(rng.normal(size=count))
    values = np.fft.irfft(spectrum / (np.fft.rfftfreq(count, 1 / RATE) + 30) ** (slope / 2), count)
    return values / values.std()


def tone(hertz):
    return np.sin(2 * np.pi * np.cumsum(hertz) / RATE)


def hum(rng, own):
    """A motor whose speed wanders. ``own`` draws what is the same for one machine."""
    speed = own.uniform(45, 62) * (
        1 + 0.01 * np.sin(TIME * rng.uniform(0.5, 2) + rng.uniform(0, 6))
    )
    harmonics = sum(own.uniform(0.1, 1) / n**0.7 * tone(n * speed) for n in range(1, 25))
    fan = noise(rng, own.uniform(0.8, 1.2)) * (1 + 0.2 * tone(speed / 4))
    return harmonics + 0.2 * tone(speed * own.uniform(30, 50)) + 0.7 * fan


def knock(rng):
    time = TIME[: RATE // 10]
    rings = [np.sin(2 * np.pi * hertz * time) for hertz in rng.uniform(500, 4000, 3)]
    return rng.uniform(0.4, 1.2) * np.exp(-time / rng.uniform(0.008, 0.02)) * sum(rings)


def wind(rng, own):
    """Gusts, with the falling calls and whistles of birds that are not looked for."""
    gusts = np.exp(0.4 * np.interp(TIME, np.arange(SECONDS + 1), rng.normal(size=SECONDS + 1)))
    sound = noise(rng, own.uniform(0.8, 1.5)) * gusts
    for _ in range(rng.integers(4)):
        call = chirp(rng, rng.choice([0.6, 1]))
        at = rng.integers(len(sound) - len(call))
        sound[at : at + len(call)] += call
    return sound


def chirp(rng, rise=1.6):
    count = int(RATE * rng.uniform(0.12, 0.25))
    hertz = rng.uniform(2400, 3200) * np.geomspace(rise**-0.5, rise**0.5, count)
    return rng.uniform(0.3, 1) * np.hanning(count) * tone(hertz)


KINDS = {"knock": (hum, knock), "chirp": (wind, chirp)}


def make(kind: str, folder: Path) -> Path:
    """Write clips, ``labels.csv`` and ``events.csv``. Every second clip holds one event."""
    background, event = KINDS[kind]
    rng, labels, events = np.random.default_rng(0), [], []
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(CLIPS):
        name, group = f"clip_{number:03}.wav", number * GROUPS // CLIPS
        sound = background(rng, np.random.default_rng(group))
        if number % 2:
            added = event(rng)
            at = rng.integers(len(sound) - len(added))
            sound[at : at + len(added)] += added
            events.append((name, at / RATE, (at + len(added)) / RATE, kind))
        labels.append((name, kind if number % 2 else "normal", f"site {group}"))
        with wave.open(str(folder / name), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes((sound * rng.uniform(600, 1800)).astype("<i2").tobytes())
    tables = {
        "labels.csv": [("clip", "label", "site"), *labels],
        "events.csv": [("bag", "start", "end", "class"), *events],
    }
    for name, rows in tables.items():
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    return folder
