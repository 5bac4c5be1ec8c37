"""The toy target's editor."""

from PySide6.QtWidgets import QLineEdit

from bagstudio.gui.panels.label_editor.base import LabelEditor
from bagstudio.gui.wording import bag_label


class RankingEditor(LabelEditor):
    title = "Ranking"

    def __init__(self, session):
        super().__init__(session)
        self.field = QLineEdit(self)

    def show_label(self):
        self.field.setText(bag_label(self.session.dataset, self.session.current_bag))
