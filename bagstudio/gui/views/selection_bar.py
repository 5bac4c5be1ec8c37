"""What can be done with the selected instances, wherever they were selected."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QInputDialog, QMenu, QPushButton

from bagstudio.gui.dialogs.messages import present
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.findings.review import mark
from bagstudio.gui.widgets.basic import icon_button, swatch
from bagstudio.gui.widgets.layouts import hbox
from bagstudio.gui.widgets.text import caption, label, tooltip
from bagstudio.project import edits


def make_bag(session: Session, edit: edits.Edit) -> None:
    """Make a bag and go to it, so that the next number key labels it."""
    if session.apply(edit) and session.dataset is not None:
        session.set_current_bag(len(session.dataset) - 1)


def label_selected(session: Session, name: str | None) -> bool:
    """A stretch that is selected and labelled has the effect of one that is painted."""
    rows = session.selected_instances
    if name is not None and session.medium.has_axis:
        return mark(session, rows, name, f"Label a stretch “{name}”")
    return session.apply(edits.LabelInstances(rows, name))


class SelectionBar(QFrame):
    """A bar with the commands for the selected instances.

    It shows whenever instances are selected, as a number key then labels them, not the bag.
    """

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setAccessibleName("Selected instances")
        self._session = session
        self.setProperty("role", "banner")
        self.summary = label("", "heading")
        self.labelling, self.making, self.moving = map(
            QPushButton, ("Label", "Make a bag", "Move to…")
        )
        self.labelling.setToolTip(tooltip("Or press the number of a class."))
        self.classes = QMenu(self)
        self.classes.aboutToShow.connect(self._list_classes)
        self.classes.triggered.connect(self._label)
        self.labelling.setMenu(self.classes)
        self.making.clicked.connect(self._make_bag)
        self.moving.clicked.connect(self._ask_for_bag)
        clearing = icon_button("close", "Select none (Esc)")
        clearing.clicked.connect(self._select_none)
        buttons = self.labelling, self.making, self.moving, clearing
        hbox((self.summary, 1), *buttons, on=self, spacing=4, margins=(10, 0, 4, 0))
        session.instances_changed.connect(self._refresh)
        self.hide()

    def _select_none(self) -> None:
        self._session.select_instances([])

    def _refresh(self) -> None:
        selected = len(self._session.selected_instances)
        self.summary.setText(self._session.nouns.count_instances(selected))
        self.labelling.setVisible(not self._session.classless)

    def _list_classes(self) -> None:
        self.classes.clear()
        for name in self._session.classes:
            self.classes.addAction(swatch(self._session.colour(name)), caption(name)).setData(name)
        self.classes.addSeparator()
        self.classes.addAction("No label")

    def _label(self, action: QAction) -> None:
        label_selected(self._session, action.data())

    def _make_bag(self) -> None:
        make_bag(self._session, edits.NewBag(self._session.selected_instances))

    def _ask_for_bag(self) -> None:
        assert self._session.dataset is not None
        dialog = QInputDialog(self)
        dialog.setWindowTitle("Move instances")
        dialog.setLabelText("Move the selected instances to the bag")
        dialog.setOption(QInputDialog.InputDialogOption.UseListViewForComboBoxItems)
        dialog.setComboBoxItems(self._session.dataset.bag_names)
        dialog.setOkButtonText("Move")
        dialog.textValueSelected.connect(self._move)
        present(dialog)

    def _move(self, name: str) -> None:
        session, dataset = self._session, self._session.dataset
        if dataset is not None and name in dataset.bag_names:
            bag = dataset.bag_names.index(name)
            session.apply(edits.MoveInstances(session.selected_instances, bag))
