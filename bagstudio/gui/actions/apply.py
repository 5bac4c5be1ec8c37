"""Applies a model to the open project, or to other data."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject

from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import DepthError
from bagstudio.gui.actions.open import OpenActions, new_project_path
from bagstudio.gui.dialogs.messages import ask_path, ask_text, choose
from bagstudio.gui.option_names import APPLY_ANYWAY, in_window
from bagstudio.media.lookup import is_encoded, medium_of, needs_no_questions
from bagstudio.model.compatibility import medium_error
from bagstudio.model.model import Model
from bagstudio.project import edits
from bagstudio.workflow import projects
from bagstudio.workflow.live import tasks


class ApplyActions(QObject):
    """The commands that show what a model says about data which it was not trained on."""

    def __init__(self, opening: OpenActions) -> None:
        super().__init__(opening.window)
        self.session, self.window, self._opening = opening.session, opening.window, opening
        opening.model_read.connect(self._offer_model)
        opening.model_wanted_for.connect(self._apply_own)

    def pick_target(self) -> None:
        """Apply this project's model to other data."""
        self._with_model(self._pick_data_for)

    def apply_to(self, model: Model, source: Path) -> None:
        """Make a project of other data, and show what the model says about it."""
        path, origin, colours = new_project_path(source), self.session.project, self.session.colours
        if self.session.is_final(model):
            self.session.keep_model(model, f"Applied to {source.name}")

        def begin(notes: projects.Notes | DepthError) -> None:
            if isinstance(notes, DepthError):
                cause, *_, limits = notes.args
                question = f"{cause} Does their camera record from {limits.replace(':', ' to ')}?"
                answers: dict[str, Callable[[], object]] = {
                    "Yes": partial(read, source, None, limits),
                    "Another range…": partial(ask_range, limits),
                }
                choose(self.window, question, answers)
            elif self._opening.open_project(path):
                self._opening.model_origin = origin.path if origin else None
                self._use(model)
                self._opening.banner.emit("notes", in_window(*notes))

        def read(source: Path, options: DataOptions | None, *limits: str, **then: Any) -> None:
            job = projects.create_project_for
            self._opening.read(
                job, model, source, options, colours, path, *limits, on_done=begin, **then
            )

        def ask_range(limits: str) -> None:
            question = "The values of black and white:"
            ask_text(self.window, "Apply the model", question, partial(read, source, None), limits)

        def ask_how(message: str) -> None:
            if needs_no_questions(source):
                self.session.failed.emit(message)
            else:
                self._opening.ask_options(source, read, model.recipe.portable(), like=model.columns)

        read(source, None, on_error=ask_how)

    def apply_here(self, model: Model) -> None:
        dataset = self.session.dataset
        assert dataset is not None
        if error := medium_error(dataset, model.recipe):
            self.session.failed.emit(in_window(error.message))
            return
        add_classes = projects.add_model_classes(model, dataset)
        adopt = projects.adopt_model_measures(model, dataset)

        def use(*first: edits.Edit) -> None:
            if rules := model.missing_rules(dataset):
                first = (*first, edits.FollowRules(rules))
            edit = edits.Together([*first, *adopt, add_classes], "Apply a model")
            if not edit.changes or self.session.apply(edit):
                self._use(model)

        medium = medium_of(dataset)
        if medium.settings_dialog and (differences := medium.differences(model.recipe)):
            question = (
                "The model was trained with other settings. Cut and encode this project's "
                f"{medium.inputs_noun} the model's way? Your labels stay, and Undo goes back."
            )
            recut = edits.SetRecipe(dataset.recipe.having(**differences))
            choose(self.window, question, {"Use the model's settings": partial(use, recut)})
        else:
            use()

    def _use(self, model: Model) -> None:
        """Show what a model says, but ask first if a column is not as it was in training."""
        session, project = self.session, self.session.project

        def use() -> None:
            if session.project is project:
                session.training.use(model)

        def ask(error: str | None) -> None:
            if error is None:
                use()
            else:
                choose(self.window, in_window(error), {APPLY_ANYWAY: use}, cautious=True)

        if session.dataset is None or is_encoded(session.dataset):
            use()
        else:
            self._opening.read(tasks.on_dataset, session.source(), tasks.shifts, model, on_done=ask)

    def _apply_own(self, source: Path) -> None:
        self._with_model(partial(self.apply_to, source=source))

    def _offer_model(self, model: Model) -> None:
        elsewhere = partial(self._pick_data_for, model)
        if self.session.dataset is None:
            elsewhere()
        else:
            answers = {"This project": partial(self.apply_here, model), "Other data…": elsewhere}
            choose(self.window, "What should the model be applied to?", answers)

    def _with_model(self, then: Callable[[Model], object]) -> None:
        """Go on with this project's model, once it has seen every label."""

        def take() -> None:
            assert self.session.model is not None
            then(self.session.model)

        self.session.training.when_up_to_date(take)

    def _pick_data_for(self, model: Model) -> None:
        title = "Apply the model"
        pick = partial(ask_path, self.window, title, partial(self.apply_to, model))
        answers = {"A folder…": partial(pick, folder=True), "A file…": pick}
        choose(self.window, f"{title}: is the data a folder, or one file?", answers)
