"""Learners in the style of scikit-learn. They know no files, no images and no Qt."""

from bagstudio.core.bags import Bags
from bagstudio.core.labels import Labels
from bagstudio.learn.base import Learner
from bagstudio.learn.registry import create, list_methods

__all__ = ["Bags", "Labels", "Learner", "create", "list_methods"]
