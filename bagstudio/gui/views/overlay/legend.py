"""What the overlay's colours mean."""

from html import escape
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from bagstudio.core.prediction import Prediction
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.base import View
from bagstudio.gui.views.overlay.colouring import Colouring
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.class_legend import class_legend
from bagstudio.gui.widgets.layouts import hbox
from bagstudio.gui.widgets.text import ElidedLabel, tooltip
from bagstudio.media.shading import UNCERTAIN

_RAMP_WIDTH, _RAMP_HEIGHT, _ROW_HEIGHT = 84, 10, 20
_DOT_WIDTH = 30
_TITLES = {
    "classes": "Predicted class of each instance",
    "outlines": "Predicted class of each instance",
    "uncertainty": "How unsure the model is",
    "bags": "Predicted class of the whole bag",
    "labels": "Your labels",
    "truth": "Truth, used only for scoring",
}


class Legend(View):
    """A title before a ramp, the classes' colours, or both. The scale is the same for every bag."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.title = ElidedLabel(role="muted")
        self.on_pictures = True
        """Whether low values leave a picture clear, and not a dot or a cell grey."""
        self._laid_out: object = None
        self._row = pg.GraphicsLayoutWidget()
        self._row.setBackground(None)
        self._row.setStyleSheet("background: transparent")
        self._row.setFixedHeight(_ROW_HEIGHT)
        self._row.setEnabled(False)
        self._row.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._row.ci.setContentsMargins(0, 0, 0, 0)
        hbox(self.title, (self._row, 1), on=self, spacing=10)
        self._row.setMinimumWidth(2 * _RAMP_WIDTH)
        self._row.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setAccessibleName("Legend")
        self.setMinimumSize(150, _ROW_HEIGHT)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.outdate()

    def refresh(self) -> None:
        if self.session.dataset is None:
            return
        colouring = self.display.colouring()
        key = _key_of(colouring, self.session.prediction)
        key = (
            key._replace(title=self.session.nouns.say(key.title))
            if key.title in _TITLES.values()
            else key
        )
        ground = None if self.on_pictures else colouring.neutral
        # Dragging the threshold changes only the ramp's pixels.
        if (wanted := (key, ground, self.width(), theme.current())) != self._laid_out:
            self._laid_out = wanted
            self._lay_out(key, ground)
        if key.ramp is not None:
            strength = np.linspace(colouring.scale.floor if colouring.scale else 0, 1, _RAMP_WIDTH)
            pixels = np.tile(np.array(QColor(key.ramp[1]).getRgb(), np.uint8), (1, _RAMP_WIDTH, 1))
            cut = (colouring.threshold or 0.0) if key.ramp[0] == "0" else 0.0
            pixels[..., 3] = 255 * strength * (strength >= cut)
            self._ramp.setImage(pixels, autoLevels=False)

    def _lay_out(self, key: "_Key", ground: str | None) -> None:
        row, look = self._row, theme.current()
        row.clear()
        if key.ramp is not None:
            row.addLabel(escape(key.ramp[0]), color=look.text)
            box = row.addViewBox(border=look.border, enableMenu=False, defaultPadding=0)
            box.setBackgroundColor(ground)
            box.setMinimumSize(_RAMP_WIDTH, _RAMP_HEIGHT)
            box.setMaximumSize(_RAMP_WIDTH, _RAMP_HEIGHT)
            self._ramp = pg.ImageItem(axisOrder="row-major")
            box.addItem(self._ramp)
            row.ci.layout.setAlignment(box, Qt.AlignmentFlag.AlignVCenter)
            row.addLabel(escape(key.ramp[2]), color=look.text)
        names = [name for name, _ in key.classes]
        widths = [self.fontMetrics().horizontalAdvance(name) + _DOT_WIDTH for name in names]
        title = self.fontMetrics().horizontalAdvance(key.title)
        room = self.width() - title - row.ci.preferredWidth() - 2 * _DOT_WIDTH
        fitting = int((np.cumsum(widths) <= room).sum())
        row.addItem(class_legend(key.classes, fitting, columns=fitting + 1))
        row.ci.layout.setColumnStretchFactor(row.ci.currentCol, 1)
        row.addItem(pg.GraphicsWidget())
        words = ": ".join(filter(None, [key.title, ", ".join(names)]))
        if key.ramp is not None and not names:
            words += f": {key.ramp[0]} to {key.ramp[2]}"
        self.title.setText(key.title)
        self.setAccessibleDescription(words)
        self.setToolTip(tooltip(words))


class _Key(NamedTuple):
    """What the legend shows.

    ``classes`` are (name, colour); ``ramp`` is a colour between two words.
    """

    title: str
    classes: list[tuple[str, str]]
    ramp: tuple[str, str, str] | None = None


def _key_of(colouring: Colouring, prediction: Prediction | None) -> _Key:
    layer, background, focus = colouring.layer, colouring.background, colouring.focus
    classes = list(zip(colouring.names, colouring.colours, strict=True))
    if scale := colouring.scale:
        ends = scale.low, colouring.colours[1], scale.high
        return _Key(scale.title, [], ends if scale.low else None)
    if layer == "outlines" and prediction is not None and prediction.counts_findings:
        return _Key("Each outline counts as one", [])
    if layer == "uncertainty":
        return _Key(_TITLES[layer], [], ("sure", UNCERTAIN, "a toss-up"))
    if layer != "heatmap" or prediction is None:
        unlabelled = [("no class", colouring.neutral)] if layer == "labels" else []
        return _Key(_TITLES.get(layer, ""), classes + unlabelled)
    shown = [pair for code, pair in enumerate(classes) if code != background]
    shown = shown if focus is None else [classes[focus]]
    single, ranks = len(shown) == 1, prediction.instance_output == "score"
    if single or background is None:
        what = f"“{shown[0][0]}”" if single else "the top class"
    else:
        what = f"any class but “{colouring.names[background]}”"
    low = f"{1 / max(len(shown), 2):.2g}" if background is None and focus is None else "0"
    title = f"Score for {what} (ranks only)" if ranks else f"Probability of {what}"
    ramp = low, shown[0][1] if single else theme.current().text, "1"
    return _Key(title, [] if single else shown, ramp)
