"""Keeps the viewer supplied: each image whole at screen size, and the part that is zoomed in on."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import QObject, Signal

from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import BagstudioError
from bagstudio.gui.views.image.pictures import Frame, load_frame
from bagstudio.gui.views.loader import Loader, Recent
from bagstudio.gui.views.overlay.colouring import Colouring
from bagstudio.media.images.io.resample import Region
from bagstudio.media.images.overlay.geometry import Layout

_KEPT = 8
# A raster may be enlarged by this much before a sharper one is worth loading.
SLACK = 1.25


class Frames(QObject):
    """A call returns what is at hand and orders what is missing; ``arrived`` says to ask again."""

    arrived = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._wholes: Recent[Frame | BagstudioError] = Recent(_KEPT)
        self._detail: Frame | None = None
        # Decoding the next large photo must not hold up the one on screen.
        self._now, self._ahead = Loader(self, limit=2), Loader(self, limit=_KEPT // 2)
        self._now.done.connect(self._receive)
        self._ahead.done.connect(self._receive)

    def forget(self) -> None:
        self._wholes.clear()
        self._detail = None
        self._now.reset()
        self._ahead.reset()

    def whole(
        self, dataset: Dataset, image: int, side: int, colouring: Colouring | None
    ) -> Frame | BagstudioError | None:
        return self._order(self._now, dataset, image, side, colouring)

    def prefetch(
        self, dataset: Dataset, sides: Iterable[tuple[int, int]], colouring: Colouring | None
    ) -> None:
        """Get (image, side) pairs ready, the likeliest to be shown last."""
        for image, side in sides:
            self._order(self._ahead, dataset, image, side, colouring)

    def detail(
        self,
        dataset: Dataset,
        whole: Frame,
        seen: Region,
        scale: float,
        colouring: Colouring | None,
    ) -> Frame | None:
        """A frame for the ``seen`` region at ``scale`` screen pixels per image pixel, if the whole
        one is too coarse. Until it is loaded, the last one is better than none."""
        if scale <= whole.window.scale[0] * SLACK:
            return None
        layout, frame = whole.layout, self._detail
        if frame is not None and frame.layout is not layout:
            frame = None
        if frame is None or not _serves(frame, seen, scale):
            x, y, width, height = seen
            margin = min(width, height) // 8
            left, top = max(x - margin, 0), max(y - margin, 0)
            right = min(x + width + margin, layout.ref.width)
            bottom = min(y + height + margin, layout.ref.height)
            region = left, top, right - left, bottom - top
            side = max(1, round(max(region[2:]) * scale))
            work = partial(_load, dataset, layout, region, side, colouring)
            self._now.ask(None, work)
        elif not frame.shows(colouring):
            self._now.ask(None, partial(frame.shaded, colouring))
        return frame

    def _order(
        self, loader: Loader, dataset: Dataset, image: int, side: int, colouring: Colouring | None
    ) -> Frame | BagstudioError | None:
        frame = self._wholes.get(image)
        if frame is None or (isinstance(frame, Frame) and not 1 / SLACK < frame.side / side < 2):
            layout = image if frame is None else frame.layout
            loader.ask(image, partial(_load, dataset, layout, None, side, colouring))
        elif isinstance(frame, Frame) and not frame.shows(colouring):
            loader.ask(image, partial(frame.shaded, colouring))
        return frame

    def _receive(self, image: int | None, result: Frame | BagstudioError) -> None:
        """Keep a whole image, or if ``image`` is None the part that is zoomed in on."""
        if image is not None:
            self._wholes.put(image, result)
        elif isinstance(result, Frame):
            self._detail = result
        else:
            # The whole image is still there to look at; asking again would only fail again.
            return
        self.arrived.emit()


def _serves(frame: Frame, seen: Region, scale: float) -> bool:
    window, (x, y, width, height) = frame.window, seen
    across = window.x <= x and x + width <= window.x + window.width
    down = window.y <= y and y + height <= window.y + window.height
    return across and down and 1 / SLACK < window.scale.max() / scale < 2


def _load(
    dataset: Dataset,
    image: int | Layout,
    region: Region | None,
    side: int,
    colouring: Colouring | None,
) -> Frame:
    return load_frame(dataset, image, region, side).shaded(colouring)
