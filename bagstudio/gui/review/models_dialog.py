"""The models that a project keeps: to go back to one, or to save it as a file again."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QHeaderView, QTreeWidgetItem, QWidget

from bagstudio.core.words import rounded
from bagstudio.gui.dialogs.messages import ask_path, choose
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.basic import plain_list
from bagstudio.gui.widgets.layouts import USUAL, vbox
from bagstudio.gui.widgets.text import label
from bagstudio.model.file import SUFFIX
from bagstudio.model.identity import model_id
from bagstudio.model.model import Model
from bagstudio.workflow.review.kept_models import KeptModel, forget_model, kept_models, load_kept

_ABOUT = "Each model that was exported or applied is kept here. Results name theirs as model_id."


class ModelsDialog(QDialog):
    """Lists the models that a project keeps, to use or to save one.

    ``chosen`` carries the model that is to be used in the project.
    """

    chosen = Signal(object)

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Kept models")
        self.resize(720, 400)
        assert session.project is not None
        self.session, self._project = session, session.project
        self.kept: list[KeptModel] = []
        self.rows = plain_list("Kept models", ["Model", "Threshold", "Last used", "For"])
        self.rows.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.rows.currentItemChanged.connect(self._show_details)
        self.details = label(role="muted", wrap=True)
        box = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        box.rejected.connect(self.reject)
        self.buttons = {}
        for text, act in (
            ("Use this model", self._use),
            ("Save as a file…", self._save),
            ("Remove…", self._ask_to_remove),
        ):
            self.buttons[text] = box.addButton(text, QDialogButtonBox.ButtonRole.ActionRole)
            self.buttons[text].clicked.connect(act)
        about = label(_ABOUT, wrap=True)
        vbox(about, (self.rows, 1), self.details, box, on=self, spacing=10, margins=USUAL)
        self._show_details()
        session.io_thread.run(kept_models, self._project, on_done=self._fill)

    @property
    def _entry(self) -> KeptModel:
        return self.kept[self.rows.currentIndex().row()]

    def _fill(self, kept: list[KeptModel]) -> None:
        self.rows.clear()
        self.kept, final = kept, self.session.results.final
        now = final and (model_id(final.model), self.session.thresholds.bag)
        for entry in kept:
            name = entry.model_id + " (in use)" * (now == (entry.model_id, entry.threshold))
            cut = "none" if entry.threshold is None else rounded(entry.threshold, 2)
            QTreeWidgetItem(self.rows, [name, cut, *entry.uses[0]])
        self.rows.setCurrentIndex(self.rows.model().index(0, 0))
        self._show_details()

    def _show_details(self) -> None:
        any_chosen = self.rows.currentIndex().isValid()
        for made in self.buttons.values():
            made.setEnabled(any_chosen)
        lines = ["None has been exported or applied yet."]
        if any_chosen:
            entry = self._entry
            origin = f"Trained in {'this' if entry.trained_here else 'another'} project"
            lines = [": ".join(filter(None, [origin, entry.score]))]
            lines += [f"{when}  {use}" for when, use in entry.uses[:4]]
        self.details.setText("\n".join(lines))

    def _load(self, then: Callable[[Model], object]) -> None:
        self.session.io_thread.run(load_kept, self._project, self._entry, on_done=then)

    def _use(self) -> None:
        self._load(self._take)

    def _take(self, model: Model) -> None:
        self.accept()
        self.chosen.emit(model)

    def _save(self) -> None:
        place = Path.home() / f"{self._entry.model_id}{SUFFIX}"
        ask_path(self, "Save the model", self._save_to, kinds=f"Models (*{SUFFIX})", save_as=place)

    def _save_to(self, path: Path) -> None:
        session, load = self.session, partial(load_kept, self._project, self._entry)
        session.io_thread.run(
            lambda: load().save(path),
            on_done=lambda _: session.notice.emit(f"The model is in {path}"),
        )

    def _ask_to_remove(self) -> None:
        question = f"Remove {self._entry.model_id} from this project? Undo cannot bring it back."
        choose(self, question, {"Remove": self._remove}, cautious=True)

    def _remove(self) -> None:
        self.session.io_thread.run(forget_model, self._project, self._entry)
        self._fill([entry for entry in self.kept if entry is not self._entry])
