import numpy as np
from scipy import optimize

from bagstudio.learn.solvers.kernel_ridge import ensemble_weights


def test_weights_are_even_where_the_solver_rounds_all_to_zero(monkeypatch):
    monkeypatch.setattr(optimize, "nnls", lambda matrix, target: (np.zeros(len(target)), 0.0))
    wanted = np.array([[1.0], [-1.0]])
    assert ensemble_weights(np.array([wanted, 2 * wanted]), wanted).tolist() == [0.5, 0.5]
