"""Iterative classification on the neighbours' labels."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.classifiers.labelled_instances import Examples
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.methods.collective.neighbour_graph import neighbour_graph
from bagstudio.learn.methods.collective.relational import MAX_ROUNDS, Rounds, fit_rounds
from bagstudio.learn.methods.supervised import Supervised
from bagstudio.learn.params import learned, param


class ICA(Supervised):
    """The iterative classification algorithm (Sen et al. 2008), with soft labels.

    A base classifier gives the first guesses. Each round then classifies every instance anew, from
    that guess and the known or believed classes of its neighbours. How classes relate is learned,
    so links between unlike classes help too.
    """

    info = MethodInfo(
        id="ica",
        name="Iterative classification",
        summary="Classifies each instance again and again, using its neighbours' latest classes.",
        serves={"SI-SI": ("neighbours",)},
        labels=("instance",),
        uses_neighbours=True,
    )

    rounds: int = param(3, "How often the instances are classified anew.", 1, MAX_ROUNDS)

    rounds_: Rounds = learned()

    def _learn(self, examples: Examples) -> None:
        super()._learn(examples)
        self.rounds_ = Rounds(())
        if len(examples.validation):
            local = self._held_out(examples, np.arange(examples.bags.n_instances))
            graph = neighbour_graph(examples.bags)
            self.rounds_ = fit_rounds(examples, graph, [local], self.rounds)[0]

    def _logits(self, bags: Bags, known: Array) -> Array:
        return self.rounds_.logits(neighbour_graph(bags), [super()._logits(bags, known)], known)
