"""What the colours mean."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent

from bagstudio.gui.state.session import Session
from bagstudio.gui.views.base import View
from bagstudio.gui.views.overlay.colouring import Colouring
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.painting import DOT_WIDTH, Line
from bagstudio.gui.widgets.text import tooltip
from bagstudio.media.images.overlay.render import UNCERTAIN

_RAMP = 84
_TITLES = {
    "classes": "Predicted class of each instance",
    "outlines": "Predicted class of each instance",
    "uncertainty": "How unsure the model is",
    "bags": "Predicted class of the whole bag",
    "labels": "Your labels",
    "truth": "Truth, used only for scoring",
}


class Legend(View):
    """A title above a ramp, swatches, or both. The scale is the same for every bag."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.title = self._neutral = ""
        self._ramp: tuple[str, str, str] | None = None
        self.on_pictures = True
        """Whether low values leave a picture clear, and not a dot or a cell grey."""
        self._cut = 0.0
        self._swatches: list[Line] = []
        self.setAccessibleName("Legend")
        self.setMinimumSize(150, 2 * self.fontMetrics().height() + 4)

    def refresh(self) -> None:
        if self.session.dataset is None:
            return
        colouring = self.display.colouring()
        self._neutral = colouring.neutral
        self.title, self._ramp, self._cut = _TITLES.get(colouring.layer, ""), None, 0.0
        self._swatches = [
            Line(*pair) for pair in zip(colouring.names, colouring.colours, strict=True)
        ]
        if colouring.layer == "heatmap":
            self._describe_heat(colouring)
        elif colouring.layer == "uncertainty":
            self._ramp, self._swatches = ("sure", UNCERTAIN, "a toss-up"), []
        elif colouring.layer == "labels":
            self._swatches.append(Line("no class", self._neutral, muted=True))
        words = ": ".join(filter(None, [self.title, ", ".join(s.text for s in self._swatches)]))
        self.setAccessibleDescription(words)
        self.setToolTip(tooltip(words))
        self.update()

    def _describe_heat(self, colouring: Colouring) -> None:
        prediction, background, focus = (
            self.session.prediction,
            colouring.background,
            colouring.focus,
        )
        assert prediction is not None
        shown = [line for code, line in enumerate(self._swatches) if code != background]
        shown = shown if focus is None else [self._swatches[focus]]
        scores, single = prediction.instance_output == "score", len(shown) == 1
        if single or background is None:
            what = f"“{shown[0].text}”" if single else "the top class"
        else:
            what = f"any class but “{colouring.names[background]}”"
        self.title = f"Score for {what} (ranks only)" if scores else f"Probability of {what}"
        against = background is not None or focus is not None
        low = "0" if against else f"{1 / max(len(shown), 2):.2g}"
        self._ramp = low, (shown[0].colour if single else None) or theme.current().text, "1"
        self._cut = (colouring.threshold or 0.0) if against else 0.0
        self._swatches = [] if single else shown

    def paintEvent(self, event: QPaintEvent) -> None:
        metrics = self.fontMetrics()
        row = QRect(0, 0, self.width(), self.height() // 2)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            Line(self.title, muted=True).paint(painter, row)
            row.translate(0, row.height())

            def write(line: Line, gap: int) -> None:
                line.paint(painter, row)
                row.setLeft(row.left() + metrics.horizontalAdvance(line.text) + gap)

            if self._ramp is not None:
                write(Line(self._ramp[0]), 5)
                self._paint_ramp(painter, QRect(row.left(), row.center().y() - 4, _RAMP, 10))
                row.setLeft(row.left() + _RAMP + 5)
                write(Line(self._ramp[2]), 14)
            for number, line in enumerate(self._swatches):
                left = len(self._swatches) - number
                if metrics.horizontalAdvance(line.text) + DOT_WIDTH + 30 * (left > 1) > row.width():
                    write(Line(f"+{left}", muted=True), 0)
                    break
                write(line, 23)

    def _paint_ramp(self, painter: QPainter, area: QRect) -> None:
        assert self._ramp is not None
        full, clear = QColor(self._ramp[1]), QColor(self._ramp[1])
        clear.setAlpha(0)
        gradient = QLinearGradient(area.topLeft(), area.topRight())
        gradient.setStops([(0.0, clear), (1.0, full)])
        if not self.on_pictures:
            painter.fillRect(area, QColor(self._neutral))
        painter.fillRect(area.adjusted(round(self._cut * area.width()), 0, 0, 0), gradient)
        painter.setPen(QColor(theme.current().border))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(area)
