"""``auto`` for SI-SI."""

from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.auto.classifier_ensemble import (
    SELECTION_ROWS,
    EnsembleLearner,
    choose_cost,
    clearly_lower,
)
from bagstudio.learn.calibration.stacking import log_loss
from bagstudio.learn.classifiers.fitting import Classifier
from bagstudio.learn.classifiers.labelled_instances import Examples
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.methods.collective.neighbour_graph import NeighbourGraph, neighbour_graph
from bagstudio.learn.methods.collective.relational import Rounds, fit_rounds
from bagstudio.learn.params import learned, param

_ROUNDS = 3
# How far features move towards the mean of their neighbours, in each of two steps.
_MIX = 0.7
# Neighbours' losses are not independent, so their standard error is too small; ask for several.
_ERRORS = 3


class AutoSupervised(EnsembleLearner):
    """A validated ensemble of base classifiers.

    Where neighbours are related, rounds of iterative classification follow, which also use a
    linear classifier of features mixed over the graph. They are kept only if they clearly do better
    on held-out instances, so links that mislead do no harm.
    """

    info = MethodInfo(
        id="auto-supervised",
        name="Automatic",
        summary="Averages the classifiers that validate best, and uses neighbours where they help.",
        serves={"SI-SI": ("independent", "neighbours")},
        labels=("instance",),
    )

    assumption: str = param(
        "independent", "Whether neighbours are related.", choices=info.assumptions
    )

    rounds_: Rounds | None = learned()
    mixed_: Classifier | None = learned()
    mixed_cost_: float = learned()
    neighbour_note_: str = learned()

    @property
    def fitted_info(self) -> MethodInfo:
        return replace(super().fitted_info, uses_neighbours=self.rounds_ is not None)

    def describe(self) -> str:
        return super().describe() + self.neighbour_note_

    def _extend(self, examples: Examples, alone: Array | None) -> None:
        self.rounds_ = None
        self.mixed_ = None
        self.mixed_cost_, self.neighbour_note_ = 1.0, ""
        if self.assumption != "neighbours" or alone is None:
            return
        graph, validation = neighbour_graph(examples.bags), examples.validation
        if not len(graph.pairs):
            self.neighbour_note_ = ". No instance has a neighbour"
            return
        everything = np.arange(examples.bags.n_instances)
        local = [self._held_out(examples, alone)]
        mixed = None if examples.bags.streamed else _with_mixed(examples, graph)
        if mixed is not None:
            cost = self.mixed_cost_ = choose_cost(mixed)[0]
            local.append(
                mixed.held_out(
                    lambda sample: mixed.fit("logistic", cost, sample).logits,
                    everything,
                    SELECTION_ROWS,
                )
            )
        rounds, together = fit_rounds(examples, graph, local, _ROUNDS)
        new, old = (log_loss(logits, validation.codes) for logits in (together, alone))
        right = [
            (x.argmax(axis=1) == validation.codes) @ validation.weights for x in (together, alone)
        ]
        if clearly_lower(new, old, validation.weights, _ERRORS) and right[0] >= right[1]:
            self.rounds_ = rounds
            self.mixed_ = None if mixed is None else mixed.fit("logistic", self.mixed_cost_)
            self.neighbour_note_ = f". Neighbours {graph.source} then refine each answer"
        else:
            self.neighbour_note_ = f". Neighbours {graph.source} did not help, and are left out"

    def _held_out(self, examples: Examples, alone: Array) -> Array:
        """Held-out logits for all instances, given those of the validation examples."""
        logits = np.empty((examples.bags.n_instances, examples.n_classes), np.float32)
        logits[examples.validation.rows] = alone
        rest = np.setdiff1d(np.arange(len(logits)), examples.validation.rows, assume_unique=True)
        logits[rest] = examples.held_out(
            lambda sample: self.ensemble_.refitted(examples, sample).logits, rest, SELECTION_ROWS
        )
        return logits

    def _refresh(self, examples: Examples) -> None:
        super()._refresh(examples)
        if self.mixed_ is not None and not examples.bags.streamed:
            mixed = _with_mixed(examples, neighbour_graph(examples.bags))
            self.mixed_ = mixed.fit("logistic", self.mixed_cost_, start=self.mixed_)

    def _logits(self, bags: Bags, known: Array) -> Array:
        local = [super()._logits(bags, known)]
        if self.rounds_ is None:
            return local[0]
        graph = neighbour_graph(bags)
        if self.mixed_ is not None:
            # The classifier is linear, so mixing its logits equals mixing the far wider features.
            local.append(_mixed(self.mixed_.logits(bags.values), graph))
        return self.rounds_.logits(graph, local, known)


def _mixed(values: Array, graph: NeighbourGraph) -> Array:
    return graph.mixed(graph.mixed(values, _MIX), _MIX)


def _with_mixed(examples: Examples, graph: NeighbourGraph) -> Examples:
    return examples.with_features(_mixed(examples.bags.X, graph))
