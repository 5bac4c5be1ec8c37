"""What the label panel needs of a target's editor."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from bagstudio.core.taxonomy import SCENARIOS
from bagstudio.gui.state.session import Session


class LabelEditor(QWidget):
    """The base of the widgets that show and change one kind of bag label.

    ``edited`` carries the new label as a plain value, or None to clear it. So does
    ``entered``, after which the next bag is wanted.
    """

    title = tip = ""  # Of its tab.
    edited = Signal(object)
    entered = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    def usable(self) -> bool:
        return bool(self.session.classes)

    def fill(self) -> None:
        """Take up the session's classes, which have changed."""

    def show_label(self) -> None:
        """Show the label of the current bag, which may be of another target."""

    def finish(self) -> None:
        """Take what is typed but not entered yet, because another bag is next."""

    def hint(self, keys: str) -> str:
        """The line under the editor. ``keys`` names the classes' number keys."""
        return ""

    def take_key(self, name: str) -> bool:
        """Act on a class's number key, unless it should give the whole bag that class."""
        if taken := self._labels_instances():
            self.session.notice.emit(f"Paint or select instances to label them {name}.")
        return taken

    def take_digit(self, digit: str) -> None:
        """Act on a number key, where the labels are amounts."""

    def _weights(self) -> dict[str, float]:
        data = self.session.dataset
        return {} if data is None else data.labels.weights(self.session.current_bag)

    def _labels_instances(self) -> bool:
        """Whether the user has chosen to label instances, and so far no bag."""
        data, scenario = self.session.dataset, self.session.resolved_settings().scenario
        if data is None or scenario is None or data.bags.n_instances == len(data):
            return False
        return SCENARIOS[scenario].trains_on == "instances" and not data.labels.stated.any()
