"""The columns and records of a count, a number or a grade."""

from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.estimates import Estimates
from bagstudio.core.labels import Labels
from bagstudio.core.texts import Texts
from bagstudio.formats.labels.bag_labels import label_texts


def estimate_columns(estimates: Estimates) -> dict[str, Array | Texts]:
    """``prediction``, and the ends of its 90% interval."""
    ends = {"prediction": estimates.value, "low": estimates.low, "high": estimates.high}
    return {name: _cells(estimates, _short(values)) for name, values in ends.items()}


def answer_columns(estimates: Estimates, labels: Labels) -> dict[str, Array | Texts]:
    """``verdict``, and ``label`` if there are any. They are numbers unless some label is none."""
    found, target = _short(estimates.value), labels.quantity
    alike = target and target.quantity == estimates.kind and labels.grades == estimates.grades
    if not labels.stated.any():
        return {"verdict": _cells(estimates, found)}
    if alike and np.array_equal(labels.stated, labels.measured):
        verdicts = np.where(labels.measured, labels.numbers, found)
        return {"verdict": _cells(estimates, verdicts), "label": _cells(estimates, labels.numbers)}
    given = label_texts(labels)
    pairs = zip(given, estimates.plain(found), strict=True)
    return {"verdict": Texts.of(own or str(said) for own, said in pairs), "label": Texts.of(given)}


def estimate_records(estimates: Estimates) -> list[dict[str, Any]]:
    """For JSON, the ``estimate_columns`` of each bag. A value has no probability."""
    ends = (estimates.plain(_short(v)) for v in (estimates.value, estimates.low, estimates.high))
    return [
        {"prediction": value, "low": low, "high": high, "p": None}
        for value, low, high in zip(*ends, strict=True)
    ]


def _cells(estimates: Estimates, values: Array) -> Array | Texts:
    if estimates.kind == "grade":
        return Texts(np.nan_to_num(values, nan=-1).astype(np.int32), estimates.grades)
    whole = estimates.kind == "count" and not np.isnan(values).any()
    return values.astype(np.int64) if whole else values


def _short(values: Array) -> Array:
    """Without the digits that single precision does not hold."""
    return np.asarray(values.astype(np.float32).astype(str).astype(float))
