"""All the instances on a plane, coloured like the overlay."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QMarginsF, QPointF, QRectF
from PySide6.QtWidgets import QComboBox, QGridLayout

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.shapes import Shape
from bagstudio.core.words import counted
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.canvas import tools
from bagstudio.gui.views.canvas.plane import PlaneView
from bagstudio.gui.views.canvas.view_box import Raster
from bagstudio.gui.views.loader import Loader
from bagstudio.gui.views.scatter import dots
from bagstudio.gui.views.scatter.columns import ColumnChoice
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.basic import named, refill
from bagstudio.gui.widgets.layouts import STRETCH, hbox
from bagstudio.gui.widgets.text import tooltip
from bagstudio.gui.workers.lanes import Job
from bagstudio.media.images.overlay.geometry import Window
from bagstudio.workflow.projection import Method, Projection, project

_METHODS: dict[Method, str] = {"pca": "PCA", "tsne": "t-SNE"}
_COLUMNS = "Two columns"


class ScatterView(PlaneView):
    """The points are placed in a worker, and only once the view is looked at. While the user
    pans, the last raster moves along and the next is drawn off the window's thread."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Scatter of the instances", (tools.MOVE, tools.LASSO))
        self.xy: Array | None = None
        self._dataset: Dataset | None = None
        self._projections: dict[Method, Projection | str] = {}
        self._job: Job | None = None
        self._cloud: dots.Cloud | None = None
        self._wanted: tuple[object, ...] = ()
        self._drawing: tuple[Array, QRectF] | None = None
        self._loader = Loader(self)
        self._loader.done.connect(self._show_raster)
        self.method = named(QComboBox(), "Projection")
        self.method.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.method.setToolTip(
            tooltip("PCA is quick. t-SNE takes longer, and shows clusters better.")
        )
        self.method.activated.connect(self._switch)
        self._columns = ColumnChoice(self.canvas)
        self._columns.changed.connect(self.outdate)
        self._offered = False
        self._arrange()
        self.raster = Raster()
        self.canvas.box.addItem(self.raster)
        self.canvas.paper, self.canvas.box.max_zoom = True, 1e5
        self.canvas.double_clicked.connect(self._open)
        session.project_changed.connect(self._start_over)
        self.follow(session.encoded_changed)

    def _arrange(self) -> None:
        self.column.removeWidget(self.canvas)
        plot, (below, beside) = QGridLayout(), self._columns.rulers
        plot.setSpacing(0)
        plot.addWidget(beside, 0, 0)
        plot.addWidget(self.canvas, 0, 1)
        plot.addWidget(below, 1, 1)
        bar = hbox(self.method, (self._columns, 1), STRETCH, margins=(6, 4, 6, 4))
        self.column.setSpacing(0)
        self.column.addLayout(bar)
        self.column.addLayout(plot, 1)

    @property
    def axes(self) -> tuple[QComboBox, QComboBox]:
        """The choices of the column across and the column upwards."""
        return self._columns.boxes

    def forget(self) -> None:
        """Making a bag moves no point, so the projections are kept if the instances are."""
        before, self._dataset = self._dataset, self.session.dataset
        places = _places(before, self._dataset)
        self._stop()
        self._projections = {
            method: replace(made, xy=made.xy[places])
            for method, made in self._projections.items()
            if places is not None and not isinstance(made, str)
        }
        self._columns.forget()
        self._offered, by_columns = False, self.method.currentText() == _COLUMNS
        kept = None if by_columns else self._projections.get(self._method)
        self.xy = None if kept is None or isinstance(kept, str) else kept.xy
        if self.xy is None and not by_columns:
            self.method.setCurrentIndex(0)

    def refresh(self) -> None:
        session, canvas = self.session, self.canvas
        self._dataset = dataset = session.dataset
        if not self._offered:
            self._offered = True
            refill(self.method, [*_METHODS.values(), *[_COLUMNS] * self._columns.offer(dataset)])
        by_columns = self.method.currentText() == _COLUMNS
        self._columns.set_used(by_columns)
        made: Projection | str = "No data."
        if dataset is not None and by_columns:
            made = self._columns.projection(dataset)
        elif dataset is not None:
            made = self._projections.get(self._method) or self._order(dataset)
        if isinstance(made, str) or dataset is None:
            self.xy, self._wanted, canvas.caption = None, (), ""
            canvas.show_message(str(made))
            return
        if made.xy is not self.xy:
            self.xy = made.xy
            canvas.set_bounds(self._columns.bounds if by_columns else _bounds(made.xy))
        lasso = self.tools.tool is tools.LASSO
        canvas.caption = (
            tools.LASSO.hint
            if lasso
            else " · ".join(filter(None, (f"Ringed: this {self.session.nouns.bag}", made.caption)))
        )
        canvas.redraw()
        self._draw(dataset, made.xy)

    def instance_at(self, point: QPointF) -> int | None:
        reach = 7 / self.canvas.box.zoom
        return None if self.xy is None else dots.nearest(self.xy, point.x(), point.y(), reach)

    def instances_in(self, shape: Shape) -> Array:
        if self.xy is None:
            return np.zeros(0, np.int64)
        return dots.enclosed(self.xy, np.array(shape.points))

    @property
    def _method(self) -> Method:
        return "tsne" if self.method.currentText() == _METHODS["tsne"] else "pca"

    def _start_over(self) -> None:
        self._dataset = None
        self.method.setCurrentIndex(0)

    def _order(self, dataset: Dataset) -> str:
        """Have the points placed, and say what is being waited for."""
        if missing := int((~self.session.encoded).sum()):
            inputs, left = self.session.medium.inputs_noun, counted(missing, "bag")
            return f"The scatter appears once the {inputs} are encoded: {left} to go."
        if self._job is None:
            self._job = self.session.run(
                "read" if self._method == "pca" else "score",
                project,
                dataset,
                self._method,
                on_done=self._placed,
                on_error=self._placed,
                on_cancel=self._cancelled,
                title=f"Placing the instances by {_METHODS[self._method]}",
            )
        return f"Placing {counted(dataset.bags.n_instances, 'instance')}…"

    def _placed(self, made: Projection | str) -> None:
        self._job, self._projections[self._method] = None, made
        self.outdate()

    def _cancelled(self) -> None:
        if self._job is not None:
            self._placed("Cancelled. Choose a projection above to try again.")

    def _stop(self) -> None:
        job, self._job = self._job, None
        if job is not None:
            job.cancel()

    def _switch(self) -> None:
        self._stop()
        if isinstance(self._projections.get(self._method), str):
            del self._projections[self._method]
        self.outdate()

    def _draw(self, dataset: Dataset, xy: Array) -> None:
        session, canvas, colours = self.session, self.canvas, theme.current()
        colouring, cloud = self.display.colouring(), self._cloud
        if self.display.look.hidden:
            colouring = self.display.colouring("labels")
        if cloud is None or cloud.xy is not xy or cloud.colouring is not colouring:
            cloud = self._cloud = dots.Cloud(xy, colouring)
        margin, ratio = 40 / canvas.box.zoom, self.devicePixelRatioF()
        rect = canvas.box.viewRect() + QMarginsF(margin, margin, margin, margin)
        selected = session.selected_instances
        wanted = cloud, rect, session.current_bag, selected.tobytes(), colours
        if wanted == self._wanted or self._loader.busy:
            return
        self._wanted, self._drawing = wanted, (xy, rect)
        size = (rect.size() * canvas.box.zoom * ratio).toSize()
        window = Window(
            rect.x(), rect.y(), rect.width(), rect.height(), (size.height(), size.width())
        )
        outlined = np.arange(*dataset.bags.offsets[session.current_bag :][:2])
        inks = dots.Inks(colours.surface, colours.text, colours.accent)
        self._loader.ask("dots", partial(dots.draw, cloud, window, outlined, selected, inks, ratio))

    def _show_raster(self, key: str, pixels: Array) -> None:
        if self._drawing is not None and self._drawing[0] is self.xy:
            self.raster.lay(pixels, self._drawing[1])
            self.canvas.show_message("")
        self.outdate()

    def _open(self, point: QPointF) -> None:
        if (row := self.instance_at(point)) is not None:
            self.session.focus_instance(row)


def _bounds(xy: Array) -> QRectF:
    """The points and a margin. Of many points, a few far ones must not shrink all the others."""
    low, high = np.quantile(xy[:: len(xy) // 20_000 + 1], [0.002, 0.998], axis=0)
    slack = np.maximum((high - low) / 2, 1e-3)
    low = np.maximum(low - slack, [xy[:, 0].min(), xy[:, 1].min()]) - slack / 8
    high = np.minimum(high + slack, [xy[:, 0].max(), xy[:, 1].max()]) + slack / 8
    # The caption lies along the bottom.
    return QRectF(QPointF(*low), QPointF(*high)).adjusted(0, 0, 0, (high - low)[1] / 12)


def _places(before: Dataset | None, after: Dataset | None) -> Array | None:
    """Where each instance was before, if all of them were there with the same features."""
    if before is None or after is None:
        return None
    if any(getattr(before, n) != getattr(after, n) for n in ("inputs", "recipe", "sources")):
        return None
    places = np.full(max(before.rows.max(), after.rows.max()) + 1, -1)
    places[before.rows] = np.arange(len(before.rows))
    return None if (places[after.rows] < 0).any() else places[after.rows]
