"""The tools that a drag along a recording or a text uses, and what the brush and the eraser do."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.canvas.tools import Tool
from bagstudio.gui.views.findings.review import mark
from bagstudio.gui.views.overlay.display import Display
from bagstudio.project import edits

SELECT = Tool(
    "Select", "stretch", "S", "stretch", "Drag over a stretch, then press its class's number"
)
BRUSH = Tool("Brush", "brush", "B", "stretch", "Drag over a stretch to label it")
ERASER = Tool("Eraser", "eraser", "E", "stretch", "Drag to remove your labels")


def paint_stretch(session: Session, rows: Array, adding: bool) -> None:
    if (name := session.active_class) is None:
        session.notice.emit("Add a class first: it is what the brush paints.")
    elif not len(rows):
        session.notice.emit("Nothing changed: there is no data there.")
    else:
        Display.of(session).change(labels=True)
        mark(session, rows, name, f"Label a stretch “{name}”")


def erase_stretch(session: Session, rows: Array, adding: bool) -> None:
    assert session.dataset is not None
    if np.any(session.dataset.labels.instances[rows] >= 0):
        session.apply(edits.LabelInstances(rows, None))


def brush_words(session: Session) -> str:
    name = session.active_class
    return f"Painting “{name}”" if name else "Add a class to paint with"
