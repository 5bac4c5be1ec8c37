"""The bag on screen as its picture, with the overlay and the tools that paint labels."""

import math
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QHideEvent

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset, Source
from bagstudio.core.errors import BagstudioError
from bagstudio.core.shapes import Shape
from bagstudio.gui.dialogs.inspection import InspectionDialog
from bagstudio.gui.dialogs.messages import present
from bagstudio.gui.option_names import in_window
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.canvas import tools
from bagstudio.gui.views.canvas.plane import PlaneView
from bagstudio.gui.views.findings.review import FindingReview, add_keys, mark
from bagstudio.gui.views.image.close_up import bring_into_view, finding_at, pin_findings
from bagstudio.gui.views.image.filmstrip import Filmstrip
from bagstudio.gui.views.image.frames import SLACK, Frames
from bagstudio.gui.views.image.layers import FrameLayers
from bagstudio.gui.views.image.pictures import Frame
from bagstudio.gui.views.image.search_region import drawn_region
from bagstudio.gui.views.overlay.outlines import Outlined
from bagstudio.gui.views.selection_bar import make_bag
from bagstudio.gui.widgets import theme
from bagstudio.project import edits

_PAINTING = (tools.BRUSH, tools.POLYGON)
_BAGGING = (tools.BAG_RECTANGLE, tools.BAG_POLYGON)
_SEARCHING = (tools.REGION_RECTANGLE, tools.REGION_POLYGON, tools.REGION_HOLE)
_MAX_SIDE = 2400
_MAX_TAGS = 100


