"""A full-size mask of each image's findings."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from bagstudio.core.arrays import Array
from bagstudio.core.manifest import SIGNATURE
from bagstudio.core.progress import checkpoint
from bagstudio.core.texts import Texts
from bagstudio.export.csv_file import write_csv
from bagstudio.export.destination import Destination
from bagstudio.export.images.overlays import each_image, save_png
from bagstudio.export.results import Results
from bagstudio.media.images.findings.pieces import class_raster
from bagstudio.media.images.overlay.geometry import Window
from bagstudio.media.shading import solid

_PNG_PIXELS = 80_000_000
_TIFF_TILE = 1024


def write_masks(results: Results, destination: Destination) -> None:
    """Write a mask per image: 0 is where nothing was found, and classes.csv names the rest."""
    prediction, others = results.prediction, results.prediction.foreground_codes
    numbers = np.zeros(len(prediction.classes) + 1, np.uint8 if len(others) < 256 else np.uint16)
    numbers[others] = np.arange(1, len(others) + 1)
    for image, _ in each_image(results, "Writing masks"):
        ref = results.dataset.sources[image]
        large = ref.width * ref.height > _PNG_PIXELS
        name = destination.name_for("masks", ref.name, ".tif" if large else ".png")
        with destination.file(name) as path:
            if large:
                _write_tiled(results, image, numbers, path)
            else:
                mask = Image.fromarray(
                    numbers[class_raster(results.findings_on(image), Window.of(ref))]
                )
                if mask.mode == "L":
                    colours = solid(["#000000", *(results.palette[code] for code in others)])
                    mask.putpalette(colours[:, :3].tobytes())
                save_png(mask, path)
    with destination.file("masks/classes.csv") as path:
        write_csv({"value": numbers[:-1], "class": Texts.of(prediction.classes)}, path)


def _write_tiled(results: Results, image: int, numbers: Array, path: Path) -> None:
    import tifffile

    ref, found, side = results.dataset.sources[image], results.findings_on(image), _TIFF_TILE
    boxes = np.array([one.box for one in found]).reshape(-1, 4)
    blank = np.zeros((side, side), numbers.dtype)

    def tiles() -> Iterator[Array]:
        for y in range(0, ref.height, side):
            checkpoint()
            for x in range(0, ref.width, side):
                near = (boxes[:, :2] < (x + side, y + side)) & (
                    boxes[:, :2] + boxes[:, 2:] > (x, y)
                )
                some = [found[at] for at in np.flatnonzero(near.all(axis=1))]
                window = Window(x, y, side, side, (side, side))
                yield numbers.take(class_raster(some, window)) if some else blank

    tifffile.imwrite(
        path,
        tiles(),
        shape=(ref.height, ref.width),
        dtype=numbers.dtype,
        tile=(side, side),
        compression="zlib",
        compressionargs={"level": 1},
        description=SIGNATURE,
        metadata=None,
    )
