"""Labels that say what part of a bag is of each class."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.errors import LabelError
from bagstudio.core.prediction import Prediction
from bagstudio.core.targets.base import Doubt, ErrorScore, Target
from bagstudio.core.words import percent, shares_text

# How far predicted shares may be from typed proportions before the label is doubted.
_TOLERANCE = 0.15
_MEANING = "How far the predicted shares are from the labels on average, in percentage points."


def _misplaced(given: Array, predicted: Array) -> Array:
    return np.asarray(np.abs(given - predicted).sum(axis=1) / 2)


class ProportionsTarget(Target):
    """Values are fractions that add up to 1."""

    code, name, phrase = 2, "proportions", "proportions"
    label_kinds: tuple[tuple[str, str], ...] = (
        ("fraction", "Fractions (0.25)"),
        ("percent", "Percentages (25)"),
    )
    reader = "bagstudio.formats.labels.bag_labels:read_shares"
    editor = "bagstudio.gui.panels.label_editor.shares:SharesEditor"
    loss = "proportions"
    scenario = "MI-SI", "Bags have proportions, from which instances can be learned."
    assumption = "proportions"
    scores = (ErrorScore("share_error", "Share error", _MEANING, _misplaced),)

    def parse(self, label: Any) -> dict[Any, float] | None:
        if not isinstance(label, Mapping):
            return None
        total = sum(label.values())
        if not total > 0 or min(label.values()) < 0:
            raise LabelError(f"The proportions {dict(label)} must be 0 or more, and not all 0.")
        return {name: share / total for name, share in label.items()}

    def plain(self, weights: dict[Any, float]) -> Any:
        return weights

    def words(self, weights: dict[Any, float]) -> str:
        return shares_text(weights)

    def cell(self, names: Sequence[str], row: Array) -> str:
        parts = [f"{name}: {100 * part:.10g}%" for name, part in zip(names, row, strict=True)]
        return ";".join(parts) + ";" * (len(parts) == 1)

    def merged(self, means: Array) -> Array:
        return means

    def doubts(self, held_out: Prediction, values: Array, among: Array) -> Iterable[Doubt]:
        if (shares := held_out.shares) is None:
            return
        misplaced = _misplaced(values, shares)
        for bag in np.flatnonzero(among & (misplaced > _TOLERANCE)):
            code = np.abs(shares[bag] - values[bag]).argmax()
            message = (
                f"Labelled {percent(values[bag, code])} {held_out.classes[code]}, but held out "
                f"its predicted share is {percent(shares[bag, code])}."
            )
            yield Doubt(int(bag), float(misplaced[bag]), message)
