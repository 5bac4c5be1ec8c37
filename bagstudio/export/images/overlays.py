"""Each image with its heatmap, its findings and a legend."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo

from bagstudio.core.arrays import Array
from bagstudio.core.manifest import SIGNATURE
from bagstudio.core.progress import report
from bagstudio.core.words import counted
from bagstudio.export.destination import Destination
from bagstudio.export.images.outlined import outlined
from bagstudio.export.results import Results
from bagstudio.media.images.io.pixels import display
from bagstudio.media.images.options import image_options
from bagstudio.media.images.overlay.geometry import Window
from bagstudio.media.images.overlay.render import LEVELS, Shading, blend, heat_table, rasterise

MAX_SIDE = 4096
_NARROWEST = 340
_LEGEND_CLASSES = 14


def write_overlays(results: Results, destination: Destination) -> None:
    for image, bag in each_image(results, "Drawing overlays"):
        picture = _with_legend(overlaid(results, image, MAX_SIDE), results, bag)
        name = destination.name_for("overlays", results.dataset.images[image].name, ".png")
        with destination.file(name) as path:
            save_png(picture, path)


def each_image(results: Results, task: str) -> Iterator[tuple[int, int]]:
    """Each image that instances lie on, with the first bag on it. It reports the progress."""
    bags = results.dataset.bags
    assert bags.frames is not None
    images, first = np.unique(bags.frames, return_index=True)
    for done, (image, row) in enumerate(zip(images.tolist(), first, strict=True)):
        report(task, done, len(images))
        yield image, int(bags.bag_of[row])


def overlaid(results: Results, image: int, max_side: int) -> Image.Image:
    """An image under its heatmap and findings. Instances without their image lie on white."""
    dataset, prediction = results.dataset, results.prediction
    pixels = pixels_of(results, image, max_side)
    if prediction.instance_values is None:
        return Image.fromarray(pixels)
    raster = rasterise(dataset, image, prediction.instance_values, smooth=True, pixels=pixels)
    shading = Shading.of(raster, prediction.background_code)
    layer = shading.paint("heatmap", results.palette, prediction.thresholds.instance)
    window = replace(Window.of(dataset.images[image]), shape=pixels.shape[:2])
    return outlined(results, image, blend(pixels, layer, 0.6), window)


def pixels_of(results: Results, image: int, max_side: int | None) -> Array:
    ref = results.dataset.images[image]
    if ref.path is None:
        side = min(max_side or MAX_SIDE, 1600)
        return np.full((*Window.of(ref, None, side).shape, 3), 255, np.uint8)
    return display(ref, image_options(results.dataset.recipe), max_side=max_side)


def save_png(picture: Image.Image, path: Path) -> None:
    info = PngInfo()
    info.add_text("Software", SIGNATURE)
    picture.save(path, "PNG", pnginfo=info, compress_level=1)


def _with_legend(picture: Image.Image, results: Results, bag: int) -> Image.Image:
    """The picture with a legend added below it, so that its pixels keep their coordinates."""
    prediction = results.prediction
    width = max(picture.width, _NARROWEST)
    size = max(12, width // 55)
    font, line, margin = ImageFont.load_default(size), round(size * 1.6), size // 2
    codes = prediction.foreground_codes[:_LEGEND_CLASSES]
    page = Image.new("RGB", (width, picture.height + line * (len(codes) + 1) + 2 * margin), "white")
    page.paste(picture)
    draw, top = ImageDraw.Draw(page), picture.height + margin
    verdict = prediction.verdict(bag)
    if prediction.findings is not None:
        verdict += f"; {counted(len(prediction.findings.of_bag(bag)), 'finding')}"
    draw.text((margin, top), f"Prediction: {verdict}".replace("\n", " "), "black", font)
    table = heat_table(results.palette, prediction.background_code, prediction.thresholds.instance)
    for row, code in enumerate(codes, 1):
        y, left, length = top + row * line, margin + size, 8 * size
        levels = code * (LEVELS + 1) + np.linspace(0, LEVELS, length).astype(int)
        bar = Image.fromarray(np.tile(table[levels], (size, 1, 1)))
        page.paste(bar, (left, y + 2), bar)
        draw.rectangle((left, y + 2, left + length, y + 2 + size), outline="grey")
        draw.text((margin, y), "0", "black", font)
        name = prediction.classes[code].replace("\n", " ")
        words = f"1   {prediction.instance_output} of {name}"
        draw.text((left + length + margin, y), words, "black", font)
    return page
