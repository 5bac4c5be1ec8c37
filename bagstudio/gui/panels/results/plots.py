"""The tabs that only draw: the curves of the held-out predictions, and the learning curve."""

from bagstudio.evaluate.curves import Chart, charts, learning_chart
from bagstudio.gui.panels.results.chart import ChartRow
from bagstudio.gui.panels.results.page import ResultsPage, mark_outdated
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.text import ElidedLabel
from bagstudio.model.summary import title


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
        self.follow(session.evaluation_changed, session.classes_changed)

    def refresh(self) -> None:
        if self.session.evaluation is None:
            self.say(self.why_no_score())
        else:
            self.compute(charts, self.session.evaluation.first_round, self.level, then=self._show)

    def _show(self, drawn: list[Chart]) -> None:
        self.say("" if drawn else f"Curves need held-out {self.level}s of two classes.")
        self.note.setText(mark_outdated("Held out from training.", self.session.evaluation_stale))
        self.charts.show_charts(drawn, self.session.colour)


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
        name = "share placed right" if name == "share error" else name
        chart = learning_chart(curve, f"Held-out {name}")
        self.charts.show_charts([chart], lambda _: theme.current().accent)
