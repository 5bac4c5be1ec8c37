"""A value for each instance, whose mean, sum or maximum is its bag's number."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.classifiers.predictors import DenseLayers, KernelExpansion, scores_of
from bagstudio.learn.kernels.distances import gaussian, squared_distances
from bagstudio.learn.kernels.landmarks import Nystroem, kernel_gamma
from bagstudio.learn.regression.problem import Member, Problem
from bagstudio.learn.sampling import sample
from bagstudio.learn.solvers.kernel_ridge import fit_linear_ridge
from bagstudio.learn.stored import require, shaped, stored

POOLS: dict[str, Callable[[Bags, Array], Array]] = {
    "mean": Bags.mean,
    "sum": Bags.sum,
    "max": Bags.max,
}
_KNOTS = (-1.0, 0.0, 1.0)  # In standard deviations.
_MOST_HINGED_FEATURES = 200
# Landmarks times instances: the work of a kernel, which sets how many landmarks it gets.
_KERNEL_WORK = 5e7


@stored("hinges")
class Hinges:
    """The sum of a broken line in each feature. ``slopes`` is (1 + knots, features)."""

    slopes: Array

    def __post_init__(self) -> None:
        shaped(self.slopes, 1 + len(_KNOTS), None)

    @property
    def width(self) -> int:
        return int(self.slopes.size)

    def scores(self, X: Array) -> Array:
        pairs = zip(_hinged(X), self.slopes, strict=True)
        return np.asarray(sum(part @ slopes for part, slopes in pairs))[:, None]


def _hinged(X: Array) -> Iterator[Array]:
    yield X
    for knot in _KNOTS:
        yield np.maximum(X - knot, 0) if knot >= 0 else np.minimum(X - knot, 0)


@stored("instance-values")
class InstanceValues:
    """Gives each instance a value, from which its bag's number is aggregated.

    ``bias`` plus the weighted sum of some functions of an instance.
    """

    terms: tuple[DenseLayers | KernelExpansion | Hinges, ...]
    weights: tuple[float, ...]
    bias: float
    aggregate: str

    def __post_init__(self) -> None:
        require(self.aggregate in POOLS and len(self.terms) == len(self.weights), "a term is amiss")

    @classmethod
    def mixed(
        cls, parts: Sequence["InstanceValues"], weights: Sequence[float], origin: float
    ) -> "InstanceValues":
        """``origin`` plus the weighted departures of the parts from it."""
        kept = [(part, weight) for part, weight in zip(parts, weights, strict=True) if weight]
        return cls(
            tuple(term for part, _ in kept for term in part.terms),
            tuple(float(own * weight) for part, weight in kept for own in part.weights),
            float(origin + sum(weight * (part.bias - origin) for part, weight in kept)),
            parts[0].aggregate,
        )

    def of_instances(self, bags: Bags) -> Array:
        values = np.full(bags.n_instances, self.bias)
        for term, weight in zip(self.terms, self.weights, strict=True):
            values += weight * scores_of(term, bags.values)[:, 0]
        return values

    def __call__(self, bags: Bags) -> Array:
        return POOLS[self.aggregate](bags, self.of_instances(bags))


Term = DenseLayers | KernelExpansion | Hinges
# The bags' means of some features of an instance, and the term that weights on those features give.
Basis = tuple[Array, Callable[[Array], Term]]


def linear_basis(problem: Problem) -> Basis:
    means = problem.per_bag(lambda bags: bags.mean(bags.X))
    return means, lambda weights: DenseLayers.linear(weights[:, None], np.zeros(1))


def hinge_basis(problem: Problem) -> Basis | None:
    """For features that each act alone, but not in a straight line."""
    width = problem.bags.n_features
    if width > _MOST_HINGED_FEATURES:
        return None
    means = problem.per_bag(lambda bags: np.hstack([bags.mean(part) for part in _hinged(bags.X)]))
    return means, lambda weights: Hinges(weights.reshape(-1, width).astype(np.float32))


def kernel_basis(problem: Problem, rate: float) -> Basis:
    """A Gaussian kernel whose gamma is ``rate`` over the usual squared distance."""
    count = int(np.clip(_KERNEL_WORK / problem.bags.n_instances, 48, 384))
    points = sample(problem.bags, count, problem.seed)
    basis = Nystroem.on(points, rate * kernel_gamma(points, problem.seed))
    means = problem.per_bag(
        lambda bags: bags.mean(gaussian(squared_distances(bags.X, points), basis.gamma))
    )

    def term(weights: Array) -> Term:
        bumps = (basis.whitening @ weights).astype(np.float32)[:, None]
        return KernelExpansion(points, basis.gamma, bumps, np.zeros(1, np.float32))

    return means @ basis.whitening, term


def origin_of(problem: Problem, aggregate: str) -> tuple[float, Array]:
    """The one value for all instances that fits best, and its held-out predictions of the bags."""
    sizes = problem.bags.sizes if aggregate == "sum" else np.ones(len(problem.y))
    return float(problem.y.sum() / sizes.sum()), sizes * (
        problem.baseline / problem.mean_of_others(sizes)
    )


def fit_additive(
    problem: Problem, name: str, basis: Basis, aggregate: str, C: float | None = None
) -> Member[InstanceValues]:
    """Ridge regression on a basis. A mean or a sum of values that are linear in it is linear in
    the bags' means, so the fit and its held-out predictions have a closed form."""
    means, term = basis
    sizes = problem.bags.sizes if aggregate == "sum" else np.ones(len(means))
    centre = sizes @ means / sizes.sum()
    origin, baseline = origin_of(problem, aggregate)
    rest = problem.targets(problem.y - origin * sizes)
    fit = fit_linear_ridge((means - centre) * sizes[:, None], rest, C)
    weights = fit.weights[:, 0]
    values = InstanceValues((term(weights),), (1.0,), float(origin - centre @ weights), aggregate)
    return Member(name, values, baseline + fit.held_out[:, 0])
