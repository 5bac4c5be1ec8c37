"""The view of the toy medium in tests/media/toy.py."""

from PySide6.QtWidgets import QVBoxLayout

from bagstudio.gui.views.base import View
from bagstudio.gui.widgets.text import label


class TextView(View):
    def __init__(self, session):
        super().__init__(session)
        self.text = label("")
        QVBoxLayout(self).addWidget(self.text)

    def refresh(self):
        dataset = self.session.dataset
        rows = range(dataset.bags.n_instances)[dataset.bags.rows(self.session.current_bag)]
        self.text.setText("\n".join(dataset.extras["text"].at(row) for row in rows))
