"""The instances as a table, to sort and to select from."""

from functools import partial

import numpy as np
from PySide6.QtCore import QItemSelectionModel, QModelIndex, QPoint, Qt
from PySide6.QtGui import QColor, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QComboBox,
    QPlainTextEdit,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from bagstudio.core.arrays import Array, select_runs
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import BagstudioError
from bagstudio.gui.dialogs.column_roles import RoleMenu
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.base import View
from bagstudio.gui.views.loader import Loader
from bagstudio.gui.views.table.model import InstanceModel, fields_of, sorted_rows
from bagstudio.gui.views.table.ranges import Index, selected_rows, selection_of
from bagstudio.gui.views.table.widths import LONG, PADDING, fitted, wanted
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.basic import flat_table, named
from bagstudio.gui.widgets.layouts import hbox, vbox
from bagstudio.gui.widgets.painting import wrapped
from bagstudio.gui.widgets.text import ElidedLabel
from bagstudio.media.lookup import is_encoded

_SELECTED, _ALL = range(2)
# Qt tests every range of a selection for each cell that it paints.
_MAX_RANGES = 2000
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_MIDDLE = Qt.TextElideMode.ElideMiddle
_PROSE_LINES, _SIZED_COLUMNS, _SAMPLED_ROWS = 3, 300, 200
_SELECTED_CELL = QStyle.StateFlag.State_Selected


