"""Generated bags whose instances' classes are known."""

import numpy as np

from bagstudio.core.arrays import offsets_of
from bagstudio.core.bags import Bags


def planted(counts, seed=0, width=8, gap=5.0):
    """Bags with ``counts[bag][class]`` instances. Class c > 0 lies ``gap`` along feature c - 1."""
    counts = np.asarray(counts)
    truth = np.concatenate([np.repeat(np.arange(len(row)), row) for row in counts])
    X = np.random.default_rng(seed).standard_normal((len(truth), width)).astype(np.float32)
    X[truth > 0, truth[truth > 0] - 1] += gap
    return Bags(X, offsets_of(counts.sum(axis=1))), truth


def witnesses(n_bags=40, size=20, found=2, seed=0, **options):
    """Every other bag has ``found`` witnesses. Returns the bags, their labels and the truth."""
    y = np.arange(n_bags) % 2
    bags, truth = planted(np.column_stack([size - found * y, found * y]), seed, **options)
    return bags, y, truth


def mixtures(n_bags=40, size=30, classes=3, seed=0):
    """Bags with random proportions. Returns the bags, a mapping per bag and the truth."""
    rng = np.random.default_rng(seed)
    counts = [rng.multinomial(size, shares) for shares in rng.dirichlet(np.ones(classes), n_bags)]
    bags, truth = planted(counts, seed)
    return bags, [dict(zip("abcdef", row.tolist(), strict=False)) for row in counts], truth


def numeric_gradient(function, point, step):
    moves = step * np.eye(point.size).reshape(-1, *point.shape)
    slopes = [function(point + move) - function(point - move) for move in moves]
    return np.reshape(slopes, point.shape) / (2 * step)
