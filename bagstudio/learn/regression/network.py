"""A small network on the instances, trained through the mean, sum or maximum of its values."""

from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.classifiers.predictors import DenseLayers
from bagstudio.learn.regression.instance_values import InstanceValues, origin_of
from bagstudio.learn.regression.problem import Member, Problem
from bagstudio.learn.solvers.optimisers import lbfgs

_FOLDS = 4
# A fold trains on about this many feature values, but on no fewer bags than this.
_MOST_VALUES, _FEWEST_BAGS = 3_000_000, 60
# The maximum starts soft, so that every instance has a say in the first steps.
_SHARPNESS = (0.5, 4.0, 100.0)
# Steps times feature values: the work of a fold, which sets how many steps it gets.
_WORK, _FEWEST_STEPS, _MOST_STEPS = 1e8, 24, 240


def fit_network(
    problem: Problem, name: str, aggregate: str, hidden: int, noise: float
) -> Member[InstanceValues]:
    """The average of one network per fold.

    Parameters
    ----------
    hidden : rectified units beside the linear part.
    noise : the error variance to expect, which sets how strongly the weights are held to 0.
    """
    bags, rng = problem.bags, np.random.default_rng(problem.seed)
    most = max(_FEWEST_BAGS, int(_MOST_VALUES / bags.n_features / bags.sizes.mean()))
    origin = origin_of(problem, aggregate)[0]
    held_out, parts = np.empty(len(bags)), []
    for train, test in problem.folds(_FOLDS):
        some = np.sort(rng.permutation(train)[:most])
        loss = _Loss(bags[some].loaded(), problem.y[some], aggregate, hidden, noise, origin)
        point, work = loss.start(rng), loss.bags.n_instances * bags.n_features
        steps = int(np.clip(_WORK / work, _FEWEST_STEPS, _MOST_STEPS))
        stages = _SHARPNESS if aggregate == "max" else _SHARPNESS[:1]
        for loss.sharpness in stages:
            point = lbfgs(loss, point, steps // len(stages), 1e-5)
        parts.append(loss.values(point))
        held_out[test] = parts[-1](bags[test])
    mean = InstanceValues.mixed(parts, [1 / len(parts)] * len(parts), origin)
    return Member(name, mean, held_out)


@dataclass
class _Loss:
    """Squared error and a Gaussian prior. A point holds the inner weights, whose first row is the
    linear part, then their biases, then the outer weights."""

    bags: Bags
    y: Array
    aggregate: str
    hidden: int
    noise: float
    origin: float
    sharpness: float = 1.0

    def __post_init__(self) -> None:
        size = self.bags.sizes.mean()
        # The spread of instance values that gives the bags' numbers a spread of 1.
        self.unit = {"mean": size**0.5, "sum": size**-0.5, "max": 1.0}[self.aggregate]

    def start(self, rng: np.random.Generator) -> Array:
        width = self.bags.n_features
        inner = rng.normal(0, 0.3 / width**0.5, (1 + self.hidden, width))
        inner[0] = 0
        # A unit that only lowers values never touches a maximum, and so would never learn.
        outer = 0.3 * (1.0 if self.aggregate == "max" else -1.0) ** np.arange(self.hidden)
        return np.concatenate([inner.ravel(), np.zeros(1 + self.hidden), outer])

    def _parts(self, point: Array) -> tuple[Array, Array, Array]:
        units, point = 1 + self.hidden, point.astype(np.float32)
        inner, biases, outer = np.split(point, np.cumsum([units * self.bags.n_features, units]))
        return inner.reshape(units, -1), biases, outer

    def values(self, point: Array) -> InstanceValues:
        inner, biases, outer = self._parts(point)
        terms = [DenseLayers.linear(inner[:1].T, biases[:1])]
        if self.hidden:
            weights = np.ascontiguousarray(inner[1:].T), outer[:, None]
            terms.append(DenseLayers(weights, (biases[1:], np.zeros(1, np.float32))))
        weights_of_terms = (float(self.unit),) * len(terms)
        return InstanceValues(tuple(terms), weights_of_terms, self.origin, self.aggregate)

    def __call__(self, point: Array) -> tuple[float, Array]:
        bags, (inner, biases, outer) = self.bags, self._parts(point)
        units = inner @ bags.X.T + biases[:, None]
        np.maximum(units[1:], 0, out=units[1:])
        values = self.unit * (units[0] + outer @ units[1:]).astype(float) + self.origin
        pooled, say = self._pooled(values)
        misses = (pooled - self.y) / self.noise
        slope = (np.repeat(misses, bags.sizes) * say * self.unit).astype(np.float32)
        by_outer = units[1:] @ slope
        units[1:] = (units[1:] > 0) * outer[:, None] * slope
        units[0] = slope
        gradient = np.concatenate([(units @ bags.X).ravel(), units.sum(axis=1), by_outer])
        prior = point.copy()
        prior[: inner.size] *= bags.n_features**0.5
        prior[inner.size] = 0
        loss = self.noise * misses @ misses + prior @ point
        return float(loss) / 2 / len(bags), (gradient + prior) / len(bags)

    def _pooled(self, values: Array) -> tuple[Array, Array | float]:
        """The bags' numbers, and their slopes in each instance's value."""
        bags = self.bags
        if self.aggregate == "sum":
            return bags.sum(values), 1.0
        if self.aggregate == "mean":
            return bags.mean(values), np.repeat(1 / bags.sizes, bags.sizes)
        top = bags.max(values)
        say = np.exp(np.maximum(self.sharpness * (values - np.repeat(top, bags.sizes)), -30))
        total = bags.sum(say)
        return top + np.log(total) / self.sharpness, say / np.repeat(total, bags.sizes)
