"""Many things at a glance: the bags with their overlays, or each class's top instances."""

from functools import partial
from itertools import groupby

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QModelIndex, QSize, Signal
from PySide6.QtWidgets import QButtonGroup, QListView, QStackedWidget

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.colours import BACKGROUND
from bagstudio.core.contents import contents
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import BagstudioError
from bagstudio.core.prediction import Prediction
from bagstudio.gui import wording
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.base import View
from bagstudio.gui.views.gallery.cards import Card, CardList
from bagstudio.gui.views.gallery.portraits import Subject
from bagstudio.gui.views.gallery.thumbnails import Thumbnails
from bagstudio.gui.views.loader import Loader
from bagstudio.gui.views.table.ranges import selected_rows, selection_of
from bagstudio.gui.views.table.widths import LONG
from bagstudio.gui.widgets.basic import button
from bagstudio.gui.widgets.layouts import hbox, vbox
from bagstudio.gui.widgets.painting import Line, wrapped
from bagstudio.gui.widgets.text import ElidedLabel
from bagstudio.media.lookup import medium_of

_WIDTH, _HEIGHT = 118, 90
_TOP_WIDTH = 100
_ROW_WIDTH, _PROSE_WIDTH = 216, 330
_CELLS, _PROSE_LINES = 6, 6
_Ranked = tuple[list[tuple[int, int]], list[list[str]]]
_ENDS = ("Highest values", "Lowest values")
_HINTS = (
    "Select bags, then label them with the number keys. A double click opens one.",
    "What the model has learned. A click goes to the instance.",
)


class Gallery(View):
    opened = Signal()
    """The user wants a closer look at the bag on screen."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.bags, self.top = BagCards(session), TopCards(session)
        self.bags.cards.activated.connect(self.opened)
        self.pages, self.buttons = QStackedWidget(), QButtonGroup(self)
        self._hint = ElidedLabel(_HINTS[0], "muted")
        for number, (title, page) in enumerate([("Bags", self.bags), ("Top instances", self.top)]):
            choice = button(title, "flat")
            choice.setCheckable(True)
            choice.setChecked(number == 0)
            self.buttons.addButton(choice, number)
            self.pages.addWidget(page)
        bar = hbox(*self.buttons.buttons(), 8, (self._hint, 1), margins=(6, 4, 6, 2))
        self.buttons.idToggled.connect(self.outdate)
        vbox(bar, (self.pages, 1), on=self, spacing=2)
        self.setFocusProxy(self.bags.cards)

    def refresh(self) -> None:
        self.pages.setCurrentIndex(self.buttons.checkedId())
        self._hint.setText(_HINTS[self.buttons.checkedId()])


class _CardView(View):
    def __init__(self, session: Session, name: str, subject: Subject, side: int) -> None:
        super().__init__(session)
        self.cards = CardList(name)
        self.cards.card = self.card
        vbox(self.cards, on=self, margins=(4, 0, 0, 0))
        self.thumbnails = Thumbnails(session, side, self, subject)
        self.thumbnails.changed.connect(self.cards.repaint_cards)

    def card(self, row: int) -> Card:
        raise NotImplementedError


class BagCards(_CardView):
    """The bags of the list, in its order and with its selection."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Gallery of bags", "bag", _WIDTH)
        self._listed: Array | None = None
        self._following = False
        cards = self.cards
        cards.picture, cards.lines = QSize(_WIDTH, _HEIGHT), 2
        cards.empty = "No bag matches the filter of the list."
        cards.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        cards.setSelectionRectVisible(True)
        cards.selectionModel().selectionChanged.connect(self._select)
        self.follow(session.listing_changed, session.selection_changed, session.evaluation_changed)
        self.follow(session.current_bag_changed)

    def forget(self) -> None:
        self._listed = None
        self.cards.names.setStringList([])

    def refresh(self) -> None:
        session, cards = self.session, self.cards
        if session.dataset is None:
            return
        self._following, listed = True, session.listed_bags
        if cards.lines != (lines := 2 if session.prediction is None else 4):
            cards.lines = lines
            cards.doItemsLayout()
        if listed is not self._listed:
            self._listed, names = listed, session.dataset.bag_names
            cards.names.setStringList([names[bag] for bag in listed.tolist()])
        chosen, flags = cards.selectionModel(), QItemSelectionModel.SelectionFlag
        wanted = np.flatnonzero(np.isin(listed, session.selected_bags))
        if not np.array_equal(wanted, selected_rows(chosen)):
            chosen.select(selection_of(cards.names, wanted), flags.ClearAndSelect)
        for row in np.flatnonzero(listed == session.current_bag).tolist():
            chosen.setCurrentIndex(cards.names.index(row), flags.NoUpdate)
        self._following = False
        cards.repaint_cards()

    def card(self, row: int) -> Card:
        session, dataset = self.session, self.session.dataset
        assert dataset is not None and self._listed is not None
        bag = int(self._listed[row])
        lines = [Line(dataset.bag_names[bag], muted=True, name=True), Line("no label", muted=True)]
        if label := wording.bag_label(dataset, bag):
            lines[1] = Line(label, wording.AMOUNT)
            if np.isnan(dataset.labels.numbers[bag]):
                weights = dataset.labels.weights(bag)
                main = max(weights, key=lambda name: (name != session.background, weights[name]))
                lines[1] = Line(label, session.colour(main))
        elif wording.labelled_instances(dataset, bag):
            lines[1] = Line("instance labels", muted=True)
        if session.predicted[bag]:
            line, sureness = wording.call_line(session, bag)
            lines += [line, Line(sureness, muted=True)]
        return Card(self.thumbnails.pixmap(bag), tuple(lines))

    def _select(self, added: QItemSelection) -> None:
        if self._following or self._listed is None:
            return
        rows, current = selected_rows(self.cards.selectionModel()), self.cards.currentIndex().row()
        self.session.select_instances([])
        bag = int(self._listed[current]) if current in rows else None
        self.session.select_bags(self._listed[rows], bag)


