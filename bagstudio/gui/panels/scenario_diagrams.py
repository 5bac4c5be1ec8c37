"""Little pictures of the scenarios and assumptions, after Figure 1 of Cheplygina, Tax and Loog.

A dot is an instance and an outline a bag. Whatever has a colour has a label.
"""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from bagstudio.core.colours import PALETTE
from bagstudio.core.taxonomy import Scenario
from bagstudio.gui.widgets import theme

# A bag is its own letter, a colon, and its instances' letters. "." has no label, and a bag
# marked " " has no outline.
_COLOURS = {"a": PALETTE[0], "b": PALETTE[1], "c": PALETTE[2]}
_SIDES = {"instances": (" :aba", " :bab"), "bags": ("a:...", "b:...")}
_ASSUMED = {
    "independent": (" :abbab", " :babba"),
    "neighbours": (" :aaaaa", " :bbbbb"),
    "none": ("a:.....", "b:....."),
    "concepts": ("a:.a.c.", "b:.a..."),
    "at-least-one": ("a:bbabb", "b:bbbbb"),
    "fraction": ("a:aabab", "b:bbabb"),
    "all-same": ("a:aaaaa", "b:bbbbb"),
    "proportions": (".:aabbb", ".:aaaab"),
    "each-once": (".:abc", ".:ca"),
}
_PLACES = {
    2: ((0.34, 0.38), (0.66, 0.62)),
    3: ((0.32, 0.3), (0.7, 0.48), (0.38, 0.73)),
    5: ((0.22, 0.42), (0.43, 0.2), (0.53, 0.52), (0.41, 0.8), (0.79, 0.36)),
}


def draw_scenario(painter: QPainter, area: QRectF, scenario: Scenario) -> None:
    """What is labelled for training, an arrow, and what gets a label afterwards."""
    width = area.width() * 0.41
    _draw_bags(
        painter, QRectF(area.x(), area.y(), width, area.height()), _SIDES[scenario.trains_on]
    )
    right = QRectF(area.right() - width, area.y(), width, area.height())
    _draw_bags(painter, right, _SIDES[scenario.predicts])
    tip, reach = area.center() + QPointF(area.width() * 0.05, 0), area.width() * 0.1
    painter.setPen(QPen(QColor(theme.current().muted), 1.2, c=Qt.PenCapStyle.RoundCap))
    for tail in (QPointF(reach, 0), QPointF(3, 3), QPointF(3, -3)):
        painter.drawLine(QLineF(tip - tail, tip))


def draw_assumption(painter: QPainter, area: QRectF, assumption: str) -> None:
    bags = _ASSUMED[assumption]
    if assumption == "proportions":
        for frame, bag in zip(_frames(area, 2), bags, strict=True):
            bar = QRectF(frame.x() + 3, frame.bottom() - 4, frame.width() - 6, 4)
            painter.fillRect(bar, QColor(_COLOURS["b"]))
            bar.setWidth(bar.width() * bag.count("a") / 5)
            painter.fillRect(bar, QColor(_COLOURS["a"]))
        area = area.adjusted(0, 0, 0, -7)
    _draw_bags(painter, area, bags, linked=assumption == "neighbours")


def _frames(area: QRectF, number: int) -> list[QRectF]:
    step = area.width() / number
    return [
        QRectF(area.x() + place * step + 1.5, area.y() + 1, step - 3, area.height() - 2)
        for place in range(number)
    ]


def _draw_bags(
    painter: QPainter, area: QRectF, bags: tuple[str, ...], linked: bool = False
) -> None:
    plain = theme.current().muted
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for frame, bag in zip(_frames(area, len(bags)), bags, strict=True):
        own, instances = bag.split(":")
        if own != " ":
            colour = QColor(_COLOURS.get(own, plain))
            painter.setPen(QPen(colour, 1.5))
            colour.setAlpha(36 if own in _COLOURS else 0)
            painter.setBrush(colour)
            painter.drawRoundedRect(frame, frame.width() / 3, frame.width() / 3)
        points = [
            frame.topLeft() + QPointF(x * frame.width(), y * frame.height())
            for x, y in _PLACES[len(instances)]
        ]
        painter.setPen(QPen(QColor(plain), 1))
        for point in points if linked else ():
            painter.drawLine(QLineF(points[2], point))
        painter.setPen(Qt.PenStyle.NoPen)
        radius = min(frame.width(), frame.height()) * (0.13 if len(points) < 5 else 0.1)
        for point, letter in zip(points, instances, strict=True):
            painter.setBrush(QColor(_COLOURS.get(letter, plain)))
            painter.drawEllipse(point, radius, radius)
