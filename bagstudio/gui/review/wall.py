"""The wall of verdicts: the doubtful and the rejected first, and one key to answer each."""

import numpy as np
from PySide6.QtCore import QEvent, QItemSelectionModel, QObject, QSize, Qt, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QPlainTextEdit,
    QStackedWidget,
    QTableView,
    QWidget,
)

from bagstudio.core.arrays import Array
from bagstudio.core.prediction import Prediction
from bagstudio.gui import wording
from bagstudio.gui.review.evidence import Pictures, telling_rows
from bagstudio.gui.review.rows import VerdictRows
from bagstudio.gui.review.words import BagWords, bag_words, is_typed, pile_name
from bagstudio.gui.state.selection import NOTHING
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.base import View
from bagstudio.gui.views.canvas.tools import shortcut
from bagstudio.gui.views.gallery.cards import PADDING, Card, CardList
from bagstudio.gui.views.gallery.thumbnails import Thumbnails
from bagstudio.gui.views.table.ranges import selected_rows, selection_of
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.basic import button, flat_table, named, styled
from bagstudio.gui.widgets.layouts import hbox, vbox
from bagstudio.gui.widgets.painting import Line
from bagstudio.gui.widgets.text import ElidedLabel, caption, enable
from bagstudio.media.lookup import medium_of
from bagstudio.workflow.review import answering
from bagstudio.workflow.review.order import Pile, ReviewOrder, review_order

FILTER = "In the order of review"
# The cards share the width, from this much each.
_NARROWEST, _PICTURE = 128, QSize(160, 100)
_COLUMN_WIDTHS = 90, 66, 118
_NO_OPPOSITE = "To overrule this, give the right label under This bag."
_SUSPECT = "In grey: its most suspect spot"
_DONE = "Every doubtful and rejected bag is answered. Now export, or teach the model."


