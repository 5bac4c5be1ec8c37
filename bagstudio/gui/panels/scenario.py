"""The 2 × 2 of scenarios, the assumption, and whether the labels agree with it."""

from dataclasses import replace

from PySide6.QtCore import QRectF, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import (
    QAbstractButton,
    QButtonGroup,
    QDoubleSpinBox,
    QGridLayout,
    QSizePolicy,
    QWidget,
)

from bagstudio.core.settings import Settings
from bagstudio.core.taxonomy import ASSUMPTIONS, SCENARIOS, Scenario
from bagstudio.gui.panels.scenario_diagrams import draw_assumption, draw_scenario
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.basic import button, combo, rule
from bagstudio.gui.widgets.fold import FoldLine
from bagstudio.gui.widgets.layouts import hbox, vbox
from bagstudio.gui.widgets.text import label, show_text, tooltip
from bagstudio.learn.advice import Conflict, check_labels, recommend
from bagstudio.learn.registry import learner_class
from bagstudio.media.lookup import medium_of

IMPOSSIBLE = "No assumption (impossible: why?)"


class ScenarioButton(QAbstractButton):
    def __init__(self, scenario: Scenario) -> None:
        super().__init__()
        self.scenario = scenario
        self.recommended = False
        self.setCheckable(True)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setToolTip(
            tooltip(
                f"{scenario.id}: train on labelled {scenario.trains_on}, and predict "
                f"{scenario.predicts}. In the picture a dot is an instance and an outline is a "
                "bag; what has a colour has a label."
            )
        )

    def sizeHint(self) -> QSize:
        return QSize(120, 2 * self.fontMetrics().height() + 46)

    def paintEvent(self, event: QPaintEvent) -> None:
        look, area = theme.current(), QRectF(self.rect()).adjusted(1, 1, -1, -1)
        edge = look.muted if self.underMouse() else look.border
        edge = look.accent if self.isChecked() or self.hasFocus() else edge
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(edge), 1 + self.hasFocus()))
            painter.setBrush(QColor(look.accent_soft if self.isChecked() else look.surface))
            painter.drawRoundedRect(area, 7, 7)
            area.adjust(7, 7, -6, -5)
            width = min(88, area.width() - self.fontMetrics().horizontalAdvance("MI-MI"))
            draw_scenario(painter, QRectF(area.x(), area.y(), width, 26), self.scenario)
            font = self.font()
            widest = self.fontMetrics().horizontalAdvance(max(self._lines(), key=len))
            font.setPointSizeF(font.pointSizeF() * min(0.92, 0.97 * area.width() / max(widest, 1)))
            painter.setFont(font)
            painter.setPen(QColor(look.text))
            painter.drawText(area, Qt.AlignmentFlag.AlignBottom, "\n".join(self._lines()))
            font.setPointSizeF(self.font().pointSizeF() * 0.8)
            painter.setFont(font)
            painter.setPen(QColor(look.accent if self.recommended else look.muted))
            mark = "\n★" if self.recommended else ""
            painter.drawText(area, Qt.AlignmentFlag.AlignRight, self.scenario.id + mark)

    def _lines(self) -> list[str]:
        return self.text().replace(", ", ",\n").split("\n")


