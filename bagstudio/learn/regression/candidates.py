"""What each method tries for a number, and the choice among its members."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.learn.base import Learner
from bagstudio.learn.kernels.bag_embeddings import Extremes
from bagstudio.learn.methods.bag.base import KernelLearner
from bagstudio.learn.regression import instance_values, whole_bag
from bagstudio.learn.regression.instance_values import Basis, InstanceValues
from bagstudio.learn.regression.network import fit_network
from bagstudio.learn.regression.problem import Member, Problem

LINEAR, CURVES, KERNEL, NETWORK = "a linear model", "curves", "a kernel", "a small network"
STATISTICS, MEANS, TREES = "bag statistics", "bag means", "trees"
_HIDDEN = 8
_STATISTICS_KERNELS = (("manhattan", 0.5), ("euclidean", 1.0))
# Kernels on the bags' means: the two settings of their whitening, the metric and the rate.
_MEAN_KERNELS = ((1.0, 0, "distance", 1.0), (1e-3, 0, "distance", 1.0), (5e-3, 5, "euclidean", 0.3))
# A choice that is less plain must lower the held-out squared error to this part.
_CLEARLY = 0.97
# A network has too many weights for fewer bags.
_NETWORK_BAGS = 40
_SMALL_VALUES = 2_000_000


@dataclass(frozen=True, eq=False)
class MemberWeights:
    """A bag's number is ``origin`` plus the weighted departures from it of the ``members``.

    ``values`` gives the instances theirs, and is the only member unless ``aggregate`` is "none".
    ``names`` are those of all that was used. Errors on new bags are ``widening`` times those of
    ``held_out``.
    """

    aggregate: str
    values: InstanceValues
    members: list[Any]
    weights: Array
    held_out: Array
    names: list[str]
    widening: float = 1.0


def choose_strictly(
    problem: Problem, method: Learner, aggregates: list[str], only: Collection[str] | None
) -> MemberWeights:
    """The weights that predict held-out groups best. It takes ``MemberSearch``'s arguments."""
    return MemberSearch(problem, method, only).choose(aggregates)


def choose_loosely(
    problem: Problem, method: Learner, aggregates: list[str], only: Collection[str] | None
) -> MemberWeights:
    """The choice that predicts held-out bags best, as a few groups are too coarse to tune on.

    Its intervals widen two thirds of the way to the errors on whole groups, so that they serve
    bags of new groups and of known ones.
    """
    single = replace(problem, groups=np.arange(len(problem.y)))
    choice = choose_strictly(single, method, aggregates, only)
    same = list(dict.fromkeys([choice.values.aggregate, choice.aggregate]))
    strict = choose_strictly(problem, method, same, choice.names).held_out
    ratio = max(problem.error(strict) / (problem.error(choice.held_out) + 1e-12), 1) ** 0.5
    return replace(choice, widening=(1 + 2 * ratio) / 3)


