"""The pixels of the viewer and of the thumbnails. All of it may run off the window's thread."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np
from PIL import Image

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.gui.views.overlay.colouring import Colouring
from bagstudio.gui.views.overlay.outlines import Outlined, paint_outside
from bagstudio.media.images.io.pixels import display
from bagstudio.media.images.io.resample import Region
from bagstudio.media.images.options import image_options
from bagstudio.media.images.overlay.geometry import Layout, Window
from bagstudio.media.images.search_region import searched
from bagstudio.media.shading import Shading, blend, look_up, rims, solid

_PAPER = "#f4f5f7"
_WAFFLE_CELLS = 144


@dataclass(frozen=True, eq=False)
class Frame:
    """A region of an image, with its overlay at the resolution of the screen.

    ``pixels`` are never enlarged, so they may be fewer than those of ``index`` and ``shading``.
    """

    layout: Layout
    window: Window
    pixels: Array
    index: Array
    colouring: Colouring | None = None
    shading: Shading | None = None

    @property
    def side(self) -> int:
        return max(self.window.shape)

    def shows(self, colouring: Colouring | None) -> bool:
        """Whether it can be painted in that colouring without being shaded again."""
        return colouring is None or (
            self.colouring is not None and self.colouring.shades_like(colouring)
        )

    def shaded(self, colouring: Colouring | None) -> "Frame":
        if colouring is None:
            return self
        guide = None if self.layout.ref.path is None else self.pixels
        index, shading = colouring.of_pixels(self.layout, self.window, guide)
        return replace(self, index=index, colouring=colouring, shading=shading)

    def overlay(self, colouring: Colouring, width: int = 2) -> Array | None:
        """RGBA. An instance that is the whole picture gets a border, which leaves it visible."""
        if self.shading is None:
            return None
        rgba = colouring.paint(self.shading, width)
        if len(self.layout.rows) == 1:
            rgba[rims(self.index, max(3, self.side // 24)) < 0] = 0
        return rgba


def load_frame(dataset: Dataset, image: int | Layout, region: Region | None, side: int) -> Frame:
    """The region, or the whole image, without an overlay, for a raster of ``side`` pixels."""
    layout = image if isinstance(image, Layout) else Layout.of(dataset, image)
    x, y, width, height = region or (0, 0, layout.ref.width, layout.ref.height)
    scale = side / max(width, height)
    shape = max(1, round(height * scale)), max(1, round(width * scale))
    window = Window(x, y, width, height, shape)
    index = layout.index(window)
    if layout.ref.path is None:
        pixels = solid([_PAPER, "#d3d7de"])[:, :3][(index >= 0).view(np.uint8)]
    else:
        pixels = display(layout.ref, image_options(dataset.recipe), region, side)
    return Frame(layout, window, pixels, index)


def around(boxes: Array, margin: float, width: int, height: int) -> Region:
    """The boxes' bounds and a margin, within an image of that size."""
    low = np.clip(boxes[:, :2].min(axis=0) - margin, 0, (width - 1, height - 1)).astype(int)
    high = np.ceil((boxes[:, :2] + boxes[:, 2:]).max(axis=0) + margin)
    size = np.clip(high, low + 1, (width, height)).astype(int) - low
    return int(low[0]), int(low[1]), int(size[0]), int(size[1])


def bag_frames(dataset: Dataset, bag: int, images: list[int], side: int) -> list[Frame]:
    """Some of a bag's images, each cut to the bag if it shares the image with others."""
    rows, frames = dataset.bags.rows(bag), []
    for image in images:
        layout = Layout.of(dataset, image)
        own = (layout.rows >= rows.start) & (layout.rows < rows.stop)
        ref = layout.ref
        region = None if own.all() else around(layout.boxes[own], 0, ref.width, ref.height)
        frame = load_frame(dataset, layout.only(own), region, side // (1 + (len(images) > 1)))
        frames.append(_dark_outside(dataset, frame, region))
    return frames


def _dark_outside(dataset: Dataset, frame: Frame, region: Region | None) -> Frame:
    """Darken what is not searched, so that a defect there does not look like a miss."""
    height, width = frame.pixels.shape[:2]
    inside = searched(frame.layout.ref, image_options(dataset.recipe), region, (width, height))
    shade = paint_outside(inside, 1)
    return frame if shade is None else replace(frame, pixels=blend(frame.pixels, shade, 1))


def instance_frame(dataset: Dataset, row: int, side: int) -> Frame:
    """An instance in its surroundings, with its outline drawn into the pixels."""
    assert dataset.bags.frames is not None
    layout = Layout.of(dataset, int(dataset.bags.frames[row]))
    alone, ref = layout.only(layout.rows == row), layout.ref
    region = around(alone.boxes, 1.5 * alone.boxes[0, 2:].max(), ref.width, ref.height)
    frame = load_frame(dataset, alone, region, side)
    if len(layout.rows) == 1:
        return frame
    pixels, own = _fitted(frame).copy(), frame.index
    pixels[rims(own, 2) == 0] = 20
    pixels[rims(own, 1) == 0] = 255
    return replace(frame, pixels=pixels)


def compose(
    frames: list[Frame],
    colouring: Colouring | None,
    opacity: float,
    found: Sequence[Outlined | None] = (),
) -> Array:
    """RGBA: a frame with its overlay and its findings, or several in two rows."""
    pictures = []
    for frame, outlined in zip_longest(frames, found):
        rgb = _fitted(frame)
        if colouring is not None and opacity > 0 and not (outlined and outlined.alone):
            rgba = frame.shaded(replace(colouring, smooth=False)).overlay(colouring, 1)
            rgb = rgb if rgba is None else blend(rgb, rgba, opacity)
        if outlined and opacity > 0:
            rgba = outlined.paint(frame.window, 1, opacity)
            rgb = rgb if rgba is None else blend(rgb, rgba, 1.0)
        pictures.append(Image.fromarray(rgb).convert("RGBA"))
    if len(pictures) == 1:
        return np.asarray(pictures[0])
    width, height = np.max([picture.size for picture in pictures], axis=0).tolist()
    sheet = Image.new("RGBA", (2 * width, (1 + (len(pictures) > 2)) * height))
    for number, picture in enumerate(pictures):
        sheet.paste(picture, (number % 2 * width, number // 2 * height))
    return np.asarray(sheet)


def waffle(colouring: Colouring, rows: slice, side: int) -> Array:
    """RGBA: a square for each instance of a bag, sorted by colour; of a large bag, evenly many."""
    tints = colouring.tint(rows)
    colour, alpha = tints[:, :3] @ (1 << 16, 1 << 8, 1), tints[:, 3].astype(int)
    order = np.lexsort((-alpha, np.where(alpha > 127, colour, 1 << 24)))
    shown = np.linspace(0, len(order) - 1, min(len(order), _WAFFLE_CELLS)).round().astype(int)
    across = max(3, int(np.ceil(np.sqrt(len(shown)))))
    pitch = max(side // across, 1)
    cell, within = np.divmod(np.arange(across * pitch), pitch)
    gap = within >= pitch - max(pitch // 8, pitch > 2)
    index = cell[:, None] * across + cell
    index[gap[:, None] | gap | (index >= len(shown))] = -1
    used = -(-len(shown) // across) * pitch
    index = index[:used, : len(shown) * pitch]
    return look_up(colouring.opaque(tints[order[shown]]), index)


def _fitted(frame: Frame) -> Array:
    size = frame.window.shape[::-1]
    return np.asarray(Image.fromarray(frame.pixels).resize(size, Image.Resampling.BILINEAR))
