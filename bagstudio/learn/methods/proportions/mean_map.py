"""Logistic regression from class means that are estimated from proportions."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.classifiers.combiners import softmax
from bagstudio.learn.classifiers.predictors import DenseLayers
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.methods.proportions.base import ProportionLearner, class_weights_of_bags
from bagstudio.learn.params import param
from bagstudio.learn.solvers.optimisers import lbfgs


class MeanMap(ProportionLearner):
    """The logistic likelihood needs the labels only for each class's sum of instances, and those
    follow from the bags' means and proportions (Quadrianto, Smola, Caetano and Le 2009).

    It supposes that a class looks the same in every bag.
    """

    info = MethodInfo(
        id="mean-map",
        name="Mean map",
        summary="Works out each class's mean from the bags' means and proportions.",
        serves={"MI-SI": ("proportions",)},
        labels=("proportions", "class"),
    )

    penalty: float = param(1.0, "Higher gives a smoother scorer.", 1e-4, 1e4)

    def _predictor(self, bags: Bags, shares: Array) -> DenseLayers:
        weights = class_weights_of_bags(shares, bags.sizes)
        means = np.concatenate([block.mean(block.X) for _, block in bags.blocks()])
        sums = np.vstack([means.T @ weights, bags.sizes @ shares]) / bags.n_instances
        # The estimated sums are noisier than true ones by this factor, and the penalty follows it.
        noise = ((weights**2).sum(axis=1) / bags.sizes).sum() / bags.n_instances
        penalty = self.penalty * noise * np.sqrt(bags.n_features) * 4 / bags.n_instances

        def objective(flat: Array) -> tuple[float, Array]:
            table = flat.reshape(sums.shape)
            layers = DenseLayers.linear(table[:-1], table[-1])
            value, gradient = penalty / 2 * (table[:-1] ** 2).sum() - (table * sums).sum(), -sums
            gradient[:-1] += penalty * table[:-1]
            for _, block in bags.blocks():
                logits = layers.scores(block.X).T.copy()
                proba = softmax(logits.T).T
                partition = logits.max(axis=0) - np.log(proba.max(axis=0))
                value += partition.sum(dtype=float) / bags.n_instances
                gradient += np.vstack([(proba @ block.X).T, proba.sum(axis=1)]) / bags.n_instances
            return float(value), gradient.ravel()

        table = lbfgs(objective, np.zeros(sums.size), 40).reshape(sums.shape)
        return DenseLayers.linear(table[:-1], table[-1])
