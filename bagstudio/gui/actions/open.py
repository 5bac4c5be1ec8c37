"""Opens whatever the user brings: a project, data, a sample or a model."""

from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from bagstudio import formats
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.errors import BagstudioError
from bagstudio.core.progress import Cancelled
from bagstudio.core.shapes import Shape
from bagstudio.core.words import counted
from bagstudio.gui import user_folder
from bagstudio.gui.dialogs.messages import ask_path, choose, present
from bagstudio.gui.option_names import in_window
from bagstudio.gui.state.session import Session
from bagstudio.gui.workers.io_thread import wait_for
from bagstudio.media.lookup import is_cut, needs_no_questions
from bagstudio.model.file import SUFFIX as MODEL_SUFFIX
from bagstudio.model.model import load_model
from bagstudio.project import SUFFIX, Project, edits
from bagstudio.workflow import projects
from bagstudio.workflow.samples import SAMPLES

KEY = "open"
SHEETS = (".csv", ".tsv", ".xlsx", ".xls", ".ods")


class OpenActions(QObject):
    """The commands that open or add data, and import labels.

    ``banner`` carries a banner's name and text. ``model_origin`` is the project whose model
    was applied to the open one.
    """

    banner = Signal(str, str)
    model_read = Signal(object)
    """The user has opened the file of this model."""
    model_wanted_for = Signal(object)
    """The project's model is to be applied to the data at this path."""

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self.session = session
        self.window = window
        self.model_origin: Path | None = None

    def pick_file(self) -> None:
        ask_path(self.window, "Open a data file, a project or a model", self.open)

    def pick_folder(self) -> None:
        ask_path(
            self.window,
            "Open a folder of images, recordings, documents or tables",
            self.open,
            folder=True,
        )

    def pick_more(self) -> None:
        pick = partial(ask_path, self.window, "Add data to this project", self.add)
        answers: dict[str, Callable[[], object]] = {
            "A folder…": partial(pick, folder=True),
            "A file…": pick,
            "A sheet of labels…": self.pick_labels,
        }
        choose(self.window, "What would you like to add to this project?", answers)

    def pick_labels(self) -> None:
        kinds = f"Tables ({' '.join('*' + suffix for suffix in SHEETS)});;All files (*)"
        inputs = self.session.dataset.inputs if self.session.dataset else ()
        title, beside = "Import labels, one row per bag", inputs[0].parent if inputs else None
        ask_path(self.window, title, self.import_labels, kinds=kinds, start=beside)

    def pick_shapes(self) -> None:
        ask_path(self.window, "Import a folder of shapes or boxes", self.import_shapes, folder=True)

    def pick_model(self) -> None:
        ask_path(self.window, "Apply a saved model", self.open, kinds=f"Models (*{MODEL_SUFFIX})")

    def take(self, paths: list[Path]) -> None:
        """Something was dropped on the window. Several files stand for their folder."""
        from bagstudio.formats.annotations.box_files import box_format

        path = paths[0]
        if len(paths) > 1:
            question = f"bagstudio opens one file or one folder. Take all of {path.parent}?"
            choose(self.window, question, {"Take the folder": partial(self.take, [path.parent])})
            return
        if self.session.dataset is None or path.suffix.lower() in (SUFFIX, MODEL_SUFFIX):
            self.open(path)
            return
        answers: dict[str, Callable[[], object]] = {
            "Add to this project": partial(self.add, path),
            "Open as a new project": partial(self.open, path),
        }
        if self.session.medium.has_pictures and box_format(path):
            answers = {"Import the boxes": partial(self.import_shapes, path)}
        elif path.suffix.lower() in SHEETS:
            answers = {"Import as labels": partial(self.import_labels, path), **answers}
        if self.session.model is not None:
            answers["Apply the model to it"] = partial(self.model_wanted_for.emit, path)
        choose(self.window, f"What should happen with {path.name}?", answers)

    def open(self, path: Path) -> None:
        path = path.absolute()
        if not path.exists():
            self.session.failed.emit(f"{path} is not there. Was it moved, or its drive unplugged?")
        elif path.suffix.lower() == SUFFIX:
            self.open_project(path)
        elif path.suffix.lower() == MODEL_SUFFIX:
            self.read(load_model, path, on_done=self.model_read.emit)
        elif (earlier := _project_made_from(path)) is not None:
            choose(
                self.window,
                f"You have opened {path.name} before. Go on with your labels in {earlier.stem}?",
                {
                    "Go on": partial(self.open_project, earlier),
                    "Start a new project": partial(self.ask_options, path, self.create),
                },
            )
        else:
            self.ask_options(path, self.create)

    def open_project(self, path: Path) -> bool:
        if self.session.project is not None and self.session.project.path == path.resolve():
            self.session.open(None)
        try:
            project = wait_for("Opening", partial(Project.open, path))
        except Cancelled:
            return False
        except BagstudioError as error:
            self.session.failed.emit(in_window(error.message))
            return False
        self.model_origin = None
        user_folder.note_recent(project.path)
        self.session.open(project)
        return True

    def open_sample(self, name: str) -> None:
        def begin(path: Path) -> None:
            if self.open_project(path):
                self.banner.emit("sample", SAMPLES[name].description)
                self.session.training.train()

        folder = user_folder.unused(user_folder.projects_folder(), "samples")
        self.read(projects.create_sample_project, name, folder, on_done=begin)

    def create(self, source: Path, options: DataOptions) -> None:
        """Read data into a new project in the user's data folder."""
        path = new_project_path(source)

        def begin(notes: projects.Notes) -> None:
            if self.open_project(path):
                user_folder.note_source(source, path)
                # Otherwise the import dialog has shown them.
                self.banner.emit("notes", in_window(*notes) * needs_no_questions(source))

        self.read(partial(projects.create_project, **options.given()), source, path, on_done=begin)

    def add(self, source: Path) -> None:
        dataset = self.session.dataset
        assert dataset is not None

        def append(more: Dataset) -> None:
            before = self.session.dataset
            if self.session.apply(edits.AddData(more)):
                notes = more.notes if needs_no_questions(source) else ()
                self.banner.emit("notes", in_window(_growth(before, self.session.dataset), *notes))

        def read(source: Path, options: DataOptions) -> None:
            # The edit makes the bags by the project's rules.
            job, options = partial(formats.read, like=dataset.columns), options.having(rule=None)
            self.read(job, source, options, key=(formats.read, source), on_done=append)

        # A table can give a project of images or of sound nothing but labels.
        from_sheet = any(path.suffix.lower() in SHEETS for path in dataset.inputs[:1])
        readable = from_sheet or source.suffix.lower() in self.session.medium.suffixes
        if is_cut(dataset) and source.suffix.lower() in SHEETS and not readable:
            self.import_labels(source)
        else:
            options = dataset.recipe.portable().having(label_kind=self.session.quantity)
            self.ask_options(source, read, options, like=dataset.columns)

    def import_labels(self, path: Path) -> None:
        """If the sheet is about bags that the table's rows have yet to form, offer to make them."""
        from bagstudio.project.bagging.plan import BaggingPlan, bags_for_labels

        session, dataset = self.session, self.session.dataset

        def offer(found: tuple[str, BaggingPlan] | None) -> None:
            if found is None:
                self._import_labels(path)
                return
            question = (
                f"{path.name} has a row for each “{found[0]}”, but each row of the data is still a "
                f"bag of its own. Put its rows together first? That gives {found[1].summary}."
            )
            choose(self.window, question, {"Make the bags": partial(make, found[1])})

        def make(plan: BaggingPlan) -> None:
            if plan.structure != session.structure:
                self.import_labels(path)
            elif session.apply(plan.edit):
                self._import_labels(path)

        if (
            session.project
            and dataset
            and not dataset.sources
            and len(dataset) == len(dataset.rows)
        ):
            self.read(bags_for_labels, session.project.path, path, key=path, on_done=offer)
        else:
            self._import_labels(path)

    def _import_labels(self, path: Path) -> None:
        from bagstudio.formats.labels.labels_file import attach_labels

        def read(path: Path, options: DataOptions) -> None:
            self._edit_with(attach_labels, path, options, then=take)

        def take(labelled: Dataset) -> None:
            if self.session.apply(edits.ImportLabels(labelled)):
                self.session.notice.emit(f"Imported the labels in {path.name}.")

        # Once there are labels, the reader knows their kind.
        session, options = self.session, DataOptions()
        if not session.labelled.any():
            grades = ",".join(session.grades) or None
            options = DataOptions(label_kind=session.quantity, grades=grades)
        self.ask_options(path, read, options, onto=session.dataset)

    def import_shapes(self, folder: Path) -> None:
        from bagstudio.formats.annotations.shapes import shapes_in

        def take(found: tuple[Dataset, dict[int, tuple[Shape, ...]]]) -> None:
            labelled, shapes = found
            both = [edits.ImportLabels(labelled), edits.AddShapes(shapes)]
            if self.session.apply(edits.Together(both, "Add shapes")):
                self.session.notice.emit(f"Imported the shapes of {counted(len(shapes), 'image')}.")

        self._edit_with(shapes_in, folder, then=take)

    def ask_options(
        self,
        source: Path,
        then: Callable[[Path, DataOptions], object],
        options: DataOptions | None = None,
        *,
        onto: Dataset | None = None,
        like: tuple[Column, ...] | None = None,
    ) -> None:
        """Go on with the options that read a source, after the import dialog if it needs one."""
        from bagstudio.gui.dialogs.import_data.dialog import ImportDialog

        if onto is None and needs_no_questions(source):
            then(source, options or DataOptions())
            return
        dialog = ImportDialog(self.session, source, options, self.window, onto=onto, like=like)
        dialog.accepted.connect(lambda: then(source, dialog.options()))
        present(dialog)

    def _edit_with(
        self,
        function: Callable[..., object],
        path: Path,
        *args: object,
        then: Callable[[Any], None],
    ) -> None:
        """Read something onto the dataset. If the user edits meanwhile, it is read again: the
        result holds the dataset as it was, and would take that edit back."""
        session, revision = self.session, self.session.revision

        def take(result: object) -> None:
            if revision == session.revision:
                then(result)
            elif session.dataset is not None:
                self._edit_with(function, path, *args, then=then)

        self.read(function, session.dataset, path, *args, key=(function, path), on_done=take)

    def read(
        self, function: Callable[..., object], *args: object, key: Hashable = KEY, **then: Any
    ) -> None:
        """One opening replaces another. What adds to the project has a ``key`` of its own."""
        self.session.run("read", function, *args, key=key, title="Reading", **then)


def _growth(before: Dataset | None, after: Dataset | None) -> str:
    assert before is not None and after is not None
    bags, instances = len(after) - len(before), after.bags.n_instances - before.bags.n_instances
    return f"Added {counted(bags, 'bag') if bags else counted(instances, 'instance')}."


def new_project_path(source: Path) -> Path:
    """An unused path in the user's data folder, named after the source."""
    name = (source.name if source.is_dir() else source.name.partition(".")[0]) or "data"
    return user_folder.unused(user_folder.projects_folder(), name, SUFFIX)


def _project_made_from(source: Path) -> Path | None:
    path = user_folder.projects_by_source().get(source)
    return path if path is not None and path.exists() else None
