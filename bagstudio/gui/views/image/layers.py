"""A frame as the layers of a canvas: the picture, the overlay, the marks and the findings."""

from collections.abc import Hashable

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF

from bagstudio.gui.views.canvas.view_box import Raster
from bagstudio.gui.views.image.marks import Marks
from bagstudio.gui.views.image.pictures import Frame
from bagstudio.gui.views.overlay.display import Display
from bagstudio.gui.views.overlay.outlines import Outlined, paint_outside
from bagstudio.gui.widgets import theme
from bagstudio.media.images.options import image_options
from bagstudio.media.images.search_region import has_region, searched

# From this many screen pixels each, a picture's pixels are shown as squares.
_SHARP_ZOOM = 6
_CLOSE_UP_OPACITY = 0.3


class FrameLayers(pg.ItemGroup):
    """Each layer is painted again only when what it shows is another, so opacity costs nothing."""

    def __init__(self, display: Display) -> None:
        super().__init__()
        self._display = display
        self.key: list[str] = []
        """What the marks of the last frame mean."""
        self.close_up = False
        """Whether a finding is being judged, so that the heatmap fades to let it be seen."""
        self.rect = QRectF()
        layers = [Raster() for _ in range(5)]
        self._picture, self._overlay, self._outside, self._marked, self._outlined = layers
        self._painted: dict[Raster, tuple[object, Hashable]] = {}
        for layer in layers:
            layer.smooth = True
            self.addItem(layer)

    def show_frame(self, frame: Frame, zoom: float, unit: int, found: Outlined | None) -> None:
        """``zoom`` is the canvas's, and ``unit`` the raster pixels in one of the screen."""
        display, window = self._display, frame.window
        look, colouring = display.look, display.over_images()
        self.rect = QRectF(window.x, window.y, window.width, window.height)
        levels = look.black, max(look.white, look.black + 1)
        self._picture.smooth = zoom * window.width / frame.pixels.shape[1] < _SHARP_ZOOM
        if self._is_stale(self._picture, frame.pixels, levels):
            self._picture.setLevels(None if levels == (0, 255) else levels)
            self._picture.lay(frame.pixels, self.rect)
        self._overlay.setOpacity(0)
        replaced = found is not None and found.alone
        if colouring is not None and frame.colouring is not None and not replaced:
            # The last overlay stays for the moment that the new one takes to shade.
            shown = colouring if frame.shows(colouring) else frame.colouring
            key = shown.style, shown.colours, shown.threshold
            if self._is_stale(self._overlay, frame.shading, key):
                self._overlay.lay(frame.overlay(shown, 2 * unit), self.rect)
            # Lines hide little, and without a picture there is nothing to hide.
            bolder = shown.style == "outlines" or frame.layout.ref.path is None
            opacity = display.opacity * (_CLOSE_UP_OPACITY if self.close_up else 1)
            self._overlay.setOpacity(display.opacity**0.25 if bolder else opacity)
        marks = self._marks(frame, plain=colouring is None, light=bool(found and found.findings))
        self.key = marks.key
        if self._is_stale(self._marked, frame.index, marks):
            self._marked.lay(marks.paint(frame.index, unit), self.rect)
        self._marked.setOpacity(0 if look.hidden else 1)
        fill = look.opacity if replaced else 0.0
        if self._is_stale(self._outlined, window, (found, fill)):
            self._outlined.lay(found.paint(window, unit, fill) if found else None, self.rect)
        self._outlined.setOpacity(0 if look.hidden else 1)
        self._show_region(frame, unit)

    def _show_region(self, frame: Frame, unit: int) -> None:
        dataset, window = self._display.session.dataset, frame.window
        assert dataset is not None
        options = image_options(dataset.recipe)
        if has_region(options):
            self.key = [*self.key, "Dark: not searched"]
        if self._is_stale(self._outside, window, options.region):
            box = int(window.x), int(window.y), int(window.width), int(window.height)
            inside = searched(frame.layout.ref, options, box, window.shape[::-1])
            self._outside.lay(paint_outside(inside, unit), self.rect)

    def _is_stale(self, layer: Raster, source: object, style: Hashable) -> bool:
        """Whether a layer last showed another source or style. It is taken to be painted next."""
        before, self._painted[layer] = self._painted.get(layer), (source, style)
        return before is None or before[0] is not source or before[1] != style

    def _marks(self, frame: Frame, plain: bool, light: bool) -> Marks:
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
            light and not layout.separate,
            dataset.classes.index(dataset.background) if dataset.background else -1,
        )
