"""The label of the selected bags, with a tab and an editor for each target."""

from pkgutil import resolve_name

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QWidget

from bagstudio.core.targets.registry import PROPORTIONS, TARGETS
from bagstudio.gui import wording
from bagstudio.gui.panels.classes import KEYS
from bagstudio.gui.panels.label_editor.base import LabelEditor
from bagstudio.gui.state.selection import NOTHING
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.basic import button
from bagstudio.gui.widgets.layouts import STRETCH, hbox, vbox
from bagstudio.gui.widgets.text import ElidedLabel, label, show_text
from bagstudio.media.lookup import medium_of


class ThisBag(QWidget):
    """The panel in which the selected bags are labelled.

    ``entered`` asks for a label to be given to the selected bags, and then for the next.
    """

    entered = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._bags = NOTHING
        self._suited = False
        self.tabs = QButtonGroup(self)
        self.editors: dict[int, LabelEditor] = {}
        for target in (target for target in TARGETS if target.editor):
            editor = self.editors[target.code] = resolve_name(target.editor)(session)
            editor.edited.connect(self._give)
            editor.entered.connect(self.entered)
            tab = button(editor.title, "flat", tip=editor.tip)
            tab.setCheckable(True)
            self.tabs.addButton(tab, target.code)
        self.name = ElidedLabel(role="muted")
        self.hint = label(role="muted", wrap=True)
        self.title = label(role="heading")
        top = hbox(self.title, STRETCH, *self.tabs.buttons(), spacing=2)
        vbox(top, self.name, *self.editors.values(), self.hint, on=self, spacing=4)

        self.tabs.idClicked.connect(self._show_editor)
        session.closing.connect(self._finish)
        session.project_changed.connect(self._open_usual_tab)
        session.prediction_changed.connect(self._suit_model)
        session.dataset_changed.connect(self._forget_bags)
        session.classes_changed.connect(self._fill)
        session.labels_changed.connect(self._show)
        session.settings_changed.connect(self._show)
        session.selection_changed.connect(self._show_other)
        session.current_bag_changed.connect(self._show_other)
        self._open_usual_tab()
        self._fill()

    @property
    def editor(self) -> LabelEditor:
        """The editor of the open tab."""
        return self.editors[self.tabs.checkedId()]

    def _forget_bags(self) -> None:
        self._bags = NOTHING

    def _suit_model(self) -> None:
        """In a new batch, shares are corrected as shares. A class would say 100%."""
        session, prediction = self.session, self.session.prediction
        if prediction is None or self._suited:
            return
        self._suited = True
        if prediction.leads_with_shares and not (session.quantity or session.labelled.any()):
            self.tabs.button(PROPORTIONS.code).click()

    def _open_usual_tab(self) -> None:
        self._suited = False
        masks = self.session.dataset.labels.by_target() if self.session.dataset else {}
        usual = max(masks, key=lambda target: masks[target].sum(), default=TARGETS[0])
        self.tabs.button(usual.code if usual.editor else TARGETS[0].code).setChecked(True)

    def _fill(self) -> None:
        quantity = self.session.quantity
        fitting = [t.code for t in TARGETS if t.editor and t.quantity == quantity]
        for code, editor in self.editors.items():
            editor.fill()
            self.tabs.button(code).setVisible(code in fitting and len(fitting) > 1)
        if self.tabs.checkedId() not in fitting:
            self.tabs.button(fitting[0]).setChecked(True)
        self._show_other()

    def _finish(self) -> None:
        for editor in self.editors.values():
            editor.finish()

    def _show_other(self) -> None:
        self._finish()
        self._bags = self.session.selected_bags
        self._show()

    def _show(self) -> None:
        session, data = self.session, self.session.dataset
        if data is None:
            return
        bag, selected = session.current_bag, len(session.selected_bags)
        target = data.labels.target(bag)
        if target.code in self.editors and target.quantity == session.quantity:
            self.tabs.button(target.code).setChecked(True)
        nouns, painted = session.nouns, wording.labelled_instances(data, bag)
        size = nouns.count_instances(int(data.bags.sizes[bag]))
        size += (
            f", {painted:,} labelled" if painted else " (instances)" * (not session.medium.has_axis)
        )
        self.title.setText(f"This {nouns.bag}")
        self.name.setText(
            f"{data.bag_names[bag]} · {size}"
            if selected < 2
            else f"{nouns.count_bags(selected)} selected; a label goes to all"
        )
        self._show_editor()

    def _show_editor(self) -> None:
        for editor in self.editors.values():
            editor.setVisible(editor is self.editor and editor.usable())
        if self.editor.usable():
            self.editor.show_label()
        classes, amounts = len(self.session.classes), self.session.quantity is not None
        keys = "Keys 1 and 2" if classes == 2 else f"Keys 1 to {min(classes, KEYS)}"
        too_few = self.session.nouns.say("Add two classes above, then label the bag here.")
        medium = medium_of(self.session.dataset) if self.session.dataset else None
        if medium and medium.tile_features and not medium.novelty_caution:
            start = "Key 1 labels and moves on." if classes else "Add a class above."
            too_few = f"{start} Good {self.session.nouns.bags} alone are enough to start with."
        show_text(self.hint, too_few if classes < 2 and not amounts else self.editor.hint(keys))

    def _give(self, given: object) -> None:
        if not self.session.label_bags(given, self._bags):
            self._show()
