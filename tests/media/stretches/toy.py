"""A one-dimensional medium without decoders: a .take file has a row of features a half second."""

import numpy as np

from bagstudio.core.dataset import Source
from bagstudio.core.media import MediumEntry
from bagstudio.media.encoding.features import SourceFeatures
from bagstudio.media.files import digest
from bagstudio.media.stretches.medium import Stretches
from tests.made import write_rows

ENTRY = MediumEntry(f"{__name__}:Takes", "bagstudio.core.options:WindowOptions")
WIDTH, STEPS, STEP = 32, 10, 0.05


class TakeFeatures(SourceFeatures):
    def facts(self):
        return ("take",)

    def blocks(self):
        yield np.loadtxt(self.source.path, np.float32, ndmin=2)


class Takes(Stretches):
    suffixes = frozenset({".take"})
    features = f"{__name__}:TakeFeatures"

    @classmethod
    def sources_in(cls, path, name, recipe):
        steps = STEPS * len(path.read_text().splitlines())
        return [Source(name, path, steps, 1, digest(path), step=STEP)]

    @classmethod
    def completed(cls, recipe, sources):
        return recipe.having(encoder="basic")

    @classmethod
    def boxes(cls, source, recipe):
        return np.array([[at, 0, STEPS, 1] for at in range(0, source.width, STEPS)], np.int32)

    @classmethod
    def feature_names(cls, recipe):
        return [f"f{number}" for number in range(WIDTH)]


def write_takes(folder, count=30, kinds=("knock",), seed=0):
    """Takes of 20 s, two in three with events of 1 to 2 s. Returns the rows of events."""
    rng, events, labels = np.random.default_rng(seed), [], []
    folder.mkdir()
    for number in range(count):
        name, rows = f"take{number:02}.take", rng.normal(size=(40, WIDTH))
        kind, share = kinds[number // 3 % len(kinds)], 0
        for part in rng.permutation(4)[: number % 3]:
            first, length = 10 * part + rng.integers(1, 5), rng.integers(2, 5)
            rows[first : first + length, kinds.index(kind) :: 4] += 5
            events.append((name, first / 2, (first + length) / 2, kind))
            share += length / 40
        np.savetxt(folder / name, rows, "%.3f")
        labels.append((name, kind if number % 3 else "none", number % 3, share))
    write_rows(folder / "labels.csv", [("file", "label", "count", "share"), *labels])
    return events
