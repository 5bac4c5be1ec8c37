"""Label the bag, see the instances.

>>> import bagstudio
>>> data = bagstudio.read("sample:musk")
>>> model = bagstudio.train(data, scenario="MI-SI")
>>> model.predict(data).bag_proba.shape
(92, 2)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bagstudio.core.errors import BagstudioError
    from bagstudio.core.parallel import workers
    from bagstudio.core.prediction import Thresholds
    from bagstudio.model.model import load_model
    from bagstudio.workflow.apply import predict, read_for, save_predictions
    from bagstudio.workflow.open import read
    from bagstudio.workflow.training import compare, cross_validate, train

__all__ = [
    "BagstudioError",
    "Thresholds",
    "compare",
    "cross_validate",
    "load_model",
    "predict",
    "read",
    "read_for",
    "save_predictions",
    "train",
    "workers",
]

# Imported on first use, so that `bagstudio --help` and the window's start do not wait for them.
_MODULES = {
    "BagstudioError": "core.errors",
    "Thresholds": "core.prediction",
    "compare": "workflow.training",
    "cross_validate": "workflow.training",
    "load_model": "model.model",
    "predict": "workflow.apply",
    "read": "workflow.open",
    "read_for": "workflow.apply",
    "save_predictions": "workflow.apply",
    "train": "workflow.training",
    "workers": "core.parallel",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'bagstudio' has no attribute '{name}'")
    return getattr(import_module(f"bagstudio.{_MODULES[name]}"), name)
