"""Each image with its heatmap, its findings and a legend."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo

from bagstudio.core.arrays import Array
from bagstudio.core.colours import PALETTE
from bagstudio.core.manifest import SIGNATURE
from bagstudio.core.progress import report
from bagstudio.core.words import counted, figure
from bagstudio.export.destination import Destination
from bagstudio.export.images.outlined import outlined
from bagstudio.export.results import Results
from bagstudio.media.images.io.arrays import ArrayImage
from bagstudio.media.images.io.pixels import display
from bagstudio.media.images.medium import Images
from bagstudio.media.images.options import image_options
from bagstudio.media.images.overlay.geometry import Window
from bagstudio.media.images.overlay.render import rasterise
from bagstudio.media.lookup import medium_of
from bagstudio.media.shading import LEVELS, Shading, blend, heat_table, look_up, ramp

MAX_SIDE = 4096
_NARROWEST = 340
# A density is drawn faintly, as the objects under its marks have to be seen.
_OPACITY, _UNDER_MARKS = 0.6, 0.35
_LEGEND_CLASSES = 14


def write_overlays(results: Results, destination: Destination) -> None:
    for image, bag in each_image(results, "Drawing overlays"):
        picture = _with_legend(overlaid(results, image, MAX_SIDE), results, bag)
        name = destination.name_for("overlays", results.dataset.sources[image].name, ".png")
        with destination.file(name) as path:
            save_png(picture, path)


def each_image(results: Results, task: str) -> Iterator[tuple[int, int]]:
    """Each image to export that instances lie on, with its first bag. It reports the progress."""
    bags, medium = results.dataset.bags, medium_of(results.dataset)
    assert bags.frames is not None and isinstance(medium, Images)
    images, first = np.unique(bags.frames, return_index=True)
    kept = np.isin(images, medium.exported_images(results.prediction.findings))
    images, first = images[kept], first[kept]
    for done, (image, row) in enumerate(zip(images.tolist(), first, strict=True)):
        report(task, done, len(images))
        yield image, int(bags.bag_of[row])


def overlaid(results: Results, image: int, max_side: int) -> Image.Image:
    """An image under its heatmap and findings. Instances without their image lie on white."""
    dataset, prediction = results.dataset, results.prediction
    pixels = pixels_of(results, image, max_side)
    values, estimates, opacity = prediction.instance_values, prediction.estimated, _OPACITY
    if estimates and estimates.span and estimates.instances is not None:
        levels = estimates.levels()
        assert levels is not None
        raster = rasterise(dataset, image, levels[:, None], smooth=True, pixels=pixels)[..., 0]
        keys = np.nan_to_num(raster.clip(0, 1) * LEVELS, nan=-1).astype(np.int32)
        layer = look_up(_value_table(results), keys)
        opacity = _UNDER_MARKS if prediction.counts_findings else opacity
    elif values is not None:
        raster = rasterise(dataset, image, values, smooth=True, pixels=pixels)
        shading = Shading.of(raster, prediction.background_code)
        layer = shading.paint("heatmap", results.palette, prediction.thresholds.instance)
    else:
        return Image.fromarray(pixels)
    window = replace(Window.of(dataset.sources[image]), shape=pixels.shape[:2])
    return outlined(results, image, blend(pixels, layer, opacity), window)


def _value_table(results: Results) -> Array:
    """The colour of each level of a density, or of the values behind a number or a grade."""
    codes = results.prediction.foreground_codes
    return ramp(results.palette[codes[0]] if codes else PALETTE[0])


def pixels_of(results: Results, image: int, max_side: int | None) -> Array:
    ref = results.dataset.sources[image]
    if ref.path is None and not isinstance(ref, ArrayImage):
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
    bars = list(_legend_bars(results))
    page = Image.new("RGB", (width, picture.height + line * (len(bars) + 1) + 2 * margin), "white")
    page.paste(picture)
    draw, top = ImageDraw.Draw(page), picture.height + margin
    verdict = prediction.verdict(bag)
    if prediction.counts_findings:
        verdict += ", each marked"
    elif prediction.findings is not None:
        verdict += f"; {counted(len(prediction.findings.of_bag(bag)), 'finding')}"
    draw.text((margin, top), f"Prediction: {verdict}".replace("\n", " "), "black", font)
    for row, (table, least, words) in enumerate(bars, 1):
        y, length = top + row * line, 8 * size
        left = 2 * margin + round(draw.textlength(least, font))
        levels = np.linspace(0, LEVELS, length).astype(int)
        bar = Image.fromarray(np.tile(table[levels], (size, 1, 1)))
        page.paste(bar, (left, y + 2), bar)
        draw.rectangle((left, y + 2, left + length, y + 2 + size), outline="grey")
        draw.text((margin, y), least, "black", font)
        draw.text((left + length + margin, y), words.replace("\n", " "), "black", font)
    return page


def _legend_bars(results: Results) -> Iterator[tuple[Array, str, str]]:
    """The colours of each scale, with the words at its two ends."""
    prediction = results.prediction
    if (estimates := prediction.estimated) and estimates.span:
        ends = [figure(end) for end in estimates.span]
        if estimates.grades:
            last = len(estimates.grades) - 1
            ends = [estimates.text(min(max(round(end), 0), last)) for end in estimates.span]
        what = "objects per tile" if estimates.kind == "count" else "value of a tile"
        yield _value_table(results), ends[0], f"{ends[1]}   {what}"
        return
    table = heat_table(results.palette, prediction.background_code, prediction.thresholds.instance)
    for code in prediction.foreground_codes[:_LEGEND_CLASSES]:
        words = f"1   {prediction.instance_output} of {prediction.classes[code]}"
        yield table[code * (LEVELS + 1) :], "0", words
