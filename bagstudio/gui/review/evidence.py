"""Beside the wall: why the bag in turn has its verdict, large enough to judge."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QSizePolicy, QWidget

from bagstudio.core.arrays import Array
from bagstudio.core.colours import BACKGROUND
from bagstudio.core.contents import contents
from bagstudio.core.errors import BagstudioError
from bagstudio.core.findings import Finding
from bagstudio.gui import wording
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.gallery.portraits import Portraits
from bagstudio.gui.views.gallery.thumbnails import Thumbnails
from bagstudio.gui.views.loader import Loader, Recent
from bagstudio.gui.views.overlay.display import Display
from bagstudio.gui.views.overlay.outlines import Outlined
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.painting import SMOOTH, to_image
from bagstudio.media.lookup import medium_of

_SIDE, _CLOSE_SIDE, _GAP = 640, 320, 4
_INSTANCES, _COLUMNS = 3, 8


class Pictures(QWidget):
    """The bag with its findings outlined and, under it, the likeliest one from close up.

    A bag that has passed shows its most suspect spot there, in grey.
    """

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._session = session
        self._whole = Thumbnails(session, _SIDE, self, outlines_only=True)
        self._whole.changed.connect(self.update)
        self._close: Recent[QPixmap | None] = Recent(20)
        self._loader = Loader(self, limit=2)
        self._loader.done.connect(self._receive)
        session.dataset_changed.connect(self._forget)
        theme.watcher().changed.connect(self._forget)

    def paintEvent(self, event: QPaintEvent) -> None:
        session, area = self._session, QRectF(self.rect())
        if session.dataset is None or session.current_bag < 0:
            return
        for ahead in session.upcoming(1).tolist():
            self._whole.pixmap(ahead)
        whole, finding = self._whole.pixmap(session.current_bag), self.finding()
        parts = [(whole, area)]
        if finding is not None:
            height = 0.58 * area.height()
            if whole is not None:
                height = min(height, area.width() * whole.height() / whole.width())
            parts = [
                (whole, area.adjusted(0, 0, 0, height - area.height())),
                (self._close_up(finding), area.adjusted(0, height + _GAP, 0, 0)),
            ]
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            for pixmap, frame in parts:
                painter.fillRect(frame, QColor(theme.current().canvas))
                if pixmap is not None:
                    size = pixmap.deviceIndependentSize()
                    size.scale(frame.size(), Qt.AspectRatioMode.KeepAspectRatio)
                    target = QRectF(QPointF(), size)
                    target.moveCenter(frame.center())
                    # The painter's own scaling would drop parts of a thin curve.
                    pixels = (size * self.devicePixelRatioF()).toSize()
                    mode = Qt.TransformationMode.SmoothTransformation
                    painter.drawPixmap(target.toRect(), pixmap.scaled(pixels, mode=mode))

    def finding(self) -> Finding | None:
        """The spot that is shown from close up."""
        session, prediction = self._session, self._session.prediction
        if prediction is None or prediction.candidates is None or not prediction.findings_decide:
            return None
        found = prediction.candidates.of_bag(session.current_bag)
        return found[0] if found and session.dataset and session.dataset.sources else None

    def _close_up(self, finding: Finding) -> QPixmap | None:
        session = self._session
        outlined = Display.of(session).outlined(session.current_bag, finding.frame, "outlines")
        if outlined is not None and not outlined.findings:
            outlined = Outlined.of([finding], [BACKGROUND], "outlines")
        key = finding.frame, finding.box, outlined
        if (pixmap := self._close.get(key)) is None and session.dataset is not None:
            portraits = Portraits.of(Display.of(session), session.dataset)
            if (job := portraits.close_up(finding, outlined, _CLOSE_SIDE)) is not None:
                self._loader.ask(key, job)
        return pixmap

    def _receive(self, key: object, made: tuple[Array, object] | BagstudioError) -> None:
        # The whole picture shows already that its file cannot be read.
        if not isinstance(made, BagstudioError):
            self._close.put(key, QPixmap.fromImage(to_image(made[0])))
            self.update()

    def _forget(self) -> None:
        self._loader.reset()
        self._close.clear()


def telling_rows(session: Session, bag: int) -> str:
    """The rows that the model rates highest, with what they hold."""
    dataset, prediction = session.dataset, session.prediction
    if dataset is None or prediction is None or not session.predicted[bag]:
        return ""
    rows = dataset.bags.rows(bag)
    places, code = np.arange(rows.start, rows.stop), int(prediction.bag_codes[bag])
    if (values := prediction.instance_values) is not None:
        if code == prediction.background_code:
            code = max(prediction.foreground_codes, key=lambda other: values[rows, other].max())
        places = places[np.argsort(-values[rows, code], kind="stable")]
    places, paragraphs = places[:_INSTANCES], []
    medium = medium_of(dataset)
    held = None if medium.has_places else contents(dataset, places, _COLUMNS)
    for place, row in enumerate(places.tolist()):
        title = medium.instance_words(row) if held is None else f"row {dataset.instance_name(row)}"
        title = title[0].upper() + title[1:]
        if values is not None:
            title += (
                f": {prediction.classes[code]}, {wording.instance_value(prediction, row, code)}"
            )
        paragraphs.append("\n".join([title, *(held.lines(place) if held else [medium.quote(row)])]))
    return "\n\n".join(paragraphs)
