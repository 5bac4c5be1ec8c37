"""Tiny files of each medium. A faulty one has one plain event in the second half."""

import wave
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from tests.made import write_rows

RATE = 8000
WORDS = ("table", "river", "morning", "garden", "paper", "window", "yellow", "travel", "quiet")


@dataclass(frozen=True)
class Case:
    """``write(path, faulty, rng)`` makes a file. ``other`` are options that cut or encode anew."""

    suffix: str
    write: Callable
    options: dict = field(default_factory=dict)
    other: dict = field(default_factory=dict)

    def folder(self, folder, count=10, seed=0):
        """Files of which the odd ones are faulty, with their labels and what else lies around."""
        folder.mkdir(parents=True)
        rows = [("file", "label", "maker")]
        for number in range(count):
            name = f"s{seed}n{number}{self.suffix}"
            self.write(folder / name, number % 2, np.random.default_rng([seed, number]))
            rows.append((name, "defect" if number % 2 else "good", f"m{number // 2}"))
        write_rows(folder / "labels.csv", rows)
        for name in ("README.md", "LICENSE.txt"):
            (folder / name).write_text("About these files. They are free to use.\n")
        return folder


def _pixels(faulty, rng):
    pixels = rng.integers(100, 130, (48, 64, 3), np.uint8)
    pixels[16:32, 32:48] += np.uint8(120 * faulty)
    return pixels


def _image(path, faulty, rng):
    Image.fromarray(_pixels(faulty, rng)).save(path)


def _table(path, faulty, rng):
    rows = rng.normal(size=(8, 3)).round(3)
    rows[5] += 9 * faulty
    write_rows(path, [("a", "b", "c"), *rows.tolist()])


def _sound(path, faulty, rng):
    samples = rng.normal(0, 300, 3 * RATE)
    samples[2 * RATE : 5 * RATE // 2] += 9000 * faulty * np.sin(np.arange(RATE // 2) * 0.7)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())


def _signal(path, faulty, rng):
    times = np.arange(600) / 100
    values = np.sin(2 * np.pi * 2 * times) + rng.normal(0, 0.05, 600)
    values[400:460] += 3 * faulty * (-1) ** (np.arange(60) // 3)
    write_rows(path, [("time", "volts"), *zip(times, values.round(3), strict=True)])


def _document(path, faulty, rng):
    sentences = [f"The {' '.join(rng.choice(WORDS, 6))} is here." for _ in range(6)]
    if faulty:
        sentences[4] = "The parcel came broken, and I want a refund."
    path.write_text(" ".join(sentences[:3]) + "\n\n" + " ".join(sentences[3:]) + "\n")


def _video(path, faulty, rng):
    import av

    with av.open(str(path), "w") as file:
        stream = file.add_stream("mpeg4", rate=4, width=64, height=48)
        stream.codec_context.bit_rate = 400_000
        for number in range(12):
            frame = av.VideoFrame.from_ndarray(_pixels(faulty and 7 < number < 11, rng), "rgb24")
            file.mux(stream.encode(frame))
        file.mux(stream.encode())


BASIC = {"encoder": "basic"}
CASES = {
    "images": Case(".png", _image, BASIC | {"tile": 16}, {"tile": 8}),
    "table": Case(".csv", _table),
    "sound": Case(".wav", _sound, BASIC | {"window": 0.5}, {"window": 0.25}),
    "signal": Case(".csv", _signal, {"as_": "signal", "window": 0.5}, {"window": 0.25}),
    "document": Case(".txt", _document, BASIC, {"passages": "paragraphs"}),
    "video": Case(".mp4", _video, BASIC | {"tile": 16, "window": 0.5}, {"window": 0.25}),
}
