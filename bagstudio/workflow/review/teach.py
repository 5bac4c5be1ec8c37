"""Teaching a model its mistakes: the reviewed bags join its training project, on trial."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError, LabelError
from bagstudio.core.thresholds import Thresholds
from bagstudio.evaluate.succession import Succession, compare_with_successor
from bagstudio.media.lookup import is_cut, is_encoded
from bagstudio.model.model import Model
from bagstudio.project import Project, edits
from bagstudio.project.sources.unused import without_unused_sources
from bagstudio.project.state import State
from bagstudio.workflow.open import open_data, with_features
from bagstudio.workflow.projects import adopt_model_measures
from bagstudio.workflow.review.kept_models import resting_limit
from bagstudio.workflow.train import run_training


@dataclass(frozen=True, eq=False)
class Lesson:
    """What a batch would teach. Nothing has changed until the training project makes the ``edit``.

    Parameters
    ----------
    project, revision : the training project, and the state of it that the edit is for.
    added, corrected : the bags that it lacked, and those that it has under another label.
    comparison : the old and the new model on held-out bags, or else the ``problem``.
    """

    project: Path
    revision: int
    edit: edits.Edit
    added: int
    corrected: int
    old: Model
    new: Model
    comparison: Succession | None
    problem: str


def try_lesson(batch: Dataset, name: str, old: Model, training: Path) -> Lesson:
    """Train on a project's bags and the labelled ones of a batch, and compare with the old model.

    Parameters
    ----------
    batch, name : the reviewed data, and what goes in front of its bags' names in the project.
    old : the model that judged the batch.
    training : the project that it learned from, whose settings and limit the new one gets.
    """
    if not batch.labels.labelled.any():
        raise LabelError("Nothing is reviewed yet. Accept or overrule some verdicts first.")
    opened, old = open_data(training, {}), old.accepting("all")
    present, reviewed = opened.dataset, batch[batch.labels.labelled]
    names = tuple(f"{name}/{bag}" for bag in reviewed.bag_names)
    # Under their own names, today's rows would join yesterday's bags of the same names.
    reviewed = replace(reviewed, bag_names=names, notes=(), inputs=_without_projects(batch))
    known = {key: bag for bag, key in enumerate(_keys(present))}
    twins = np.array([known.get(key, -1) for key in _keys(reviewed)])
    steps, corrected = [], 0
    for bag in np.flatnonzero(twins >= 0).tolist():
        steps += (changes := _corrections(reviewed, bag, present, int(twins[bag])))
        corrected += bool(changes)
    if added := int((twins < 0).sum()):
        fresh = without_unused_sources(State(dataset=reviewed[twins < 0])).dataset
        steps.append(edits.AddData(fresh))
    steps += adopt_model_measures(old.with_measures(batch.recipe), present)
    edit = edits.Together(steps, "Learn from a review")
    with Project.open(training, read_only=True) as project:
        merged, revision = project.preview(edit)[0], project.revision
        opened = replace(opened, limit=opened.limit or resting_limit(project))
    if is_encoded(merged):
        merged = with_features(merged)
    else:
        merged = replace(merged, bags=merged.bags.loaded())
    measured = old.with_measures(merged.recipe)
    if not (added or corrected or (merged.labels.labelled & ~measured.recognises(merged)).any()):
        raise InputError("The model has learned from these bags already. Review others first.")
    run = run_training(replace(opened, dataset=merged), 0, None, Thresholds())
    comparison, problem = None, ""
    try:
        comparison = compare_with_successor(merged, measured, run.model, run.evaluation)
    except LabelError as error:
        problem = error.message
    return Lesson(training, revision, edit, added, corrected, old, run.model, comparison, problem)


def _without_projects(batch: Dataset) -> tuple[Path, ...]:
    return tuple(path for path in batch.inputs if path.suffix.lower() != ".bagproj")


def _keys(dataset: Dataset) -> list[Hashable]:
    """Equal for a bag and its copy in another project: by its sources, or its name and numbers."""
    bags, keys = dataset.bags, list[Hashable]()
    numbers = [at for at, column in enumerate(dataset.columns) if column.kind == "number"]
    for bag, name in enumerate(dataset.bag_names):
        if is_cut(dataset) and bags.boxes is not None:
            images = [dataset.sources[image] for image in dataset.sources_of(bag)]
            corner = bags.boxes[bags.offsets[bag], :2].tobytes()
            keys.append((frozenset((image.digest, image.page) for image in images), corner))
        else:
            first = np.asarray(bags.values[bags.offsets[bag] : bags.offsets[bag] + 1])
            keys.append((name, int(bags.sizes[bag]), np.sort(first[0, numbers]).tobytes()))
    return keys


def _corrections(batch: Dataset, bag: int, present: Dataset, twin: int) -> list[edits.Edit]:
    """The edits that give a bag of the project the labels of its copy in the batch."""
    steps, label = [], batch.labels.bag_label(bag)
    if batch.labels.stated[bag] and label != present.labels.bag_label(twin):
        steps.append(edits.LabelBags([twin], label))
    marks = batch.labels.instances[batch.bags.rows(bag)]
    before = present.labels.instances[present.bags.rows(twin)]
    if len(marks) == len(before):
        had = np.array([*present.classes, None], object)[before]
        for code in np.unique(marks[marks >= 0]).tolist():
            if len(rows := np.flatnonzero((marks == code) & (had != batch.classes[code]))):
                rows += present.bags.offsets[twin]
                steps.append(edits.LabelInstances(rows, batch.classes[code]))
    return steps
