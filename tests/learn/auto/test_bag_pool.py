"""Which kernels ``auto`` fits when bags are many."""

import numpy as np

from bagstudio.learn import Bags
from bagstudio.learn.auto.bag_pool import families, promising
from bagstudio.learn.bag_targets import BagTargets


def test_the_trial_keeps_the_set_kernel_and_the_family_that_fits_the_rule():
    X = np.random.default_rng(0).normal(size=(1100, 4, 6)).astype(np.float32)
    bags = Bags.of(X)
    wide = np.ptp(X[:, :, 0], axis=1) > 2
    targets = BagTargets.of(np.eye(2)[wide.astype(int)], None)
    pool = list(families(bags, np.arange(500), "none", 0))
    kept = [family.id for family in promising(pool, bags, targets, "none", 0)]
    assert kept[0] == "set-kernel" and "statistics" in kept and len(set(kept)) == len(kept) == 3
    assert promising(pool, bags[:1000], targets[np.arange(1000)], "none", 0) == pool