class ImageView(PlaneView):
    """The tab that shows a bag's picture with its overlay, and paints labels on it.

    ``image`` is the position in the dataset of the picture on screen.
    """

    def __init__(
        self, session: Session, name: str = "Image", bagging: tuple[tools.Tool, ...] = _BAGGING
    ) -> None:
        offered = (tools.MOVE, tools.POINT, *_PAINTING, tools.ERASER, tools.LASSO, *bagging)
        super().__init__(session, name, (*offered, tools.SCALE_LINE, *_SEARCHING))
        self.image = -1
        self.frame: Frame | None = None
        self._ref: Source | None = None
        self._shown: Source | None = None
        self._sought: int | None = None
        self._pointed = ""
        self._frames = Frames(self)
        self._whole, self._detail = FrameLayers(self.display), FrameLayers(self.display)
        self.canvas.box.addItem(self._whole)
        self.canvas.box.addItem(self._detail)
        self.filmstrip = Filmstrip(session)
        self.column.addWidget(self.filmstrip)
        self.filmstrip.chosen.connect(self._turn_to)
        session.instance_focused.connect(self._seek)
        session.project_changed.connect(self.tools.put_down)
        self.tools.picked.connect(self._ready_tool)
        session.classes_changed.connect(self._offer_tools)
        self._offer_tools()
        session.active_class_changed.connect(self._pointed_class)
        self.follow(self._frames.arrived, session.active_class_changed, session.listing_changed)
        self.review, self._seeking_finding = FindingReview.of(session), False
        self.follow(self.review.changed)
        self.review.sought.connect(self._seek_finding)
        self.review.lost.connect(self._zoom_out)
        self.canvas.clicked.connect(self._click_finding)
        add_keys(self.canvas, self.review)
        tools.shortcut(self.canvas, "Smaller brush", ["["], self._shrink_brush)
        tools.shortcut(self.canvas, "Larger brush", ["]"], self._grow_brush)

    def _offer_tools(self) -> None:
        """Pointing and painting give instances a class."""
        self.tools.offer((tools.POINT, *_PAINTING, tools.ERASER), not self.session.classless)

    def forget(self) -> None:
        dataset = self.session.dataset
        if dataset is None or self._ref not in dataset.sources[self.image :][:1]:
            self.image = -1
        self.frame = self._sought = None
        self._frames.forget()
        self.filmstrip.show_images([])

    def hideEvent(self, event: QHideEvent) -> None:
        self.session.painting = False

    def refresh(self) -> None:
        dataset, canvas = self.session.dataset, self.canvas
        self._ready_tool()
        images = self._images(dataset) if dataset else []
        if dataset is None or not images:
            self.frame = None
            canvas.show_message("This bag has no picture.")
            return
        self._pick_image(images)
        if (ref := dataset.sources[self.image]) != self._ref:
            if not self._goes_on_to(ref):
                canvas.set_bounds(QRectF(0, 0, ref.width, ref.height))
            self._ref = ref
            canvas.show_readout("")
        colouring = self.display.over_images()
        frame = self._frames.whole(dataset, self.image, self._side(ref), colouring)
        self.frame = frame if isinstance(frame, Frame) else None
        if self.frame is None:
            if frame is not None or not self._goes_on_to(self._shown):
                canvas.show_message(str(frame or "Loading…"))
            return
        self._shown = ref
        self._show_sought(self.frame)
        if self._seeking_finding:
            self._seeking_finding = False
            bring_into_view(canvas, self.review)
        outlined = self.display.outlined(self.session.current_bag, self.image)
        key = self._show_layers(dataset, self.frame, outlined)
        canvas.show_message("")
        if outlined is not None and not self.display.look.hidden:
            pin_findings(canvas, self.review, self.image)
        if self.tools.tool is tools.MOVE:
            canvas.caption = " · ".join([*self._place_words(ref, images), *key])
        canvas.tags = self._tags(self.frame)
        if self.frame.shows(colouring):
            ahead = [(n, self._side(dataset.sources[n])) for n in self._upcoming(dataset, images)]
            self._frames.prefetch(dataset, ahead, colouring)

    def _images(self, dataset: Dataset) -> list[int]:
        return dataset.sources_of(self.session.current_bag)

    def _pick_image(self, images: list[int]) -> None:
        """Settle which of the bag's images is shown, and offer the others."""
        self.image = self.image if self.image in images else images[0]
        self.filmstrip.show_images(images, self.image)

    def _goes_on_to(self, other: Source | None) -> bool:
        """Whether another picture is of the same scene, so that the view keeps its zoom and shows
        the one until the other has loaded."""
        return False

    def _place_words(self, ref: Source, images: list[int]) -> list[str]:
        place = f"{ref.name} ({images.index(self.image) + 1} of {len(images)})"
        return [place] if len(images) > 1 else []

    def instance_at(self, point: QPointF) -> int | None:
        return self.frame.layout.at(point.x(), point.y()) if self.frame else None

    def instances_in(self, shape: Shape) -> Array:
        if self.frame is None:
            return np.zeros(0, np.int64)
        return np.asarray(self.frame.layout.rows[shape.covers(self.frame.layout.boxes)])

    def inspect(self, line: float | None = None) -> None:
        """Ask for the scale, the search region and the least size."""
        dialog = InspectionDialog(self.session, self.window(), line)
        dialog.tool_wanted.connect(self.tools.pick)
        present(dialog)

    def draw(self, shape: Shape, adding: bool) -> None:
        session, tool = self.session, self.tools.tool
        if tool is tools.SCALE_LINE:
            self.tools.put_down()
            self.inspect(math.dist(*shape.points))
        elif tool in _SEARCHING:
            self._set_region(shape, tool is tools.REGION_HOLE, adding)
        elif (
            tool is tools.POINT and (row := self.instance_at(QPointF(*shape.points[0]))) is not None
        ):
            self.display.change(labels=True)
            name = self._pointed_class()
            mark(session, np.array([row]), name, f"Point at “{name}”")
        elif tool is tools.POINT or not len(self.instances_in(shape)):
            session.notice.emit("Nothing changed: there is no instance there.")
        elif tool in _BAGGING:
            make_bag(session, edits.BagFromRegion(self.image, shape))
        elif tool is tools.ERASER:
            session.apply(edits.AddShape(self.image, shape))
        elif session.active_class is None:
            session.notice.emit("Add a class first: it is what the brush paints.")
        else:
            self.display.change(labels=True)
            session.apply(edits.AddShape(self.image, replace(shape, label=session.active_class)))

    def _set_region(self, shape: Shape, hole: bool, adding: bool) -> None:
        session, dataset = self.session, self.session.dataset
        assert dataset is not None
        try:
            region = drawn_region(dataset, dataset.sources[self.image], shape, hole, adding)
        except BagstudioError as error:
            session.failed.emit(in_window(error.message))
            return
        if session.apply(edits.SetRegion(region)):
            self.tools.put_down()

    def _click_finding(self, point: QPointF, adding: bool) -> None:
        number = finding_at(self.canvas, self.review, self.image, point)
        if number is not None and not adding:
            self.review.point_at(number)

    def _zoom_out(self) -> None:
        """Not under a tool, which would then land somewhere else."""
        if self.tools.tool is tools.MOVE:
            self.canvas.box.fit()

    def _seek_finding(self) -> None:
        if (finding := self.review.finding) is not None:
            self.image, self._seeking_finding = finding.frame, True
            self.outdate()

    def _side(self, ref: Source) -> int:
        """The longer side of the picture on screen, when all of it is shown."""
        fitting = self.canvas.box.fitting_zoom(QRectF(0, 0, ref.width, ref.height))
        scale = fitting * self.devicePixelRatioF()
        return int(np.clip(round(max(ref.width, ref.height) * scale), 16, _MAX_SIDE))

    def _show_layers(self, dataset: Dataset, whole: Frame, found: Outlined | None) -> list[str]:
        """Show what is in sight, and return what its marks mean."""
        box, ref, ratio = self.canvas.box, whole.layout.ref, self.devicePixelRatioF()
        seen = box.viewRect().intersected(QRectF(0, 0, ref.width, ref.height))
        part = seen.toAlignedRect()
        region = part.x(), part.y(), max(part.width(), 1), max(part.height(), 1)
        scale = min(box.zoom * ratio, _MAX_SIDE / max(region[2:]))
        detail = self._frames.detail(dataset, whole, region, scale, self.display.over_images())
        zoomed = box.zoom > SLACK * box.fitting_zoom(box.bounds)
        self._whole.close_up = self._detail.close_up = self.review.close_up and zoomed
        self._detail.setVisible(detail is not None)
        if detail is not None:
            self._detail.show_frame(detail, box.zoom, round(ratio), found)
        covered = detail is not None and self._detail.rect.contains(seen)
        self._whole.setVisible(not covered)
        if covered:
            return self._detail.key
        self._whole.show_frame(whole, box.zoom, round(ratio), found)
        return self._whole.key

    def _tags(self, frame: Frame) -> list[tuple[QRectF, str]]:
        """The classes of a few separate objects, in words: many colours are hard to tell apart."""
        layout, colouring = frame.layout, self.display.over_images()
        separate = len(layout.rows) <= _MAX_TAGS and layout.separate and not layout.dots
        if (
            colouring is None
            or len(colouring.names) < 4
            or not separate
            or not self.display.opacity
        ):
            return []
        codes = replace(colouring, focus=None).called(layout.rows).tolist()
        boxes = zip(layout.boxes.tolist(), codes, strict=True)
        shown = set(range(len(colouring.names))) - {colouring.background}
        return [(QRectF(*box), colouring.names[code]) for box, code in boxes if code in shown]

    def _upcoming(self, dataset: Dataset, images: list[int]) -> list[int]:
        """The pictures that may be asked for next, the likeliest last."""
        bags = [*self.session.upcoming(1, -1), *self.session.upcoming(2)[::-1]]
        firsts = [first for bag in bags for first in dataset.sources_of(bag)[:1]]
        following = images[images.index(self.image) + 1 :][:1]
        return [image for image in firsts + following if image != self.image]

    def _turn_to(self, image: int) -> None:
        if image != self.image:
            self.image = image
            self.outdate()

    def _seek(self) -> None:
        dataset = self.session.dataset
        if dataset is not None and dataset.bags.frames is not None:
            self._sought = int(self.session.selected_instances[0])
            self.image = int(dataset.bags.frames[self._sought])
            self.outdate()

    def _show_sought(self, frame: Frame) -> None:
        """Go to the instance that another view pointed at, if it is hard to see from here."""
        row, self._sought = self._sought, None
        if row is None:
            return
        for x, y, width, height in frame.layout.boxes[frame.layout.rows == row].tolist():
            box, view = QRectF(x, y, width, height), self.canvas.box
            side = max(width, height)
            if side * view.zoom < 8 or not view.viewRect().contains(box):
                view.look_at(box.center(), max(view.zoom, 40 / side))

    def _ready_tool(self) -> None:
        session, tool = self.session, self.tools.tool
        session.painting = tool in _PAINTING and self.isVisible()
        ink, lines = theme.current().accent, [] if tool is tools.MOVE else [tool.hint]
        if tool in _PAINTING:
            ink, name = session.colour(session.active_class), session.active_class
            lines.insert(0, f"Painting “{name}”" if name else "Add a class to paint with")
        elif tool is tools.POINT:
            ink = session.colour(self._pointed_class())
            lines.insert(0, f"Pointing at “{self._pointed_class()}”")
        elif tool is tools.ERASER:
            ink = "#ffffff"
        self.canvas.ink, self.canvas.caption = QColor(ink), " · ".join(lines)

    def _pointed_class(self) -> str:
        """The class that was chosen last, other than the background: the key that passes a good
        photo must not turn the next click on a defect into a label of "good"."""
        session = self.session
        known = session.classes + (session.prediction.classes if session.prediction else ())
        wanted = (session.active_class, self._pointed, *known)
        others = (name for name in wanted if name in known and name != session.background)
        self._pointed = next(others, None) or "defect"
        return self._pointed

    def _shrink_brush(self) -> None:
        self.canvas.brush = max(2, int(self.canvas.brush / 1.3))
        self.canvas.redraw()

    def _grow_brush(self) -> None:
        self.canvas.brush = min(120, int(self.canvas.brush * 1.3) + 1)
        self.canvas.redraw()
