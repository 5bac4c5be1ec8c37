import numpy as np
import pytest
from scipy.spatial.distance import cdist

from bagstudio.core.bags import Bags
from bagstudio.core.progress import Cancelled, watch
from bagstudio.learn.kernels import distances
from bagstudio.learn.kernels.distances import gaussian, nearest, squared_distances
from bagstudio.learn.kernels.landmarks import Nystroem, kernel_gamma, prototypes
from bagstudio.learn.sampling import sample, sample_evenly


def points(count, seed=0, width=4):
    return np.random.default_rng(seed).standard_normal((count, width)).astype(np.float32)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(distances, "BLOCK_VALUES", 1)


def test_distances_stay_exact_far_from_the_origin_and_beside_an_outlier(small_blocks):
    A, B = points(100) + 1e4, points(30, 1) + 1e4
    B[0] = 1e9
    np.testing.assert_allclose(squared_distances(A, B), cdist(A, B) ** 2, rtol=1e-4, atol=1e-4)


def test_neighbours_are_those_of_a_full_sort_and_never_the_row_itself(small_blocks):
    X = points(100)
    found, squared = nearest(X, X, 3, skip_self=True)
    np.testing.assert_array_equal(found, cdist(X, X).argsort(axis=1)[:, 1:4])
    np.testing.assert_allclose(squared, np.sort(cdist(X, X) ** 2)[:, 1:4], atol=1e-4)
    assert nearest(X, X[:2], 5)[0].shape == (100, 2)


def test_distances_can_be_cancelled():
    with watch(cancelled=lambda: True), pytest.raises(Cancelled):
        squared_distances(points(3), points(3))


@pytest.mark.parametrize("choose", [sample, prototypes])
def test_the_chosen_points_do_not_depend_on_the_order_of_the_rows(choose):
    X = points(300)
    np.testing.assert_array_equal(choose(X, 7), choose(X[::-1], 7))


def test_prototypes_find_the_clusters_and_are_never_copies():
    centres = np.array([[0, 0, 0, 0], [30, 0, 0, 0], [0, 30, 0, 0]], np.float32)
    found = prototypes(points(300) + centres.repeat([280, 10, 10], axis=0), 3)
    assert cdist(centres, found).min(axis=1).max() < 1.5
    assert len(prototypes(centres.repeat(20, axis=0), 10)) == 3


def test_an_even_sample_is_not_swamped_by_one_large_bag():
    bags = Bags.of([points(5000), *(points(20, seed) for seed in range(1, 10))])
    assert (bags.bag_of[sample_evenly(bags, 50)] == 0).sum() < 15


def test_the_kernel_width_is_the_median_squared_distance_between_different_points():
    assert kernel_gamma(np.array([[0.0], [1], [3]])) == pytest.approx(1 / 4)
    assert kernel_gamma(np.array([[0.0]] * 20 + [[2]])) == pytest.approx(1 / 4)
    assert kernel_gamma(np.ones((5, 2))) == 1


def test_nystroem_features_reproduce_the_kernel():
    X, new = points(400, width=2), points(50, 1, width=2) / 2
    basis = Nystroem.fit(np.vstack([X, X]), 200)
    exact = gaussian(squared_distances(new, new), basis.gamma)
    np.testing.assert_allclose(basis(new) @ basis(new).T, exact, atol=0.02)
