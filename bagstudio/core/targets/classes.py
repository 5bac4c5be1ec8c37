"""Labels that name classes: one for the whole bag, or the set of those that it holds."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.errors import LabelError
from bagstudio.core.prediction import Prediction
from bagstudio.core.targets.base import Doubt, Loss, Target
from bagstudio.core.thresholds import decide_sets


class ClassTarget(Target):
    """Values are one-hot."""

    code, name, phrase = 1, "class", "a class"
    label_kinds = (("class", "Classes"),)
    reader = "bagstudio.formats.labels.bag_labels:read_classes"
    editor = "bagstudio.gui.panels.label_editor.classes:ClassEditor"
    loss: Loss = "class"

    def parse(self, label: Any) -> dict[Any, float] | None:
        if isinstance(label, np.ndarray):
            raise LabelError("Give one label per bag: a class, a set, or a mapping of proportions.")
        return None if label is None or label != label else {label: 1.0}

    def plain(self, weights: dict[Any, float]) -> Any:
        return next(iter(weights), None)

    def agreement(
        self, values: Array, proba: Array, shares: Array, background: int | None
    ) -> Array:
        return np.asarray(values[np.arange(len(values)), proba.argmax(axis=1)])

    def doubts(self, held_out: Prediction, values: Array, among: Array) -> Iterable[Doubt]:
        names, held = np.array(held_out.classes, object), values > 0
        differs = held_out.bag_calls != held
        # A model that names one class a bag is right about a set if it names one of its classes.
        wrong = differs if held_out.sets else held_out.bag_calls & ~held
        errors = np.abs(held_out.bag_proba - held) * differs
        for bag in np.flatnonzero(among & wrong.any(axis=1)):
            given, found = ", ".join(names[held[bag]]), held_out.verdict(int(bag))
            message = f"Labelled {given}, but held out it is predicted {found}."
            yield Doubt(int(bag), float(errors[bag].max()), message)


class SetTarget(ClassTarget):
    """Values are 0 or 1. A set that holds no other class holds the background."""

    code, name, phrase = 3, "set", "a set of classes"
    label_kinds = (("set", "Sets of classes"),)
    reader = "bagstudio.formats.labels.bag_labels:read_lists"
    editor = "bagstudio.gui.panels.label_editor.classes:SetEditor"
    loss = "set"
    scenario = "MI-SI", "Bags list the classes in them, so those can be located."
    assumption = "each-once"

    def parse(self, label: Any) -> dict[Any, float] | None:
        listed = isinstance(label, set | frozenset | list | tuple)
        return dict.fromkeys(label, 1.0) if listed else None

    def plain(self, weights: dict[Any, float]) -> Any:
        return frozenset(weights)

    def cell(self, names: Sequence[str], row: Array) -> str:
        # The last mark tells a set of one from a class.
        return super().cell(names, row) + (";" if np.count_nonzero(row) == 1 else "")

    def merged(self, means: Array) -> Array:
        return np.asarray(means > 0)

    def survives_deletion(self, values: Array) -> Array:
        return np.asarray(values.sum(axis=1) > 1)

    def agreement(
        self, values: Array, proba: Array, shares: Array, background: int | None
    ) -> Array:
        return np.asarray((decide_sets(proba, background) == (values > 0)).mean(axis=1))
