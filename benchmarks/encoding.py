"""Encoding beside transformers on PyTorch, and a generated slide of 40,000 × 40,000 pixels.

python -m benchmarks.encoding [encoders] [peer] [slide]

``encoders`` and ``peer`` read magnetic_tile from BAGSTUDIO_TEST_DATA, and ``peer`` needs torch and
transformers. Features go to a temporary cache.
"""

import os
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from PIL import Image

from bagstudio import formats
from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.labels import Labels
from bagstudio.core.settings import Settings
from bagstudio.evaluate.crossval import cross_validate
from bagstudio.media.encoding.encode import encode
from bagstudio.media.images.encoders.base import Encoder
from bagstudio.media.images.encoders.catalogue import NAMES, encoder_for
from bagstudio.media.images.encoders.dinov2 import Dinov2
from bagstudio.media.images.features.windows import tile_features
from bagstudio.media.images.instances.tile_grid import TileGrid
from bagstudio.media.images.io.headers import refs_of
from bagstudio.media.images.io.pixels import Picture, display
from bagstudio.media.images.options import ImageOptions, image_options
from bagstudio.model.model import Model
from benchmarks.datasets import data_folder, print_table, run_parts, selected
from benchmarks.measure import Work, measure

SIDE, BLOCK = 40_000, 256
SCORES = ["Image AUC", "Tile AUC", "Hit rate"]


class Transformers(Dinov2):
    """The same weights and windows, run by PyTorch in float32."""

    def prepare(self) -> None:
        from transformers import AutoModel

        source = self.download
        self._model = AutoModel.from_pretrained(source.repository, revision=source.revision)

    def run(self, **inputs: Array) -> Array:
        import torch

        with torch.inference_mode():
            return self._model(torch.from_numpy(inputs["pixels"])).last_hidden_state[0].numpy()


def photos(encoder: str) -> Dataset:
    folder = data_folder() / "images" / "magnetic_tile"
    return formats.read(folder, DataOptions().having(encoder=encoder, tile=16, group="part"))


def scores(dataset: Dataset) -> list[str]:
    found = cross_validate(dataset, Settings(scenario="MI-SI")).summary()
    values = found["bag"]["auc"], found["instance"]["auc"], found["instance"]["hit_rate"]
    return [f"{value:.3f}" for value in values]


def encoders() -> None:
    rows = []
    for name in selected(NAMES):
        dataset = photos(name)
        encoder_for(image_options(dataset.recipe)).prepare()
        wall, cpu = time.perf_counter(), time.process_time()
        encode(dataset)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        rows.append([name, f"{wall:.1f}", f"{cpu:.1f}", *scores(dataset)])
    print_table(["Encoder", "s", "CPU s", *SCORES], rows, "Magnetic tile, 16 px, split by part")


def peer() -> None:
    """Both run one image at a time with one thread, in turn, so that they meet the same load."""
    import torch

    torch.set_num_threads(1)
    os.environ["BAGSTUDIO_ENCODER_THREADS"] = "1"
    dataset = photos("dinov2-small")
    rivals: dict[str, Encoder] = {"transformers": Transformers(), "bagstudio": Dinov2(None, "int8")}
    seconds, features = dict.fromkeys(rivals, 0.0), {name: [] for name in rivals}
    for encoder in rivals.values():
        encoder.prepare()
    for ref in dataset.sources:
        grid = TileGrid.of(ref, image_options(dataset.recipe))
        for name, encoder in rivals.items():
            started = time.process_time()
            picture = Picture(ref, image_options(dataset.recipe))
            features[name] += tile_features(picture, grid, np.ones(grid.shape, bool), encoder)
            seconds[name] += time.process_time() - started
    del os.environ["BAGSTUDIO_ENCODER_THREADS"]
    rows = []
    for name, used in seconds.items():
        bags = replace(dataset.bags, values=np.concatenate(features.pop(name)))
        speed = f"{seconds['transformers'] / used:.2f}×"
        rows.append([name, f"{used:.1f}", speed, *scores(replace(dataset, bags=bags))])
    print_table(["Run by", "CPU s", "Speed", *SCORES], rows, "dinov2-small on magnetic tile")


