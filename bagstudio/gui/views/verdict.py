"""The bag on screen in words: its prediction, and its predicted shares."""

import math
from collections import Counter

import numpy as np
from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QWidget

from bagstudio.core.answers import answers_to
from bagstudio.core.dataset import Dataset
from bagstudio.core.prediction import Prediction, Status
from bagstudio.core.words import counted, percent, percent_range, shares_text
from bagstudio.gui import wording
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.base import View
from bagstudio.gui.widgets.layouts import hbox, vbox
from bagstudio.gui.widgets.painting import Line
from bagstudio.gui.widgets.text import label
from bagstudio.media.lookup import medium_of

_LISTED_SHARES = 4
_FOR_BAG = "Prediction"


class Verdict(View):
    """Says in words what is predicted for the bag on screen.

    Only shares are drawn as a bar, and only a probability is called likely.
    """

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.setAccessibleName("Prediction")
        self.call_title = label(_FOR_BAG, "heading", wrap=True)
        self.call, self.sureness = Swatched(), label(wrap=True)
        self.status, self.unusual = label("", "muted", wrap=True), label("", "warning", wrap=True)
        self.found = label(wrap=True)
        self.shares_title, self.shares = label("", "muted", wrap=True), Shares()
        font = self.call.font()
        font.setBold(True)
        font.setPointSizeF(font.pointSizeF() * 1.2)
        self.call.setFont(font)
        top = hbox((self.call, 1), (self.sureness, 1))
        shares, notes = (self.shares_title, self.shares), (self.status, self.unusual)
        vbox(self.call_title, top, self.found, *shares, *notes, on=self, spacing=3)
        for text in self.findChildren(QLabel):
            text.setMinimumWidth(1)
        self.follow(
            session.current_bag_changed, session.evaluation_changed, session.encoded_changed
        )

    def refresh(self) -> None:
        session, dataset, bag = self.session, self.session.dataset, self.session.current_bag
        if dataset is None:
            return
        amounts = wording.gives_amounts(session)
        self.call_title.setText(f"Predicted {wording.value_name(session)}" if amounts else _FOR_BAG)
        prediction = session.prediction if session.predicted[bag] else None
        if prediction is None:
            training = session.training
            coming = training.follows_labels or (session.prediction and not training.problem)
            waiting = "It is on its way."
            self.call.show_line(None)
            self.sureness.setText(waiting if coming else "None yet.")
            self.shares.show_shares([])
            for text in (self.found, self.shares_title, self.status, self.unusual):
                text.clear()
        elif prediction.estimates:
            self._show_amount(prediction, bag)
        else:
            self._show_prediction(dataset, prediction, bag)
        notes = self.shares_title, self.status, self.unusual
        for text in (self.sureness, self.found, *notes):
            text.setVisible(bool(text.text()))

    def _show_amount(self, prediction: Prediction, bag: int) -> None:
        line, interval = wording.call_line(self.session, bag)
        self.call.show_line(line)
        self.sureness.setText(f"90% sure: {interval}")
        self.shares.show_shares([])
        self.shares_title.clear()
        self.found.clear()
        self._show_notes(prediction, bag)

    def _show_prediction(self, dataset: Dataset, prediction: Prediction, bag: int) -> None:
        session = self.session
        line, sureness = wording.call_line(session, bag)
        if (called := int(prediction.bag_calls[bag].sum())) > 1:
            line, sureness = Line(f"{called} classes", muted=line.muted), f"{line.text}\n{sureness}"
        worded = not wording.only_shares(session, bag)
        self.call.show_line(line if worded else None)
        self.sureness.setText(sureness if worded else "")
        shares, ranges, several = [], {}, dataset.bags.sizes[bag] > 1
        found = prediction.findings
        # Until a bag is outlined, its share would be another than that of its findings.
        awaited = found is not None and prediction.findings_decide and not found.searched[bag]
        self.found.setText("Outlining…" if awaited else _found_words(dataset, prediction, bag))
        if (
            prediction.shares is not None
            and prediction.assigned is None
            and several
            and not awaited
        ):
            order = np.argsort(-prediction.shares[bag], kind="stable").tolist()
            if prediction.leads_with_shares:
                order.sort(key=lambda code: code == prediction.background_code)
            for code in order:
                name = prediction.classes[code]
                shares.append((name, session.colour(name), float(prediction.shares[bag, code])))
                if prediction.share_intervals is not None and name != prediction.background:
                    ranges[name] = percent_range(*prediction.share_intervals[bag, code])
        self.shares.show_shares(shares, ranges)
        title = f"Share of {medium_of(dataset).share_of}"
        self.shares_title.setText(title if shares else "")
        self._show_notes(prediction, bag)

    def _show_notes(self, prediction: Prediction, bag: int) -> None:
        self.status.setText(self._status(prediction, bag))
        unlike = "Unlike anything that the model was trained on: check it yourself."
        self.unusual.setText(unlike if prediction.unusual[bag] else "")

    def _status(self, prediction: Prediction, bag: int) -> str:
        if prediction.status[bag] != Status.TRAINED_ON:
            return "Not trained on this one."
        evaluation = None if self.session.evaluation_stale else self.session.evaluation
        held_out = evaluation.prediction if evaluation else None
        if held_out is None or not held_out.predicted[bag]:
            return "Trained on it."
        if held_out.estimates:
            return f"Trained on it. Held out: {held_out.verdict(bag)}."
        if wording.only_shares(self.session, bag) and held_out.leads_with_shares:
            return f"Trained on it. Held out: {held_out.share_words(bag, _LISTED_SHARES)}."
        if wording.only_shares(self.session, bag) and held_out.shares is not None:
            shares = dict(zip(held_out.classes, held_out.shares[bag].tolist(), strict=True))
            return f"Trained on it. Held out: {shares_text(shares, _LISTED_SHARES)}."
        name, sureness = wording.bag_call(self.session, held_out, bag)
        same = held_out.sets and name == wording.bag_call(self.session, prediction, bag)[0]
        return f"Trained on it. Held out: {'the same' if same else name}, {sureness}."


