"""Shapes on a picture as labels."""

from collections.abc import Sequence
from dataclasses import replace

from bagstudio.core.shapes import Shape
from bagstudio.gui.state.session import Session
from bagstudio.project import edits


def mark(
    session: Session, image: int, shapes: Sequence[Shape], title: str, settles: bool = False
) -> bool:
    """Label what the shapes cover, as one step of undo.

    Where one instance of a class gives a bag that class, the bag's label follows the marks.
    """
    follows = session.resolved_settings().assumption == "at-least-one" and session.background
    if follows:
        return session.apply(replace(edits.Mark(image, shapes, settles), title=title))
    return session.apply(edits.Together([edits.AddShape(image, shape) for shape in shapes], title))
