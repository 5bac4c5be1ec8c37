"""Shapes in the making."""

from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QImage, QPainter, QTransform

from bagstudio.gui.views.canvas.gestures import ShapeDraft


def test_the_corner_that_closes_a_clicked_polygon_has_a_ring():
    sketch = ShapeDraft("polygon", QPointF(20, 20), 1)
    sketch.release()
    for corner in [(80, 20), (90, 50), (80, 80), (20, 80)]:
        sketch.press(QPointF(*corner), 1)
    image = QImage(100, 100, QImage.Format.Format_RGB32)
    image.fill(QColor("black"))
    with QPainter(image) as painter:
        sketch.paint(painter, QTransform(), QColor("blue"))
    assert image.pixelColor(20, 20) == QColor("white")
