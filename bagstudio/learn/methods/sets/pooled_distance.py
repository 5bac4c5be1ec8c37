"""Classifying a set of one class by its pooled distances to each class."""

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.learn.classifiers.predictors import ClassDistances, Predictor
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.methods.sets.base import SetScorer
from bagstudio.learn.params import param


class PooledDistance(SetScorer):
    """The pooling scheme of group-based classification (Samsudin and Bradley 2010).

    The set gets the class to which its instances' squared distances add up to the least.
    """

    info = MethodInfo(
        id="pooled-distance",
        name="Pooled distances",
        summary="Adds up the instances' distances to each class, and only then decides.",
        serves={"SI-MI": ("all-same",)},
        labels=("instance", "class"),
        stores_instances=True,
    )

    base: str = param(
        "knn",
        "Measure to each class's nearest example, or to its mean.",
        choices=("knn", "nearest-mean"),
    )

    def _scorer(self, X: Array, codes: Array, count: int) -> Predictor:
        members = [X[codes == code] for code in range(count)]
        if self.base == "nearest-mean":
            members = [rows.mean(axis=0, keepdims=True) for rows in members]
        starts = offsets_of([len(rows) for rows in members])[:-1]
        return ClassDistances(np.concatenate(members), starts)
