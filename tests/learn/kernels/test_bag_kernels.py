"""Bag distances, embeddings and ridge fits against hand-worked and brute-force answers."""

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance_nd

from bagstudio.core.bags import Bags
from bagstudio.learn.bag_targets import BagTargets
from bagstudio.learn.kernels import bag_distances as module
from bagstudio.learn.kernels import distances
from bagstudio.learn.kernels.bag_distances import DISTANCES, bag_distances, condense, most_instances
from bagstudio.learn.kernels.bag_embeddings import (
    Closeness,
    Extremes,
    KernelMean,
    Vocabulary,
    graph_weights,
)
from bagstudio.learn.kernels.bag_kernels import MatchingKernels, divergence
from bagstudio.learn.methods.bag.divergence_kernel import Gaussians
from bagstudio.learn.methods.bag.subspace_kernel import Subspaces
from bagstudio.learn.solvers.kernel_ridge import ensemble_weights, fit_ridge


def line(*bags):
    return Bags.of([np.array(bag)[:, None] for bag in bags])


def ragged(sizes, seed=0, width=3):
    rng = np.random.default_rng(seed)
    return Bags.of([rng.normal(size=(size, width)) for size in sizes])


# From {0, 4} the nearest of {1, 2, 9} lie at 1 and 2; back, at 1, 2 and 5. The earth mover takes
# 1/3 from 0 to 1, 1/6 from 0 to 2, 1/6 from 4 to 2 and 1/3 from 4 to 9.
BY_HAND = {
    "min-min": 1,
    "mean-min": (3 / 2 + 8 / 3) / 2,
    "mean-mean": (1 + 2 + 9 + 3 + 2 + 5) / 6,
    "hausdorff": 5,
    "emd": 1 / 3 + 2 / 6 + 2 / 6 + 5 / 3,
}
BRUTE_FORCE = {
    "min-min": lambda a, b: cdist(a, b).min(),
    "mean-min": lambda a, b: (cdist(a, b).min(0).mean() + cdist(a, b).min(1).mean()) / 2,
    "mean-mean": lambda a, b: cdist(a, b).mean(),
    "hausdorff": lambda a, b: max(cdist(a, b).min(0).max(), cdist(a, b).min(1).max()),
    "emd": wasserstein_distance_nd,
}


@pytest.mark.parametrize("name", DISTANCES)
def test_a_bag_distance_is_what_was_worked_out_by_hand(name):
    one, other = line([0, 4]), line([1, 2, 9])
    assert bag_distances(one, other, name)[0, 0] == pytest.approx(BY_HAND[name])
    assert bag_distances(other, one, name)[0, 0] == pytest.approx(BY_HAND[name])


@pytest.mark.parametrize("name", DISTANCES)
def test_bag_distances_are_right_when_bags_straddle_blocks(name, monkeypatch):
    monkeypatch.setattr(distances, "BLOCK_VALUES", 1)
    monkeypatch.setattr(module, "BLOCK_VALUES", 1)
    A = ragged([1, 7, 12, 12, 3] if name == "emd" else [1, 70, 300, 32, 3])
    for B in (A, ragged([2, 9, 1], 1)):
        expected = [[BRUTE_FORCE[name](a, b) for b in B] for a in A]
        np.testing.assert_allclose(bag_distances(A, B, name), expected, rtol=1e-3, atol=2e-3)


def test_only_large_bags_are_condensed_and_a_lone_outlier_survives():
    crowd = np.vstack([np.random.default_rng(0).normal(size=(200, 2)), [[50, 50]]])
    bags = Bags.of([crowd[:3], crowd])
    small, owners = condense(bags, 4, 0)
    assert small.sizes.tolist() == [3, 4]
    np.testing.assert_array_equal(small.bag_of[owners], bags.bag_of)
    np.testing.assert_array_equal(small.X[owners[[0, 1, 2, -1]]], bags.X[[0, 1, 2, -1]])


def test_the_largest_bags_give_up_instances_first():
    sizes = np.array([1000, 1000, 50_000, 90_000])
    assert most_instances(sizes, 4, "mean-min") == (module.REFERENCE_INSTANCES - 2000) // 2


@pytest.mark.parametrize("graph", [False, True])
def test_the_set_kernel_is_the_normalised_sum_over_pairs(graph):
    bags = ragged([1, 4, 6, 9])
    weights = bags.split(graph_weights(bags) if graph else np.ones(bags.n_instances))
    pairs = list(zip(bags, weights, strict=True))
    sums = np.array([[u @ np.exp(-0.7 * cdist(a, b) ** 2) @ v for b, v in pairs] for a, u in pairs])
    vectors = KernelMean.fit(bags, 100, 0.7, 0, graph=graph)(bags)
    expected = sums / np.sqrt(np.outer(sums.diagonal(), sums.diagonal()))
    np.testing.assert_allclose(vectors @ vectors.T, expected, atol=2e-3)


