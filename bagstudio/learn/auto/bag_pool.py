"""The members that ``auto`` averages to classify bags: kernel ridge fits and an instance scorer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.bags import Bags
from bagstudio.core.labels import Labels
from bagstudio.core.targets.registry import CLASS, SET
from bagstudio.learn.bag_targets import BagTargets
from bagstudio.learn.kernels.bag_embeddings import (
    RUN_ROWS,
    Closeness,
    ConceptRules,
    Embedding,
    Extremes,
    KernelMean,
    Vocabulary,
    embed,
)
from bagstudio.learn.kernels.bag_kernels import LINEAR, EmbeddingKernels, Kernels, MatchingKernels
from bagstudio.learn.scaling import Scaler
from bagstudio.learn.solvers.kernel_ridge import fit_ridge, r_squared
from bagstudio.learn.stored import shaped, stored

SET_KERNEL = "set-kernel"
SCORER = "instance-scorer"
# How each member of the average is named to the user, by the id that model files hold.
MEMBER_TITLES = {
    SET_KERNEL: "a set kernel",
    "two-level": "rules over concepts",
    "bag-of-words": "a bag of words",
    "statistics": "bag statistics",
    "miles": "a MILES embedding",
    "matching": "matching of instances",
    SCORER: "an instance scorer",
}
# Instances x reference instances x features, up to which every pair of instances is compared.
_MAX_PAIR_WORK = 1.5e10
# Feature values up to which other scalings are tried.
_MAX_RESCALED = 5_000_000
# With more bags than this, so many families are kept beside the set kernel.
_ALL_TRIED, _KEPT = 1000, 2
# The trial that picks them: its bags, its references and the inverse of its one penalty.
_TRIAL_BAGS, _TRIAL_REFERENCES, _TRIAL_C = 2000, 150, 10.0
# The quantiles of each feature that are stored, between which ranks are interpolated.
_KNOTS = 65


@stored("ranks")
class Ranks:
    """Each value becomes the part of the training values below it, which tames long tails."""

    knots: Array
    levels: Array

    def __post_init__(self) -> None:
        shaped(self.levels, *shaped(self.knots, None, None))

    @classmethod
    def fit(cls, X: Array) -> "Ranks":
        columns = np.sort(X.T, axis=1)
        knots = columns[:, np.linspace(0, len(X) - 1, _KNOTS).round().astype(np.int64)]
        levels = [
            np.searchsorted(column, row) + np.searchsorted(column, row, "right")
            for column, row in zip(columns, knots, strict=True)
        ]
        return cls(knots, (np.array(levels) / len(X) - 1).astype(np.float32))

    def __call__(self, X: Array) -> Array:
        ranks = np.empty(X.shape, np.float32)
        for column, (knots, levels) in enumerate(zip(self.knots, self.levels, strict=True)):
            ranks[:, column] = np.interp(X[:, column], knots, levels)
        return ranks


def _ranges(X: Array) -> Scaler:
    """Each feature from -1 to 1, which quietens those that are nearly constant."""
    low, high = X.min(axis=0), X.max(axis=0)
    return Scaler((low + high) / 2, 2 * (high > low) / np.maximum(high - low, np.float32(1e-6)))


Rescaling = Scaler | Ranks | None


def rescaled(bags: Bags, rescaling: Rescaling) -> Bags:
    return bags if rescaling is None else bags.map(rescaling)


def kernel_matrices(kernels: Kernels, bags: Bags) -> list[Array]:
    runs = [kernels(block) for _, block in bags.blocks(RUN_ROWS)]
    return [np.concatenate(parts) for parts in zip(*runs, strict=True)]


@dataclass(frozen=True)
class Family:
    """Kernels that share their pass over the instances. ``build`` takes the rescaled bags, and
    gives the kernels with their matrices for those bags."""

    id: str
    scaling: str
    rescaling: Rescaling
    build: Callable[[Bags], tuple[Kernels, list[Array]]]

    @property
    def key(self) -> str:
        return f"{self.id}/{self.scaling}"


def families(bags: Bags, references: Array, assumption: str, seed: int) -> Iterator[Family]:
    """The kernels that standardised bags of this size can afford; the set kernel comes first.

    No one scaling suits all data, and it matters more than the choice of kernel.
    """

    def embedded(
        fit: Callable[[Bags], Embedding], metric: str, rates: tuple[float, ...], bags: Bags
    ) -> tuple[Kernels, list[Array]]:
        embedding = fit(bags)
        vectors = embed(embedding, bags)
        kernels = EmbeddingKernels.fit(embedding, vectors[references], metric, rates)
        return kernels, kernels.of_vectors(vectors)

    def matching(bags: Bags) -> tuple[Kernels, list[Array]]:
        kernels = MatchingKernels.fit(bags[references], (1, 3, 9), seed)
        return kernels, kernel_matrices(kernels, bags)

    def usual(fit: Callable[[Bags], Embedding]) -> Callable[[Bags], tuple[Kernels, list[Array]]]:
        return partial(embedded, fit, "euclidean", (LINEAR, 1.0))

    pairs = float(bags.n_instances) * bags.sizes[references].sum()
    exact = pairs * (bags.n_features + 32) <= _MAX_PAIR_WORK and not bags.streamed
    means = usual(lambda bags: KernelMean.fit(bags, 384, None, seed))
    rules = usual(lambda bags: ConceptRules.fit(bags, 32, "count", seed))
    closeness = usual(lambda bags: Closeness.fit(bags, 1500 if exact else 512, None, seed))
    extremes = partial(embedded, lambda bags: Extremes(), "manhattan", (0.3, 1.0, 3.0))
    yield Family(SET_KERNEL, "standard", None, means)
    if assumption in ("none", "concepts"):
        yield Family("two-level", "standard", None, rules)
    if exact:
        words = usual(lambda bags: Vocabulary.fit(bags, None, seed))
        yield Family("bag-of-words", "standard", None, words)
    scalings: dict[str, Rescaling] = {"standard": None}
    if bags.n_instances * bags.n_features <= _MAX_RESCALED:
        scalings |= {"range": _ranges(bags.X), "rank": Ranks.fit(bags.X)}
    for scaling, rescaling in scalings.items():
        yield Family("statistics", scaling, rescaling, extremes)
        yield Family("miles", scaling, rescaling, closeness)
        if exact:
            yield Family("matching", scaling, rescaling, matching)


def promising(
    pool: list[Family], bags: Bags, targets: BagTargets, assumption: str, seed: int
) -> list[Family]:
    """With many bags, only the set kernel and the families that do best in a trial on a sample.

    Averaging many members helps where bags are few, and costs most where they are many.
    """
    if len(bags) <= _ALL_TRIED or len(pool) <= _KEPT + 2:
        return pool
    sample = targets.pick(min(len(bags) // 2, _TRIAL_BAGS), seed)
    bags, targets = bags[sample], targets[sample]
    references, r2 = targets.pick(_TRIAL_REFERENCES, seed), {}
    rivals = {family.key: family for family in pool[1:]}
    for family in families(bags, references, assumption, seed):
        if family.key in rivals:
            matrices = family.build(rescaled(bags, family.rescaling))[1]
            held_out = [fit_ridge(m, references, targets, _TRIAL_C).held_out for m in matrices]
            r2[family.key] = r_squared(np.stack(held_out), targets.centred).max()
    # A family in another scaling adds less than another family does.
    best = {rivals[key].id: key for key in sorted(r2, key=r2.__getitem__)}
    kept = sorted(best.values(), key=r2.__getitem__)[-_KEPT:]
    return [pool[0], *(family for key, family in rivals.items() if key in kept)]


def scorer_labels(labels: Labels, targets: BagTargets, background: int | None) -> Labels:
    """The labels with numbers for classes. A ``background`` past the last class is one that no bag
    is labelled with, so that every class is something to be found."""
    implicit = background == len(labels.classes)
    values = np.pad(targets.values, ((0, 0), (0, int(implicit))))
    target = SET if implicit or targets.empty is not None else CLASS
    kinds = np.full(len(values), target.code, np.int8)
    return replace(labels, classes=np.arange(values.shape[1]), kinds=kinds, values=values)


def own_classes(proba: Array, n_classes: int) -> Array:
    """A scorer's bag probabilities without the column of an implicit background."""
    if proba.shape[1] == n_classes:
        return proba
    proba = proba[:, :-1] + 1e-9
    return np.asarray(proba / proba.sum(axis=1, keepdims=True))


def with_background_moved(bags: Bags, clean: Array, background_scores: Array) -> Bags:
    """The bags, after each ``clean`` one has given its most background-like instances to others.

    Under "at least one" this changes no label, but it misleads a member that takes the presence of
    some background for the absence of a witness (Raff and Holt 2023).
    """
    rows = [
        bags.offsets[bag] + np.argsort(-part)
        for bag, part in enumerate(bags.split(background_scores))
    ]
    moved = []
    for bag in np.flatnonzero(clean):
        count = -(-len(rows[bag]) // 4)
        moved.append(rows[bag][:count])
        rows[bag] = rows[bag][min(count, len(rows[bag]) - 1) :]
    for turn, bag in enumerate(np.flatnonzero(~clean) if moved else ()):
        rows[bag] = np.append(rows[bag], moved[turn % len(moved)][: len(rows[bag])])
    plain = Bags(bags.values, bags.offsets)
    return plain.regroup(np.concatenate(rows), offsets_of([len(part) for part in rows]))
