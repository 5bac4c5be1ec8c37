"""What the workers do to bring data in. A new project is written here, before a window has it."""

from pathlib import Path

from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.shapes import Shape
from bagstudio.model.model import Model
from bagstudio.project import Project, edits

Notes = tuple[str, ...]


def read_data(
    source: Path, options: DataOptions, like: tuple[Column, ...] | None = None
) -> Dataset:
    from bagstudio import formats

    return formats.read(source, options, like=like)


def read_labels(dataset: Dataset, path: Path, options: DataOptions) -> Dataset:
    from bagstudio.formats.labels.labels_file import attach_labels

    return attach_labels(dataset, path, options)


def read_shapes(dataset: Dataset, folder: Path) -> dict[int, tuple[Shape, ...]]:
    from bagstudio.formats.annotations.shapes import shapes_in

    return shapes_in(dataset, folder)


def new_project(source: Path, options: DataOptions, path: Path) -> Notes:
    return _write(path, read_data(source, options))


def new_project_for(
    model: Model, source: Path, options: DataOptions | None, colours: dict[str, str], path: Path
) -> Notes:
    """A project of other data, by default read as the model's own was. Nothing is encoded yet."""
    from bagstudio.workflow.apply import open_for

    if options is None:
        return _write(path, open_for(model, source, {}), model, colours)
    return _write(path, read_data(source, options, model.columns), model, colours)


def _write(
    path: Path, dataset: Dataset, model: Model | None = None, colours: dict[str, str] | None = None
) -> Notes:
    project = Project.create(path)
    try:
        with project:
            notes = project.apply(edits.AddData(dataset)).notes
            if model is not None:
                project.apply(adopting(model, project.dataset()))
                for name, colour in (colours or {}).items():
                    if project.colours.get(name, colour) != colour:
                        project.apply(edits.RecolourClass(name, colour))
                project.set_settings(model.settings)
                project.set_view("live", False)
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    return notes


def adopting(model: Model, dataset: Dataset) -> edits.Together:
    """The edit that gives a dataset a model's classes, so that they have colours and keys."""
    known = {name.casefold() for name in dataset.classes}
    new = [name for name in model.classes if name.casefold() not in known]
    steps: list[edits.Edit] = [edits.AddClass(name) for name in new]
    if dataset.background is None and model.background in (*new, *dataset.classes):
        steps.append(edits.SetBackground(model.background))
    return edits.Together(steps, "Add the model's classes")
