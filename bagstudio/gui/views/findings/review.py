"""The findings of the bag on screen, and the one that a key would confirm or dismiss."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from bagstudio.core.answers import Answer, answers_to, core_of, members_of, touched
from bagstudio.core.arrays import Array
from bagstudio.core.findings import Finding, Findings
from bagstudio.gui.state.session import Session
from bagstudio.gui.state.shared import SharedState
from bagstudio.gui.views.canvas.tools import shortcut
from bagstudio.project import edits

_ALL_ANSWERED = "Every finding is answered. To look for misses, order the bags by Least sure first."


def mark(session: Session, rows: Array, name: str, title: str) -> bool:
    """Label instances. Where one of them gives a bag its class, the bag's label follows."""
    follows = session.resolved_settings().assumption == "at-least-one" and session.background
    edit = edits.Mark(rows, name) if follows else edits.LabelInstances(rows, name)
    return session.apply(replace(edit, title=title))


class FindingReview(SharedState):
    """One state that the list and the picture share.

    Attributes
    ----------
    found, answers : the findings of the bag on screen, the likeliest first, and what the labels
        say of each.
    current : the position of the one in turn, or None. It follows its place when a new model comes.
    close_up : whether the user chose one, so that each one in turn is zoomed in on.
    """

    changed = Signal()
    sought = Signal()
    """The current finding is to be brought into view."""
    lost = Signal()
    """A new model no longer finds the one that was zoomed in on."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.found: list[Finding] = []
        self.answers: list[Answer] = []
        self.current: int | None = None
        self.close_up = False
        self._bag = -1
        self._arriving = False
        session.closing.connect(self._let_go)
        session.dataset_changed.connect(self._forget)
        session.current_bag_changed.connect(self._refresh)
        session.labels_changed.connect(self._refresh)
        session.prediction_changed.connect(self._refresh)
        self._refresh()

    @property
    def findings(self) -> Findings | None:
        """Those of all bags."""
        prediction = self.session.prediction
        return None if prediction is None else prediction.findings

    @property
    def finding(self) -> Finding | None:
        return None if self.current is None else self.found[self.current]

    def class_of(self, finding: Finding) -> str:
        assert self.session.prediction is not None
        return self.session.prediction.classes[finding.code]

    def choose(self, number: int) -> None:
        self.current, self.close_up = number, True
        self.changed.emit()
        self.sought.emit()

    def point_at(self, number: int) -> None:
        """Put a finding in turn that is on screen already."""
        self.current = number
        self.changed.emit()

    def next(self) -> None:
        """Look closely at the finding in turn or, if that is done, at the one after it."""
        following = 0 if self.current is None else self.current + self.close_up
        if following < len(self.found):
            self.choose(following)
        elif (bag := self._next_bag(1, only_open=False)) is not None:
            self._go_to(bag, close_up=True)

    def previous(self) -> None:
        if self.current:
            self.choose(self.current - 1)
        elif (bag := self._next_bag(-1, only_open=False)) is not None:
            self._go_to(bag, close_up=True)
            if self.found:
                self.choose(len(self.found) - 1)

    def confirm(self) -> None:
        self._answer(True)

    def dismiss(self) -> None:
        self._answer(False)

    def _answer(self, real: bool) -> None:
        session, finding, bag = self.session, self.finding, self._bag
        if session.classless:
            session.notice.emit("If the count is wrong, type the right one and press Enter.")
            return
        if finding is None or session.dataset is None:
            self._seek_open()
            return
        name = self.class_of(finding) if real else session.background
        if name is None:
            session.notice.emit("To dismiss a finding, first mark a class as the background.")
            return
        assert self.current is not None
        order = np.roll(np.arange(len(self.found)), -self.current)[1:].tolist()
        waiting = [number for number in order if self.answers[number] is Answer.OPEN]
        # The label may take this bag out of the list, so look for the next one first.
        following = None if waiting else self._next_bag(1, only_open=True)
        rows = (core_of if real else touched)(session.dataset, bag, finding)
        title = f"{'Confirm' if real else 'Dismiss'} a finding"
        if not mark(session, rows, name, title):
            return
        if waiting:
            self.current = waiting[0]
            self.changed.emit()
            self.sought.emit()
        elif following is not None:
            self._go_to(following, self.close_up)
        else:
            session.notice.emit(_ALL_ANSWERED)

    def _seek_open(self) -> None:
        if Answer.OPEN in self.answers:
            self.choose(self.answers.index(Answer.OPEN))
        elif (bag := self._next_bag(1, only_open=True)) is not None:
            self._go_to(bag, self.close_up)
        elif self.findings is not None:
            self.session.notice.emit(_ALL_ANSWERED)

    def _next_bag(self, step: int, only_open: bool) -> int | None:
        """The nearest listed bag with a finding. Open ones are sought round the end of the list."""
        session, found = self.session, self.findings
        dataset, prediction, listed = session.dataset, session.prediction, session.listed_bags
        if found is None or dataset is None or prediction is None:
            return None
        bags = session.upcoming(len(listed), step)
        if only_open:
            bags = np.r_[bags, listed[: len(listed) - len(bags)]]
        # A bag that awaits its outlines has some if it is not called background.
        awaited = ~found.searched & session.predicted
        awaited &= prediction.bag_calls[:, prediction.foreground_codes].any(axis=1)
        having = awaited | (np.diff(found.offsets) > 0)
        for bag in bags[having[bags] & (bags != self._bag)].tolist():
            if not only_open or awaited[bag]:
                return int(bag)
            if Answer.OPEN in answers_to(dataset, bag, found.of_bag(bag)):
                return int(bag)
        return None

    def _go_to(self, bag: int, close_up: bool) -> None:
        self.session.set_current_bag(bag)
        self.close_up, self._arriving = close_up, True
        self._refresh()

    def _let_go(self) -> None:
        """The prediction goes before the next project is announced, and lists ask meanwhile."""
        self.found, self.answers, self.current = [], [], None
        self.changed.emit()

    def _forget(self) -> None:
        self._bag = -1
        self._refresh()

    def _refresh(self) -> None:
        session, found, before = self.session, self.findings, self.finding
        dataset, bag = session.dataset, session.current_bag
        if bag != self._bag:
            self._bag, self.close_up, self._arriving, before = bag, False, False, None
        searched = found is not None and dataset is not None and bool(found.searched[bag])
        self.found, self.answers = [], []
        if dataset is not None and found is not None:
            self.found = found.of_bag(bag)
            self.answers = answers_to(dataset, bag, self.found)
        self.current = self._heir(before)
        arrived = self._arriving and bool(self.found)
        # Zoomed in, a finding that took the place of a lost one could be answered unseen.
        if self.current is None and self.found and (arrived or not self.close_up):
            decide = session.prediction is not None and session.prediction.findings_decide
            first = self.answers.index(Answer.OPEN) if Answer.OPEN in self.answers else 0
            self.current = first if decide or arrived else None
        self.changed.emit()
        if searched and self.close_up and before is not None and self.current is None:
            self.lost.emit()
        if arrived:
            self._arriving = False
            self.sought.emit()

    def _heir(self, before: Finding | None) -> int | None:
        """The finding that has most instances in common with an earlier one."""
        if before is None or not self.found:
            return None
        members, owners = members_of(self.found)
        shared = np.bincount(owners[np.isin(members, before.members)])
        return int(shared.argmax()) if len(shared) else None


def add_keys(view: QWidget, review: FindingReview) -> None:
    """Let keys answer the findings while this view is on screen."""
    for title, key, slot in (
        ("Confirm the finding", "Y", review.confirm),
        ("Dismiss the finding", "X", review.dismiss),
        ("Next finding", "J", review.next),
        ("Previous finding", "K", review.previous),
    ):
        shortcut(view, title, [key], slot).setAutoRepeat(key in "JK")
