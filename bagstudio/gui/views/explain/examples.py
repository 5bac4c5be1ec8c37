"""An instance's picture or text, with those of the labelled examples that are most like it."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QListView, QListWidget, QListWidgetItem, QWidget

from bagstudio.evaluate.explain.reasons import Reasons
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.gallery.thumbnails import Thumbnails
from bagstudio.gui.widgets.basic import named, styled
from bagstudio.gui.widgets.layouts import vbox
from bagstudio.gui.widgets.text import label, tooltip
from bagstudio.media.lookup import medium_of

_SIDE = 116
_ROW = Qt.ItemDataRole.UserRole


class ExampleCards(QWidget):
    chosen = Signal(int)
    """The position of an instance that the user wants to see in its place."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.title, self.hint = label(role="heading", wrap=True), label(role="muted", wrap=True)
        self.cards = styled(named(QListWidget(), "The most similar labelled examples"), "flat")
        self._session, self._pictured = session, True
        self.cards.setResizeMode(QListView.ResizeMode.Adjust)
        self.cards.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.cards.setIconSize(QSize(_SIDE, _SIDE))
        self._card = QSize(_SIDE + 24, _SIDE + 3 * self.fontMetrics().lineSpacing() + 14)
        self.cards.itemActivated.connect(self._choose)
        self._thumbnails = Thumbnails(session, _SIDE, self, "instance")
        self._thumbnails.changed.connect(self._add_pictures)
        vbox(self.title, self.hint, (self.cards, 1), on=self, spacing=4, margins=(16, 10, 8, 0))

    def show_reasons(self, reasons: Reasons) -> None:
        assert self._session.dataset is not None
        medium = medium_of(self._session.dataset)
        self._arrange(medium.is_pictured)
        self.title.setText(reasons.title)
        self.hint.setText(
            "The most similar labelled examples. Double-click one to see it in its place."
            if reasons.similar
            else medium.nouns.say("Label other bags to see which of them are like this.")
        )
        self.cards.clear()
        own = medium.nouns.say("This instance")
        self._add(reasons.row, [own], medium.quote(reasons.row), reasons.title)
        for example in reasons.similar:
            whose = "bag: " * example.of_bag
            lines = [f"{whose}{example.label}", example.bag, f"similarity {example.similarity:.2f}"]
            tip = f"{example.bag}: {example.words}"
            self._add(example.row, lines, medium.quote(example.row), tip)
        self._add_pictures()

    def _arrange(self, pictured: bool) -> None:
        """Pictures stand side by side, and passages below each other."""
        self._pictured, modes = pictured, QListView.ViewMode
        self.cards.setViewMode(modes.IconMode if pictured else modes.ListMode)
        self.cards.setMovement(QListView.Movement.Static)
        self.cards.setGridSize(self._card if pictured else QSize())
        self.cards.setSpacing(0 if pictured else 4)
        self.cards.setWordWrap(not pictured)

    def _add(self, row: int, lines: list[str], quote: str, tip: str) -> None:
        text = "\n".join(lines) if self._pictured else f"{' · '.join(lines)}\n{quote}"
        item = QListWidgetItem(text, self.cards)
        item.setData(_ROW, row)
        item.setToolTip(tooltip(tip))
        if self._pictured:
            item.setSizeHint(self._card)

    def _add_pictures(self) -> None:
        for item in map(self.cards.item, range(self.cards.count() * self._pictured)):
            if item.icon().isNull() and (pixmap := self._thumbnails.pixmap(item.data(_ROW))):
                item.setIcon(QIcon(pixmap))

    def _choose(self, item: QListWidgetItem) -> None:
        self.chosen.emit(item.data(_ROW))
