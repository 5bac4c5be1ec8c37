"""Iterative classification on the neighbours' labels."""

from functools import partial

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.classifiers.fitting import Classifier, fit_classifier
from bagstudio.learn.classifiers.labelled_instances import MAX_VALUES, Examples
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.methods.collective.neighbour_graph import NeighbourGraph, neighbour_graph
from bagstudio.learn.methods.collective.relational import MAX_ROUNDS, Rounds, fit_rounds
from bagstudio.learn.methods.supervised import Supervised
from bagstudio.learn.params import learned, param, variant_param
from bagstudio.learn.sampling import sort_keys

_STACKED_ROUNDS = 3
# In a round, instances take this many random turns, and each sees what the turns before decided.
_TURNS = 16
# Gives a share about the spread of a standardised feature.
_SHARE_SCALE = 4.0


class ICA(Supervised):
    """The iterative classification algorithm (Lu and Getoor 2003; Sen et al. 2008).

    A base classifier of the features gives the first classes. A second one also sees the share of
    each class among an instance's neighbours. It classifies the instances again and again, in a
    random order, until none changes. How classes relate is learned, so links between unlike classes
    help too.

    The variant ``stacked`` is stacked graphical learning (Kou and Cohen 2007). It trains each round
    on held-out beliefs instead of true classes, and so knows how far neighbours can be trusted.
    """

    info = MethodInfo(
        id="ica",
        name="Iterative classification",
        summary="Classifies each instance again and again, using its neighbours' latest classes.",
        serves={"SI-SI": ("neighbours",)},
        labels=("instance",),
        uses_neighbours=True,
    )

    variant: str = variant_param(
        "published", "stacked", "Train on the neighbours' true classes, or on held-out beliefs."
    )
    rounds: int | None = param(
        None, "The most rounds of classifying anew; by default 10, or 3 if stacked.", 1, MAX_ROUNDS
    )

    relational_: Classifier = learned(optional=True)
    rounds_: Rounds = learned(optional=True)

    def _learn(self, examples: Examples) -> None:
        super()._learn(examples)
        if self.variant == "stacked":
            self._stack(examples)
            return
        graph, sample = neighbour_graph(examples.bags), examples.sample()
        guesses = self.classifier_.logits(examples.bags.values).argmax(axis=1)
        votes = np.eye(examples.n_classes, dtype=np.float32)
        votes = votes[np.where(examples.codes >= 0, examples.codes, guesses)]
        self.relational_ = fit_classifier(
            self.base,
            np.hstack([examples.features(sample.rows), _shares(graph, votes, sample.rows)]),
            sample.codes,
            examples.n_classes,
            weights=sample.weights / sample.weights.mean(),
            C=self.C,
            seed=self.random_state,
        )

    def _stack(self, examples: Examples) -> None:
        self.rounds_ = Rounds(())
        if len(examples.validation):
            local = self._held_out(examples, np.arange(examples.bags.n_instances))
            graph, count = neighbour_graph(examples.bags), self.rounds or _STACKED_ROUNDS
            self.rounds_ = fit_rounds(examples, graph, [local], count)[0]

    def _logits(self, bags: Bags, known: Array) -> Array:
        graph, local = neighbour_graph(bags), super()._logits(bags, known)
        if self.variant == "stacked":
            return self.rounds_.logits(graph, [local], known)
        codes = np.where(known >= 0, known, local.argmax(axis=1))
        votes, stale = np.eye(local.shape[1], dtype=np.float32)[codes], graph.degrees > 0
        classify = partial(self._classify, bags, graph, votes)
        # The order follows from the features alone, and so is the same wherever a bag stands.
        keys = sort_keys(bags, self.random_state).astype(np.float16).view(np.uint16)
        orders = np.random.default_rng(self.random_state)
        for _ in range(self.rounds or MAX_ROUNDS):
            turns = orders.integers(_TURNS, size=1 << 16, dtype=np.uint8)[keys]
            for turn in range(_TURNS):
                rows = np.flatnonzero(stale & (turns == turn))
                if len(rows):
                    local[rows], stale[rows] = classify(rows), False
                    moved = rows[(known[rows] < 0) & (local[rows].argmax(axis=1) != codes[rows])]
                    codes[moved] = local[moved].argmax(axis=1)
                    votes[moved] = codes[moved, None] == np.arange(votes.shape[1])
                    stale[graph.matrix[moved].indices] = True
        return local

    def _classify(self, bags: Bags, graph: NeighbourGraph, votes: Array, rows: Array) -> Array:
        """The logits of rising rows, given every instance's class as a row of ``votes``."""
        step = MAX_VALUES // (8 * bags.n_features) + 1
        runs = np.split(rows, range(step, len(rows), step))
        inputs = (np.hstack([bags.values[run], _shares(graph, votes, run)]) for run in runs)
        return np.concatenate([self.relational_.logits(X) for X in inputs])


def _shares(graph: NeighbourGraph, votes: Array, rows: Array) -> Array:
    """Each class's share of these rows' neighbours, as features."""
    totals = np.maximum(graph.degrees[rows, None], 1e-9)
    return np.asarray(graph.matrix[rows] @ votes / totals * _SHARE_SCALE, np.float32)
