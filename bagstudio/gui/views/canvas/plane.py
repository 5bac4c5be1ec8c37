"""A view of instances on a canvas, where the pointer reads, picks and lassoes them."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor

from bagstudio.core.arrays import Array
from bagstudio.core.shapes import Shape
from bagstudio.gui import wording
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.base import View
from bagstudio.gui.views.canvas.canvas import Canvas
from bagstudio.gui.views.canvas.tools import LASSO, Tool, ToolColumn
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.layouts import hbox, vbox


class PlaneView(View):
    """The base of the tabs that show instances on a canvas.

    A plain click goes to the instance's bag and selects no instance, because a number key
    labels the selected instances in place of the bag.
    """

    def __init__(self, session: Session, name: str, tools: Sequence[Tool]) -> None:
        super().__init__(session)
        self.canvas = Canvas(name)
        self.canvas.ink = QColor(theme.current().accent)
        self.tools = ToolColumn(self.canvas, tools)
        self.column = vbox((self.canvas, 1))
        hbox(self.tools, (self.column, 1), on=self, spacing=0)
        self.setFocusProxy(self.canvas)
        self.canvas.hovered.connect(self._read_out)
        self.canvas.clicked.connect(self._click)
        self.canvas.drawn.connect(self._use_shape)
        self.canvas.escaped.connect(self._escape)
        box = self.canvas.box
        self.follow(box.sigRangeChanged, box.sigResized, self.tools.picked, self.display.restyled)
        self.follow(session.current_bag_changed, session.instances_changed)

    def instance_at(self, point: QPointF) -> int | None:
        raise NotImplementedError

    def instances_in(self, shape: Shape) -> Array:
        raise NotImplementedError

    def draw(self, shape: Shape, adding: bool) -> None:
        """Use a shape from a tool other than the lasso."""

    def _read_out(self, point: QPointF | None) -> None:
        reading = self.canvas.gesture is None
        row = self.instance_at(point) if point is not None and reading else None
        lines = [] if row is None else wording.instance_lines(self.session, row)
        # On a picture the place says which instance it is, and the room is needed for its values.
        self.canvas.show_readout(" · ".join(lines if self.canvas.paper else lines[1:] or lines))

    def _click(self, point: QPointF, adding: bool) -> None:
        session, row = self.session, self.instance_at(point)
        if adding:
            if row is not None:
                session.select_instances(np.setxor1d(session.selected_instances, [row]))
            return
        session.select_instances([])
        if row is not None and session.dataset is not None:
            session.set_current_bag(session.dataset.bags.bag_of[row])

    def _use_shape(self, shape: Shape, adding: bool) -> None:
        if self.tools.tool is not LASSO:
            self.draw(shape, adding)
            return
        rows = self.instances_in(shape)
        before = self.session.selected_instances
        self.session.select_instances(np.union1d(before, rows) if adding else rows)

    def _escape(self) -> None:
        if len(self.session.selected_instances):
            self.session.select_instances([])
        else:
            self.tools.put_down()
