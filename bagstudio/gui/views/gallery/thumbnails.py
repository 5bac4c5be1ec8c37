"""Small pictures of bags, images and instances, with their overlay, made only when shown."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication, QPixmap

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import BagstudioError
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.image import pictures
from bagstudio.gui.views.image.pictures import Frame
from bagstudio.gui.views.loader import Loader, Recent
from bagstudio.gui.views.overlay.colouring import Colouring
from bagstudio.gui.views.overlay.display import Display
from bagstudio.gui.views.overlay.outlines import CROWD, Outlined
from bagstudio.gui.widgets import icons, theme
from bagstudio.gui.widgets.painting import to_image
from bagstudio.media.lookup import medium_of

Subject = Literal["bag", "image", "instance"]
_KEPT_PIXELS = 8_000_000


class Thumbnails(QObject):
    """Call ``pixmap`` while painting, and paint again on ``changed``.

    With ``outlines_only``, findings take the place of whichever layer the user has chosen.
    """

    changed = Signal()

    def __init__(
        self,
        session: Session,
        side: int,
        parent: QObject,
        subject: Subject = "bag",
        *,
        outlines_only: bool = False,
    ) -> None:
        super().__init__(parent)
        self._session, self._display = session, Display.of(session)
        self._side, self._subject, self._outlines_only = side, subject, outlines_only
        self._ratio = max((s.devicePixelRatio() for s in QGuiApplication.screens()), default=1)
        # What is outdated stays on show until its successor is ready, so nothing flickers.
        self._version = 0
        kept = min(1500, _KEPT_PIXELS // side**2)
        self._made: Recent[tuple[int, QPixmap, list[Frame] | None]] = Recent(kept)
        self._loader = Loader(self)
        self._loader.done.connect(self._receive)
        session.dataset_changed.connect(self._forget)
        if subject != "instance":
            self._display.recoloured.connect(self._outdate)
            self._display.restyled.connect(self._outdate)

    def pixmap(self, number: int) -> QPixmap | None:
        """The picture of a bag, or of another subject, if there is one yet. It never waits."""
        dataset = self._session.dataset
        version, pixmap, frames = self._made.get(number) or (-1, None, None)
        if version != self._version and dataset is not None:
            self._loader.ask((self._version, number), self._work(dataset, number, frames))
        return pixmap

    def _work(
        self, dataset: Dataset, number: int, frames: list[Frame] | None
    ) -> Callable[[], object]:
        side, display = round(self._side * self._ratio), self._display
        if not medium_of(dataset).has_places:
            return partial(_waffle, display.colouring(), dataset.bags.rows(number), side)
        picture = partial(_picture, dataset, self._subject, number, side, frames)
        if self._subject == "instance":
            return partial(picture, None, 0, [])
        colouring = display.painted() if display.layer == "labels" else display.over_images()
        bag, images = self._session.current_bag, [number]
        if self._subject == "bag":
            bag, images = number, dataset.sources_of(number)
        prediction = self._session.prediction
        if self._outlines_only and prediction is not None and prediction.findings is not None:
            shown = images[: pictures.MOST_FRAMES]
            return partial(picture, None, 1, [display.outlined(bag, n, "outlines") for n in shown])
        found = [display.outlined(bag, image) for image in images[: pictures.MOST_FRAMES]]
        # At this size, the outlines of a crowd would cover the picture.
        found = [None if one and len(one.findings) > CROWD else one for one in found]
        return partial(picture, colouring, display.opacity, found)

    def _receive(
        self, key: tuple[int, int], result: tuple[Array, list[Frame] | None] | BagstudioError
    ) -> None:
        version, number = key
        if isinstance(result, BagstudioError):
            pixmap = icons.icon("warning", theme.current().warning).pixmap(24)
            self._made.put(number, (version, pixmap, None))
        else:
            pixmap = QPixmap.fromImage(to_image(result[0]))
            pixmap.setDevicePixelRatio(self._ratio)
            self._made.put(number, (version, pixmap, result[1]))
        self.changed.emit()

    def _forget(self) -> None:
        self._loader.reset()
        self._made.clear()
        self._outdate()

    def _outdate(self) -> None:
        self._version += 1
        self._loader.clear()
        self.changed.emit()


def _waffle(colouring: Colouring, rows: slice, side: int) -> tuple[Array, list[Frame] | None]:
    return pictures.waffle(colouring, rows, side), None


def _picture(
    dataset: Dataset,
    subject: Subject,
    number: int,
    side: int,
    frames: list[Frame] | None,
    colouring: Colouring | None,
    opacity: float,
    found: list[Outlined | None],
) -> tuple[Array, list[Frame] | None]:
    if frames is None:
        if subject == "bag":
            frames = pictures.bag_frames(dataset, number, side)
        elif subject == "image":
            frames = [pictures.load_frame(dataset, number, None, side)]
        else:
            frames = [pictures.instance_frame(dataset, number, side)]
    picture = pictures.compose(frames, colouring, opacity, found)
    # A map of regions is as large as its image: too much to keep for every thumbnail.
    return picture, frames if all(frame.layout.regions is None for frame in frames) else None
