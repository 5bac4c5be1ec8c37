"""Asking any learner what it would answer if some cells were different."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.bags import Bags
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.labels import Labels
from bagstudio.core.progress import checkpoint
from bagstudio.media.lookup import medium_of
from bagstudio.model.model import Model

# Small copies are predicted together, up to this many cells, as each call has a fixed cost.
_BATCH_CELLS = 2_000_000
_CERTAIN = 1e-6


@dataclass(frozen=True, eq=False)
class ModelResponse:
    """A (bags, outputs) array, and an (instances, outputs) one if the method gives any."""

    bags: Array
    instances: Array | None

    @property
    def finest(self) -> Array:
        return self.bags if self.instances is None else self.instances


@dataclass(frozen=True)
class CodedColumn:
    """A column of the user's, the features that it becomes, and their categories or words."""

    column: Column
    features: slice
    levels: tuple[str, ...]


class Probe:
    """Some bags in a model's features, whose altered copies it can predict.

    Attributes
    ----------
    bags : the coded bags, in memory.
    columns : where each of the model's columns lies among the features.
    outputs : the class of each output; a single "" for a count, a number or a grade.
    """

    def __init__(self, model: Model, dataset: Dataset) -> None:
        self.model = model
        coded = model.preprocess(dataset)
        self.bags = replace(coded, values=coded.X, smoother=medium_of(dataset).smoother)
        self.columns = coded_columns(model)
        self.outputs = output_names(model)

    def answers(self, copies: Iterable[Array]) -> Iterator[ModelResponse]:
        """The answer to each matrix of features, which takes the place of the bags' own."""
        bags, copies = self.bags, iter(copies)
        alone = self.model.learner.fitted_info.uses_neighbours or bags.boxes is not None
        most = 1 if alone else max(_BATCH_CELLS // bags.X.size, 1)
        while batch := list(islice(copies, most)):
            checkpoint()
            if len(batch) == 1:
                yield self._answer(replace(bags, values=batch[0]))
                continue
            offsets = offsets_of(np.tile(bags.sizes, len(batch)))
            whole = self.answer_to(np.concatenate(batch), offsets)
            for number, part in enumerate(np.split(whole.bags, len(batch))):
                rows = slice(number * bags.n_instances, (number + 1) * bags.n_instances)
                yield ModelResponse(
                    part, None if whole.instances is None else whole.instances[rows]
                )

    def answer_to(self, features: Array, offsets: Array) -> ModelResponse:
        """The answer to other bags, which have no places and no links."""
        return self._answer(Bags(features, offsets))

    def on_scale(self, values: Array) -> Array:
        """Answers on a scale where effects add up and do not vanish near certainty: log-odds.
        Counts, numbers and grades stay as they are."""
        if self.outputs == ("",):
            return values.astype(np.float64)
        values = values.astype(np.float64).clip(_CERTAIN, 1 - _CERTAIN)
        return np.asarray(np.log(values / (1 - values)))

    def _answer(self, bags: Bags) -> ModelResponse:
        learner = self.model.learner
        outputs = learner.outputs(bags)
        if (estimates := outputs.estimates) is not None:
            if estimates.instances is None:
                return ModelResponse(estimates.value[:, None], None)
            # Counts and grades are rounded, which would hide small effects.
            values = estimates.instances[:, None]
            return ModelResponse(pooled_values(values, bags.offsets, estimates.aggregate), values)
        # A fold may have met only some of the classes.
        spread = (learner.classes_[:, None] == np.array(self.outputs)).astype(np.float32)
        instances = None if outputs.instances is None else outputs.instances @ spread
        return ModelResponse(outputs.bags @ spread, instances)


def coded_columns(model: Model) -> list[CodedColumn]:
    """The model's columns in their order. Numbers come first among the features."""
    coded, numbers, others = [], 0, len(model.preprocess.fill)
    for column in model.columns:
        if column.kind == "number":
            coded.append(CodedColumn(column, slice(numbers, numbers + 1), ()))
            numbers += 1
        else:
            levels = tuple(model.preprocess.levels[column.name])
            coded.append(CodedColumn(column, slice(others, others + len(levels)), levels))
            others += len(levels)
    return coded


def output_names(model: Model) -> tuple[str, ...]:
    """The model's classes, or a single "" if it predicts a value. A count of rows has classes."""
    return ("",) if model.quantity and model.counted is None else model.classes


def labels_for(model: Model, labels: Labels) -> Labels:
    """The labels over the model's classes or grades."""
    if model.quantity == "grade" and labels.grades:
        labels = labels.with_grades(getattr(model.learner, "grades_", labels.grades))
    return labels.with_classes(model.classes) if model.classes else labels


def pooled_values(values: Array, offsets: Array, aggregate: str) -> Array:
    """Each bag's value from the (instances, 1) values of its instances."""
    if aggregate == "max":
        return np.maximum.reduceat(values, offsets[:-1]).astype(np.float64)
    sums = np.add.reduceat(values, offsets[:-1], dtype=np.float64)
    return sums if aggregate == "sum" else sums / np.diff(offsets)[:, None]


def explained_outputs(model: Model) -> list[int]:
    """The positions of the classes that directions refer to: all but the background, or
    the second of two."""
    names = output_names(model)
    if model.background is None and len(names) == 2:
        return [1]
    return [code for code, name in enumerate(names) if name != model.background] or [0]
