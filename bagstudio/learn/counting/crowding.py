"""The count of objects that lie too close to be told apart, from the look of the whole image."""

from collections.abc import Iterator

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.counting.peaks import neighbours_of
from bagstudio.learn.regression.problem import Problem
from bagstudio.learn.solvers.kernel_ridge import fit_linear_ridge
from bagstudio.learn.stored import shaped, stored

_PATTERNS = 256
# The patterns are drawn from bags with about this many instances.
_SAMPLE = 10_000


@stored("crowding")
class Crowding:
    """Ridge regression of the square root of the objects per instance, which has about the same
    noise at any count (Anscombe 1948).

    It reads a bag's mean instance, and how strongly its instances depart in the direction of each
    of some ``patterns``: from their bag's mean, and from their neighbours'. Stain and lighting
    shift the mean, but hardly the departures.
    """

    patterns: Array
    weights: Array
    bias: float

    def __post_init__(self) -> None:
        kinds, count, width = shaped(self.patterns, 2, None, None)
        shaped(self.weights, width + kinds * count)

    def __call__(self, bags: Bags) -> Array:
        roots = np.hstack(_summaries(bags, self.patterns)) @ self.weights + self.bias
        return np.asarray(roots.clip(0) ** 2 * bags.sizes)


def fit_crowding(problem: Problem) -> tuple[Crowding, Array]:
    """Fit a problem whose numbers are counts. Also returns each bag's held-out count."""
    bags, rng = problem.bags, np.random.default_rng(problem.seed)
    some = bags[:: -(-bags.n_instances // _SAMPLE)]
    rows = rng.permutation(some.n_instances)[:_PATTERNS]
    patterns = np.array([departures[rows] for departures in _departures(some)], np.float32)
    patterns /= np.linalg.norm(patterns, axis=2, keepdims=True) + 1e-12
    summaries = problem.per_bag(lambda part: np.hstack(_summaries(part, patterns)))
    # Each of the three summaries has the same say.
    widths = [bags.n_features, len(rows), len(rows)]
    spreads = np.add.reduceat(summaries.var(axis=0), np.cumsum([0, *widths[:-1]])) ** 0.5
    scales = np.repeat(np.divide(1, spreads, out=np.zeros(3), where=spreads > 1e-6), widths)
    roots = np.sqrt(problem.y / bags.sizes)
    fit = fit_linear_ridge(summaries * scales, problem.targets(roots))
    crowding = Crowding(
        patterns, fit.weights[:, 0] * scales, float(fit.intercept[0] + roots.mean())
    )
    held_out = problem.mean_of_others(roots) + fit.held_out[:, 0]
    return crowding, held_out.clip(0) ** 2 * bags.sizes


def _departures(bags: Bags) -> Iterator[Array]:
    from scipy.sparse import csr_array

    yield bags.X - bags.mean(bags.X).astype(np.float32)[bags.bag_of]
    around = neighbours_of(bags)
    count, width = around.shape
    parts = np.full(around.size, 1 / width, np.float32)
    means = csr_array((parts, around.ravel(), np.arange(count + 1) * width), (count, count))
    yield bags.X - means @ bags.X


def _summaries(bags: Bags, patterns: Array) -> list[Array]:
    pairs = zip(_departures(bags), patterns, strict=True)
    return [bags.mean(bags.X), *(bags.mean((some @ own.T).clip(0)) for some, own in pairs)]
