import numpy as np
import pytest

from bagstudio.learn.solvers.optimisers import adam, lbfgs


def test_lbfgs_finds_the_bottom_of_rosenbrocks_valley():
    def valley(point):
        x, y = point
        slope = [-2 * (1 - x) - 400 * x * (y - x * x), 200 * (y - x * x)]
        return (1 - x) ** 2 + 100 * (y - x * x) ** 2, np.array(slope)

    assert lbfgs(valley, np.array([-1.2, 1]), 200, 1e-12) == pytest.approx([1, 1], abs=1e-3)


def test_adam_settles_between_its_batches():
    found = adam(lambda x, at: x - at, np.zeros(1), [1, 3], 400, 0.05, np.random.default_rng(0))
    assert found[0] == pytest.approx(2, abs=0.05)
