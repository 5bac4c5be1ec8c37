"""The one thing to do next, whatever state the project is in."""

from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.basic import button
from bagstudio.gui.widgets.layouts import hbox
from bagstudio.gui.widgets.text import label
from bagstudio.media.lookup import medium_of


class Step(NamedTuple):
    """What to do, and the command that does it, if one does."""

    text: str
    command: str = ""
    caption: str = ""


def next_step(session: Session) -> Step:
    training, say = session.training, session.nouns.say
    if session.encoding.download is not None:
        return Step("The encoder is missing. Answer the question above the view.")
    if training.applied and session.labelled.all():
        return Step(say("Every bag has your answer. Export the verdicts."), "Export", "Export")
    if training.applied:
        return Step("Check the verdicts, then export them.", "Export", "Export")
    if _may_start_with_good_ones(session):
        return Step(say("Add a class. Or, if all bags are good, press Ctrl+A and then 1."))
    if why_not := training.why_not():
        return Step(say(why_not))
    unlabelled = not session.labelled.all()
    if training.problem:
        return Step(training.problem)
    if not training.live and not training.up_to_date:
        if training.fit_asked or (session.prediction is not None and not session.stale):
            return Step("The model is learning from your labels.")
        return Step("Train a model on your labels.", "Train", "Train")
    if session.model is not None and session.model.caution:
        return Step(session.model.caution, *(("Next to label", "Next") if unlabelled else ()))
    if unlabelled:
        return Step(say("Label the most useful bag."), "Next to label", "Next")
    if session.prediction is None:
        return Step("The model is learning from your labels.")
    return Step("Use the model on new data.", "Apply this model to other data", "Apply")


def _may_start_with_good_ones(session: Session) -> bool:
    dataset = session.dataset
    if dataset is None or session.labelled.any() or not medium_of(dataset).tile_features:
        return False
    if session.medium.novelty_caution:
        return False
    return len(session.classes) == 1 and session.background is not None


class NextStep(QFrame):
    """Says what to do next, with a button that does it.

    ``taken`` names the command of the step, once its button is clicked.
    """

    taken = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.step = session, Step("")
        self.setProperty("role", "banner")
        self.setAccessibleName("Next step")
        self.text, self.button = label(wrap=True), button("", "primary")
        hbox((self.text, 1), self.button, on=self, margins=(10, 6, 8, 6))
        self.button.clicked.connect(self._take)
        for signal in (
            *(session.labels_changed, session.model_changed),
            *(session.training.changed, session.encoding.changed),
        ):
            signal.connect(self._show)
        self._show()

    def _take(self) -> None:
        self.taken.emit(self.step.command)

    def _show(self) -> None:
        self.step = step = next_step(self.session)
        self.text.setText(step.text)
        self.button.setText(step.caption)
        self.button.setAccessibleName(step.command)
        self.button.setVisible(bool(step.command))
