"""Learners in the style of scikit-learn. They know no files, no images and no Qt."""

from bagstudio.core.bags import Bags
from bagstudio.core.labels import Labels
from bagstudio.core.quantities import Count, Grade, Number
from bagstudio.learn.base import Learner
from bagstudio.learn.registry import create, list_methods
from bagstudio.learn.regression.regressor import Regressor

__all__ = [
    "Bags",
    "Count",
    "Grade",
    "Labels",
    "Learner",
    "Number",
    "Regressor",
    "create",
    "list_methods",
]