@dataclass(eq=False)
class MemberSearch:
    """Fits the members that a method has, and chooses among them on held-out bags.

    Parameters
    ----------
    method : the classifier whose parameters, and perhaps embedding, are used.
    only : the names of the members to fit, for a quick update; None for all.
    """

    problem: Problem
    method: Learner
    only: Collection[str] | None = None
    _used: dict[str, list[str]] = field(default_factory=dict)

    def choose(self, aggregates: list[str]) -> MemberWeights:
        """The best of these aggregates, of which the earlier are preferred."""
        problem, whole = self.problem, "none" in aggregates
        pooled = [name for name in aggregates if name != "none"] or ["mean"]
        if len(pooled) > 1 and np.ptp(problem.bags.sizes) == 0:
            # Between bags of one size, nothing tells a mean from a sum.
            pooled = [name for name in pooled if name == pooled[0] or name == "max"]
            pooled = pooled[:1] if problem.bags.sizes[0] == 1 else pooled
        fitted = {name: self._members(name) for name in pooled}
        mixed = {name: self._mixed(members) for name, members in fitted.items()}
        best = self._best(list(mixed.values()))
        if self._wanted(NETWORK) and self._is("auto") and len(problem.y) >= _NETWORK_BAGS:
            # A maximum has no other way to bend, so it gets a network even if it is behind.
            small = problem.bags.n_instances * problem.bags.n_features <= _SMALL_VALUES
            for name in (n for n in pooled if n == best.name or (n == "max" and small)):
                network = self._network(name, _HIDDEN, best)
                mixed[name] = self._mixed([*fitted[name], network])
            best = self._best(list(mixed.values()))
        alone = MemberWeights(
            best.name, best.part, [best.part], np.ones(1), best.held_out, self._used[best.name]
        )
        members: list[Member[Any]] = [*self._whole_bag()] if whole else []
        if not members:
            return alone
        members += mixed.values() if self._is("auto") else []
        weights, held_out = problem.stacked([m.held_out for m in members], problem.baseline)
        gains = (best.held_out - problem.y) ** 2 - (held_out - problem.y) ** 2
        better = problem.error(held_out) < _CLEARLY * problem.error(best.held_out)
        better &= bool(gains.mean() * len(gains) ** 0.5 > gains.std())
        if aggregates != ["none"] and not better:
            return alone
        kept = [member for member, weight in zip(members, weights, strict=True) if weight]
        names = [name for member in kept for name in self._used.get(member.name, [member.name])]
        parts = [member.part for member in kept]
        return MemberWeights("none", best.part, parts, weights[weights > 0], held_out, names)

    def _is(self, method: str) -> bool:
        return self.method.info.id == method

    def _wanted(self, name: str) -> bool:
        return self.only is None or name in self.only

    def _network(
        self, aggregate: str, hidden: int, simpler: Member[InstanceValues], penalty: float = 1
    ) -> Member[InstanceValues]:
        """A network that expects the errors of a simpler fit, or its own if far smaller."""
        problem, name = self.problem, NETWORK if hidden else LINEAR
        noise = min(problem.error(simpler.held_out), 1) + 1e-4
        first = fit_network(problem, name, aggregate, hidden, penalty * noise)
        own = problem.error(first.held_out) + 1e-4
        if own > noise / 3:
            return first
        return self._best([fit_network(problem, name, aggregate, hidden, penalty * own), first])

    def _best(self, members: list[Member[InstanceValues]]) -> Member[InstanceValues]:
        errors = [self.problem.error(member.held_out) for member in members]
        return next(m for m, e in zip(members, errors, strict=True) if _CLEARLY * e <= min(errors))

    @cached_property
    def _bases(self) -> list[tuple[str, Basis]]:
        makers: list[tuple[str, Callable[[Problem], Basis | None]]] = [
            (CURVES, instance_values.hinge_basis),
            (KERNEL, partial(instance_values.kernel_basis, rate=1.5)),
        ]
        rich = self._is("auto")
        made = [(n, make(self.problem)) for n, make in makers if rich and self._wanted(n)]
        linear = instance_values.linear_basis(self.problem)
        return [(LINEAR, linear), *((name, basis) for name, basis in made if basis)]

    def _members(self, aggregate: str) -> list[Member[InstanceValues]]:
        """The models of instance values under one aggregate, but for the network of ``auto``."""
        problem, fit = self.problem, instance_values.fit_additive
        hidden, penalty = (getattr(self.method, name, 0) for name in ("hidden", "penalty"))
        if aggregate != "max" and not hidden:
            C = None if penalty in (0, 1) else 1 / penalty
            return [fit(problem, name, basis, aggregate, C) for name, basis in self._bases]
        by_mean = fit(problem, LINEAR, self._bases[0][1], "mean")
        return [self._network(aggregate, hidden, by_mean, penalty or 1)]

    def _mixed(self, members: list[Member[InstanceValues]]) -> Member[InstanceValues]:
        """One model of instance values from several, named by their aggregate."""
        problem, aggregate = self.problem, members[0].part.aggregate
        if aggregate == "max" or len(members) == 1:
            # The maximum of a mixture is not the mixture of the maxima, so one has to be picked.
            best = self._best(members)
            self._used[aggregate] = [best.name]
            return Member(aggregate, best.part, best.held_out)
        origin, baseline = instance_values.origin_of(problem, aggregate)
        weights, held_out = problem.stacked([member.held_out for member in members], baseline)
        self._used[aggregate] = [m.name for m, used in zip(members, weights, strict=True) if used]
        parts = [member.part for member in members]
        return Member(aggregate, InstanceValues.mixed(parts, weights.tolist(), origin), held_out)

    def _whole_bag(self) -> Iterator[Member[Any]]:
        problem, method = self.problem, self.method
        if isinstance(method, KernelLearner):
            embedding = method._embedding(problem.bags, whole_bag.references_of(problem))
            name, metric, rates = method.info.name, method.metric, method.rates
            yield from whole_bag.fit_kernels(problem, name, embedding, metric, rates, method.C)
        if not self._is("auto"):
            return
        if self._wanted(STATISTICS):
            for metric, rate in _STATISTICS_KERNELS:
                yield from whole_bag.fit_kernels(problem, STATISTICS, Extremes(), metric, [rate])
        for softening, within, metric, rate in _MEAN_KERNELS if self._wanted(MEANS) else ():
            means = self._bases[0][1][0]
            whitened = whole_bag.WhitenedMeans.fit(problem.bags, means, softening, within)
            yield from whole_bag.fit_kernels(problem, MEANS, whitened, metric, [rate])
        if self._wanted(TREES):
            yield whole_bag.fit_trees(problem, TREES)
