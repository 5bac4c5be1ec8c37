"""A frame as the layers of a canvas: the picture, the overlay and the marks."""

from collections.abc import Callable, Hashable
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage

from bagstudio.core.arrays import Array
from bagstudio.gui.views.canvas.canvas import Sheet
from bagstudio.gui.views.image.marks import Marks
from bagstudio.gui.views.image.pictures import Frame
from bagstudio.gui.views.overlay.display import Display, Look
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.painting import to_image


class FrameSheets:
    """Each layer is painted again only when what it shows is another, so opacity costs nothing."""

    def __init__(self, display: Display) -> None:
        self._display = display
        self.key: list[str] = []
        """What the marks of the last frame mean."""
        self._made: dict[str, tuple[object, Hashable, QImage | None]] = {}

    def of(self, frame: Frame, scale: float, unit: int) -> list[Sheet]:
        """``scale`` is the canvas's zoom, and ``unit`` the raster pixels in one of the screen."""
        display, window = self._display, frame.window
        look, colouring = display.look, display.over_images()
        rect = QRectF(window.x, window.y, window.width, window.height)
        contrast = look.black, look.white
        picture = self._layer("picture", frame.pixels, contrast, partial(_stretch, frame, look))
        layers = [(picture, 1.0, scale * window.width / frame.pixels.shape[1] < 6)]
        if colouring is not None and frame.colouring is not None:
            # The last overlay stays for the moment that the new one takes to shade.
            shown = colouring if frame.shows(colouring) else frame.colouring
            key = shown.style, shown.colours, shown.threshold
            paint = partial(frame.overlay, shown, 2 * unit)
            # Lines hide little, and without a picture there is nothing to hide.
            bolder = shown.style == "outlines" or frame.layout.ref.path is None
            opacity = display.opacity**0.25 if bolder else display.opacity
            layers.append((self._layer("overlay", frame.shading, key, paint), opacity, True))
        marks = self._marks(frame, plain=colouring is None)
        self.key = marks.key
        marked = self._layer("marks", frame.index, marks, partial(marks.paint, frame.index, unit))
        layers.append((marked, 0.0 if look.hidden else 1.0, True))
        return [
            Sheet(image, rect, alpha, smooth)
            for image, alpha, smooth in layers
            if image is not None
        ]

    def _layer(
        self, name: str, source: object, key: Hashable, paint: Callable[[], Array | None]
    ) -> QImage | None:
        made = self._made.get(name)
        if made is None or made[0] is not source or made[1] != key:
            pixels = paint()
            made = self._made[name] = source, key, None if pixels is None else to_image(pixels)
        return made[2]

    def _marks(self, frame: Frame, plain: bool) -> Marks:
        display, layout = self._display, frame.layout
        session, look, rows = display.session, display.look, layout.rows
        dataset = session.dataset
        assert dataset is not None
        labels = truth = np.zeros(0, np.int32)
        if look.labels or display.layer == "labels":
            labels = dataset.labels.instances[rows]
        if look.truth and dataset.truth is not None:
            reference = display.colouring("truth")
            truth = dataset.truth.codes[rows]
            truth = np.where(truth == reference.background, -1, truth)
        loose = len(rows) > 1 and (layout.separate or (plain and layout.regions is not None))
        return Marks(
            tuple(map(session.colour, dataset.classes)),
            labels.astype(np.int32).tobytes(),
            truth.astype(np.int32).tobytes(),
            (dataset.bags.bag_of[rows] != session.current_bag).tobytes(),
            np.isin(rows, session.selected_instances).tobytes(),
            look.instances or (loose and layout.ref.path is not None),
            not layout.separate,
            theme.current().accent,
        )


def _stretch(frame: Frame, look: Look) -> Array:
    if (look.black, look.white) == (0, 255):
        return frame.pixels
    levels = (np.arange(256) - look.black) * 255 / max(look.white - look.black, 1)
    return np.asarray(np.clip(levels, 0, 255).astype(np.uint8).take(frame.pixels))