class TopCards(_CardView):
    """Cards of the instances that rank highest for each class.

    ``items`` holds (class, row of the dataset), with a row of -1 for the class's heading.
    Under amounts, the highest and the lowest values stand for the classes 0 and 1.
    """

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Top instances of each class", "instance", 80)
        self.items: list[tuple[int, int]] = []
        self._cells: list[list[str]] = []
        self._ranked: Prediction | None = None
        self._asked: Prediction | None = None
        self.cards.setUniformItemSizes(False)
        self.cards.clicked.connect(self._go)
        self.cards.activated.connect(self._go)
        self._loader = Loader(self, limit=1)
        self._loader.done.connect(self._receive)

    def forget(self) -> None:
        self.items, self._ranked, self._asked = [], None, None
        self.cards.names.setStringList([])

    def refresh(self) -> None:
        dataset, prediction = self.session.dataset, self.session.prediction
        self.cards.repaint_cards()
        if dataset is None or prediction is None or _ranked_by(prediction) is None:
            self.cards.empty = wording.no_heatmap(prediction)
            self.forget()
        elif not self._asked or _ranked_by(self._asked) is not _ranked_by(prediction):
            self._asked, self.cards.empty = prediction, ""
            self._loader.ask(prediction, partial(_with_contents, dataset, prediction))

    def card(self, row: int) -> Card:
        dataset, prediction, (code, instance) = self.session.dataset, self._ranked, self.items[row]
        assert dataset is not None and prediction is not None
        if (amounts := wording.instance_amounts(prediction)) and amounts.instances is not None:
            heading, colour = _ENDS[code], (wording.AMOUNT, BACKGROUND)[code]
            value = wording.instance_amount(amounts, np.nan_to_num(amounts.instances[instance]))
        else:
            name = prediction.classes[code]
            heading, colour = f"Most like “{name}”", self.session.colour(name)
            value = wording.instance_value(prediction, instance, code)
        if instance < 0:
            return Card(None, (Line(heading, colour),))
        first, bag = Line(value, colour, hollow=True), dataset.bags.bag_of[instance]
        if medium_of(dataset).is_pictured:
            where = Line(dataset.bag_names[bag], muted=True, name=True)
            return Card(self.thumbnails.pixmap(instance), (first, where))
        where = Line(wording.instance_title(dataset, instance), muted=True, name=True)
        return Card(None, (first, where, *map(Line, self._cells[row])), framed=True)

    def _receive(self, prediction: Prediction, ranked: _Ranked | BagstudioError) -> None:
        dataset, cards = self.session.dataset, self.cards
        if prediction is not self._asked or dataset is None:
            return
        if isinstance(ranked, BagstudioError):
            cards.empty = str(ranked)
            return
        items, held = ranked
        prose = any(len(line) > 2 * LONG for lines in held for line in lines)
        width, metrics = _PROSE_WIDTH if prose else _ROW_WIDTH, cards.fontMetrics()
        self._cells = [
            [
                part
                for line in lines
                for part in wrapped(metrics, line, width, _PROSE_LINES if len(line) > LONG else 1)
            ]
            for lines in held
        ]
        self.items, self._ranked = items, prediction
        cards.headings = {place for place, (_, row) in enumerate(items) if row < 0}
        pictures = medium_of(dataset).is_pictured
        cards.picture = QSize(_TOP_WIDTH - 12, 80) if pictures else QSize(width, 0)
        cards.lines = 2 + max(map(len, self._cells), default=0)
        names, bag_of = dataset.bag_names, dataset.bags.bag_of
        classes = _ENDS if wording.instance_amounts(prediction) else prediction.classes
        cards.names.setStringList(
            [
                classes[code] + ("" if row < 0 else f" in {names[bag_of[row]]}")
                for code, row in items
            ]
        )

    def _go(self, index: QModelIndex) -> None:
        if (row := self.items[index.row()][1]) >= 0:
            self.session.focus_instance(row)


