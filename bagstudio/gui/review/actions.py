"""From a reviewed batch to its training project, and back to an earlier model."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from bagstudio.gui import user_folder
from bagstudio.gui.actions.apply import ApplyActions
from bagstudio.gui.actions.open import OpenActions
from bagstudio.gui.actions.save import SaveActions
from bagstudio.gui.dialogs.messages import ask_path, choose, present
from bagstudio.gui.panels.banners import Banners
from bagstudio.model.identity import model_id
from bagstudio.model.model import Model
from bagstudio.project import SUFFIX
from bagstudio.workflow.live.tasks import on_dataset
from bagstudio.workflow.review.kept_models import kept_models, project_that_trained

if TYPE_CHECKING:
    from bagstudio.workflow.review.teach import Lesson

_KEY = "teach"
_LONGEST_NAME = 24


class ReviewActions(QObject):
    """The commands that teach a model from a reviewed batch, or go back to an earlier one.

    ``wall_wanted`` asks for the wall of verdicts, once a model from elsewhere is applied.
    """

    wall_wanted = Signal()

    def __init__(
        self, banners: Banners, opening: OpenActions, applying: ApplyActions, saving: SaveActions
    ) -> None:
        super().__init__(opening.window)
        self.session = session = opening.session
        self.window, self._banners = opening.window, banners
        self._opening, self._applying, self._saving = opening, applying, saving
        self._announced: Model | None = None
        session.project_changed.connect(self._start_over)
        session.training.changed.connect(self._show_applied)
        session.training.taken_into_use.connect(self._keep_applied)

    def why_no_lesson(self) -> str:
        final = self.session.results.final
        if final is None or not final.applied or self._is_own(final.model):
            return "Apply a model to other data, and review its verdicts, first."
        return "Accept or overrule some verdicts first." * (not self.session.labelled.any())

    def teach(self) -> None:
        """Find the model's training project, and try what the reviewed bags would teach it."""
        session, model = self.session, self.session.model
        if why_not := self.why_no_lesson():
            session.notice.emit(why_not)
            return
        assert model is not None
        origin = self._training_project()
        known = [*([origin] if origin else []), *user_folder.recent_projects()]
        then = partial(self._teach_or_ask, model)
        session.run("read", project_that_trained, model, known, key=_KEY, on_done=then)

    def show_models(self) -> None:
        from bagstudio.gui.review.models_dialog import ModelsDialog

        dialog = ModelsDialog(self.session, self.window)
        dialog.chosen.connect(self._applying.apply_here)
        present(dialog)

    def _teach_or_ask(self, model: Model, training: Path | None) -> None:
        if training is not None:
            self._try_lesson(model, training)
            return
        question = (
            f"Which project holds the data that {model_id(model)} was trained on? If there is "
            "none, open that data first, which makes one."
        )
        then, kinds = partial(self._try_lesson, model), f"Projects (*{SUFFIX})"
        pick = partial(ask_path, self.window, "The training project", then, kinds=kinds)
        choose(self.window, question, {"Choose the project…": pick})

    def _try_lesson(self, model: Model, training: Path) -> None:
        from bagstudio.workflow.review.teach import try_lesson

        session = self.session
        assert session.project is not None
        if training.resolve() == session.project.path:
            session.failed.emit(
                "That is this project. To learn from its labels alone, press Train."
            )
            return
        session.remember("origin", str(training))
        work = on_dataset, session.source(), try_lesson, session.project.path.stem, model, training
        session.run("read", *work, key=_KEY, title="Teaching the model", on_done=self._compare)

    def _compare(self, lesson: "Lesson") -> None:
        from bagstudio.gui.review.lesson_dialog import LessonDialog

        dialog = LessonDialog(lesson, self.session.nouns, self.window)
        dialog.decided.connect(partial(self._learn, lesson))
        present(dialog)

    def _learn(self, lesson: "Lesson", use_new: bool) -> None:
        session, old = self.session, model_id(lesson.old)
        assert session.project is not None
        batch = session.project.path
        if not self._opening.open_project(lesson.project):
            return
        actions = self._back_to(batch)
        if session.revision != lesson.revision:
            text = "This project has changed in the meantime. Teach the model again from the batch."
        elif not session.apply(lesson.edit):
            text = "Nothing was added. Your review is still in the batch."
        else:
            text = f"Added {session.nouns.count_bags(lesson.added)}. "
            go_back = partial(self._go_back, lesson.old)
            if use_new:
                session.keep_model(lesson.old, f"Replaced after {batch.stem}", trained_here=True)
                session.training.train()
                text += f"The new model replaces {old}."
                actions = {"Go back to the old model": go_back, **actions}
            else:
                session.keep_model(lesson.old, f"Kept after {batch.stem}", trained_here=True)
                session.io_thread.wait()
                session.training.use(lesson.old)
                text = ""
        self._opening.model_origin = batch
        self._announced = None
        self._show_applied()
        self._banners.tell("lesson", text, actions)

    def _go_back(self, model: Model) -> None:
        self._banners.tell("lesson", "")
        self.session.training.use(model)

    def _back_to(self, project: Path | None) -> dict[str, Callable[[], object]]:
        if project is None:
            return {}
        return {f"Back to {project.stem[:_LONGEST_NAME]}": partial(self._opening.open, project)}

    def _training_project(self) -> Path | None:
        """Where this batch's model came from, as far as the batch remembers."""
        origin = self.session.project.view("origin") if self.session.project else None
        return Path(str(origin)) if origin else None

    def _is_own(self, model: Model) -> bool:
        kept = kept_models(self.session.project) if self.session.project else []
        return any(entry.trained_here and entry.model_id == model_id(model) for entry in kept)

    def _start_over(self) -> None:
        self._announced = None

    def _keep_applied(self, model: Model) -> None:
        session, origin = self.session, self._opening.model_origin
        session.keep_model(model, "Applied here")
        if not self._is_own(model):
            if origin is not None:
                session.remember("origin", str(origin))
            self.wall_wanted.emit()

    def _show_applied(self) -> None:
        shown = self.session.results.shown
        model = shown.model if shown and shown.applied else None
        if model is self._announced:
            return
        self._announced, text, actions = model, "", self._back_to(self._opening.model_origin)
        if model is not None and self._is_own(model):
            text = f"The earlier model {model_id(model)} is in use. Train makes a new one."
        elif model is not None:
            text = f"These predictions come from {model_id(model)}, a model trained on other data."
            actions = actions or self._back_to(self._training_project())
            actions = {"Teach the model…": self.teach, "Export…": self._saving.export, **actions}
        self._banners.tell("applied", text, actions)
