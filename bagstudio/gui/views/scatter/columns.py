"""The choice of two columns for the scatter, and the instances' places by them."""

from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, Signal
from PySide6.QtWidgets import QWidget

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import BagstudioError
from bagstudio.gui.views.canvas.canvas import Canvas
from bagstudio.gui.views.loader import Loader
from bagstudio.gui.views.scatter.rulers import Ruler
from bagstudio.gui.widgets.basic import combo, refill
from bagstudio.gui.widgets.layouts import STRETCH, hbox
from bagstudio.gui.widgets.text import label
from bagstudio.workflow.column_plot import Axis, along, plottable
from bagstudio.workflow.projection import Projection

_Placed = list[tuple[Array, Axis]]


class ColumnChoice(QWidget):
    """Two drop-down lists. Their owner lays the ``rulers`` below and beside the canvas."""

    changed = Signal()

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(visible=False)
        self._canvas = canvas
        self.boxes = combo("The column across"), combo("The column upwards")
        self.rulers = Ruler(canvas, upright=False), Ruler(canvas, upright=True)
        self.bounds = QRectF()
        self._asked: tuple[str, ...] = ()
        self._placed: _Placed | str = ""
        self._made: tuple[float, Projection] | None = None
        self._loader = Loader(self, limit=1)
        self._loader.done.connect(self._receive)
        across, up = self.boxes
        hbox(label("Across", "muted"), (across, 3), label("Up", "muted"), (up, 3), STRETCH, on=self)
        for box in self.boxes:
            box.setMaximumWidth(220)
            box.activated.connect(self.changed)

    def offer(self, dataset: Dataset | None) -> bool:
        """List the dataset's columns, and say whether there are two."""
        names = [] if dataset is None else plottable(dataset)
        fresh = self.boxes[1].currentText() not in names
        for box in self.boxes:
            refill(box, names)
        if fresh:
            self.boxes[1].setCurrentIndex(1)
        return len(names) > 1

    def forget(self) -> None:
        self._asked, self._placed, self._made = (), "", None
        self._loader.reset()

    def set_used(self, used: bool) -> None:
        self.setVisible(used)
        for ruler in self.rulers:
            ruler.setVisible(used and ruler.axis is not None)

    def projection(self, dataset: Dataset) -> Projection | str:
        """The places, stretched to the canvas's shape, or why there are none yet."""
        names = tuple(box.currentText() for box in self.boxes)
        if names != self._asked:
            self._asked, self._placed, self._made = names, "Reading the columns…", None
            self._loader.ask(names, partial(_place, dataset, names))
        if isinstance(self._placed, str):
            return self._placed
        shape = round(self._canvas.width() / self._canvas.height(), 1) or 0.1
        if self._made is None or self._made[0] != shape:
            (x, _), (y, _) = self._placed
            # The canvas's y runs downwards.
            xy = np.column_stack([x * shape, -y]).astype(np.float32)
            self.rulers[0].length, self.rulers[1].length = shape, -1
            left, bottom = min(x.min(), 0) * shape, -min(y.min(), 0)
            # The caption lies along the bottom.
            self.bounds = QRectF(left, -1, shape - left, 1 + bottom).adjusted(
                -0.04, -0.03, 0.04, 0.1
            )
            self._made = shape, Projection(xy, "")
        return self._made[1]

    def _receive(self, names: tuple[str, ...], placed: _Placed | BagstudioError) -> None:
        if names != self._asked:
            return
        if isinstance(placed, BagstudioError):
            self._placed = str(placed)
        else:
            self._placed = placed
            for ruler, (_, axis) in zip(self.rulers, placed, strict=True):
                ruler.show_axis(axis)
        self.changed.emit()


def _place(dataset: Dataset, names: tuple[str, ...]) -> _Placed:
    return [along(dataset, name, seed) for seed, name in enumerate(names)]
