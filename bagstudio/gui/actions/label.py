"""What the number keys and the Bags menu do to the selection."""

from collections.abc import Callable
from pkgutil import resolve_name

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from bagstudio.core.dataset import Dataset
from bagstudio.core.words import counted
from bagstudio.gui.dialogs.messages import ask_text, present
from bagstudio.gui.state.selection import NOTHING
from bagstudio.gui.state.session import Session
from bagstudio.media.lookup import medium_of
from bagstudio.project import edits

WHICH_BACKGROUND = "Which class is the normal one, in which there is nothing to find?"


class LabelActions(QObject):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self.session = session
        self.window = window

    @property
    def dataset(self) -> Dataset:
        assert self.session.dataset is not None
        return self.session.dataset

    def label_and_advance(self, label: object) -> bool:
        """Label the selected bags and go to the one after them; None clears, and stays."""
        session, listed = self.session, self.session.listed_bags
        # The label may take the bags out of the list, so look for the next one first.
        places = np.flatnonzero(np.isin(listed, session.selected_bags))
        following = listed[places[-1] + 1 if len(places) else 0 :][:1]
        if not session.label_bags(label):
            return False
        if label is not None and len(following):
            session.set_current_bag(following[0])
        return True

    def label_instances(self, name: str | None) -> None:
        from bagstudio.gui.views.selection_bar import label_selected

        if label_selected(self.session, name):
            done = self.session.nouns.count_instances(len(self.session.selected_instances))
            self.session.notice.emit(f"{done}: {name or 'label cleared'}")
            self.session.select_instances(NOTHING)

    def clear_painting(self) -> None:
        if (canvas := medium_of(self.dataset).canvas(self.session.current_bag)) is not None:
            self.session.apply(edits.RemoveShapes(canvas))

    def select_all(self) -> None:
        self.session.select_bags(self.session.listed_bags)

    def merge(self) -> None:
        self.session.apply(edits.MergeBags(self.session.selected_bags))

    def split(self) -> None:
        session = self.session
        if len(session.selected_instances):
            session.apply(edits.NewBag(session.selected_instances))
        else:
            session.apply(edits.SplitBags(session.selected_bags))

    def rename(self) -> None:
        bag = self.session.current_bag

        def rename(name: str) -> None:
            self.session.apply(edits.RenameBag(bag, name))

        ask_text(self.window, "Rename the bag", "A new name:", rename, self.dataset.bag_names[bag])

    def remove(self) -> None:
        bags = self.session.selected_bags
        if self.session.apply(edits.RemoveBags(bags)):
            self.session.notice.emit(
                f"Removed {counted(len(bags), 'bag')} from the project. No file was deleted, and "
                "Undo brings them back."
            )

    def make_bags(self) -> None:
        from bagstudio.gui.dialogs.bagging.dialogs import MakeBagsDialog

        present(MakeBagsDialog(self.session, self.window))

    def keep_together(self) -> None:
        from bagstudio.gui.dialogs.bagging.dialogs import KeepTogetherDialog

        present(KeepTogetherDialog(self.session, self.window))

    def change_roles(self) -> None:
        from bagstudio.gui.dialogs.column_roles import ColumnRolesDialog

        present(ColumnRolesDialog(self.session, self.window))

    def change_settings(self) -> None:
        def take() -> None:
            before, after = self.dataset.recipe, dialog.options()
            steps = [edits.SetMinSize(after.min_size)] * (after.min_size != before.min_size)
            if after.having(min_size=before.min_size) != before:
                steps.append(edits.SetRecipe(after))
            if steps:
                together = edits.Together(steps, "Change the settings")
                self.session.apply(together if len(steps) > 1 else steps[0])

        dialog = resolve_name(medium_of(self.dataset).settings_dialog)(self.dataset, self.window)
        dialog.accepted.connect(take)
        present(dialog)

    def use_basic_encoder(self) -> None:
        self.session.apply(edits.SetRecipe(self.dataset.recipe.having(encoder="basic")))

    def train(self) -> None:
        """First ask for the background, if one is needed and the names leave it open."""
        if self.session.lacks_background:
            self.ask_background(self.session.training.train)
        else:
            self.session.training.train()

    def ask_background(self, then: Callable[[], object] | None = None) -> None:
        def take(name: str) -> None:
            if self.session.apply(edits.SetBackground(name)) and then is not None:
                then()

        classes = self.session.classes
        ask_text(self.window, "Choose the background", WHICH_BACKGROUND, take, choices=classes)
