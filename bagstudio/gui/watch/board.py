"""The latest file with its verdict and findings, the running totals, and the files before it."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from bagstudio.core.words import percent
from bagstudio.gui.watch.jobs import Shown
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.basic import button, heading_row, named, plain_list, rule, styled
from bagstudio.gui.widgets.layouts import hbox, vbox
from bagstudio.gui.widgets.painting import paint_message
from bagstudio.gui.widgets.text import ElidedLabel, label, show_text
from bagstudio.workflow.watch.totals import Totals

MOST_RECENT = 100
_MOST_CLASSES = 6
_SHOWN = Qt.ItemDataRole.UserRole


class PictureView(QWidget):
    """A picture that fills the room it has, or else passages, or else a sentence."""

    def __init__(self) -> None:
        super().__init__()
        self.image, self.passages, self.message = QImage(), "", "The latest file appears here."

    def show_picture(self, jpeg: bytes, passages: str, message: str) -> None:
        self.image, self.passages, self.message = QImage.fromData(jpeg), passages, message
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.current().canvas))
            if self.passages:
                font = self.font()
                font.setPointSizeF(1.4 * font.pointSizeF())
                painter.setFont(font)
                painter.setPen(QColor(theme.current().text))
                area = self.rect().adjusted(32, 24, -32, -24)
                painter.drawText(area, Qt.TextFlag.TextWordWrap, self.passages)
                return
            if self.image.isNull():
                paint_message(painter, self.rect(), self.message)
                return
            place = QRect(self.rect())
            place.setSize(self.image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
            place.moveCenter(self.rect().center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(place, self.image)


class Board(QWidget):
    """Shows the verdicts of a watched folder as they come.

    It follows the latest file, unless the user has picked an earlier one from the list.
    """

    def __init__(self) -> None:
        super().__init__()
        self.shown: Shown | None = None
        self.picture = named(PictureView(), "The picture with its findings")
        self.verdict = label("No file yet", "title", wrap=True)
        self.file = ElidedLabel(role="muted")
        self.detail = label(role="warning", wrap=True)
        self.rows = _list("The findings or bags of this file", [], 0)
        self.total_names, self.total_counts = label(), label()
        self.total_counts.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.recent = _list("The latest files", ["Time", "File", "Verdict"], 1)
        self.recent.itemSelectionChanged.connect(self._show_current)
        self.latest = button("Back to the latest", "flat")
        self.latest.clicked.connect(self.recent.clearSelection)
        side = styled(QFrame(), "panel")
        side.setFixedWidth(400)
        vbox(
            *(self.verdict, self.file, self.detail, (self.rows, 2), rule()),
            *(heading_row("Totals"), hbox((self.total_names, 1), self.total_counts), rule()),
            *(heading_row("Latest files", self.latest), (self.recent, 3)),
            on=side,
            spacing=6,
            margins=(14, 12, 14, 12),
        )
        hbox((self.picture, 1), side, on=self, spacing=0)
        theme.watcher().changed.connect(self._recolour)
        self.clear()

    def clear(self) -> None:
        self.recent.clear()
        self._show_current()
        self.set_totals(Totals())

    def add(self, shown: Shown) -> None:
        item = QTreeWidgetItem([shown.time, shown.file, shown.verdict])
        item.setData(0, _SHOWN, shown)
        item.setForeground(2, QColor(_colour(shown.tone)))
        self.recent.insertTopLevelItem(0, item)
        if (oldest := self.recent.topLevelItem(MOST_RECENT)) is not None:
            # The file that the user is looking at stays.
            self.recent.takeTopLevelItem(MOST_RECENT - oldest.isSelected())
        self._show_current()

    def set_totals(self, totals: Totals) -> None:
        bags = sum(totals.verdicts.values())
        verdicts = sorted(totals.verdicts.items(), key=lambda pair: -pair[1])[:_MOST_CLASSES]
        rows = [("Files judged", f"{totals.judged:,}")]
        rows += [(f"    {name[:30]}", f"{n:,} ({percent(n / bags)})") for name, n in verdicts]
        others = {
            "Findings": totals.findings,
            "Unlike the training data": totals.unusual,
            "Not judged": totals.failed,
        }
        rows += [(name, f"{count:,}") for name, count in others.items() if count]
        self.total_names.setText("\n".join(name.replace("\n", " ") for name, _ in rows))
        self.total_counts.setText("\n".join(count for _, count in rows))

    def _show_current(self) -> None:
        picked = self.recent.selectedItems()
        self.latest.setVisible(bool(picked))
        item = picked[0] if picked else self.recent.topLevelItem(0)
        shown = item.data(0, _SHOWN) if item else Shown("", "", "No file yet")
        if shown == self.shown:
            return
        self.shown = shown
        self.verdict.setText(shown.verdict)
        self.verdict.setStyleSheet(f"color: {_colour(shown.tone)}; font-size: 28px")
        self.file.setText(f"{shown.file}, at {shown.time}" if shown.file else "")
        show_text(self.detail, shown.detail)
        instead = shown.file or "The latest file appears here."
        self.picture.show_picture(shown.picture, shown.passages, instead)
        self.rows.clear()
        self.rows.setColumnCount(len(shown.headings))
        self.rows.setHeaderLabels(list(shown.headings))
        self.rows.addTopLevelItems([QTreeWidgetItem(list(row)) for row in shown.rows])
        _stretch(self.rows, 0)

    def _recolour(self) -> None:
        for row in range(self.recent.topLevelItemCount()):
            if (item := self.recent.topLevelItem(row)) is not None:
                item.setForeground(2, QColor(_colour(item.data(0, _SHOWN).tone)))
        self.shown = None
        self._show_current()


def _list(name: str, headings: list[str], wide: int) -> QTreeWidget:
    rows = styled(plain_list(name, headings), "flat")
    rows.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    rows.setMinimumHeight(56)
    _stretch(rows, wide)
    return rows


def _stretch(rows: QTreeWidget, wide: int) -> None:
    header = rows.header()
    header.setStretchLastSection(False)
    header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    if wide < header.count():
        header.setSectionResizeMode(wide, QHeaderView.ResizeMode.Stretch)


def _colour(tone: str) -> str:
    look = theme.current()
    return {"good": look.good, "error": look.danger, "warning": look.warning}.get(tone, look.text)
