"""The tabs that only draw: the curves of the held-out predictions, and the learning curve."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.evaluate.curves import Chart, charts, learning_chart
from bagstudio.gui.panels.results.chart import ChartRow
from bagstudio.gui.panels.results.page import ResultsPage, mark_outdated
from bagstudio.gui.state.selection import NOTHING
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.text import ElidedLabel
from bagstudio.gui.wording import AMOUNT
from bagstudio.model.summary import title

# The learning curve rises with quality, so it shows the opposite of an error.
_RISING = {"share error": "share placed right", "mean error": "gain on a constant guess"}


class CurvesPage(ResultsPage):
    title = "Curves"
    has_levels = True
    least_height = 240

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.charts = ChartRow("Curves of the held-out predictions")
        self.note = ElidedLabel(role="muted")
        self.body.addWidget(self.charts, 1)
        self.body.addWidget(self.note)
        self._bags: Array = NOTHING
        self.charts.picked.connect(self._go_to)
        session.current_bag_changed.connect(self._ring_current)
        session.dataset_changed.connect(self._forget)
        self.follow(session.evaluation_changed, session.classes_changed)

    def refresh(self) -> None:
        if self.session.evaluation is None:
            self.say(self.why_no_score())
        else:
            self.compute(charts, self.session.evaluation.first_round, self.level, then=self._show)

    def _show(self, drawn: list[Chart]) -> None:
        self.say("" if drawn else f"Curves need held-out {self.level}s of two classes.")
        session, self._bags = self.session, NOTHING
        if session.evaluation is not None and drawn and drawn[0].style == "points":
            held_out = session.evaluation.first_round
            self._bags = held_out.numbers[0] if len(held_out.numbers[0]) else held_out.shares[0]
        note = "Held out from training." + " Click a point to go to its bag." * (
            len(self._bags) > 0
        )
        self.note.setText(mark_outdated(note, session.evaluation_stale))
        self.charts.show_charts(drawn, lambda name: session.colour(name) if name else AMOUNT)
        self._ring_current()

    def _forget(self) -> None:
        self._bags = NOTHING

    def _ring_current(self) -> None:
        places = np.flatnonzero(self._bags == self.session.current_bag)
        self.charts.ring(int(places[0]) if len(places) else None)

    def _go_to(self, place: int) -> None:
        if place < len(self._bags):
            self.session.set_current_bag(int(self._bags[place]))


class ProgressPage(ResultsPage):
    title = "Progress"
    least_height = 240

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.charts = ChartRow("Held-out score against the number of labels")
        self.advice = ElidedLabel("Once the line levels off, more labels add little.", "muted")
        self.body.addWidget(self.charts, 1)
        self.body.addWidget(self.advice)
        self.follow(session.evaluation_changed, theme.watcher().changed)

    def refresh(self) -> None:
        curve, evaluation = self.session.results.curve, self.session.evaluation
        if len(curve) < 2:
            self.say("As you label more, this shows whether the held-out score still rises.")
            return
        self.say("")
        name = "score" if evaluation is None else title(*evaluation.main)
        name = _RISING.get(name, name)
        chart = learning_chart(curve, f"Held-out {name}")
        self.charts.show_charts([chart], lambda _: theme.current().accent)
