"""Lines above the views for what needs the user's attention, each with its remedy."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from bagstudio.gui.widgets.basic import button
from bagstudio.gui.widgets.layouts import hbox, vbox
from bagstudio.gui.widgets.text import label, tooltip

LONGEST = 420
Actions = Mapping[str, Callable[[], object]]


class Banner(QFrame):
    def __init__(self, text: str, actions: Actions, dismiss: Callable[[], object] | None) -> None:
        super().__init__()
        self.setProperty("role", "banner")
        self.text = text
        self.buttons = {name: button(name) for name in actions}
        words = label(text if len(text) <= LONGEST else text[:LONGEST] + "…", wrap=True)
        words.setToolTip(tooltip(text) if len(text) > LONGEST else "")
        words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        row = hbox((words, 1), *self.buttons.values(), on=self, margins=(10, 6, 4, 6))
        for name, made in self.buttons.items():
            # Qt would pass ``checked`` to a method that can take it, but not to a partial.
            made.clicked.connect(partial(actions[name]))
        if dismiss is not None:
            close = button("", "flat", "close", "Hide this")
            close.clicked.connect(dismiss)
            row.addWidget(close)


class Banners(QWidget):
    """A sample's introduction needs no attention, so it goes into ``aside``, off the view."""

    def __init__(self) -> None:
        super().__init__()
        self.shown: dict[str, Banner] = {}
        self._layout = vbox(on=self, spacing=1)
        self.aside = QWidget(self)
        self._aside = vbox(on=self.aside)

    def tell(
        self, name: str, text: str, actions: Actions | None = None, *, closable: bool = True
    ) -> None:
        """Show a text in place of the last one of that name; an empty text only takes that away."""
        old = self.shown.get(name)
        if old is not None and (old.text, [*old.buttons]) == (text, [*(actions or {})]):
            return
        if old is not None:
            self.shown.pop(name).hide()
            old.deleteLater()
        if text:
            dismiss = partial(self.tell, name, "") if closable else None
            self.shown[name] = Banner(text, actions or {}, dismiss)
            (self._aside if name == "sample" else self._layout).addWidget(self.shown[name])

    def clear(self) -> None:
        for name in list(self.shown):
            self.tell(name, "")
