"""The column of tools beside a canvas."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QToolBar, QWidget

from bagstudio.gui.views.canvas.canvas import Canvas
from bagstudio.gui.views.canvas.gestures import Gesture
from bagstudio.gui.widgets.icons import give_icon
from bagstudio.gui.widgets.text import tooltip


@dataclass(frozen=True)
class Tool:
    """One without an ``icon`` has no button: it is picked by its key or by a dialog."""

    title: str
    icon: str
    key: str
    gesture: Gesture | None
    hint: str


MOVE = Tool("Move", "hand", "V", None, "Drag to pan, scroll to zoom, Ctrl+click to select")
LASSO = Tool("Lasso", "lasso", "S", "polygon", "Drag around instances to select; Shift adds")
POINT = Tool("Point", "point", "C", "point", "One click on it is a label")
BRUSH = Tool("Brush", "brush", "B", "stroke", "Drag to paint; [ and ] change the size")
POLYGON = Tool("Polygon", "polygon", "P", "polygon", "Click the corners; a double click closes")
ERASER = Tool("Eraser", "eraser", "E", "stroke", "Drag to remove your labels")
BAG_RECTANGLE = Tool(
    "Make a bag from a rectangle", "bag-rectangle", "M", "rectangle", "Drag over the new bag"
)
BAG_POLYGON = Tool("Make a bag from a polygon", "bag-polygon", "Shift+M", "polygon", POLYGON.hint)
SCALE_LINE = Tool(
    "Set the scale from a line", "", "U", "line", "Click both ends of something of known length"
)
REGION_RECTANGLE = Tool(
    "Search a rectangle", "", "R", "rectangle", "Drag over the part to search in every photo"
)
REGION_POLYGON = Tool(
    "Search a polygon", "", "Shift+R", "polygon", "Click around the part to search; Enter closes"
)
REGION_HOLE = Tool(
    "Leave out of the search",
    "",
    "Alt+R",
    "polygon",
    "Click around what to leave out; Enter closes",
)


def shortcut(owner: QWidget, title: str, keys: Sequence[str], slot: Callable[[], None]) -> QAction:
    """An action whose keys work anywhere in the window while its owner is on screen."""
    action = QAction(title, owner)
    action.setShortcuts([QKeySequence(key) for key in keys])
    action.setToolTip(tooltip(f"{title} ({keys[0]})"))
    action.triggered.connect(slot)
    owner.addAction(action)
    return action


class ToolChoice(QToolBar):
    """One tool is on at a time. The keys work while ``surface``, on which they act, is shown."""

    picked = Signal()

    def __init__(self, surface: QWidget, tools: Sequence[Tool]) -> None:
        super().__init__(orientation=Qt.Orientation.Vertical, iconSize=QSize(18, 18))
        self.setAccessibleName("Tools")
        self.setProperty("role", "tools")
        self._surface, self.tool = surface, tools[0]
        self.choices: dict[Tool, QAction] = {}
        group = QActionGroup(self)
        for tool in tools:
            # A column too short for its buttons hides the last ones, but not the surface's keys.
            action = self.choices[tool] = shortcut(surface, tool.title, [tool.key], self._pick)
            action.setToolTip(tooltip(f"{tool.title} ({tool.key})\n{tool.hint}"))
            action.setCheckable(True)
            group.addAction(action)
            if tool.icon:
                self.add_button(action, tool.icon)
        self.choices[self.tool].setChecked(True)

    def add_button(self, action: QAction, icon: str) -> None:
        give_icon(action, icon)
        self.addAction(action)
        button = self.widgetForAction(action)
        button.setAccessibleName(action.text())
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def pick(self, tool: Tool) -> None:
        self.choices[tool].trigger()
        self._surface.setFocus()

    def put_down(self) -> None:
        """Go back to the first tool."""
        next(iter(self.choices.values())).trigger()

    def offer(self, tools: Sequence[Tool], offered: bool) -> None:
        """Show or hide some tools. One that is hidden while it is on is put down."""
        for tool in tools:
            self.choices[tool].setVisible(offered)
        if not self.choices[self.tool].isVisible():
            self.put_down()

    def _pick(self) -> None:
        self.tool = next(tool for tool, action in self.choices.items() if action.isChecked())
        self.picked.emit()


class ToolColumn(ToolChoice):
    """The tools of a canvas, each of which sets its gesture, and its keys to zoom."""

    def __init__(self, canvas: Canvas, tools: Sequence[Tool]) -> None:
        super().__init__(canvas, tools)
        self.canvas = canvas
        self.picked.connect(self._set_gesture)
        self.add_button(shortcut(canvas, "Show all", ["F"], canvas.box.fit), "fit")
        shortcut(canvas, "Zoom in", ["+", "="], self._zoom_in)
        shortcut(canvas, "Zoom out", ["-"], self._zoom_out)

    def _set_gesture(self) -> None:
        self.canvas.set_gesture(self.tool.gesture)

    def _zoom_in(self) -> None:
        self.canvas.box.scaleBy((1 / 1.5, 1 / 1.5))

    def _zoom_out(self) -> None:
        self.canvas.box.scaleBy((1.5, 1.5))