class AssumptionPicture(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.assumption = "none"
        self.setFixedSize(78, 44)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_assumption(painter, QRectF(self.rect()), self.assumption)


class ScenarioPanel(QWidget):
    """Follows the recommendation until the user picks something."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.buttons = {name: ScenarioButton(scenario) for name, scenario in SCENARIOS.items()}
        self.follow = button("Use ★", "flat", tip="Follow the recommendation as the labels change")
        self.reason = label(role="muted", wrap=True)
        self.assumption = combo("How the labels of instances and bags relate")
        self.fraction = QDoubleSpinBox(suffix="%", decimals=2, singleStep=5, maximum=100)
        self.fraction.setSpecialValueText("as the labels show")
        self.fraction.setKeyboardTracking(False)
        self.fraction.setAccessibleName("Enough is")
        self.fraction.setToolTip(tooltip("The part of a bag from which the bag has its class"))
        self._enough = QWidget()
        hbox(label("Enough is"), (self.fraction, 1), on=self._enough)
        self.picture = AssumptionPicture()
        self.meaning = label(role="muted", wrap=True)
        self.warning = label(role="warning", wrap=True)
        self.show_conflicts = button("Show these bags")
        self._conflicts: list[Conflict] = []
        group, grid = QButtonGroup(self), QGridLayout()
        grid.setSpacing(4)
        for made in self.buttons.values():
            group.addButton(made)
            row, place = made.scenario.trains_on == "bags", made.scenario.predicts == "bags"
            grid.addWidget(made, row, place)
        explained = hbox(self.picture, (self.meaning, 1))
        explained.setAlignment(self.picture, Qt.AlignmentFlag.AlignTop)
        choosing = vbox(grid, hbox((self.reason, 1), self.follow))
        assuming = hbox(label("Assume"), (self.assumption, 1))
        picker = QWidget()
        vbox(choosing, assuming, self._enough, explained, on=picker)
        self.line = FoldLine("Scenario", picker, unfolded=True)
        vbox(self.line, picker, self.warning, self.show_conflicts, rule(), on=self, spacing=4)

        group.buttonClicked.connect(self._choose_scenario)
        self.follow.clicked.connect(self._follow_advice)
        self.assumption.activated.connect(self._choose_assumption)
        self.fraction.valueChanged.connect(self._choose_fraction)
        self.show_conflicts.clicked.connect(self._list_conflicts)
        session.labels_changed.connect(self._show)
        session.settings_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        session, data = self.session, self.session.dataset
        if data is None:
            return
        settings = session.resolved_settings()
        advice = recommend(data.labels, data.bags, data.background)
        scenario = SCENARIOS[settings.scenario or advice.scenario]
        assumed = ASSUMPTIONS[settings.assumption or advice.assumption]
        medium, nouns = medium_of(data), session.nouns
        pair = f"{getattr(nouns, scenario.trains_on)} → {getattr(nouns, scenario.predicts)}"
        whole = f"{medium.title(scenario, nouns)} ({scenario.id}). {nouns.say(assumed.meaning)}"
        self.line.summarise(f"{pair} ({scenario.id})", whole)
        for name, made in self.buttons.items():
            made.setText(medium.title(made.scenario, nouns))
            made.recommended = name == advice.scenario
            made.setAccessibleName(f"{made.text()} ({name})" + ", recommended" * made.recommended)
            made.setChecked(name == scenario.id)
            made.update()
        self.reason.setText(f"★ {advice.scenario} is recommended. {nouns.say(advice.reason)}")
        advised = (scenario.id, assumed.id) == (advice.scenario, advice.assumption)
        self.follow.setVisible(not advised)
        self.assumption.clear()
        for name in scenario.assumptions:
            self.assumption.addItem(nouns.say(ASSUMPTIONS[name].title), name)
        if scenario.impossible:
            self.assumption.addItem(IMPOSSIBLE)
        self.assumption.setCurrentIndex(self.assumption.findData(assumed.id))
        settable = "fraction" in learner_class(settings.method).parameters()
        self._enough.setVisible(assumed.id == "fraction" and settable)
        with QSignalBlocker(self.fraction):
            self.fraction.setValue(100 * (settings.params.get("fraction") or 0))
        self.picture.assumption = assumed.id
        self.picture.update()
        self.meaning.setText(nouns.say(assumed.meaning))
        self._conflicts = check_labels(data.labels, assumed.id, data.background)
        self.show_conflicts.setVisible(bool(self._conflicts))
        warning = ""
        if self._conflicts:
            first, others = self._conflicts[0], len(self._conflicts) - 1
            warning = f"Against this assumption, {data.bag_names[first.bag]} {first.message}"
            if others:
                warning += f" The same goes for {others:,} more."
        show_text(self.warning, warning)

    def _choose(self, scenario: str | None, assumption: str | None) -> None:
        """Keep the method if it suits the new choice."""
        settings = replace(self.session.settings, scenario=scenario, assumption=assumption)
        served = learner_class(settings.method).info.serves.get(scenario or "", ())
        if not served or assumption not in (None, *served):
            settings = replace(settings, method="auto", params={})
        if assumption != "fraction" and "combiner" not in settings.params:
            settings = _with_fraction(settings, None)
        elif fraction := self.session.settings.params.get("fraction"):
            settings = _with_fraction(settings, fraction)
        self.session.set_settings(settings)

    def _choose_fraction(self, percent: float) -> None:
        self.session.set_settings(_with_fraction(self.session.settings, round(percent / 100, 4)))

    def _choose_scenario(self, made: ScenarioButton) -> None:
        assumption = self.session.settings.assumption
        self._choose(
            made.scenario.id, assumption if assumption in made.scenario.assumptions else None
        )

    def _follow_advice(self) -> None:
        self._choose(None, None)

    def _choose_assumption(self) -> None:
        scenario = self.session.resolved_settings().scenario
        assert scenario is not None
        if assumption := self.assumption.currentData():
            self._choose(scenario, assumption)
        else:
            self._show()
            why = SCENARIOS[scenario].impossible
            show_text(self.warning, f"{scenario} needs an assumption. {why}")

    def _list_conflicts(self) -> None:
        bags = [conflict.bag for conflict in self._conflicts]
        self.session.set_bag_filter("Against the assumption", bags)


def _with_fraction(settings: Settings, fraction: float | None) -> Settings:
    others = {name: value for name, value in settings.params.items() if name != "fraction"}
    return replace(settings, params=others | ({"fraction": fraction} if fraction else {}))
