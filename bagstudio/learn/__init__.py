"""Learners in the style of scikit-learn. They know no files, no images and no Qt."""

from typing import Any

from bagstudio.core.bags import Bags
from bagstudio.core.labels import Labels
from bagstudio.core.quantities import Count, Grade, Number
from bagstudio.learn.base import Learner, Outputs
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.params import learned, param
from bagstudio.learn.registry import create, list_methods
from bagstudio.learn.regression.regressor import Regressor

__all__ = [
    "Bags",
    "Count",
    "Grade",
    "InstanceTransformer",
    "Labels",
    "Learner",
    "MethodInfo",
    "Number",
    "Outputs",
    "Regressor",
    "create",
    "learned",
    "list_methods",
    "param",
]


def __getattr__(name: str) -> Any:
    """``InstanceTransformer`` needs scikit-learn, which applying a model does not wait for."""
    if name != "InstanceTransformer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from bagstudio.learn.transformer import InstanceTransformer

    return InstanceTransformer


def __dir__() -> list[str]:
    return __all__