def _ranked_by(prediction: Prediction) -> Array | None:
    amounts = wording.instance_amounts(prediction)
    return amounts.instances if amounts else prediction.instance_values


def _with_contents(dataset: Dataset, prediction: Prediction) -> _Ranked:
    """The ``top_instances``, and the lines that say what each holds, unless a picture does."""
    items = top_instances(dataset.bags, prediction)
    if (medium := medium_of(dataset)).is_pictured:
        return items, []
    if medium.has_places:
        return items, [[medium.quote(row)] * (row >= 0) for _, row in items]
    lines: list[list[str]] = []
    for _, group in groupby(items, key=lambda item: item[0]):
        rows = np.array([row for _, row in group][1:], int)
        lines.append([])
        if len(rows):
            lines += map(contents(dataset, rows, _CELLS).lines, range(len(rows)))
    return items, lines


def top_instances(bags: Bags, prediction: Prediction) -> list[tuple[int, int]]:
    """For each class a heading, then its highest instances: one a bag while there are bags, since
    neighbouring tiles would only repeat each other. The background comes last."""
    ranks = _ranked_by(prediction)
    assert ranks is not None
    if ranks.ndim == 1:
        ranks = np.stack([ranks - np.nanmin(ranks), np.nanmax(ranks) - ranks], axis=1)
    codes = sorted(range(ranks.shape[1]), key=lambda c: c == prediction.background_code)
    if prediction.instance_output == "score":
        codes = [code for code in codes if code != prediction.background_code]
    wanted, items = 24 if len(codes) <= 2 else 12, []
    for code in codes:
        values = np.nan_to_num(ranks[:, code], nan=-1)
        found: list[int] = []
        while len(found) < wanted and (values >= 0).any():
            best = bags.argmax(values)
            best = best[np.argsort(-values[best], kind="stable")][: wanted - len(found)]
            # A bag with nothing of the class must not push out a good second of another bag.
            best = best[values[best] >= max(values[best[0]] / 2, 0)]
            found += best.tolist()
            values[best] = -1
        found.sort(key=ranks[:, code].__getitem__, reverse=True)
        items += [(code, -1), *((code, row) for row in found)]
    return items
