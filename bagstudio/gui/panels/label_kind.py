"""What the labels are: classes, grades, counts or numbers."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QWidget

from bagstudio.core.estimates import Quantity
from bagstudio.core.settings import Settings
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.basic import button, heading_row
from bagstudio.gui.widgets.layouts import vbox
from bagstudio.project import edits

KINDS: dict[Quantity | None, tuple[str, str]] = {
    None: ("Classes", "Kinds without an order, such as good and defect; also sets and shares."),
    "grade": ("Grades", "Steps in an order, such as 0 to 3, or mild to severe."),
    "count": ("Counts", "How many: the cells in a photo, or the buyers among a bag's rows."),
    "number": ("Numbers", "A measurement, such as a pKi or a yield."),
}


class LabelKind(QWidget):
    """Choosing another kind reads the present labels as that kind, in one step of undo."""

    chosen = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.buttons = {kind: button(text, "flat", tip=tip) for kind, (text, tip) in KINDS.items()}
        group = QButtonGroup(self)
        for place, made in enumerate(self.buttons.values()):
            made.setCheckable(True)
            made.setProperty("tight", True)
            group.addButton(made, place)
        vbox(heading_row("Label", *self.buttons.values()), on=self)
        group.idClicked.connect(self._choose)
        session.classes_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        self.buttons[self.session.quantity].setChecked(True)

    def _choose(self, place: int) -> None:
        session, kind = self.session, list(KINDS)[place]
        if kind == session.quantity:
            return
        # A method or an aggregate that was chosen for one kind may not serve the other.
        settings = session.settings
        session.set_settings(Settings(seed=settings.seed))
        if not session.apply(edits.SetLabelKind(kind)):
            session.set_settings(settings)
            self._show()
            return
        if session.labelled.any():
            session.notice.emit(f"The labels are now {KINDS[kind][0].lower()}. Undo goes back.")
        self.chosen.emit()
