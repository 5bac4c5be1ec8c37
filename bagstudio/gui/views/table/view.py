"""The instances as a table, to sort and to select from."""

from functools import partial

import numpy as np
from PySide6.QtCore import QItemSelectionModel, QModelIndex, QPoint, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import (
    QComboBox,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from bagstudio.core.arrays import Array, select_runs
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import BagstudioError
from bagstudio.core.words import counted
from bagstudio.gui.dialogs.column_roles import RoleMenu
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.base import View
from bagstudio.gui.views.loader import Loader
from bagstudio.gui.views.table.model import Field, InstanceModel, fields_of, sorted_rows
from bagstudio.gui.views.table.ranges import Index, selected_rows, selection_of
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.basic import flat_table, named
from bagstudio.gui.widgets.layouts import hbox, vbox
from bagstudio.gui.widgets.text import ElidedLabel

_SELECTED, _ALL = range(2)
# Qt tests every range of a selection for each cell that it paints.
_MAX_RANGES = 2000
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_SELECTED_CELL = QStyle.StateFlag.State_Selected


class _Cells(QStyledItemDelegate):
    """Qt's own delegate asks Python seven questions a cell, too many to scroll smoothly."""

    def __init__(self, model: InstanceModel) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model, place, area = self._model, index.row(), option.rect
        field = model.fields[index.column()]
        if _SELECTED_CELL in option.state:
            painter.fillRect(area, QColor(theme.current().accent_soft))
        if (tint := model.tint(field, place)) is not None:
            painter.fillRect(area, tint)
        text = model.text(field, place)
        area = area.adjusted(6, 0, -6, 0)
        if not field.numeric:
            text = option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideMiddle, area.width())
        painter.drawText(area, _RIGHT if field.numeric else _LEFT, text)


