"""Making new projects: of data, of a sample, or for a model to be applied in."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bagstudio import formats
from bagstudio.core.colours import PALETTE
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import DepthError
from bagstudio.model.model import Model
from bagstudio.project import SUFFIX, Project, edits
from bagstudio.workflow.apply import open_for
from bagstudio.workflow.open import AnyPath, Opened, open_data, read_data
from bagstudio.workflow.samples import copy_sample, sample_named

Notes = tuple[str, ...]
# In the palette's order the grass would be blue, and the gravel green.
_SAMPLE_COLOURS = {"grass": PALETTE[2], "gravel": PALETTE[1]}


def create_project(data: AnyPath | Dataset, path: AnyPath, **options: Any) -> Notes:
    """Make a project, in which the window can label the data.

    Parameters
    ----------
    data, **options
        A dataset, or what to read as in ``read``.
    path : path
        The new project file. The ending .bagproj is added if it is missing.

    Returns
    -------
    tuple of str
        Notes on how the data was taken in.

    Examples
    --------
    >>> create_project("photos/", "photos.bagproj", tile=64)  # doctest: +SKIP
    """
    path = Path(path)
    if path.suffix.lower() != SUFFIX:
        path = path.with_name(path.name + SUFFIX)
    return _write(path, open_data(data, options), {})


def create_sample_project(name: str, folder: Path | str) -> Path:
    """Copy a sample to ``folder/name``, make a project of it there, and return its path."""
    sample, target = sample_named(name), copy_sample(name, folder)
    path = (target / f"{name}{SUFFIX}").resolve()
    try:
        _write(path, Opened(formats.read(*sample.source(target)), sample.settings), _SAMPLE_COLOURS)
    except BaseException:
        shutil.rmtree(target, ignore_errors=True)
        raise
    return path


def create_project_for(
    model: Model,
    source: Path,
    options: DataOptions | None,
    colours: dict[str, str],
    path: Path,
    intensity: str | None = None,
) -> Notes | DepthError:
    """A project of other data, by default read as the model's own was. Nothing is encoded yet.

    Images that need an ``intensity`` give the error that suggests one, and no project.
    """
    if options is None:
        try:
            dataset = open_for(model, source, {"intensity": intensity})
        except DepthError as error:
            return error
    else:
        if options.bag not in ((), model.recipe.bag):
            options = options.having(rule=None)
        dataset = read_data(source, options, model.columns)
    return _write(path, Opened(dataset, model.settings), colours, model)


def _write(
    path: Path, opened: Opened, colours: Mapping[str, str], model: Model | None = None
) -> Notes:
    project = Project.create(path)
    try:
        with project:
            notes = project.apply(edits.AddData(opened.dataset)).notes
            project.set_settings(opened.settings)
            if model is not None:
                project.apply(add_model_classes(model, project.dataset()))
                project.set_view("live", False)
                # The classes keep the number keys that they had beside the model.
                shared = [name for name in colours if name in project.colours]
                project.apply(edits.PutClassesFirst(shared))
            for name, colour in colours.items():
                if project.colours.get(name, colour) != colour:
                    project.apply(edits.RecolourClass(name, colour))
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    return notes


def adopt_model_measures(model: Model, dataset: Dataset) -> list[edits.Edit]:
    """The edits that give a project of images a model's scale and least size, if it has none."""
    setters = {"mm_per_pixel": edits.SetScale, "min_size": edits.SetMinSize}
    own, wanted = dataset.recipe.measures(), model.recipe.measures() if dataset.sources else {}
    return [make(wanted[name]) for name, make in setters.items() if name in wanted.keys() - own]


def add_model_classes(model: Model, dataset: Dataset) -> edits.Edit:
    """The edit that gives a dataset a model's classes, so that they have colours and keys; or
    that makes an unlabelled one expect the model's counts, numbers or grades."""
    steps: list[edits.Edit] = []
    if model.quantity and not (dataset.classes or dataset.labels.stated.any()):
        steps.append(edits.SetLabelKind(model.quantity))
        if grades := getattr(model.learner, "grades_", ()):
            steps.append(edits.SetGrades(grades))
    if model.quantity and not model.counted:
        return edits.Together(steps, "Take the model's kind of label")
    known = {name.casefold() for name in dataset.classes}
    new = [name for name in model.classes if name.casefold() not in known]
    new.sort(key=lambda name: name != model.background)
    steps += [edits.AddClass(name) for name in new]
    if dataset.background is None and model.background in (*new, *dataset.classes):
        steps.append(edits.SetBackground(model.background))
    return edits.Together(steps, "Add the model's classes")
