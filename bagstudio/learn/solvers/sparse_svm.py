"""The 1-norm support vector machine (Bradley and Mangasarian 1998), by the simplex method.

It is a linear program. Unlike SciPy's solver, this one starts from its last solution, so that
another cost or a held-out fold takes a few steps, and it can be cancelled.
"""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.progress import checkpoint
from bagstudio.learn.kernels.distances import smallest

# Each margin is moved by up to this much, so that no two rows reach theirs in the same step.
_NUDGE = 1e-6
_TOLERANCE = 1e-4
_MAX_STEPS = 10_000
# Steps look at this many weights only, which are chosen anew after so many steps.
_CANDIDATES, _STEPS_PER_CHOICE = 64, 6


class SparseSVM:
    """Minimises ``|w|₁ + Σ cost · max(0, 1 − sign · (features @ w + bias))``.

    A vertex has as many rows exactly on their margin as it has weights other than 0, counting the
    bias. A step frees one such row or one more weight, and goes as far as the objective falls,
    past any other rows' margins (Barrodale and Roberts 1973).
    """

    def __init__(self, features: Array, signs: Array) -> None:
        self._signs, self._means = signs, features.mean(axis=0, dtype=np.float64)
        # A row of the table per weight, and the bias last.
        self._table = np.ones((features.shape[1] + 1, len(features)), np.float32)
        np.subtract(features.T, self._means[:, None], out=self._table[:-1], casting="same_kind")
        self._table *= signs.astype(np.float32)
        self._lengths = np.sqrt(np.einsum("ij,ij->i", self._table, self._table)) + 1e-6
        self._margins = 1 + _NUDGE * np.random.default_rng(0).random(len(features))
        self.vertex: tuple[list[int], list[int]] = [len(self._means)], [0]

    def solve(self, costs: Array) -> tuple[Array, float]:
        """The weights and the bias, starting from ``vertex``, which moves there."""
        from scipy.linalg.lapack import dgetrf, dgetrs

        columns, rows = self.vertex = list(self.vertex[0]), list(self.vertex[1])
        used, age = self._table[columns].astype(np.float64), _STEPS_PER_CHOICE
        for remaining in range(_MAX_STEPS, -1, -1):
            checkpoint()
            edge = np.array(rows)
            factors = dgetrf(used[:, edge])[:2]
            w = dgetrs(*factors, self._margins[edge], trans=1)[0]
            gaps = self._margins - w @ used
            gaps[edge] = 0
            pulls, signs = costs * (gaps > 0), np.sign(w)
            signs[0] = 0
            pulls[edge] = duals = dgetrs(*factors, signs - used @ pulls)[0]
            # How fast the objective falls if a row leaves its margin, or a weight leaves 0.
            by_row = np.maximum(-duals, duals - costs[edge])
            place = int(by_row.argmax())
            if age >= _STEPS_PER_CHOICE:
                (candidates, table), age = self._candidates(pulls), 0
            slopes = table @ pulls
            merits = (np.abs(slopes) - 1 - _TOLERANCE) / self._lengths[candidates]
            best, age = int(merits.argmax()), age + 1
            if not remaining or max(merits[best], by_row[place] - _TOLERANCE) <= 0:
                if not remaining or age == 1:
                    break
                age = _STEPS_PER_CHOICE
                continue
            if by_row[place] - _TOLERANCE > merits[best]:
                away = np.zeros(len(edge))
                away[place] = -np.sign(duals[place])
                move = dgetrs(*factors, away, trans=1)[0]
                fall, change = by_row[place], move @ used
                del rows[place]
            else:
                entering = np.sign(slopes[best]) * table[best]
                move = dgetrs(*factors, -entering[edge], trans=1)[0]
                fall, change = abs(slopes[best]) - 1, move @ used + entering
                columns.append(int(candidates[best]))
                used = np.concatenate([used, table[best, None]])
            change[edge] = 0
            gaps, change = np.concatenate([gaps, -w[1:]]), np.concatenate([change, move[1:]])
            if (stop := _kink(gaps, change, costs, fall)) < len(costs):
                rows.append(stop)
            else:
                leaving = stop - len(costs) + 1
                columns[leaving], used[leaving] = columns[-1], used[-1]
                used = used[:-1]
                columns.pop()
        weights = np.zeros(len(self._means))
        weights[columns[1:]] = w[1:]
        return weights, float(w[0] - weights @ self._means)

    def _candidates(self, pulls: Array) -> tuple[Array, Array]:
        """The weights that promise most, and their rows of the table."""
        merits = (np.abs(self._table @ pulls.astype(np.float32)) - 1 - _TOLERANCE) / self._lengths
        best = smallest(-merits[None], min(_CANDIDATES, len(merits)))[0]
        return best, self._table[best].astype(np.float64)


def _kink(gaps: Array, rates: Array, costs: Array, fall: float) -> int:
    """The row or, after the rows, the weight at whose kink the objective stops falling. Each
    closes its gap at its rate, and past that takes its share off the ``fall``."""
    ahead = np.flatnonzero(gaps * rates > 0)
    ahead = ahead[np.argsort(gaps[ahead] / rates[ahead])]
    shares = np.abs(rates[ahead]) * np.append(costs, 2)[np.minimum(ahead, len(costs))]
    return int(ahead[np.searchsorted(shares.cumsum()[:-1], fall * (1 - 1e-9))])
