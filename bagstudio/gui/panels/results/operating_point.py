"""The operating point: thresholds picked from held-out misses and false alarms."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QGridLayout, QPushButton, QSlider

from bagstudio.core.error_limit import ErrorKind, ErrorLimit
from bagstudio.core.errors import LabelError
from bagstudio.core.prediction import Thresholds
from bagstudio.core.words import rounded
from bagstudio.evaluate.held_out import HeldOutRound
from bagstudio.evaluate.operating_point import OperatingCurve
from bagstudio.gui.panels.results.page import ResultsPage, mark_outdated
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.basic import named
from bagstudio.gui.widgets.layouts import STRETCH, hbox, vbox
from bagstudio.gui.widgets.text import ElidedLabel, enable, label, show_text

_LEVELS = ("bag", "instance")
_STEPS = 1000
_KINDS: dict[ErrorKind, str] = {"miss": "misses", "false alarm": "false alarms"}


class ThresholdPage(ResultsPage):
    needs_classes = True
    title = "Threshold"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._curves: dict[str, OperatingCurve | None] = dict.fromkeys(_LEVELS)
        self.sliders = {level: QSlider(Qt.Orientation.Horizontal) for level in _LEVELS}
        self.values = {level: label() for level in _LEVELS}
        self.outcomes = {level: ElidedLabel(role="muted") for level in _LEVELS}
        grid = QGridLayout()
        grid.setVerticalSpacing(0)
        for row, level in enumerate(_LEVELS):
            slider = self.sliders[level]
            slider.setAccessibleName(f"{level.title()} threshold")
            slider.setRange(0, _STEPS)
            slider.setSingleStep(_STEPS // 100)
            slider.setPageStep(_STEPS // 10)
            slider.setObjectName(level)
            slider.valueChanged.connect(self._slid)
            self.values[level].setMinimumWidth(self.fontMetrics().horizontalAdvance("0.0000"))
            grid.addWidget(label(f"{level.title()}s", "heading"), 2 * row, 0)
            grid.addWidget(slider, 2 * row, 1)
            grid.addWidget(self.values[level], 2 * row, 2)
            grid.addWidget(self.outcomes[level], 2 * row + 1, 1, 1, 2)
        self.rate = QDoubleSpinBox(suffix="%", decimals=1, maximum=99, value=2)
        self.rate.setAccessibleName("The largest part of new bags with that error")
        self.kind = named(QComboBox(), "The error to limit")
        for kind, title in _KINDS.items():
            self.kind.addItem(title, kind)
        self.kind.setToolTip(
            "Misses are a part of the positive bags, false alarms of the background bags."
        )
        self.kind.activated.connect(self._change_limit)
        self.pick, self.reset = QPushButton("Set bag threshold"), QPushButton("Reset both")
        self.pick.clicked.connect(self._pick)
        self.rate.setKeyboardTracking(False)
        self.rate.valueChanged.connect(self._change_limit)
        self.kept = ElidedLabel(role="muted")
        self.shortfall = label(role="warning", wrap=True)
        self.reset.clicked.connect(self._reset)
        limit = label("At most"), self.rate, self.kind, self.pick
        self.body.addLayout(
            vbox(hbox(*limit, (self.kept, 1), self.reset), grid, self.shortfall, STRETCH)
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
            with QSignalBlocker(self.sliders[level]):
                self.sliders[level].setValue(round(value * _STEPS))
            self.values[level].setText(rounded(value))
            unknown = f"No held-out {level}s with a known class to count misses on."
            outcome = f"Held out: {curve.describe(value)}" if curve else unknown
            self.outcomes[level].setText(mark_outdated(outcome, self.session.evaluation_stale))

    def _slid(self, position: int) -> None:
        changed = {self.sender().objectName(): position / _STEPS}
        self.session.set_thresholds(self.session.thresholds.changed(**changed))

    def _pick(self) -> None:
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
