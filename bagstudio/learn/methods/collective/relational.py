"""Refining instances' logits, round after round, from what is believed of their neighbours."""

from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.progress import checkpoint
from bagstudio.learn.calibration.stacking import StackedEnsemble, fit_blend, log_proba
from bagstudio.learn.classifiers.combiners import softmax
from bagstudio.learn.classifiers.labelled_instances import Examples, InstanceSample
from bagstudio.learn.methods.collective.neighbour_graph import NeighbourGraph
from bagstudio.learn.stored import require, stored

MAX_ROUNDS = 10


@stored("rounds")
@dataclass(frozen=True, eq=False)
class Rounds:
    """One blend of local logits and neighbours' beliefs for each round.

    Each round is trained on the beliefs that the one before really gives (Kou and Cohen 2007),
    so mistakes do not feed on themselves as when one classifier is applied again and again.
    """

    blends: tuple[StackedEnsemble, ...]

    def __post_init__(self) -> None:
        require(len(self.blends) <= MAX_ROUNDS, "there are too many rounds")

    def logits(self, graph: NeighbourGraph, local: list[Array], known: Array) -> Array:
        """``local`` holds one or more views of the instances, the main one first."""
        logits, views = local[0], [log_proba(view) for view in local]
        for blend in self.blends:
            heard, context = _evidence(graph, beliefs(logits, known))
            logits = blend.logits(views + heard, context)
        return logits


def beliefs(logits: Array, known: Array) -> Array:
    """Probabilities, with certainty where the class is known."""
    proba = np.ascontiguousarray(softmax(logits), np.float32)
    rows = np.flatnonzero(known >= 0)
    proba[rows] = 0
    proba[rows, known[rows]] = 1
    return proba


def rehearsals(examples: Examples) -> list[tuple[Array, Array]]:
    """Trial predictions like the real ones: what is known, and a mask of the judged examples that
    are then predicted. Linked instances see the labels outside their fold; others see none."""
    judged, bags = examples.judged, examples.bags
    if bags.links is None:
        return [(np.full(bags.n_instances, -1), np.ones(len(judged), bool))]
    folds = examples.folds
    return [
        (np.where(folds == fold, -1, examples.codes), folds[judged.rows] == fold)
        for fold in np.unique(folds[judged.rows])
    ]


def fit_rounds(
    examples: Examples, graph: NeighbourGraph, local: list[Array], rounds: int
) -> tuple[Rounds, Array]:
    """Fit to ``local`` logits of all instances, held out by fold. Also gives the judged examples'
    final logits, from a last blend that did not see their folds either."""
    judged, trials = examples.judged, rehearsals(examples)
    views, blends = [log_proba(view) for view in local], list[StackedEnsemble]()
    states = [local[0]] * len(trials)
    order = np.argsort(np.concatenate([np.flatnonzero(mask) for _, mask in trials]))
    for number in range(rounds):
        rows = []
        for (known, mask), state in zip(trials, states, strict=True):
            heard, context = _evidence(graph, beliefs(state, known))
            rows.append([part[judged.rows[mask]] for part in (*views, *heard, context)])
        *seen, context = (np.concatenate(parts)[order] for parts in zip(*rows, strict=True))
        blends.append(_blend(seen, context, judged, len(local)))
        if number < rounds - 1:
            for place, (known, _) in enumerate(trials):
                heard, around = _evidence(graph, beliefs(states[place], known))
                states[place] = blends[-1].logits(views + heard, around)
    final = np.empty((len(judged), examples.n_classes), np.float32)
    folds = examples.folds[judged.rows]
    for inside in (folds == fold for fold in np.unique(folds)):
        rest = [view[~inside] for view in seen]
        blend = _blend(rest, context[~inside], judged[~inside], len(local))
        final[inside] = blend.logits([view[inside] for view in seen], context[inside])
    return Rounds(tuple(blends)), final


def _blend(
    views: list[Array], context: Array, sample: InstanceSample, n_local: int
) -> StackedEnsemble:
    usual = [1 / n_local] * n_local
    return fit_blend(views, sample.codes, sample.weights, usual=usual, context=context)


def _evidence(graph: NeighbourGraph, proba: Array) -> tuple[list[Array], Array]:
    """Views that speak for the neighbours' own classes, and context for any other relation."""
    checkpoint()
    near = graph.mean(proba)
    many = np.log1p(graph.degrees, dtype=np.float32)[:, None]
    views = [near, near * many, np.log(near + 0.03), graph.mean(near)]
    return views, np.hstack([near, graph.lead(proba)])
