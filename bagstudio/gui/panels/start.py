"""The start page: a drop target, the recent projects and the samples."""

from functools import partial

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPainterPath, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import (
    QAbstractButton,
    QFrame,
    QGridLayout,
    QLayout,
    QScrollArea,
    QSizePolicy,
    QWidget,
)

from bagstudio.core.files import shipped
from bagstudio.core.taxonomy import ASSUMPTIONS, SCENARIOS
from bagstudio.gui import user_folder
from bagstudio.gui.actions.open import OpenActions
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.basic import button, styled
from bagstudio.gui.widgets.layouts import STRETCH, USUAL, clear, hbox, vbox
from bagstudio.gui.widgets.painting import SMOOTH
from bagstudio.gui.widgets.text import label, tooltip
from bagstudio.workflow.samples import SAMPLES, Sample

WIDTH, COLUMNS = 1200, 4
SHOWN_RECENT = 4


class SampleCard(QAbstractButton):
    def __init__(self, sample: Sample) -> None:
        super().__init__()
        self.sample = sample
        self.setText(sample.title)
        self.setToolTip(tooltip(sample.description))
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._picture = QPixmap(str(sample.picture))

    def sizeHint(self) -> QSize:
        return QSize(240, 4 * self.fontMetrics().height() + 28)

    def paintEvent(self, event: QPaintEvent) -> None:
        look, area = theme.current(), QRectF(self.rect()).adjusted(1, 1, -1, -1)
        scenario, assumed = SCENARIOS[self.sample.scenario], ASSUMPTIONS[self.sample.assumption]
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            lit = self.underMouse() or self.hasFocus()
            painter.setPen(QPen(QColor(look.accent if lit else look.border), 1))
            painter.setBrush(QColor(look.surface))
            painter.drawRoundedRect(area, 10, 10)
            area.adjust(8, 8, -6, -8)
            self._draw_picture(painter, QRectF(area.x(), area.y(), area.height(), area.height()))
            area.adjust(area.height() + 10, 0, 0, 0)
            font = self.font()
            font.setBold(True)
            painter.setFont(font)
            painter.setPen(QColor(look.text))
            painter.drawText(area, 0, self.sample.title)
            painter.setFont(self.font())
            below = area.adjusted(0, self.fontMetrics().height() + 3, 0, 0)
            painter.drawText(below, Qt.TextFlag.TextWordWrap, self.sample.question)
            painter.setPen(QColor(look.muted))
            kind = f"{scenario.id} · {assumed.title.lower()}"
            painter.drawText(area, Qt.AlignmentFlag.AlignBottom, kind)

    def _draw_picture(self, painter: QPainter, area: QRectF) -> None:
        outline = QPainterPath()
        outline.addRoundedRect(area, 7, 7)
        painter.save()
        side = min(self._picture.width(), self._picture.height())
        painter.setClipPath(outline)
        painter.drawPixmap(area, self._picture, QRectF(0, 0, side, side))
        painter.restore()


class StartPage(QScrollArea):
    def __init__(self, open_actions: OpenActions) -> None:
        super().__init__(widgetResizable=True)
        self.open_actions = open_actions
        self.cards = {name: SampleCard(sample) for name, sample in SAMPLES.items()}
        samples = QGridLayout()
        samples.setSpacing(10)
        for number, (name, card) in enumerate(self.cards.items()):
            card.clicked.connect(partial(open_actions.open_sample, name))
            samples.addWidget(card, *divmod(number, COLUMNS))
        middle = hbox((self._drop_target(), 3), (self._recent_box(), 1), spacing=10)
        content, heading = QWidget(maximumWidth=WIDTH), label("Or try a sample", "heading")
        vbox(_masthead(), middle, heading, samples, on=content, spacing=12)
        page = QWidget()
        grid = QGridLayout(page)
        grid.setContentsMargins(24, 16, 24, 16)
        grid.addWidget(content, 1, 1)
        for place, stretch in enumerate((1, 100, 1)):
            grid.setColumnStretch(place, stretch)
        grid.setRowStretch(0, 2)
        grid.setRowStretch(2, 3)
        self.setWidget(page)
        open_actions.session.project_changed.connect(self._list_recent)
        self._list_recent()

    def _drop_target(self) -> QFrame:
        frame = styled(QFrame(), "drop")
        frame.setMinimumHeight(160)
        self.open_folder = button("Open a folder…", "primary", "folder")
        self.open_file = button("Open a file…", icon="table")
        self.open_folder.clicked.connect(self.open_actions.pick_folder)
        self.open_file.clicked.connect(self.open_actions.pick_file)
        heading = label("Drop a folder or a file here", "heading")
        kinds = label(
            "Photos, slides, sound, video, sensor logs, documents and tables; a project or a model",
            "muted",
        )
        for text in (heading, kinds):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = hbox(STRETCH, self.open_folder, self.open_file, STRETCH)
        vbox(STRETCH, heading, kinds, 12, buttons, STRETCH, on=frame, margins=USUAL)
        return frame

    def _recent_box(self) -> QFrame:
        frame = styled(QFrame(), "card")
        self.recent, heading = vbox(spacing=0), label("Recent projects", "heading")
        vbox(heading, self.recent, STRETCH, on=frame, margins=(14, 12, 14, 8))
        return frame

    def _list_recent(self) -> None:
        clear(self.recent)
        paths = user_folder.recent_projects()[:SHOWN_RECENT]
        for path in paths:
            made = button(path.stem, "entry", "bags", str(path))
            made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            made.clicked.connect(partial(self.open_actions.open, path))
            self.recent.addWidget(made)
        if not paths:
            told = "None yet. Opening data makes a project, and every change is saved as you go."
            self.recent.addWidget(label(told, "muted", wrap=True))


def app_icon() -> QIcon:
    return QIcon(str(shipped("resources") / "icons" / "bagstudio.svg"))


def _masthead() -> QLayout:
    logo, motto = label(), label("Label the bag, and see the instances.", "muted")
    logo.setPixmap(app_icon().pixmap(56))
    return hbox(logo, (vbox(label("bagstudio", "title"), motto, spacing=0), 1), spacing=14)
