"""The tab of a document: its highlights, and the pointer and keys that select its passages."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QHideEvent, QKeyEvent

from bagstudio.core.answers import Answer, touched
from bagstudio.core.arrays import Array
from bagstudio.core.colours import BACKGROUND
from bagstudio.gui import wording
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.base import View
from bagstudio.gui.views.canvas.tools import ToolChoice, shortcut
from bagstudio.gui.views.document.overview import Overview
from bagstudio.gui.views.document.page import Page, PassageMarks, PassageOutline
from bagstudio.gui.views.document.script import Script
from bagstudio.gui.views.findings.review import FindingReview, add_keys
from bagstudio.gui.views.stretch_tools import (
    BRUSH,
    ERASER,
    SELECT,
    brush_words,
    erase_stretch,
    paint_stretch,
)
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.basic import rule
from bagstudio.gui.widgets.layouts import hbox, vbox
from bagstudio.gui.widgets.text import ElidedLabel
from bagstudio.media.documents.medium import Documents
from bagstudio.media.lookup import medium_of

# The overlay lies under the text, which full colour would drown.
_WASH, _SELECTION = 0.75, 0.35
_HINT = "Drag over instances, or step with the keys “,” and “.”, then press a class's number"


class DocumentView(View):
    """The tab that shows a bag's text with its highlights.

    A plain click selects no passage, because a number key then labels it in place of the bag.
    """

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.review, self.page = FindingReview.of(session), Page()
        self.overview, self.note = Overview(self.page), ElidedLabel(role="muted")
        self._bag = self._pointed = self._stepped = -1
        self.tools = ToolChoice(self.page, (SELECT, BRUSH, ERASER))
        text = hbox((self.page, 1), self.overview, spacing=0)
        column = vbox((text, 1), rule(), hbox((self.note, 1), margins=(8, 4, 8, 4)), spacing=0)
        hbox(self.tools, (column, 1), on=self, spacing=0)
        self.setFocusProxy(self.page)
        self.page.dragged.connect(self._take_drag)
        self.page.clicked.connect(self._click)
        self.page.hovered.connect(self._read_out)
        self.review.sought.connect(self._seek_finding)
        session.instance_focused.connect(self._seek_selection)
        session.instance_suggested.connect(self._seek_instance)
        session.project_changed.connect(self.tools.put_down)
        self.tools.picked.connect(self._ready_tool)
        self.follow(self.display.restyled, self.review.changed, self.tools.picked)
        self.follow(session.current_bag_changed, session.instances_changed)
        self.follow(session.active_class_changed)
        add_keys(self.page, self.review)
        for title, keys, slot in (
            ("Select the next passage", ["."], self._next),
            ("Select the previous passage", [","], self._previous),
            ("Add the next passage", [">"], self._extend),
            ("Copy the selected passages", ["Ctrl+C"], self._copy),
            ("Larger text", ["+", "="], self._enlarge),
            ("Smaller text", ["-"], self._shrink),
        ):
            shortcut(self.page, title, keys, slot)

    def forget(self) -> None:
        self._bag = self._pointed = -1
        if self.session.dataset is None:
            self.page.show_script(None)

    def hideEvent(self, event: QHideEvent) -> None:
        self.session.painting = False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and not len(self.session.selected_instances):
            self.tools.put_down()
        else:
            super().keyPressEvent(event)

    def refresh(self) -> None:
        if (script := self._script()) is None:
            return
        self.tools.offer((BRUSH, ERASER), not self.session.classless)
        self._ready_tool()
        session, display, look, rows = self.session, self.display, self.display.look, script.rows
        assert session.dataset is not None
        marks, colouring = PassageMarks(), display.over_images()
        if (look.labels or display.layer == "labels") and not session.classless:
            marks.labels = display.painted().wash(rows)
        if look.truth and session.dataset.truth is not None:
            marks.truth = display.colouring("truth").wash(rows)
        tints = marks.labels if colouring is None else colouring.wash(rows)
        if tints is not None and display.layer != "outlines":
            marks.wash = _faded(tints, _WASH * display.opacity)
        accent = np.array(QColor(theme.current().accent).getRgb(), np.uint8)
        chosen = np.isin(rows, session.selected_instances)
        marks.selected = _faded(chosen[:, None] * accent, _SELECTION)
        if not look.hidden and display.shows_findings(self._bag):
            marks.outlines = sorted(map(self._outline, range(len(self.review.found))))
        self.page.show_marks(marks)
        self.overview.show_tints(None if look.hidden else tints)
        self._read_out(self._pointed)

    def _script(self) -> Script | None:
        """Catch up with the bag on screen, if it is a document."""
        dataset, bag = self.session.dataset, self.session.current_bag
        if dataset is None or bag < 0 or not isinstance(medium_of(dataset), Documents):
            return None
        if bag != self._bag:
            self._bag, self._pointed, self._stepped = bag, -1, -1
            self.page.show_script(Script.of(dataset, bag))
        return self.page.script

    def _outline(self, number: int) -> PassageOutline:
        review, dataset, script = self.review, self.session.dataset, self.page.script
        assert dataset is not None and script is not None
        finding = review.found[number]
        places = script.places_of(touched(dataset, self._bag, finding))
        dismissed = review.answers[number] is Answer.DISMISSED
        colour = BACKGROUND if dismissed else self.session.colour(review.class_of(finding))
        return PassageOutline(places[0], places[-1], colour, number + 1, number == review.current)

    def _read_out(self, place: int) -> None:
        session, script, self._pointed = self.session, self._script(), place
        known = []
        if script is not None and place >= 0:
            known = wording.instance_lines(session, int(script.rows[place]))[1:]
        tool = self.tools.tool
        hint = session.nouns.say(_HINT) * (not session.classless) if tool is SELECT else tool.hint
        self.note.setText(" · ".join([brush_words(session)] * (tool is BRUSH) + (known or [hint])))

    def _ready_tool(self) -> None:
        self.session.painting = self.tools.tool is BRUSH and self.isVisible()

    def _take_drag(self, places: slice, adding: bool) -> None:
        if (script := self._script()) is None:
            return
        if (tool := self.tools.tool) is SELECT:
            self._select(script.rows[places], adding)
        else:
            use = paint_stretch if tool is BRUSH else erase_stretch
            use(self.session, script.rows[places], adding)

    def _select(self, rows: Array, adding: bool) -> None:
        before = self.session.selected_instances
        self.session.select_instances(np.union1d(before, rows) if adding else rows)

    def _click(self, place: int, adding: bool) -> None:
        session, script = self.session, self._script()
        if self.tools.tool is not SELECT and place >= 0:
            self._take_drag(slice(place, place + 1), adding)
        elif script is not None and adding and place >= 0:
            session.select_instances(np.setxor1d(session.selected_instances, script.rows[[place]]))
        elif not adding:
            session.select_instances([])
            for outline in self.page.marks.outlines:
                if outline.first <= place <= outline.last:
                    self.review.point_at(outline.number - 1)

    def _next(self) -> None:
        self._step(1, adding=False)

    def _previous(self) -> None:
        self._step(-1, adding=False)

    def _extend(self) -> None:
        self._step(1, adding=True)

    def _step(self, step: int, adding: bool) -> None:
        """Select the passage beside the selection or beside the last one that was stepped to, as
        a number key clears the selection. Without either, it is the first one in sight."""
        if (script := self._script()) is None:
            return
        chosen = script.places_of(self.session.selected_instances)
        seen = self.page.in_sight()
        if len(chosen):
            self._stepped = chosen[-1 if step > 0 else 0]
        going_on = len(chosen) or seen.start <= self._stepped < seen.stop
        place = self._stepped + step if going_on else self.page.first_in_sight()
        self._stepped = place = int(np.clip(place, 0, len(script.rows) - 1))
        self.tools.put_down()
        self._select(script.rows[[place]], adding)
        self.page.bring_into_view(place, place)

    def _copy(self) -> None:
        dataset, rows = self.session.dataset, np.sort(self.session.selected_instances)
        if dataset is not None and len(rows):
            QGuiApplication.clipboard().setText(
                " ".join(Documents(dataset).passages(rows).tolist())
            )

    def _enlarge(self) -> None:
        self.page.zoomIn()

    def _shrink(self) -> None:
        self.page.zoomOut()

    def _seek_finding(self) -> None:
        if self._script() is not None and self.review.current is not None:
            outline = self._outline(self.review.current)
            self.page.bring_into_view(outline.first, outline.last)

    def _seek_selection(self) -> None:
        self._seek_instance(int(self.session.selected_instances[0]))

    def _seek_instance(self, row: int) -> None:
        if (script := self._script()) is not None:
            for place in script.places_of(np.array([row])).tolist():
                self._stepped = place - 1
                self.page.bring_into_view(place, place)


def _faded(tints: Array, opacity: float) -> Array:
    return np.asarray(tints * np.array([1, 1, 1, opacity]), np.uint8)