def _found_words(dataset: Dataset, prediction: Prediction, bag: int) -> str:
    """The count of a bag's findings and their size, such as "2 findings, 3.1 mm²"."""
    if prediction.findings is None or not prediction.findings.searched[bag]:
        return ""
    if not (found := prediction.findings.of_bag(bag)):
        return "No findings"
    if prediction.background is None:
        return counted(len(found), "outline")  # Together they are the whole bag.
    # The size and its unit stay on one line.
    size = medium_of(dataset).size_words(found).replace(" ", "\N{NO-BREAK SPACE}")
    answers = Counter(answer.value for answer in answers_to(dataset, bag, found))
    answered = ", ".join(f"{count} {answer}" for answer, count in answers.items() if answer)
    return f"{counted(len(found), 'finding')}, {size}\n{answered}".strip()


def _fine_percent(share: float) -> str:
    """A defect often takes up far less than one percent, so those shares keep two digits."""
    if not 1e-7 < (least := min(share, 1 - share)) < 0.01:
        return percent(share)
    return f"{share:.{-math.floor(math.log10(least)) - 1}%}"


class Swatched(QWidget):
    """One ``Line``."""

    def __init__(self) -> None:
        super().__init__()
        self.line: Line | None = None

    def show_line(self, line: Line | None) -> None:
        self.line = line
        self.setAccessibleName(line.text if line else "")
        self.setFixedHeight(self.fontMetrics().height())
        self.setVisible(line is not None)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.line is not None:
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self.line.paint(painter, self.rect())


class Shares(QWidget):
    """A stacked bar, and a line for each of the largest shares."""

    def __init__(self) -> None:
        super().__init__()
        self._shares: list[tuple[str, str, float]] = []
        self._lines: list[Line] = []

    def show_shares(
        self, shares: list[tuple[str, str, float]], ranges: dict[str, str] | None = None
    ) -> None:
        """Show each name's share in its colour, and the 90% intervals of those in ``ranges``."""
        self._shares, self._lines = shares, []
        # An estimate is good to some points, while a measured area may need its decimals.
        words = percent if ranges else _fine_percent
        for name, colour, share in shares[:_LISTED_SHARES]:
            self._lines.append(Line(f"{words(share)} {name}", colour))
            if ranges and name in ranges:
                self._lines.append(Line(f"90% sure: {ranges[name]}", muted=True))
        self.setAccessibleName(", ".join(line.text for line in self._lines))
        self.setFixedHeight(14 + len(self._lines) * self.fontMetrics().height() if shares else 0)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            left, height = 0.0, self.fontMetrics().height()
            for _, colour, share in self._shares:
                painter.fillRect(QRectF(left, 2, share * self.width(), 8), QColor(colour))
                left += share * self.width()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for number, line in enumerate(self._lines):
                line.paint(painter, QRect(0, 14 + number * height, self.width(), height))
