"""How a bag's count, number or grade comes from its instances. It takes the scenario's place."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from bagstudio.core.taxonomy import AGGREGATES
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.basic import combo, heading_row
from bagstudio.gui.widgets.layouts import vbox
from bagstudio.gui.widgets.text import label
from bagstudio.learn.registry import learner_class, number_aggregates

_CHOICES = {
    None: ("Automatic", "Tries each on bags that it holds out, and takes the best."),
    "mean": ("Mean", "Every instance adds its part, as cells do to a sample's average."),
    "sum": ("Sum", "A larger bag has more, as with a count or a total cost."),
    "max": ("Maximum", "One instance decides, as the best conformer or the worst region does."),
    "none": ("The bag as a whole", "The overlay then only shows what raises or lowers it."),
}


class AggregatePanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.choice = combo("How a bag's value comes from its instances' values")
        for name in (None, *AGGREGATES):
            self.choice.addItem(_CHOICES[name][0], name)
        self.meaning = label(role="muted", wrap=True)
        vbox(heading_row("From instances to bag"), self.choice, self.meaning, on=self)
        self.choice.activated.connect(self._choose)
        session.settings_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        aggregate = self.session.resolved_settings().aggregate
        self.choice.setCurrentIndex(max(self.choice.findData(aggregate), 0))
        self.meaning.setText(_CHOICES[self.choice.currentData()][1])

    def _choose(self) -> None:
        """Keep the method if it suits the new choice."""
        settings = replace(self.session.settings, aggregate=self.choice.currentData())
        able = "number" in learner_class(settings.method).info.labels
        if not able or settings.aggregate not in (None, *number_aggregates(settings.method)):
            settings = replace(settings, method="auto", params={})
        self.session.set_settings(settings)