class TableView(View):
    """A new prediction sorts the rows again, but not while the user has some selected."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.model = InstanceModel(self)
        self.table = flat_table(QTableView(), "Instances", self.fontMetrics().height() + 8)
        self.scope = named(QComboBox(), "Rows to show")
        self.scope.addItems(["Selected bags", "All listed bags"])
        self.roles = RoleMenu(session, self)
        self._hint = ElidedLabel("", "muted")
        self._sorting: tuple[tuple[str, int | None], bool] | None = None
        self._asked: tuple[object, ...] = ()
        self._basis: object = None
        self._picked_here: Array | None = None
        self._brought: Array = self.model.rows
        self._rows: Array = self.model.rows
        self._following = self._seeking = False
        self._loader = Loader(self, limit=1)
        self._loader.done.connect(self._receive)
        self._set_up_table()
        bar = hbox(self.scope, (self._hint, 1), spacing=10, margins=(6, 4, 6, 4))
        vbox(bar, (self.table, 1), on=self, spacing=0)
        self.setFocusProxy(self.table)
        session.instance_focused.connect(self._seek)
        self.follow(self.scope.currentIndexChanged, session.listing_changed, self.display.restyled)
        self.follow(session.selection_changed, session.instances_changed)

    def _set_up_table(self) -> None:
        table = self.table
        table.setModel(self.model)
        table.setItemDelegate(_Cells(self.model))
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        header = table.horizontalHeader()
        # A header that knows the selection walks every selected row each time it is painted.
        header.setSelectionModel(QItemSelectionModel(self.model, self))
        header.setDefaultSectionSize(76)
        header.sectionClicked.connect(self._sort)
        header.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        header.customContextMenuRequested.connect(self._offer_roles)
        table.selectionModel().selectionChanged.connect(self._select)
        table.activated.connect(self._open)

    def forget(self) -> None:
        self._asked, self._rows = (), np.zeros(0, np.int64)
        self._picked_here = None
        self.model.show_rows(None, self._rows, [])

    def refresh(self) -> None:
        session, dataset = self.session, self.session.dataset
        if dataset is None:
            return
        fields = fields_of(self.display)
        keys = [field.key for field in fields]
        if self._sorting is not None and self._sorting[0] not in keys:
            self._sorting = None
        bags = self._bags(dataset)
        if not len(session.selected_instances):
            self._basis = self.display.colouring()
        changing = self._sorting is not None and fields[keys.index(self._sorting[0])].colours
        asked = session.structure, bags.tobytes(), self._sorting, self._basis if changing else None
        if asked != self._asked:
            self._asked, rows = asked, select_runs(dataset.bags.offsets, bags)[0]
            if self._sorting is None:
                self._rows = rows
            else:
                field = fields[keys.index(self._sorting[0])]
                self._loader.ask(
                    asked, partial(sorted_rows, dataset, rows, field, self._sorting[1])
                )
        self._following, self.model.tinted = True, not self.display.look.hidden
        before = [field.key for field in self.model.fields]
        if self.model.show_rows(dataset, self._rows, fields) and keys != before:
            self._size_columns(fields)
        self._show_sorting(keys)
        self._show_selection()
        self._following = False
        uses = "" if session.classless else "label them or to "
        doing = "Sorting…" if self._loader.busy else f"Select rows to {uses}make a bag."
        self._hint.setText(f"{counted(len(self._rows), 'instance')}. {doing}")

    def _bags(self, dataset: Dataset) -> Array:
        """Instances that were selected in another view bring their bags along."""
        session = self.session
        if self.scope.currentIndex() == _ALL:
            return session.listed_bags
        picked = session.selected_instances
        if picked is not self._picked_here:
            self._brought = np.flatnonzero(np.bincount(dataset.bags.bag_of[picked]))
        return np.unique(np.r_[session.selected_bags, session.current_bag, self._brought])

    def _size_columns(self, fields: list[Field]) -> None:
        metrics = self.fontMetrics()
        for column, field in enumerate(fields[:300]):
            texts = (field.title + "▼", *getattr(field.cells, "values", ())[:20])
            if field.words is not None:
                texts = (*texts, "-0.000000", *self.session.grades)
            widest = max(map(metrics.horizontalAdvance, texts))
            self.table.setColumnWidth(column, min(max(widest + 20, 64), 190))

    def _show_sorting(self, keys: list[tuple[str, int | None]]) -> None:
        header = self.table.horizontalHeader()
        header.setSortIndicatorShown(self._sorting is not None)
        if self._sorting is not None:
            key, descending = self._sorting
            order = Qt.SortOrder.DescendingOrder if descending else Qt.SortOrder.AscendingOrder
            header.setSortIndicator(keys.index(key), order)

    def _show_selection(self) -> None:
        chosen = self.table.selectionModel()
        places = np.flatnonzero(np.isin(self._rows, self.session.selected_instances))
        if not np.array_equal(places, selected_rows(chosen)):
            shown = places[np.cumsum(np.diff(places, prepend=-2) != 1) <= _MAX_RANGES]
            selection = selection_of(self.model, shown, len(self.model.fields) - 1)
            chosen.select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        if self._seeking and len(places):
            self._seeking = False
            self.table.scrollTo(self.model.index(int(places[0]), 0))

    def _receive(self, asked: tuple[object, ...], rows: Array | BagstudioError) -> None:
        if isinstance(rows, BagstudioError):
            self.session.failed.emit(str(rows))
        elif asked == self._asked:
            self._rows = rows
        self.outdate()

    def _sort(self, column: int) -> None:
        """A first click puts the highest probabilities on top, and the lowest of anything else."""
        field = self.model.fields[column]
        descending = bool(field.colours) and isinstance(field.cells, np.ndarray)
        if self._sorting is not None and self._sorting[0] == field.key:
            descending = not self._sorting[1]
        self._sorting = field.key, descending
        self.outdate()

    def _offer_roles(self, point: QPoint) -> None:
        header = self.table.horizontalHeader()
        if (column := header.logicalIndexAt(point)) >= 0:
            self.roles.offer(self.model.fields[column].title, header.mapToGlobal(point))

    def _select(self) -> None:
        if not self._following:
            rows = self.model.rows[selected_rows(self.table.selectionModel())]
            self.session.select_instances(np.sort(rows))
            self._picked_here = self.session.selected_instances

    def _open(self, index: QModelIndex) -> None:
        self.session.focus_instance(int(self.model.rows[index.row()]))

    def _seek(self) -> None:
        self._seeking = True
        self.outdate()
