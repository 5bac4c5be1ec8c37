"""The short name by which results say which model made them."""

from weakref import WeakKeyDictionary

from bagstudio.model.file import content_digest
from bagstudio.model.model import Model

_DIGITS = 8
_KNOWN: WeakKeyDictionary[Model, str] = WeakKeyDictionary()


def model_id(model: Model) -> str:
    """A digest of what a model has learned, such as "m-3f9a01c2".

    Saving, copying, a threshold or a scale leave it as it is. The letter in front keeps a
    spreadsheet from reading "m-12e45678" as a number.
    """
    if model not in _KNOWN:
        parts = {"classes": model.classes, "preprocess": model.preprocess, "learner": model.learner}
        _KNOWN[model] = f"m-{content_digest(parts)[:_DIGITS]}"
    return _KNOWN[model]
