"""The operating point: thresholds picked from held-out misses and false alarms."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QPushButton

from bagstudio.core.error_limit import ErrorKind, ErrorLimit
from bagstudio.core.errors import LabelError
from bagstudio.core.thresholds import Thresholds
from bagstudio.core.words import rounded
from bagstudio.evaluate.held_out import HeldOutRound
from bagstudio.evaluate.operating_point import OperatingCurve
from bagstudio.gui.panels.results.page import ResultsPage, mark_outdated
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.basic import named
from bagstudio.gui.widgets.layouts import STRETCH, hbox, vbox
from bagstudio.gui.widgets.text import ElidedLabel, enable, label, show_text

_LEVELS = ("bag", "instance")
_KINDS: dict[ErrorKind, str] = {"miss": "misses", "false alarm": "false alarms"}


class ThresholdPage(ResultsPage):
    needs_classes = True
    title = "Error limit"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._curves: dict[str, OperatingCurve | None] = dict.fromkeys(_LEVELS)
        self.outcomes = {level: label(wrap=True) for level in _LEVELS}
        self.rate = QDoubleSpinBox(suffix="%", decimals=1, maximum=99, value=2)
        self.rate.setAccessibleName("The largest part of new bags with that error")
        self.kind = named(QComboBox(), "The error to limit")
        for kind, title in _KINDS.items():
            self.kind.addItem(title, kind)
        self.kind.setToolTip(
            "Misses are a part of the positive bags, false alarms of the background bags."
        )
        self.kind.activated.connect(self._change_limit)
        self.pick, self.reset = QPushButton("Set the threshold"), QPushButton("Reset")
        self.pick.clicked.connect(self._pick)
        self.rate.setKeyboardTracking(False)
        self.rate.valueChanged.connect(self._change_limit)
        self.kept = ElidedLabel(role="muted")
        self.shortfall = label(role="warning", wrap=True)
        self.reset.clicked.connect(self._reset)
        limit = label("At most"), self.rate, self.kind, self.pick
        self.body.addLayout(
            vbox(
                hbox(*limit, (self.kept, 1), self.reset),
                *self.outcomes.values(),
                self.shortfall,
                STRETCH,
            )
        )
        self.follow(session.evaluation_changed, session.classes_changed)
        session.thresholds_changed.connect(self._describe)

    def refresh(self) -> None:
        evaluation = self.session.evaluation
        if evaluation is None:
            self.say(self.why_no_score())
        elif evaluation.first_round.background is None:
            self.say("A threshold needs a background. Mark one in the list of classes.")
        else:
            self.compute(_curves, evaluation.first_round, then=self._show)

    def _show(self, curves: dict[str, OperatingCurve | None]) -> None:
        self._curves = curves
        self.say("")
        if curves["bag"] and not len(curves["bag"].positives):
            self.kind.setCurrentIndex(self.kind.findData("false alarm"))
        why_not = "" if curves["bag"] else "This needs held-out bags with a class."
        enable(
            self.pick, why_not, "The threshold is stored in the model, and used in every output."
        )
        self._describe()

    def _describe(self) -> None:
        limit = self.session.results.limit
        self.kept.setText("" if limit is None else "Kept after each training")
        bags = self._curves["bag"]
        show_text(self.shortfall, bags.shortfall(limit) if bags and limit is not None else "")
        if limit is not None:
            with QSignalBlocker(self.rate):
                self.rate.setValue(100 * limit.rate)
            self.kind.setCurrentIndex(self.kind.findData(limit.kind))
        for level, curve in self._curves.items():
            chosen = getattr(self.session.thresholds, level)
            prediction = self.session.prediction
            if chosen is None and prediction is not None and prediction.findings_decide:
                chosen = self.session.thresholds.bag  # Findings follow it unless told otherwise.
            value = 0.5 if chosen is None else chosen
            outcome = ""
            if curve is not None:
                what = self.session.nouns.say(f"{level}s")
                outcome = f"Held out, of the {what} at {rounded(value, 2)}: {curve.describe(value)}"
                outcome = mark_outdated(outcome, self.session.evaluation_stale)
            show_text(self.outcomes[level], outcome)

    def _pick(self) -> None:
        # The limit takes the slider's place, for the instances too.
        self.session.set_thresholds(Thresholds(bag=self.session.thresholds.bag))
        self.session.results.set_limit(ErrorLimit(self.kind.currentData(), self.rate.value() / 100))

    def _change_limit(self) -> None:
        if self.session.results.limit is not None:
            self._pick()

    def _reset(self) -> None:
        self.session.results.set_limit(None)
        self.session.set_thresholds(Thresholds())


def _curves(held_out: HeldOutRound) -> dict[str, OperatingCurve | None]:
    curves: dict[str, OperatingCurve | None] = {}
    for level in _LEVELS:
        try:
            curves[level] = OperatingCurve(held_out, level)
        except LabelError:
            curves[level] = None
    return curves
