"""A full-size mask of each image's predicted classes."""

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
from bagstudio.export.images.overlays import MAX_SIDE, each_image, pixels_of, save_png
from bagstudio.export.results import Results
from bagstudio.media.images.overlay.geometry import Layout, Window
from bagstudio.media.images.overlay.render import Shading, rasterise, solid

_PNG_PIXELS = 80_000_000
_TIFF_TILE = 1024


def write_masks(results: Results, destination: Destination) -> None:
    """Write a mask per image: 0 is background or no instance, and classes.csv names the rest."""
    prediction, others = results.prediction, results.prediction.foreground_codes
    numbers = np.zeros(len(prediction.classes) + 1, np.uint8 if len(others) < 256 else np.uint16)
    numbers[others] = np.arange(1, len(others) + 1)
    for image, _ in each_image(results, "Writing masks"):
        ref = results.dataset.images[image]
        large = ref.width * ref.height > _PNG_PIXELS
        name = destination.name_for("masks", ref.name, ".tif" if large else ".png")
        with destination.file(name) as path:
            if large:
                _write_tiled(results, image, numbers, path)
            else:
                mask = Image.fromarray(numbers[_codes(results, image)])
                if mask.mode == "L":
                    colours = solid(["#000000", *(results.palette[code] for code in others)])
                    mask.putpalette(colours[:, :3].tobytes())
                save_png(mask, path)
    with destination.file("masks/classes.csv") as path:
        write_csv({"value": numbers[:-1], "class": Texts.of(prediction.classes)}, path)


def class_raster(results: Results, layout: Layout, window: Window) -> Array:
    """The predicted class of the instance under each pixel, or -1."""
    codes = results.prediction.instance_codes
    assert codes is not None
    return np.asarray(np.append(codes[layout.rows], -1).astype(np.int16)[layout.index(window)])


def _codes(results: Results, image: int) -> Array:
    """Each pixel's predicted class. Outlines follow a photo's edges, or else the instances."""
    prediction, ref = results.prediction, results.dataset.images[image]
    values = prediction.instance_values
    by_instance = ref.path is None or prediction.assigned is not None
    if values is None or by_instance or max(ref.width, ref.height) > MAX_SIDE:
        return class_raster(results, Layout.of(results.dataset, image), Window.of(ref))
    pixels = pixels_of(results, image, None)
    raster = rasterise(results.dataset, image, values, smooth=True, pixels=pixels)
    shading = Shading.of(raster, prediction.background_code)
    return shading.codes(len(prediction.classes), prediction.thresholds.instance)


def _write_tiled(results: Results, image: int, numbers: Array, path: Path) -> None:
    import tifffile

    layout, side = Layout.of(results.dataset, image), _TIFF_TILE

    def tiles() -> Iterator[Array]:
        for y in range(0, layout.ref.height, side):
            checkpoint()
            for x in range(0, layout.ref.width, side):
                yield numbers[class_raster(results, layout, Window(x, y, side, side, (side, side)))]

    tifffile.imwrite(
        path,
        tiles(),
        shape=(layout.ref.height, layout.ref.width),
        dtype=numbers.dtype,
        tile=(side, side),
        compression="zlib",
        compressionargs={"level": 1},
        description=SIGNATURE,
        metadata=None,
    )
