"""A model: the recipe that reads data, preprocessing, a learner and thresholds; and its file."""

from bagstudio.model.model import Model

__all__ = ["Model"]
