import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bagstudio.core.apportion import apportion, split_by_share, whole_counts
from bagstudio.core.arrays import offsets_of


@given(st.integers(0, 10_000), st.integers(2, 5), st.sampled_from([0.01, 1, 1000]))
def test_every_bag_gets_its_counts_to_within_one_instance(seed, classes, evenness):
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 40, 6)
    offsets, shares = offsets_of(sizes), random.dirichlet([0.5] * classes, 6)
    proba = random.dirichlet([evenness] * classes, sizes.sum()).astype(np.float32).round(2)
    bags = np.split(apportion(proba, offsets, shares), offsets[1:-1])
    counts = np.array([np.bincount(codes, minlength=classes) for codes in bags])
    assert (counts == whole_counts(shares, sizes)).all()
    assert np.abs(counts - shares * sizes[:, None]).max() < 1
    alone = split_by_share(proba[: sizes[0]], shares[0])
    assert np.bincount(alone, minlength=classes).tolist() == counts[0].tolist()


def test_a_class_goes_to_its_likeliest_instances_even_below_one_half():
    first = np.array([0.1, 0.3, 0.2, 0.05])
    proba = np.column_stack([first, 1 - first])
    assert apportion(proba, np.array([0, 4]), np.array([[0.5, 0.5]])).tolist() == [1, 0, 0, 1]
    by_area = apportion(proba, np.array([0, 4]), np.array([[0.5, 0.5]]), np.array([1, 3, 1, 1.0]))
    assert by_area.tolist() == [1, 0, 1, 1]
