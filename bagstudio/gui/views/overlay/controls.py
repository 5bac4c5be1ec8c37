"""The controls of the overlay: which layer, how opaque, from which threshold, and the options."""

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QMenu,
    QSlider,
    QToolButton,
    QWidget,
    QWidgetAction,
)

from bagstudio.core.thresholds import Thresholds
from bagstudio.core.words import rounded
from bagstudio.gui import wording
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.base import View
from bagstudio.gui.views.canvas.tools import shortcut
from bagstudio.gui.views.overlay.colouring import Layer
from bagstudio.gui.views.overlay.legend import Legend
from bagstudio.gui.views.selection_bar import SelectionBar
from bagstudio.gui.widgets.basic import button, icon_button, named
from bagstudio.gui.widgets.layouts import hbox
from bagstudio.gui.widgets.text import ElidedLabel, enable, label, tooltip
from bagstudio.gui.widgets.theme import application
from bagstudio.media.lookup import medium_of

TITLES: dict[Layer, str] = {
    "heatmap": "Heatmap",
    "classes": "Predicted classes",
    "outlines": "Outlines",
    "uncertainty": "Uncertainty",
    "bags": "Bag's prediction",
    "labels": "Your labels",
    "truth": "Truth",
}
_OPTIONS = {
    "smooth": "Smooth, along the picture's edges",
    "labels": "Hatch your labels",
    "truth": "Outline the truth (dashed)",
    "instances": "Outline every instance",
}
_INSTANCES_TIP = (
    "Instances below it count as background, in the shares and the exports too. "
    "At the far left it is automatic: the model's own shares decide."
)
_BAGS_TIP = (
    "How likely a bag must be, not to count as background, in the exports too. "
    "Lower misses fewer, and raises more false alarms."
)
_FINDINGS_TIP = (
    "How likely a finding must be. A bag without one is background, in the exports too. "
    "Lower misses fewer, and raises more false alarms."
)


