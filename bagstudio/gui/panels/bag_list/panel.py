"""The list of bags, with its search, filter and order."""

import numpy as np
from PySide6.QtCore import QItemSelectionModel, QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QFrame, QHeaderView, QLineEdit, QSizePolicy, QTableView

from bagstudio.core.prediction import Prediction
from bagstudio.gui.panels.bag_list import filters
from bagstudio.gui.panels.bag_list.rows import MARGIN, BagPainter, BagRows
from bagstudio.gui.panels.bag_list.unusualness import Unusualness
from bagstudio.gui.state.selection import NOTHING
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.table.ranges import selected_rows, selection_of
from bagstudio.gui.widgets.basic import button, combo, flat_table, refill
from bagstudio.gui.widgets.layouts import STRETCH, hbox, vbox
from bagstudio.gui.widgets.text import caption, label, tooltip
from bagstudio.gui.widgets.throttle import Throttle


class BagList(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.setProperty("role", "panel")
        self._syncing = self._awaits_order = False
        self.total = label(role="muted")
        self.search = QLineEdit(placeholderText="Find a bag", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a bag by name")
        self.show_only = combo("Show only")
        self.order = combo("Order of the bags")
        self.chip = button("", "chip", "close", "Show all bags again")
        self.chip.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.empty = label("Nothing matches. Clear the search or choose All.", "muted", True)
        self.rows = BagRows(session, self)
        self._unusualness = Unusualness(session, self)
        self.view = self._make_view()

        self.title = label(role="heading")
        heading = hbox(self.title, STRETCH, self.total)
        choices = hbox((self.show_only, 1), (self.order, 1))
        top = vbox(heading, self.search, choices, self.chip, self.empty, spacing=6)
        top.setContentsMargins(8, 8, 8, 6)
        vbox(top, (self.view, 1), on=self, spacing=0)

        # A drag of the threshold changes the prediction many times a second.
        self._soon = QTimer(self, singleShot=True, interval=100)
        self._soon.timeout.connect(self._relist)
        self._repainting = Throttle(self)
        self._repainting.due.connect(self._repaint)
        self.search.textChanged.connect(self._relist)
        self.show_only.activated.connect(self._choose)
        self.order.activated.connect(self._choose)
        self.chip.clicked.connect(session.clear_bag_filter)
        session.project_changed.connect(self._clear)
        session.dataset_changed.connect(self._forget_rows)
        session.classes_changed.connect(self._offer_rules)
        session.filter_changed.connect(self._show_filter)
        session.labels_changed.connect(self._relist)
        session.prediction_changed.connect(self._relist_soon)
        session.encoded_changed.connect(self._relist_soon)
        session.evaluation_changed.connect(self._relist_soon)
        self._unusualness.arrived.connect(self._take_unusual)
        session.selection_changed.connect(self._show_selection)
        session.current_bag_changed.connect(self._show_selection)
        self._offer_rules()
        self._show_filter()

    def _make_view(self) -> QTableView:
        # Unlike a QListView, a table with rows of one height never visits the rows off screen.
        height = 3 * self.fontMetrics().height() + 3 * MARGIN
        view = flat_table(QTableView(showGrid=False), "Bags", height)
        view.setModel(self.rows)
        painter = BagPainter(self.rows, view)
        painter.thumbnails.changed.connect(self._repaint)
        view.setItemDelegate(painter)
        view.horizontalHeader().hide()
        view.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        view.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        view.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        view.selectionModel().selectionChanged.connect(self._select_in_session)
        return view

    def _repaint(self) -> None:
        self.view.viewport().update()

    def _clear(self) -> None:
        self._forget_rows()
        self.show_only.clear()
        self.order.clear()
        with QSignalBlocker(self.search):
            self.search.clear()

    def _forget_rows(self) -> None:
        self._soon.stop()
        self.rows.show(NOTHING)

    def _offer_rules(self) -> None:
        session, amounts = self.session, self.session.quantity is not None
        classes = () if amounts else session.classes
        self._filters = filters.filters(classes)
        self._orders = filters.orders(classes, self._unusualness.values)
        if amounts:
            self._filters |= filters.amount_filters(session.grades, self._held_out)
            self._orders |= filters.amount_orders(self._held_out)
        refill(self.show_only, self._filters)
        refill(self.order, self._orders)

    def _held_out(self) -> Prediction | None:
        return self.session.evaluation.prediction if self.session.evaluation else None

    def _show_filter(self) -> None:
        chosen = self.session.bag_filter
        self.chip.setVisible(chosen is not None)
        if chosen is not None:
            self.chip.setText(caption(chosen.title))
            self.chip.setToolTip(tooltip(f"{chosen.title}\nClick to show all bags again."))
            self._clear()
            self._offer_rules()
        self._relist()

    def _choose(self) -> None:
        self._relist()
        for bag in self.rows.bags[:1]:
            self.session.set_current_bag(bag)
        self._awaits_order = self.order.currentText() == filters.MOST_UNUSUAL

    def _take_unusual(self, first: bool) -> None:
        self._relist()
        # The user who chose this order, and has waited for it, wants to see its top.
        if first and self._awaits_order:
            self._choose()
        self._awaits_order = False

    def _relist_soon(self) -> None:
        self._repainting.ask()
        if self.show_only.currentIndex() > 0 or self.order.currentIndex() > 0:
            self._soon.start()

    def _relist(self) -> None:
        session, data, bags = self.session, self.session.dataset, NOTHING
        if data is not None:
            among = session.bag_filter.bags if session.bag_filter else np.arange(len(data))
            show = self._filters[self.show_only.currentText()]
            order = self._orders[self.order.currentText()]
            bags = filters.listed(data, session.prediction, among, show, order, self.search.text())
            part = f"{len(bags):,} of " * (len(bags) < len(data))
            nouns = session.nouns
            self.title.setText(nouns.bags.capitalize() + " (bags)" * (nouns.bag != "bag"))
            self.search.setPlaceholderText(nouns.say("Find a bag"))
            self.total.setText(f"{part}{len(data):,}")
        self.empty.setVisible(data is not None and not len(bags))
        self._repaint()
        if not np.array_equal(bags, self.rows.bags):
            self.rows.show(bags)
            self._show_selection()
        session.set_listed_bags(bags)

    def _select_in_session(self) -> None:
        picked = self.view.selectionModel()
        if self._syncing or not len(rows := selected_rows(picked)):
            return
        bags, row = self.rows.bags[rows], picked.currentIndex().row()
        current = int(self.rows.bags[row]) if row in rows else None
        self._syncing = True
        try:
            self.session.select_bags(bags, current)
        finally:
            self._syncing = False
        self._repaint()

    def _show_selection(self) -> None:
        if self._syncing:
            return
        chosen = np.flatnonzero(np.isin(self.rows.bags, self.session.selected_bags))
        selection, picked = selection_of(self.rows, chosen), self.view.selectionModel()
        self._syncing = True
        picked.select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        for row in np.flatnonzero(self.rows.bags == self.session.current_bag).tolist():
            picked.setCurrentIndex(self.rows.index(row), QItemSelectionModel.SelectionFlag.NoUpdate)
            self.view.scrollTo(self.rows.index(row))
        self._syncing = False
        self._repaint()
