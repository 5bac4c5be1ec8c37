"""What is listed, selected and on screen. All views share it, and so stay linked."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, Signal

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset

NOTHING: Array = np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class BagFilter:
    """Some bags to list on their own, such as those in a cell of the confusion matrix."""

    title: str
    bags: Array


class Selection(QObject):
    """Bags and instances are positions in ``dataset``. ``current_bag`` is the one on screen."""

    current_bag_changed = Signal()
    selection_changed = Signal()
    instances_changed = Signal()
    instance_focused = Signal()
    instance_suggested = Signal(int)
    """The instance to look at in the bag on screen. It is not selected."""
    filter_changed = Signal()
    listing_changed = Signal()

    def __init__(self, parent: QObject | None) -> None:
        super().__init__(parent)
        self.dataset: Dataset | None = None
        self.current_bag = -1
        self.selected_bags = self.selected_instances = self.listed_bags = NOTHING
        self.bag_filter: BagFilter | None = None

    def set_current_bag(self, bag: int) -> None:
        self.select_bags([bag], bag)

    def select_bags(self, bags: ArrayLike, current: int | None = None) -> None:
        """The bag on screen stays if it is among them; else it is ``current``, or the first."""
        chosen = np.unique(np.asarray(bags, np.int64))
        if current is None:
            stays = not len(chosen) or self.current_bag in chosen
            current = self.current_bag if stays else chosen[0]
        moved, other = current != self.current_bag, not np.array_equal(chosen, self.selected_bags)
        self.current_bag, self.selected_bags = int(current), chosen
        if moved and self.dataset and len(self.selected_instances):
            # Instances that are left behind must not catch the next number key.
            rows = self.dataset.bags.rows(self.current_bag)
            picked = self.selected_instances
            if not ((picked >= rows.start) & (picked < rows.stop)).any():
                self.select_instances(NOTHING)
        if moved:
            self.current_bag_changed.emit()
        if other:
            self.selection_changed.emit()

    def upcoming(self, count: int, step: int = 1) -> Array:
        """The bags that follow the one on screen in the list, or with ``step`` -1 precede it."""
        listed = self.listed_bags[::step]
        at = np.flatnonzero(listed == self.current_bag)
        return listed[at[0] + 1 if len(at) else 0 :][:count]

    def advance(self, step: int = 1) -> None:
        for bag in self.upcoming(1, step):
            self.set_current_bag(bag)

    def select_instances(self, rows: ArrayLike) -> None:
        chosen = np.asarray(rows, np.int64)
        if not np.array_equal(chosen, self.selected_instances):
            self.selected_instances = chosen
            self.instances_changed.emit()

    def focus_instance(self, row: int) -> None:
        if self.dataset is not None:
            self.set_current_bag(int(np.searchsorted(self.dataset.bags.offsets, row, "right")) - 1)
            self.select_instances([row])
            self.instance_focused.emit()

    def set_bag_filter(self, title: str, bags: ArrayLike) -> None:
        """List only these bags, in this order, and go to the first."""
        self.bag_filter = BagFilter(title, np.asarray(bags, np.int64))
        self.filter_changed.emit()
        for bag in self.bag_filter.bags[:1]:
            self.set_current_bag(bag)

    def clear_bag_filter(self) -> None:
        self.bag_filter = None
        self.filter_changed.emit()

    def set_listed_bags(self, bags: Array) -> None:
        if not np.array_equal(bags, self.listed_bags):
            self.listed_bags = bags
            self.listing_changed.emit()