def test_in_a_bags_graph_a_clique_weighs_as_much_as_a_single_instance():
    assert graph_weights(line([0, 0.1, 0.2, 9])) == pytest.approx([1 / 3, 1 / 3, 1 / 3, 1])
    assert graph_weights(line([5])) == 1


def test_the_matching_kernel_averages_the_best_matches_both_ways():
    other = line([1, 2, 9])
    (kernel,) = MatchingKernels(other.X, other.offsets, (0.1,))(line([0, 4]))
    forth, back = np.exp([-0.1, -0.4]).mean(), np.exp([-0.1, -0.4, -2.5]).mean()
    assert kernel[0, 0] == pytest.approx((forth + back) / 2)


def test_simple_embeddings_are_what_was_worked_out_by_hand():
    bags, points = line([0, 4], [1, 2, 9]), line([0, 8]).X
    np.testing.assert_allclose(Extremes()(bags), [[0, 4, 2], [1, 9, 4]])
    np.testing.assert_allclose(np.log(Closeness(points, 0.5)(bags)), [[0, -8], [-0.5, -0.5]], 1e-5)
    np.testing.assert_allclose(Vocabulary(points)(bags[1]) ** 2, [[2 / 3, 1 / 3]], 1e-5)
    np.testing.assert_allclose(Gaussians(1.0)(bags[0]), [[2, (2 * 4 + 1) / 3]])


def test_the_divergence_is_kullback_leiblers_in_both_directions():
    # N(0, 1) and N(2, 4): (1/4 + 4/4 - 1)/2 + (4 + 4 - 1)/2; the logarithms cancel.
    assert divergence(np.array([[0.0, 1]]), np.array([[2.0, 4], [0, 1]]))[0] == pytest.approx(
        [3.625, 0]
    )


def test_the_subspace_kernel_is_the_mean_squared_cosine_of_the_principal_angles():
    bags = ragged([2, 2], width=5)
    one, other = Subspaces(np.eye(5, dtype=np.float32), 0.0, 2)(bags)
    angles = subspace_angles(*(X.T for X in bags))
    assert one @ other == pytest.approx((np.cos(angles) ** 2).mean(), abs=1e-5)


@pytest.mark.parametrize("references", [np.arange(24), np.arange(0, 24, 3)], ids=["all", "some"])
@pytest.mark.parametrize(
    "groups", [None, np.arange(24) // 2, np.arange(24) // 11], ids=["alone", "pairs", "large"]
)
def test_held_out_scores_are_those_of_refitting_without_the_group(references, groups):
    X = np.random.default_rng(0).normal(size=(24, 4))
    targets = BagTargets.of(np.eye(3)[np.arange(24) % 3], groups)
    kernel = X @ X[references].T
    fit, penalty = fit_ridge(kernel, references, targets, C=2), X.var(axis=0).sum() / 2

    def refitted(kept, rows):
        middle = X[kept].mean(axis=0)
        A = X[kept] - middle
        slopes = np.linalg.solve(A.T @ A + penalty * np.eye(4), A.T @ targets.values[kept])
        return (X[rows] - middle) @ slopes

    everything = slice(None)
    expected = refitted(everything, everything)
    np.testing.assert_allclose(kernel @ fit.weights + fit.intercept, expected, atol=1e-8)
    for group in np.unique(targets.groups):
        out = targets.groups == group
        np.testing.assert_allclose(fit.held_out[out], refitted(~out, out), atol=1e-8)


def test_a_class_that_lies_in_one_group_is_held_out_bag_by_bag():
    targets = BagTargets.of(np.eye(2)[[0, 0, 0, 0, 1, 1]], np.array([0, 0, 1, 1, 2, 2]))
    assert np.bincount(targets.groups)[targets.groups].tolist() == [2, 2, 2, 2, 1, 1]


def test_stacking_averages_equals_and_drops_members_at_chance():
    rng = np.random.default_rng(0)
    wanted = np.tile([[0.5], [-0.5]], (200, 1))
    members = np.multiply.outer([0.5, 0.5, 0, -1], wanted) + rng.normal(0, 0.25, (4, 400, 1))
    assert ensemble_weights(members, wanted) == pytest.approx([0.5, 0.5, 0, 0], abs=0.08)
    assert not ensemble_weights(members, wanted)[2:].any()