class _CellDelegate(QStyledItemDelegate):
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
        area = area.adjusted(PADDING, 0, -PADDING, 0)
        metrics = option.fontMetrics
        if len(text) > LONG and area.height() > 2 * metrics.height():
            lines = wrapped(metrics, text, area.width(), _PROSE_LINES)
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, "\n".join(lines))
            return
        if metrics.horizontalAdvance(text) > area.width():
            # Names often differ only at their ends. A number without its first digits is another.
            cut = Qt.TextElideMode.ElideRight if field.feature is not None else _MIDDLE
            text = metrics.elidedText(text, cut, area.width())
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
        self._sampler = Loader(self, limit=1)
        self._sampler.done.connect(self._take_sample)
        self._sized: tuple[object, int] = None, 0
        self._wishes: list[tuple[int, int]] = []
        self._dragged: dict[tuple[str, int | None], int] = {}
        self._fitting = self._single = False
        self.reader = named(QPlainTextEdit(readOnly=True), "The whole text of the row")
        self.reader.hide()
        self.reader.setFixedHeight(5 * self.fontMetrics().height() + 12)
        self._set_up_table()
        bar = hbox(self.scope, (self._hint, 1), spacing=10, margins=(6, 4, 6, 4))
        vbox(bar, (self.table, 1), self.reader, on=self, spacing=0)
        self.setFocusProxy(self.table)
        session.instance_focused.connect(self._seek)
        self.follow(self.scope.currentIndexChanged, session.listing_changed, self.display.restyled)
        self.follow(session.selection_changed, session.instances_changed)

    def _set_up_table(self) -> None:
        table = self.table
        table.setModel(self.model)
        table.setItemDelegate(_CellDelegate(self.model))
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        header = table.horizontalHeader()
        # A header that knows the selection walks every selected row each time it is painted.
        header.setSelectionModel(QItemSelectionModel(self.model, self))
        header.setDefaultSectionSize(76)
        header.setStyleSheet(f"QHeaderView::section {{ padding: 3px {PADDING - 3}px }}")
        header.sectionResized.connect(self._keep_width)
        header.sectionClicked.connect(self._sort)
        header.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        header.customContextMenuRequested.connect(self._offer_roles)
        table.selectionModel().selectionChanged.connect(self._select)
        table.selectionModel().currentRowChanged.connect(self._read_row)
        self.model.dataChanged.connect(self._read_row)
        table.activated.connect(self._open)

    def forget(self) -> None:
        self._asked, self._rows = (), np.zeros(0, np.int64)
        self._picked_here, self._sized, self.model.sample = None, (None, 0), None
        self._sampler.reset()
        self.model.show_rows(None, self._rows, [])

    def refresh(self) -> None:
        session, dataset = self.session, self.session.dataset
        if dataset is None:
            return
        if (single := len(dataset) == len(dataset.rows)) != self._single:
            # A table of the selected bag would have one row.
            self._single = single
            self.scope.setCurrentIndex(_ALL if single else _SELECTED)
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
        self.model.show_rows(dataset, self._rows, fields)
        self._size_columns(dataset, one_bag=len(bags) == 1)
        self._show_sorting(keys)
        self._show_selection()
        self._following = False
        self._read_row()
        whose = f" of {dataset.bag_names[bags[0]]}" if len(bags) == 1 else ""
        uses = "" if session.classless else "label them or to "
        doing = "Sorting…" if self._loader.busy else f"Select rows to {uses}make a bag."
        self._hint.setText(f"{session.nouns.count_instances(len(self._rows))}{whose}. {doing}")

    def _bags(self, dataset: Dataset) -> Array:
        """Instances that were selected in another view bring their bags along."""
        session = self.session
        if self.scope.currentIndex() == _ALL:
            return session.listed_bags
        picked = session.selected_instances
        if picked is not self._picked_here:
            self._brought = np.flatnonzero(np.bincount(dataset.bags.bag_of[picked]))
        return np.unique(np.r_[session.selected_bags, session.current_bag, self._brought])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.outdate()

    def _size_columns(self, dataset: Dataset, one_bag: bool) -> None:
        """Fit as many columns as can be read. Those that say nothing here give up their room."""
        model, metrics, table = self.model, self.fontMetrics(), self.table
        if model.sample is None and not is_encoded(dataset):
            rows = np.unique(np.linspace(0, len(dataset.rows) - 1, _SAMPLED_ROWS).astype(int))
            self._sampler.ask("sample", partial(dataset.bags.values.__getitem__, rows))
        hidden = [(one_bag and field.key == ("Bag", None)) or field.empty for field in model.fields]
        room = table.width() - table.verticalScrollBar().sizeHint().width() - 2
        state = [field.key for field in model.fields], hidden, model.sample is None
        if self._sized == (state, room):
            return
        if self._sized[0] != state:
            fields = model.fields[:_SIZED_COLUMNS]
            cells = [model.examples(field) for field in fields]
            cells = [
                own + list(self.session.grades) * bool(f.words)
                for f, own in zip(fields, cells, strict=True)
            ]
            pairs = zip(fields, cells, strict=True)
            self._wishes = [wanted(metrics, f.title, own, f.numeric) for f, own in pairs]
            prose = any(len(text) > LONG for own in cells[2:] for text in own)
            height = metrics.height() * (_PROSE_LINES if prose else 1) + 8
            table.verticalHeader().setDefaultSectionSize(height)
            self.reader.setVisible(prose)
        self._sized, self._fitting = (state, room), True
        wishes = [
            (0, 0) if gone else wish for wish, gone in zip(self._wishes, hidden, strict=False)
        ]
        for column, width in enumerate(fitted(wishes, room)):
            table.setColumnHidden(column, hidden[column])
            if not hidden[column]:
                table.setColumnWidth(column, self._dragged.get(model.fields[column].key, width))
        self._fitting = False

    def _keep_width(self, column: int, before: int, width: int) -> None:
        if not (self._fitting or self._following) and width and before:
            self._dragged[self.model.fields[column].key] = width

    def _take_sample(self, key: str, values: Array | BagstudioError) -> None:
        if not isinstance(values, BagstudioError):
            self.model.sample = values
            self.outdate()

    def _read_row(self) -> None:
        """Show the whole of the current row's long texts."""
        if self.reader.isHidden() or not len(self.model.rows):
            return
        place = max(self.table.currentIndex().row(), 0)
        cells = [(field.title, self.model.text(field, place)) for field in self.model.fields]
        text = "\n\n".join(f"{title}: {cell}" for title, cell in cells if len(cell) > LONG)
        if text != self.reader.toPlainText():
            self.reader.setPlainText(text)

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