def write_slide(path: Path) -> None:
    """A JPEG pyramid at 20×: a disc of tissue over half of the glass, with a darker core."""

    @cache
    def block(kind: int, variant: int) -> bytes:
        cells = np.random.default_rng(variant).integers(0, 60, (64, 64, 3), np.uint8)
        colours = [np.full_like(cells, 240), cells + np.uint8((180, 110, 160)), cells * 2 + 30]
        return imagecodecs.jpeg8_encode(
            np.asarray(Image.fromarray(colours[kind]).resize((BLOCK,) * 2)), 80
        )

    def blocks(side: int) -> Iterator[bytes]:
        count = -(-side // BLOCK)
        for row, column in np.ndindex(count, count):
            radius = np.hypot(row + 0.5 - count / 2, column + 0.5 - count / 2) / count
            yield block(int(radius < 0.4) + int(radius < 0.1), (row * 7 + column * 3) % 32)

    with tifffile.TiffWriter(path, bigtiff=True) as file:
        for shrink in (1, 4, 16, 32):
            file.write(
                blocks(SIDE // shrink),
                shape=(SIDE // shrink, SIDE // shrink, 3),
                dtype=np.uint8,
                tile=(BLOCK, BLOCK),
                compression="jpeg",
                subfiletype=int(shrink > 1),
                resolution=(2e4 / shrink,) * 2,
                resolutionunit="CENTIMETER",
                metadata=None,
            )


def first_view(path: Path) -> Work:
    return lambda: str(display(refs_of(path, path.name)[0], ImageOptions(), max_side=1920).shape)


def zoomed_view(path: Path) -> Work:
    ref = refs_of(path, path.name)[0]
    return lambda: str(display(ref, ImageOptions(), (15_000, 15_000, 5760, 3240), 1920).shape)


def finding_tissue(path: Path) -> Work:
    return lambda: f"{formats.read(path, DataOptions()).bags.n_instances:,} tiles"


def encoding_and_predicting(path: Path) -> Work:
    def work() -> str:
        slide = encode(formats.read(path, DataOptions()))
        radius = np.hypot(*(slide.bags.boxes[:, :2] / SIDE - 0.5).T)
        pick = np.random.default_rng(0).choice
        rows = np.ravel(
            [pick(np.flatnonzero(part), 200) for part in (radius < 0.09, radius > 0.11)]
        )
        offsets, names = np.arange(0, 401, 20), tuple(map(str, range(20)))
        taught = slide.regroup(rows, offsets, names=names, like=np.zeros(20, int))
        labels = Labels.build(offsets, ["tumour"] * 10 + ["normal"] * 10)
        taught = replace(taught, labels=labels, background="normal")
        model = Model.fit(taught, Settings(scenario="MI-SI", assumption="all-same"))
        share = (
            model.predict(slide).instance_values[:, model.classes.index("tumour")] > 0.5
        ).mean()
        return f"{share:.1%} tumour, of {(radius < 0.1).mean():.1%} generated"

    return work


def slide() -> None:
    path = Path(os.environ["BAGSTUDIO_CACHE"], "slide.tif")
    write_slide(path)
    steps = (first_view, zoomed_view, finding_tissue, encoding_and_predicting)
    rows = [[s.__name__.replace("_", " "), *measure(s, path, timeout=900).cells()] for s in steps]
    title = f"A slide of {SIDE:,} × {SIDE:,} pixels, {path.stat().st_size / 1e6:.0f} MB"
    print_table(["Step", "s", "CPU s", "Peak MB", "Result"], rows, title)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["BAGSTUDIO_CACHE"] = temporary
        run_parts({"encoders": encoders, "peer": peer, "slide": slide}, __doc__)
