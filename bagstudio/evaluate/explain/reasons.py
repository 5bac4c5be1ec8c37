"""Why one instance got its answer: the cells that pushed it, or the examples that resemble it."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.texts import Texts
from bagstudio.core.units import positions
from bagstudio.core.words import figure, likely, quoted, rounded
from bagstudio.evaluate.explain.basis import sampled
from bagstudio.evaluate.explain.importance import MOST_COLUMNS
from bagstudio.evaluate.explain.probe import CodedColumn, ModelResponse, Probe, explained_outputs
from bagstudio.evaluate.explain.similar import Example, similar_examples
from bagstudio.media.lookup import medium_of
from bagstudio.model.model import Model

# A cell is compared with those of this many other instances, or fewer if that takes too many cells.
_REFERENCES, _CELLS = 32, 10_000_000
# Where a method scores instances, only so many of a large bag's go along with the one explained.
_CONTEXT = 64
_SEARCHED_ROWS = 50_000
_NEGLIGIBLE = 1e-4


@dataclass(frozen=True)
class Push:
    """What one cell does to an instance's answer.

    Parameters
    ----------
    name, value, usual : the column, this instance's cell, and the median or commonest one.
    push : how much higher the answer is than with other instances' cells: in log-odds, or for a
        count, a number or a grade in its own unit.
    """

    name: str
    value: str
    usual: str
    push: float


@dataclass(frozen=True)
class Reasons:
    """Why a model says what it does of one instance.

    Parameters
    ----------
    row, bag, instance : its position in the dataset, and its names as in ``instances.csv``.
    towards : the class that is explained; empty for a count, a number or a grade.
    answer, answer_is : the figure that is explained, and what it is: "probability", "score" or
        "value", after "bag " if the method judges only whole bags.
    pushes : on tables, the strongest first.
    similar : on images, the most similar first.
    place : in a recording or a document, where it lies.
    text : in a document, the passage.
    """

    row: int
    bag: str
    instance: str
    towards: str
    answer: float
    answer_is: str
    pushes: tuple[Push, ...] = ()
    similar: tuple[Example, ...] = ()
    place: str = ""
    text: str = ""

    @property
    def title(self) -> str:
        said = f"value {figure(self.answer)}"
        if self.answer_is.endswith("probability"):
            said = f"{self.towards}, {likely(self.answer)}"
        elif self.towards:
            said = f"score {rounded(self.answer, 2)} for {self.towards}"
        whose = "its bag is " if self.answer_is.startswith("bag") else ""
        where = f" of {self.bag}" * (self.bag != self.instance)
        which = f"{self.bag}, {self.place}" if self.place else f"Instance {self.instance}{where}"
        return f"{which}: {whose}{said}"

    def record(self) -> dict[str, Any]:
        return {
            "bag": self.bag,
            "instance": self.instance,
            **({"text": self.text} if self.text else {}),
            "class": self.towards,
            "answer": self.answer,
            "answer_is": self.answer_is,
            "pushes": [asdict(push) for push in self.pushes],
            "similar": [example.record() for example in self.similar],
        }


def find_instance(model: Model, dataset: Dataset, name: str) -> int:
    """The position of ``INSTANCE`` or ``BAG/INSTANCE``, or of the strongest instance of ``BAG``."""
    names, bags = dataset.named_instances, dataset.bags

    def called(text: str) -> Array:
        if isinstance(names, Texts):
            return np.flatnonzero(names.codes_in([text], 1) == 0)
        return np.flatnonzero(names == (int(text) if text.isdecimal() else 0))

    if len(rows := called(name)) == 1:
        return int(rows[0])
    if name in dataset.bag_names:
        return strongest_instance(model, dataset, dataset.bag_names.index(name))
    bag, _, own = name.rpartition("/")
    for row in called(own):
        if dataset.bag_names[bags.bag_of[row]] == bag:
            return int(row)
    found = "Several instances are" if len(rows) else "No instance or bag is"
    example = f"{dataset.bag_names[0]}/{dataset.instance_name(0)}"
    raise InputError(
        f"{found} called {quoted(name)}. Name one as instances.csv does, as in {quoted(example)}."
    )


def strongest_instance(model: Model, dataset: Dataset, bag: int) -> int:
    """The position of the bag's instance that speaks most for a class, judged on its own if the
    method judges only bags."""
    probe = Probe(model, dataset[[bag]])
    values = next(probe.answers([probe.bags.X])).instances
    if values is None:
        values = probe.answer_to(probe.bags.X, np.arange(probe.bags.n_instances + 1)).bags
    best = values[:, explained_outputs(model)].max(axis=1).argmax()
    return int(dataset.bags.offsets[bag] + best)


def strongest_instances(model: Model, dataset: Dataset, count: int = 3) -> list[int]:
    """The strongest instance of each of the strongest bags; in large data, of a sample's."""
    bags = sampled(dataset, np.arange(len(dataset)), _SEARCHED_ROWS, count)
    probe = Probe(model, dataset[bags])
    strength = next(probe.answers([probe.bags.X])).bags[:, explained_outputs(model)].max(axis=1)
    best = bags[np.argsort(-strength)[:count]]
    return [strongest_instance(model, dataset, int(bag)) for bag in best]