class LayerBar(View):
    """Beside the tabs: whether the overlay is current, its layer, and its options."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.stale = ElidedLabel("", "warning")
        self.stale.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.layer = named(QComboBox(maxVisibleItems=16), "Overlay layer")
        self.layer.setFixedWidth(self.fontMetrics().horizontalAdvance(TITLES["classes"]) + 44)
        self.layer.activated.connect(self._choose)
        self._offered: list[tuple[Layer, str | None]] = []
        self.peek = icon_button("eye", "Hold to hide the overlay (H)")
        self.peek.pressed.connect(self._hide_overlay)
        self.peek.released.connect(self._show_overlay)
        self.options = icon_button("sliders", "Display options")
        self.options.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.ticks = {name: QCheckBox(title) for name, title in _OPTIONS.items()}
        self.black, self.white = _slider("Black level", 254), _slider("White level", 255)
        self.options.setMenu(self._options_menu())
        parts = (self.stale, 1), 4, self.layer, self.peek, self.options
        hbox(*parts, on=self, spacing=4, margins=(0, 2, 6, 2))
        shortcut(self, "Hide the overlay while held", ["H"], self._hold).setAutoRepeat(False)
        shortcut(self, "Next overlay layer", ["O"], self._cycle)
        self.follow(self.display.restyled, session.training.changed)

    def _options_menu(self) -> QMenu:
        page = QWidget()
        form = self._form = QFormLayout(page)
        for tick in self.ticks.values():
            tick.clicked.connect(self._take_options)
            form.addRow(tick)
        form.addRow(contrast := label("Contrast, on screen only", "muted"))
        self._for_pictures: list[QWidget] = [contrast, self.black, self.white]
        self._for_pictures += [self.ticks["smooth"], self.ticks["instances"]]
        for slider in (self.black, self.white):
            slider.valueChanged.connect(self._take_options)
            form.addRow(slider.accessibleName(), slider)
        menu = QMenu(self)
        action = QWidgetAction(menu)
        action.setDefaultWidget(page)
        menu.addAction(action)
        return menu

    def refresh(self) -> None:
        session, display, look = self.session, self.display, self.display.look
        dataset, prediction = session.dataset, session.prediction
        remedy = "updating…" if session.training.follows_labels else "train again"
        self.stale.setText(f"Out of date: {remedy}" if session.stale else "")
        offered: list[tuple[Layer, str | None]] = [(layer, None) for layer in display.offered()]
        if prediction is not None and offered[0][0] == "heatmap" and len(prediction.classes) > 2:
            names = [name for name in prediction.classes if name != prediction.background]
            offered += [("heatmap", name) for name in names]
        if offered != self._offered:
            self._offered = offered
            self.layer.clear()
            self.layer.addItems([f"Heatmap: {n}" if n else TITLES[layer] for layer, n in offered])
        chosen = display.layer, look.focus
        self.layer.setCurrentIndex(
            offered.index(chosen if chosen in offered else (chosen[0], None))
        )
        lacking = "" if offered[0][0] == "heatmap" else "\n" + wording.no_heatmap(prediction)
        self.layer.setToolTip(tooltip(f"What the colours show (O){lacking}"))
        self.options.setVisible(bool(dataset and medium_of(dataset).has_places))
        pictures = session.medium.has_pictures
        for widget in self._for_pictures:
            self._form.setRowVisible(widget, pictures)
        for name, tick in self.ticks.items():
            tick.setChecked(getattr(look, name))
        without = dataset is None or dataset.truth is None
        truth = "masks or a truth column" if pictures else "a file of events"
        enable(self.ticks["truth"], f"Add {truth} to the data." * without)
        for slider, value in ((self.black, look.black), (self.white, look.white)):
            with QSignalBlocker(slider):
                slider.setValue(value)

    def _choose(self, place: int) -> None:
        layer, focus = self._offered[place]
        self.display.change(layer=layer, focus=focus)

    def _cycle(self) -> None:
        self._choose((self.layer.currentIndex() + 1) % len(self._offered))

    def _take_options(self) -> None:
        ticked = {name: tick.isChecked() for name, tick in self.ticks.items()}
        self.display.change(black=self.black.value(), white=self.white.value(), **ticked)

    def _hold(self) -> None:
        """A shortcut has no release, so the application is watched while the key is down."""
        self._hide_overlay()
        application().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        released = False
        if event.type() == QEvent.Type.KeyRelease and isinstance(event, QKeyEvent):
            released = event.key() == Qt.Key.Key_H and not event.isAutoRepeat()
        if released or event.type() == QEvent.Type.WindowDeactivate:
            application().removeEventFilter(self)
            self._show_overlay()
        return False

    def _hide_overlay(self) -> None:
        self.display.change(hidden=True)

    def _show_overlay(self) -> None:
        self.display.change(hidden=False)


class OverlayBar(View):
    """Under the views, with the window's only threshold. It is the project's own, so verdicts,
    shares and exports follow it. ``limit_wanted`` asks to set it from held-out errors."""

    limit_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.legend = Legend(session)
        self.opacity, self.threshold = _slider("Opacity", 100), _slider("Threshold", 99)
        self.threshold_title = label("", "muted")
        self.threshold_title.setMinimumWidth(
            self.fontMetrics().horizontalAdvance("Threshold 0.000")
        )
        self.threshold_title.setAlignment(
            Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        )
        self.limit = button("Limit…", "flat", tip="Set it by a limit on misses or false alarms")
        self.limit.clicked.connect(self.limit_wanted)
        self.opacity.valueChanged.connect(self._take_opacity)
        self.threshold.valueChanged.connect(self._take_threshold)
        self.selection = SelectionBar(session)
        self._fading, self._cutting = QWidget(), QWidget()
        hbox(label("Opacity", "muted"), self.opacity, on=self._fading, spacing=6)
        hbox(self.threshold_title, self.threshold, self.limit, on=self._cutting, spacing=6)
        self.opacity.setFixedWidth(60)
        self.threshold.setFixedWidth(110)
        self._pictures = False
        parts = (self.legend, 1), self._fading, self._cutting, self.selection
        hbox(*parts, on=self, spacing=12, margins=(10, 0, 4, 0))
        self.setFixedHeight(self.limit.sizeHint().height() + 2)
        self.follow(session.instances_changed, self.display.restyled)

    def serve(self, pictures: bool, dots: bool) -> None:
        """Say what the view above shows, if not a table."""
        self._pictures, self.legend.on_pictures = pictures, not dots
        self.legend.outdate()
        self.outdate()

    def refresh(self) -> None:
        display, threshold = self.display, self.session.thresholds.instance
        if self._judges_bags:
            threshold = 0.5 if (bag := self.session.thresholds.bag) is None else bag
        # The selection takes the sliders' place: a row of its own would move the view mid-click.
        selecting = len(self.session.selected_instances) > 0
        shown = {
            self._fading: self._pictures and not selecting,
            self._cutting: not selecting and not wording.gives_amounts(self.session),
            self.selection: selecting,
        }
        # Hiding comes first: all three at once would widen the window.
        for widget in sorted(shown, key=shown.__getitem__):
            widget.setVisible(shown[widget])
        for slider, value in ((self.opacity, display.look.opacity), (self.threshold, threshold)):
            with QSignalBlocker(slider):
                slider.setValue(round(100 * (value or 0)))
        cut = "automatic" if threshold is None else rounded(threshold, 2)
        self.threshold_title.setText(f"Threshold {cut}")
        self.limit.setVisible(self._judges_bags)
        tip = _BAGS_TIP if self._judges_bags else _INSTANCES_TIP
        if self.session.prediction is not None and self.session.prediction.findings_decide:
            tip = _FINDINGS_TIP
        enable(self.threshold, self._why_no_threshold(), self.session.nouns.say(tip))

    @property
    def _judges_bags(self) -> bool:
        """Whether a bag's answer is a class, which the threshold decides. Otherwise it is shares,
        and the threshold decides each instance."""
        prediction = self.session.prediction
        if prediction is None or prediction.findings_decide:
            return True
        return not wording.answers_with_shares(self.session)

    def _why_no_threshold(self) -> str:
        prediction = self.session.prediction
        if prediction is None:
            return wording.no_heatmap(prediction)
        if prediction.background is None and len(prediction.classes) != 2:
            return "A threshold parts the background from the other classes. Mark a class as it."
        return ""

    def _take_opacity(self, value: int) -> None:
        self.display.change(opacity=value / 100)

    def _take_threshold(self, value: int) -> None:
        prediction, cut = self.session.prediction, max(value, 1) / 100
        if not self._judges_bags:
            chosen = Thresholds(instance=cut if value else None)
        elif (
            prediction and prediction.instance_proba is not None and not prediction.findings_decide
        ):
            chosen = Thresholds(bag=cut, instance=cut)
        else:
            chosen = Thresholds(bag=cut)  # Findings follow it by themselves.
        self.session.set_thresholds(chosen)


def _slider(name: str, maximum: int) -> QSlider:
    slider = named(QSlider(Qt.Orientation.Horizontal), name)
    slider.setMaximum(maximum)
    slider.setMinimumWidth(slider.fontMetrics().horizontalAdvance("Threshold 0.0000") + 4)
    return slider
