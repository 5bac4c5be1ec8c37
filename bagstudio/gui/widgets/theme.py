"""The light and the dark look. Widgets choose a style through their ``role`` property."""

from dataclasses import asdict, dataclass
from functools import cache
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from bagstudio.core.files import shipped

SCHEMES = ("system", "light", "dark")


@dataclass(frozen=True, kw_only=True)
class Theme:
    """The colours of the light or the dark look.

    ``surface`` is a panel, ``raised`` a control on it, and ``canvas`` lies behind an image.
    """

    dark: bool
    window: str
    surface: str
    raised: str
    canvas: str
    border: str
    text: str
    muted: str
    accent: str
    accent_soft: str
    warning: str
    danger: str
    good: str


LIGHT = Theme(
    dark=False,
    window="#f3f4f7",
    surface="#ffffff",
    raised="#f6f7f9",
    canvas="#e6e8ed",
    border="#d7dbe2",
    text="#1c2230",
    muted="#636c7d",
    accent="#3b5bdb",
    accent_soft="#e4eafe",
    warning="#9a5b00",
    danger="#c22f2f",
    good="#1d7a46",
)
DARK = Theme(
    dark=True,
    window="#17191e",
    surface="#1f2229",
    raised="#2a2e37",
    canvas="#101216",
    border="#383d49",
    text="#e6e8ee",
    muted="#9aa2b2",
    accent="#5c7cfa",
    accent_soft="#2a3458",
    warning="#f0b45a",
    danger="#ff8585",
    good="#5fd08f",
)


class ThemeWatcher(QObject):
    """Holds the theme in use, and follows the system's while the scheme is "system"."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.theme = LIGHT
        self.scheme = ""

    def restyle(self) -> None:
        app = application()
        system_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = system_dark if self.scheme == "system" else self.scheme == "dark"
        theme = DARK if dark else LIGHT
        if theme is self.theme and app.styleSheet():
            return
        self.theme = theme
        resources = shipped("resources")
        sheet = Template((resources / "styles" / "window.qss").read_text(encoding="utf-8"))
        app.setPalette(_palette(theme))
        app.setStyleSheet(sheet.substitute(asdict(theme), styles=(resources / "styles").as_posix()))
        self.changed.emit()


def application() -> QApplication:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    return app


@cache
def watcher() -> ThemeWatcher:
    return ThemeWatcher()


def current() -> Theme:
    return watcher().theme


def apply(app: QApplication, scheme: str = "system") -> None:
    """Style the whole application; ``scheme`` is one of ``SCHEMES``."""
    if not watcher().scheme:
        app.setStyle("Fusion")
        app.styleHints().colorSchemeChanged.connect(watcher().restyle)
    watcher().scheme = scheme
    watcher().restyle()


def _palette(theme: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.raised), QColor(theme.window))
    for roles, colour in (
        ((role.Base, role.ToolTipBase), theme.surface),
        ((role.AlternateBase,), theme.raised),
        ((role.Mid,), theme.border),
        ((role.Text, role.WindowText, role.ButtonText, role.ToolTipText), theme.text),
        ((role.PlaceholderText,), theme.muted),
        ((role.Highlight, role.Link, role.LinkVisited, role.Accent), theme.accent),
        ((role.HighlightedText,), "#ffffff"),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.muted))
    return palette