def explain_instance(
    model: Model, dataset: Dataset, row: int, examples: Dataset | None = None
) -> Reasons:
    """The reasons for the instance at a position. Similar images are sought among ``examples``, or
    else in the dataset's other bags."""
    bag = int(np.searchsorted(dataset.bags.offsets, row, "right")) - 1
    own, at = dataset[[bag]], row - int(dataset.bags.offsets[bag])
    probe = Probe(model, own)
    answer = next(probe.answers([probe.bags.X]))
    said, outputs = _of_instance(answer, at), explained_outputs(model)
    output = outputs[int(said[outputs].argmax())]
    kind: str = "probability" if answer.instances is None else model.learner.fitted_info.instances
    kind = "bag " * (answer.instances is None) + (kind if probe.outputs[output] else "value")
    names = dataset.bag_names[bag], dataset.instance_name(row)
    reasons = Reasons(row, *names, probe.outputs[output], float(said[output]), kind)
    if (medium := medium_of(dataset)).has_axis:
        reasons = replace(reasons, place=medium.instance_words(row), text=medium.quote(row))
    if medium.is_encoded:
        return replace(reasons, similar=similar_examples(dataset, row, examples))
    if answer.instances is not None and len(answer.instances) > _CONTEXT:
        first = int(np.clip(at - _CONTEXT // 2, 0, len(answer.instances) - _CONTEXT))
        rows, offsets = first + np.arange(_CONTEXT), np.array([0, _CONTEXT])
        own = own.regroup(rows, offsets, names=own.bag_names, like=np.zeros(1, int))
        probe, at = Probe(model, own), at - first
    return replace(reasons, pushes=_pushes(probe, dataset, own.bags.X[at], at, output))


def _of_instance(answer: ModelResponse, at: int) -> Array:
    return np.asarray(answer.bags[0] if answer.instances is None else answer.instances[at])


def _pushes(probe: Probe, dataset: Dataset, cells: Array, at: int, output: int) -> tuple[Push, ...]:
    features, preprocess = probe.bags.X, probe.model.preprocess
    raw = dataset.bags.thinned(8 * _REFERENCES)
    others = preprocess.coder(dataset.columns)(np.asarray(raw, np.float32))
    oddness = np.abs(features[at] - others.mean(axis=0)) / (others.std(axis=0) + 1e-9)
    columns = sorted(probe.columns, key=lambda c: -oddness[c.features].max(initial=0))[
        :MOST_COLUMNS
    ]
    count = int(np.clip(_CELLS // (features.size * len(columns)), 4, _REFERENCES))

    def altered(column: CodedColumn) -> Any:
        # Evenly spaced among the sorted cells, so that a few stand for all.
        block = others[:, column.features]
        ranked = block[np.argsort(block @ np.arange(1, block.shape[1] + 1))]
        for cell in ranked[((np.arange(count) + 0.5) / count * len(ranked)).astype(int)]:
            copy = features.copy()
            copy[at, column.features] = cell
            yield copy

    copies = (copy for column in columns for copy in altered(column))
    said = [_of_instance(answer, at)[output] for answer in probe.answers(copies)]
    level = probe.on_scale(_of_instance(next(probe.answers([features])), at))[output]
    sizes = level - probe.on_scale(np.reshape(said, (len(columns), count))).mean(axis=1)
    places = positions(preprocess.names, dataset.columns)
    pushes = []
    for coded, size in zip(columns, sizes.tolist(), strict=True):
        place = places[coded.column.name]
        column = dataset.columns[place]
        texts = _cell_text(column, cells[place]), _cell_text(column, _usual(column, raw[:, place]))
        pushes.append(Push(column.name, *texts, size))
    kept = (push for push in pushes if abs(push.push) > _NEGLIGIBLE * np.abs(sizes).max())
    return tuple(sorted(kept, key=lambda push: -abs(push.push)))


def _usual(column: Column, cells: Array) -> float:
    cells = cells[~np.isnan(cells)]
    if column.kind == "text" or not len(cells):
        return np.nan
    if column.kind == "number":
        return float(np.quantile(cells, 0.5, method="lower"))
    return float(np.bincount(cells.astype(int)).argmax())


def _cell_text(column: Column, cell: float) -> str:
    if np.isnan(cell):
        return ""
    if column.kind == "number":
        return f"{cell:.6g} {column.unit}".strip()
    return column.values[int(cell)]
