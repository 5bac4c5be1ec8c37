"""What the settings of all media share: a recipe that is checked off the window's thread."""

from PySide6.QtWidgets import QDialog, QWidget

from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.gui.dialogs.messages import accept_or_cancel
from bagstudio.gui.widgets.text import enable, label, show_text
from bagstudio.media.encoding.weights import Download
from bagstudio.media.lookup import medium_of


class RecipeDialog(QDialog):
    """The base of the dialogs in which a medium's options are set.

    Once it is accepted, ``options()`` is a complete recipe.

    A subclass lays out ``problem`` and ``buttons``. It calls ``begin_check`` at each change, and
    ``end_check`` when it has set ``recipe`` or found a problem.
    """

    def __init__(self, dataset: Dataset, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle(medium_of(dataset).settings_title)
        self.recipe = dataset.recipe
        self.problem = label("", "error", wrap=True)
        self.buttons, self.ok = accept_or_cancel(self, "Use these settings")
        self.ok.setProperty("role", "primary")
        self._checking = self._accepting = False

    def options(self) -> DataOptions:
        return self.recipe

    def accept(self) -> None:
        """Settings are accepted only once they have been checked."""
        self._accepting = self._checking
        if not self._checking and self.ok.isEnabled():
            super().accept()

    def reject(self) -> None:
        self._accepting = False
        super().reject()

    def begin_check(self) -> None:
        self._checking, self._accepting = True, False

    def end_check(self, problem: str) -> None:
        """Show the problem. Without one, close if the user has accepted in the meantime."""
        self._checking = False
        show_text(self.problem, problem)
        enable(self.ok, problem)
        if self._accepting and not problem:
            self.accept()


def download_words(download: Download, inputs: str) -> str:
    """What an encoder would download. ``inputs`` is what the user's files are, such as "images"."""
    return (
        f"The first use downloads {download.megabytes} MB from huggingface.co "
        f"({download.licence}). Your {inputs} stay on this computer."
    )
