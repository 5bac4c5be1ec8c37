"""The pictures of a bag that has several, to choose one from."""

from PySide6.QtCore import QModelIndex, QSize, Qt, Signal

from bagstudio.gui.state.session import Session
from bagstudio.gui.views.gallery.cards import PADDING, Card, CardList
from bagstudio.gui.views.gallery.thumbnails import Thumbnails

_SIDE = 48


class Filmstrip(CardList):
    chosen = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__("Images of this bag")
        self._session = session
        self.images: list[int] = []
        self.card, self.picture = self._card, QSize(_SIDE, _SIDE)
        self._thumbnails = Thumbnails(session, _SIDE, self, "image")
        self._thumbnails.changed.connect(self.repaint_cards)
        self.setWrapping(False)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(_SIDE + 2 * PADDING + 12)
        self.selectionModel().currentChanged.connect(self._choose)
        self.hide()

    def show_images(self, images: list[int], current: int = -1) -> None:
        dataset = self._session.dataset
        if images != self.images:
            self.images = images
            self.names.setStringList([dataset.sources[n].name for n in images] if dataset else [])
        self.setVisible(len(images) > 1)
        if current in images:
            self.setCurrentIndex(self.names.index(images.index(current)))

    def _card(self, row: int) -> Card:
        return Card(self._thumbnails.pixmap(self.images[row]))

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid():
            self.chosen.emit(self.images[index.row()])
