"""Samples of instances that do not depend on their order, and samples that keep rare classes."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.kernels.distances import smallest


def sort_keys(data: Array | Bags, seed: int = 0) -> Array:
    """A number per instance that depends on its values alone: its place on a random line."""
    if isinstance(data, Bags):
        return np.concatenate([sort_keys(block.X, seed) for _, block in data.blocks()])
    line = np.random.default_rng(seed).standard_normal((data.shape[1],)).astype(np.float32)
    # Unlike BLAS, einsum rounds a row the same wherever it stands.
    return np.asarray(np.einsum("ij,j->i", data, line))


def sample_rows(data: Array | Bags, count: int, seed: int = 0) -> Array:
    """The rows of at most ``count`` random instances, in a random order. Which instances they are,
    and their order, does not depend on the order in which they are given."""
    order = np.argsort(sort_keys(data, seed), kind="stable")
    rng = np.random.default_rng(seed)
    return order[rng.choice(len(order), min(count, len(order)), replace=False)]


def sample(data: Array | Bags, count: int, seed: int = 0) -> Array:
    """The instances of ``sample_rows``."""
    values = data.values if isinstance(data, Bags) else data
    return np.asarray(values[sample_rows(data, count, seed)], dtype=np.float32)


def sample_evenly(bags: Bags, count: int, seed: int = 0) -> Array:
    """Like ``sample_rows``, but a small bag gives as many instances as a large one, if it can."""
    order = np.lexsort((sort_keys(bags, seed), bags.bag_of))
    turns = np.random.default_rng(seed).random(len(order)) * bags.sizes[bags.bag_of]
    return np.asarray(order[smallest(turns[None], min(count, len(order)))[0]])


def fair_sample(order: Array, codes: Array, most: int) -> tuple[Array, Array]:
    """At most about ``most`` of the rows ``order``, the earliest first, thinning only the commonest
    classes; and for each row, how many it stands for."""
    if len(order) <= most:
        return order, np.ones(len(order))
    codes = codes[order]
    counts = np.bincount(codes)
    cap = fair_cap(counts, most)
    rank = np.empty(len(codes), np.int64)
    rank[np.argsort(codes, kind="stable")] = np.arange(len(codes))
    kept = rank - (np.cumsum(counts) - counts)[codes] < cap
    return order[kept], counts[codes[kept]] / np.bincount(codes[kept])[codes[kept]]


def fair_cap(counts: Array, total: int) -> float:
    """The limit on each count that brings their sum down to ``total``; small ones stay whole."""
    rising = np.sort(counts)
    return float(((total - np.cumsum(rising) + rising) / np.arange(len(rising), 0, -1)).max())
