"""How the window draws a bag or an instance small. Each medium names its kind of ``Portraits``."""

from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.findings import Finding
from bagstudio.gui.views.image.pictures import waffle
from bagstudio.gui.views.overlay.display import Display
from bagstudio.gui.views.overlay.outlines import Outlined
from bagstudio.media.lookup import medium_of

Subject = Literal["bag", "image", "instance"]
#: Work for another thread. It gives RGB or RGBA, and what would save time when it is drawn again.
Job = Callable[[], tuple[Array, Any]]


class Sitting(NamedTuple):
    """What is to be drawn, ``side`` pixels wide. ``kept`` is from the last job for it, or None.

    With ``outlines_only``, findings take the place of whichever layer the user has chosen.
    """

    subject: Subject
    number: int
    side: int
    outlines_only: bool
    kept: Any


class Portraits:
    """A bag as a square for each of its instances, which suits those that have no look."""

    def __init__(self, display: Display, dataset: Dataset) -> None:
        self.display, self.dataset = display, dataset

    @staticmethod
    def of(display: Display, dataset: Dataset) -> "Portraits":
        kind: type[Portraits] = resolve_name(medium_of(dataset).portraits)
        return kind(display, dataset)

    def job(self, sitting: Sitting) -> Job:
        rows = self.dataset.bags.rows(sitting.number)
        return partial(unkept, waffle, self.display.colouring(), rows, sitting.side)

    def close_up(self, finding: Finding, outlined: Outlined | None, side: int) -> Job | None:
        """A finding with its surroundings, if that can be drawn."""
        return None


def unkept(draw: Callable[..., Array], *arguments: Any) -> tuple[Array, None]:
    return draw(*arguments), None
