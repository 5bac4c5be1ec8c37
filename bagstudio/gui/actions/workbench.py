"""The commands that act through the workbench's panels: the number keys, finding, the layout."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from bagstudio.gui.actions.label import LabelActions
from bagstudio.gui.actions.suggest import SuggestActions

if TYPE_CHECKING:
    from bagstudio.gui.workbench import Workbench


class WorkbenchActions:
    def __init__(
        self, workbench: Callable[[], "Workbench"], label: LabelActions, suggest: SuggestActions
    ) -> None:
        self.session, self.workbench = label.session, workbench
        self.label_actions, self.suggest_actions = label, suggest

    def press_number(self, number: int) -> None:
        """Label with the class of that number; 0 clears. Amounts take the digit as it is."""
        session = self.session
        # Under a count of rows, selected rows can still be given a class.
        if session.classless or (session.quantity and not len(session.selected_instances)):
            self.workbench().this_bag.editor.take_digit(str(number))
            return
        # A model that learned from the background alone has a class that the project lacks.
        found = session.prediction.classes if session.prediction else ()
        only_background = session.classes == (session.background,)
        classes = tuple(dict.fromkeys(session.classes + found * only_background))
        if number > len(classes):
            session.notice.emit(f"There is no class {number} yet. Add it under Classes.")
            return
        name = classes[number - 1] if number else None
        if name is not None:
            session.set_active_class(name)
        if session.painting:
            return
        if len(session.selected_instances):
            self.label_actions.label_instances(name)
        elif name is None or not self.workbench().this_bag.editor.take_key(name):
            self.label_and_move_on(name)

    def label_and_move_on(self, label: object) -> None:
        """After a bag that Next chose comes another of its choice; otherwise the next listed."""
        session = self.session
        if label is not None and self.suggest_actions.suggested and len(session.selected_bags) == 1:
            if session.label_bags(label):
                self.suggest_actions.next()
        else:
            self.label_actions.label_and_advance(label)

    def clear_label(self) -> None:
        if self.session.quantity is None:
            self.press_number(0)
        else:
            self.session.label_bags(None)

    def add_class(self) -> None:
        self.workbench().classes.begin_adding()

    def find_bag(self) -> None:
        self.workbench().bag_list.search.setFocus()

    def inspect(self) -> None:
        views = self.workbench().views
        views.show_view(title := self.session.medium.detail_view)
        views.views[title].inspect()

    def reset_layout(self) -> None:
        self.workbench().reset_layout()
