"""What the overlay's colours mean."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from bagstudio.gui.state.session import Session
from bagstudio.gui.views.base import View
from bagstudio.gui.views.overlay.colouring import Colouring
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.basic import column
from bagstudio.gui.widgets.class_legend import class_legend
from bagstudio.gui.widgets.text import ElidedLabel, tooltip
from bagstudio.media.images.overlay.render import UNCERTAIN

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
    """A title above a ramp, the classes' colours, or both. The scale is the same for every bag."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.title = ElidedLabel(role="muted")
        self.on_pictures = True
        """Whether low values leave a picture clear, and not a dot or a cell grey."""
        self._row = pg.GraphicsLayoutWidget()
        self._row.setBackground(None)
        self._row.setStyleSheet("background: transparent")
        self._row.setFixedHeight(_ROW_HEIGHT)
        self._row.setEnabled(False)
        self._row.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._row.ci.setContentsMargins(0, 0, 0, 0)
        column(self, self.title, self._row, spacing=0).setContentsMargins(0, 0, 0, 0)
        self.setAccessibleName("Legend")
        self.setMinimumSize(150, self.fontMetrics().height() + _ROW_HEIGHT)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.outdate()

    def refresh(self) -> None:
        if self.session.dataset is None:
            return
        colouring = self.display.colouring()
        title = _TITLES.get(colouring.layer, "")
        entries = list(zip(colouring.names, colouring.colours, strict=True))
        self._row.clear()
        if colouring.layer == "heatmap":
            title, entries = self._add_heat(colouring, entries)
        elif colouring.layer == "uncertainty":
            self._add_ramp(colouring, "sure", UNCERTAIN, "a toss-up")
            entries = []
        elif colouring.layer == "labels":
            entries.append(("no class", colouring.neutral))
        room = self.width() - self._row.ci.preferredWidth() - 2 * _DOT_WIDTH
        widths = [self.fontMetrics().horizontalAdvance(name) + _DOT_WIDTH for name, _ in entries]
        fitting = int((np.cumsum(widths) <= room).sum())
        self._row.addItem(legend := class_legend(entries, fitting, fitting + 1))
        legend.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._row.ci.layout.setColumnStretchFactor(self._row.ci.currentCol, 1)
        self._row.addItem(pg.GraphicsWidget())
        words = ": ".join(filter(None, [title, ", ".join(name for name, _ in entries)]))
        self.title.setText(title)
        self.setAccessibleDescription(words)
        self.setToolTip(tooltip(words))

    def _add_heat(
        self, colouring: Colouring, entries: list[tuple[str, str]]
    ) -> tuple[str, list[tuple[str, str]]]:
        """Add the heatmap's ramp, and return its title and the classes left to list."""
        prediction, background = self.session.prediction, colouring.background
        assert prediction is not None
        shown = [entry for code, entry in enumerate(entries) if code != background]
        shown = shown if colouring.focus is None else [entries[colouring.focus]]
        scores, single = prediction.instance_output == "score", len(shown) == 1
        if single or background is None:
            what = f"“{shown[0][0]}”" if single else "the top class"
        else:
            what = f"any class but “{colouring.names[background]}”"
        against = background is not None or colouring.focus is not None
        low = "0" if against else f"{1 / max(len(shown), 2):.2g}"
        cut = (colouring.threshold or 0.0) if against else 0.0
        self._add_ramp(colouring, low, shown[0][1] if single else theme.current().text, "1", cut)
        title = f"Score for {what} (ranks only)" if scores else f"Probability of {what}"
        return title, [] if single else shown

    def _add_ramp(
        self, colouring: Colouring, low: str, colour: str, high: str, cut: float = 0.0
    ) -> None:
        """From clear to a colour between two words; the part below ``cut`` stays clear."""
        look, strength = theme.current(), np.linspace(0, 1, _RAMP_WIDTH)
        pixels = np.tile(np.array(QColor(colour).getRgb(), np.uint8), (1, _RAMP_WIDTH, 1))
        pixels[..., 3] = 255 * strength * (strength >= cut)
        self._row.addLabel(low, color=look.text)
        box = self._row.addViewBox(border=look.border, enableMenu=False, defaultPadding=0)
        box.setBackgroundColor(None if self.on_pictures else colouring.neutral)
        box.setMinimumSize(_RAMP_WIDTH, _RAMP_HEIGHT)
        box.setMaximumSize(_RAMP_WIDTH, _RAMP_HEIGHT)
        box.addItem(pg.ImageItem(pixels, axisOrder="row-major", autoLevels=False))
        self._row.ci.layout.setAlignment(box, Qt.AlignmentFlag.AlignVCenter)
        self._row.addLabel(high, color=look.text)
