"""Refining instances' logits, round after round, from what is believed of their neighbours."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.progress import checkpoint
from bagstudio.learn.calibration.stacking import StackedEnsemble, fit_stacking, log_proba
from bagstudio.learn.classifiers.combiners import softmax
from bagstudio.learn.classifiers.labelled_instances import Examples, InstanceSample
from bagstudio.learn.methods.collective.neighbour_graph import NeighbourGraph
from bagstudio.learn.stored import require, stored

MAX_ROUNDS = 10


@stored("rounds")
class Rounds:
    """One stacked ensemble of local logits and neighbours' beliefs for each round.

    Each round is trained on the beliefs that the one before really gives (Kou and Cohen 2007),
    so mistakes do not feed on themselves as when one classifier is applied again and again.
    """

    stages: tuple[StackedEnsemble, ...]

    def __post_init__(self) -> None:
        require(len(self.stages) <= MAX_ROUNDS, "there are too many rounds")

    def logits(self, graph: NeighbourGraph, local: list[Array], known: Array) -> Array:
        """``local`` holds one or more views of the instances, the main one first."""
        logits, views = local[0], [log_proba(view) for view in local]
        for stacking in self.stages:
            related, context = _neighbour_features(graph, beliefs(logits, known))
            logits = stacking.logits(views + related, context)
        return logits


def beliefs(logits: Array, known: Array) -> Array:
    """Probabilities, with certainty where the class is known."""
    proba = np.ascontiguousarray(softmax(logits), np.float32)
    rows = np.flatnonzero(known >= 0)
    proba[rows] = 0
    proba[rows, known[rows]] = 1
    return proba


def validation_passes(examples: Examples) -> list[tuple[Array, Array]]:
    """The passes that predict the validation examples as new data would be: for each, the known
    classes and a mask of the examples. Linked instances see the labels outside their fold."""
    validation, bags = examples.validation, examples.bags
    if bags.links is None:
        return [(np.full(bags.n_instances, -1), np.ones(len(validation), bool))]
    folds = examples.folds
    return [
        (np.where(folds == fold, -1, examples.codes), folds[validation.rows] == fold)
        for fold in np.unique(folds[validation.rows])
    ]


def fit_rounds(
    examples: Examples, graph: NeighbourGraph, local: list[Array], rounds: int
) -> tuple[Rounds, Array]:
    """Fit to ``local`` logits of all instances, held out by fold. Also gives the final logits of
    the validation examples, from a last stage that did not see their folds either."""
    validation, passes = examples.validation, validation_passes(examples)
    views, stages = [log_proba(view) for view in local], list[StackedEnsemble]()
    states = [local[0]] * len(passes)
    order = np.argsort(np.concatenate([np.flatnonzero(mask) for _, mask in passes]))
    for number in range(rounds):
        rows = []
        for (known, mask), state in zip(passes, states, strict=True):
            related, context = _neighbour_features(graph, beliefs(state, known))
            rows.append([part[validation.rows[mask]] for part in (*views, *related, context)])
        *inputs, context = (np.concatenate(parts)[order] for parts in zip(*rows, strict=True))
        stages.append(_fit_round(inputs, context, validation, len(local)))
        if number < rounds - 1:
            for place, (known, _) in enumerate(passes):
                related, around = _neighbour_features(graph, beliefs(states[place], known))
                states[place] = stages[-1].logits(views + related, around)
    final = np.empty((len(validation), examples.n_classes), np.float32)
    folds = examples.folds[validation.rows]
    for inside in (folds == fold for fold in np.unique(folds)):
        rest = [view[~inside] for view in inputs]
        stacking = _fit_round(rest, context[~inside], validation[~inside], len(local))
        final[inside] = stacking.logits([view[inside] for view in inputs], context[inside])
    return Rounds(tuple(stages)), final


def _fit_round(
    views: list[Array], context: Array, sample: InstanceSample, n_local: int
) -> StackedEnsemble:
    prior = [1 / n_local] * n_local
    return fit_stacking(views, sample.codes, sample.weights, prior=prior, context=context)


def _neighbour_features(graph: NeighbourGraph, proba: Array) -> tuple[list[Array], Array]:
    """Views that favour the neighbours' own classes, and context for any other relation."""
    checkpoint()
    near = graph.mean(proba)
    many = np.log1p(graph.degrees, dtype=np.float32)[:, None]
    views = [near, near * many, np.log(near + 0.03), graph.mean(near)]
    return views, np.hstack([near, graph.lead(proba)])
