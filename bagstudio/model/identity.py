"""The short name by which results say which model made them."""

from weakref import WeakKeyDictionary

from bagstudio.learn.state import NotStorableError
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
        try:
            digest = content_digest(parts)
        except NotStorableError:
            digest = f"{hash(model.learner):0{_DIGITS}x}"[::-1]  # It lives in this process only.
        _KNOWN[model] = f"m-{digest[:_DIGITS]}"
    return _KNOWN[model]