class Wall(View):
    """The tab in which the user goes through the verdicts and answers each.

    ``bags`` are those of the list in the order of review, which the list then takes too.
    """

    opened = Signal()
    """The user wants a closer look at the bag in turn."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.bags: Array = NOTHING
        self._order: ReviewOrder | None = None
        self._ordered: Prediction | None = None
        # While predictions arrive, the turn stays with the first bag until the user takes it.
        self._at_the_top = self._following = False
        self.cards = CardList("Wall of verdicts")
        self.cards.card, self.cards.picture, self.cards.lines = self._card, _PICTURE, 4
        self.cards.empty = "Train or apply a model, to review its verdicts here."
        self.thumbnails = Thumbnails(session, _PICTURE.width(), self, outlines_only=True)
        self.thumbnails.changed.connect(self.cards.repaint_cards)
        self.rows, self.table = VerdictRows(self._words, self), QTableView()
        flat_table(self.table, "Verdicts", 24).setModel(self.rows)
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        header = self.table.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setStretchLastSection(True)
        for column, width in enumerate(_COLUMN_WIDTHS):
            header.resizeSection(column, width)
        self._lists = QStackedWidget()
        for view in (self.cards, self.table):
            view.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
            view.selectionModel().selectionChanged.connect(self._select)
            view.doubleClicked.connect(self.opened)
            self._lists.addWidget(view)
        self._lists.installEventFilter(self)
        self.progress = ElidedLabel(role="muted")
        self._side = self._make_side()
        left = vbox(hbox(self.progress, margins=(6, 2, 0, 0)), (self._lists, 1), spacing=4)
        hbox((left, 5), (self._side, 3), on=self, spacing=8, margins=(4, 4, 8, 6))
        shortcut(self, "Accept the verdict", ["Y"], self.accept).setAutoRepeat(False)
        shortcut(self, "Overrule the verdict", ["X"], self.overrule).setAutoRepeat(False)
        self.follow(session.listing_changed, session.selection_changed, session.current_bag_changed)
        session.prediction_changed.connect(self._check_prediction)
        session.training.taken_into_use.connect(self._start_at_the_top)

    def _make_side(self) -> QWidget:
        self.name, self.call, self.found = ElidedLabel(role="muted"), ElidedLabel(), ElidedLabel()
        self.pictures = Pictures(self.session)
        self.telling = styled(named(QPlainTextEdit(readOnly=True), "Telling rows"), "flat")
        self.accept_button, self.overrule_button = button("Accept (Y)", "primary"), button("")
        self.accept_button.clicked.connect(self.accept)
        self.overrule_button.clicked.connect(self.overrule)
        keys = hbox(self.accept_button, (self.overrule_button, 1))
        for made in (self.accept_button, self.overrule_button):
            made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.overrule_button.setMinimumWidth(100)
        side = QWidget(maximumWidth=640)
        parts = self.name, (self.pictures, 1), (self.telling, 1), self.call, self.found, keys
        vbox(*parts, on=side, spacing=4, margins=(0, 2, 0, 0))
        return side

    def accept(self) -> None:
        self._answer(accepting=True)

    def overrule(self) -> None:
        self._answer(accepting=False)

    def forget(self) -> None:
        self._order = self._ordered = None
        self._show(NOTHING)

    def hideEvent(self, event: QHideEvent) -> None:
        """In a batch the order holds in the other views too, where a finding is looked at."""
        chosen = self.session.bag_filter
        if chosen and chosen.title == FILTER and not self.session.training.applied:
            self.session.clear_bag_filter()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._fit_cards()
        return False

    def _fit_cards(self) -> None:
        room = self._lists.width() - self.cards.verticalScrollBar().sizeHint().width() - 8
        width = room // max(room // _NARROWEST, 1) - 2 * PADDING
        self.cards.picture = QSize(width, _PICTURE.height())
        self.cards.doItemsLayout()
        self._view.scrollTo(self._view.currentIndex())

    def refresh(self) -> None:
        session, prediction = self.session, self.session.prediction
        self._side.setVisible(prediction is not None)
        if session.dataset is None or prediction is None:
            self._lists.setCurrentWidget(self.cards)
            self.progress.setText("")
            return
        pictured = medium_of(session.dataset).is_pictured
        self._lists.setCurrentWidget(self.cards if session.medium.has_places else self.table)
        self.setFocusProxy(self._view)
        self.pictures.setVisible(pictured)
        self.telling.setVisible(not pictured)
        if self._order is None or prediction is not self._ordered:
            self._order, self._ordered = review_order(prediction), prediction
        self._lead_the_list(self._order.bags)
        bags = self._order.bags[np.isin(self._order.bags, session.listed_bags)]
        if not np.array_equal(bags, self.bags):
            self._show(bags)
        self._show_selection()
        self._show_progress(prediction, self._order.piles)
        self._show_side(prediction, session.current_bag)

    def _start_at_the_top(self) -> None:
        self._at_the_top = True

    def _check_prediction(self) -> None:
        if self.session.prediction is None:
            self.forget()

    def _lead_the_list(self, order: Array) -> None:
        session, chosen = self.session, self.session.bag_filter
        if chosen is None or (chosen.title == FILTER and not np.array_equal(chosen.bags, order)):
            selected, current = session.selected_bags, session.current_bag
            session.set_bag_filter(FILTER, order)
            if not self._at_the_top:
                session.select_bags(selected, current)
        self._at_the_top &= not session.results.fresh.all()

    def _show(self, bags: Array) -> None:
        names = self.session.dataset.bag_names if self.session.dataset else ()
        self.bags, self._following = bags, True
        self.cards.names.setStringList([names[bag] for bag in bags.tolist()])
        self.rows.reset(len(bags))
        self._following = False

    @property
    def _view(self) -> QAbstractItemView:
        return self.table if self._lists.currentWidget() is self.table else self.cards

    def _show_selection(self) -> None:
        view, flags = self._view, QItemSelectionModel.SelectionFlag
        chosen, model = view.selectionModel(), view.model()
        wanted = np.flatnonzero(np.isin(self.bags, self.session.selected_bags))
        self._following = True
        if not np.array_equal(wanted, selected_rows(chosen)):
            chosen.select(selection_of(model, wanted), flags.ClearAndSelect | flags.Rows)
        for row in np.flatnonzero(self.bags == self.session.current_bag).tolist():
            if row != chosen.currentIndex().row():
                chosen.setCurrentIndex(model.index(row, 0), flags.NoUpdate)
        self._following = False
        view.viewport().update()

    def _show_progress(self, prediction: Prediction, piles: Array) -> None:
        parts = []
        for pile in Pile:
            total, done = (piles == pile).sum(), self.session.labelled[piles == pile].sum()
            if total:
                title = pile_name(prediction, pile)
                parts.append(f"{total:,} {title}" + f" ({done:,} answered)" * bool(done))
        self.progress.setText(", ".join(parts))

    def _show_side(self, prediction: Prediction, bag: int) -> None:
        assert self._order is not None
        words = bag_words(self.session, bag, Pile(self._order.piles[bag]))
        self.name.setText(words.name)
        self.call.setText(f"{words.pile.capitalize()}: {words.prediction}")
        found = words.findings or _SUSPECT * (self.pictures.finding() is not None)
        self.found.setText("; ".join(filter(None, [found, words.answer])))
        self.pictures.update()
        if self.telling.isVisible():
            self.telling.setPlainText(telling_rows(self.session, bag))
        waiting = "This bag has no prediction yet." * (not self.session.predicted[bag])
        other = None if waiting else answering.opposite(prediction, bag)
        single = other and len(self.session.selected_bags) == 1
        self.overrule_button.setText(caption(f"It is {other} (X)" if single else "Overrule (X)"))
        tip = "Overrule the model. A number key gives any other class."
        dataset = self.session.dataset
        typed = is_typed(prediction) and dataset is not None and dataset.labels.stated[bag]
        self.accept_button.setText("Go on (Y)" if typed else "Accept (Y)")
        say = self.session.nouns.say
        enable(self.overrule_button, say(waiting or _NO_OPPOSITE * (other is None)), tip)
        tip = say("Of several bags, only the unanswered are accepted.")
        enable(self.accept_button, say(waiting), tip)

    def _words(self, row: int) -> BagWords:
        assert self._order is not None
        bag = int(self.bags[row])
        return bag_words(self.session, bag, Pile(self._order.piles[bag]))

    def _card(self, row: int) -> Card:
        session, bag, words = self.session, int(self.bags[row]), self._words(row)
        call = Line(words.prediction, muted=True)
        if session.predicted[bag]:
            call = Line(words.prediction, wording.call_line(session, bag)[0].colour, hollow=True)
        state = Line(words.pile, muted=True)
        if words.answer:
            state = Line(words.answer, words.answer_colour)
        elif self._order is not None and self._order.piles[bag] <= Pile.REJECTED:
            state = Line(words.pile, theme.current().accent, hollow=True)
        lines = (
            Line(words.name, muted=True, name=True),
            state,
            call,
            Line(words.findings, muted=True),
        )
        return Card(self.thumbnails.pixmap(bag), lines)

    def _select(self) -> None:
        if not self._following and len(rows := selected_rows(self._view.selectionModel())):
            current, self._at_the_top = self._view.currentIndex().row(), False
            self.session.select_instances([])
            bag = int(self.bags[current]) if current in rows else None
            self.session.select_bags(self.bags[rows], bag)

    def _answer(self, accepting: bool) -> None:
        session, prediction = self.session, self.session.prediction
        if session.dataset is None or prediction is None or self._order is None:
            return
        chosen, listed, piles = session.selected_bags, self.bags, self._order.piles
        bags = chosen[session.predicted[chosen]]
        if not len(bags):
            return
        # Typing shares does not move on, so the Y that follows must not take them back.
        if accepting and (len(chosen) > 1 or is_typed(prediction)):
            bags = bags[~session.dataset.labels.stated[bags]]
        if not accepting and any(answering.opposite(prediction, bag) is None for bag in bags):
            session.notice.emit(session.nouns.say(_NO_OPPOSITE))
            return
        urgent = piles <= Pile.REJECTED
        was_open, self._at_the_top = (urgent & ~session.labelled).any(), False
        answer = answering.accept if accepting else answering.overrule
        if len(bags) and not session.apply(answer(session.dataset, prediction, bags)):
            return
        places = np.flatnonzero(np.isin(listed, chosen))
        following = listed[places[-1] + 1 if len(places) else 0 :]
        # A second pass over answered bags goes through them one by one.
        unanswered = following[~session.labelled[following]]
        for bag in (unanswered if len(unanswered) else following)[:1]:
            session.set_current_bag(bag)
        if was_open and session.labelled[urgent].all():
            session.notice.emit(session.nouns.say(_DONE))
