"""A Markov random field over the neighbour graph."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.progress import checkpoint
from bagstudio.learn.calibration.stacking import StackedEnsemble, fit_stacking, log_loss, log_proba
from bagstudio.learn.classifiers.combiners import softmax
from bagstudio.learn.classifiers.labelled_instances import Examples
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.methods.collective.neighbour_graph import NeighbourGraph, neighbour_graph
from bagstudio.learn.methods.collective.relational import beliefs, validation_passes
from bagstudio.learn.methods.supervised import Supervised
from bagstudio.learn.params import learned, param

_STRENGTHS = (0.0, 0.25, 0.5, 1.0)
_SWEEPS = 12


class MRF(Supervised):
    """Joint inference by loopy belief propagation, in the manner of Kumar and Hebert (2006).

    A base classifier gives each instance's potential. Two classes are as compatible as they are
    neighbours more often than by chance, raised to the power ``strength``.
    """

    info = MethodInfo(
        id="mrf",
        name="Markov random field",
        summary="Decides neighbours together, having learned which classes go side by side.",
        serves={"SI-SI": ("neighbours",)},
        labels=("instance",),
        uses_neighbours=True,
    )

    strength: float | None = param(
        None, "How much neighbours count. By default, found by validation.", 0.0, 4.0
    )

    strength_: float = learned()
    affinity_: Array = learned()
    local_calibration_: StackedEnsemble = learned()
    joint_calibration_: StackedEnsemble = learned()

    def describe(self) -> str:
        return f"{self.info.name} ({self.base}), strength {self.strength_:g}"

    def _learn(self, examples: Examples) -> None:
        super()._learn(examples)
        graph, validation = neighbour_graph(examples.bags), examples.validation
        self.strength_ = self.strength or 0.0
        self.local_calibration_ = self.joint_calibration_ = StackedEnsemble.plain(
            examples.n_classes
        )
        if len(validation):
            local = log_proba(self._held_out(examples, np.arange(examples.bags.n_instances)))
            self.local_calibration_ = fit_stacking(
                [local[validation.rows]], validation.codes, validation.weights, prior=[1]
            )
            local = self.local_calibration_.logits([local])
        else:
            local = self.classifier_.logits(examples.bags.values)
        self.affinity_ = affinity(graph, beliefs(local, examples.codes))
        if len(validation):
            strengths = _STRENGTHS if self.strength is None else (self.strength,)
            candidates = [
                self._validate(examples, graph, local, strength) for strength in strengths
            ]
            _, self.strength_, self.joint_calibration_ = min(
                candidates, key=lambda candidate: candidate[0]
            )

    def _validate(
        self, examples: Examples, graph: NeighbourGraph, local: Array, strength: float
    ) -> tuple[float, float, StackedEnsemble]:
        """The held-out loss at a strength, and the calibration that undoes overconfidence."""
        validation = examples.validation
        found = np.empty((len(validation), examples.n_classes), np.float32)
        for known, mask in validation_passes(examples):
            logits = propagate(graph, local, strength * self.affinity_, known)
            found[mask] = log_proba(logits[validation.rows[mask]])
        calibration = fit_stacking([found], validation.codes, validation.weights, prior=[1])
        loss = log_loss(calibration.logits([found]), validation.codes) @ validation.weights
        return float(loss), strength, calibration

    def _logits(self, bags: Bags, known: Array) -> Array:
        local = self.local_calibration_.logits([log_proba(super()._logits(bags, known))])
        joint = propagate(neighbour_graph(bags), local, self.strength_ * self.affinity_, known)
        return self.joint_calibration_.logits([log_proba(joint)])


def affinity(graph: NeighbourGraph, proba: Array) -> Array:
    """(classes, classes): the log of how much more often than by chance two are neighbours."""
    counts = proba.T.astype(np.float64) @ (graph.matrix @ proba)
    totals = counts.sum(axis=0) + 1
    return np.asarray(np.log((counts + 1) / (np.outer(totals, totals) / totals.sum() + 1)))


def propagate(graph: NeighbourGraph, local: Array, log_potential: Array, known: Array) -> Array:
    """Each instance's log marginal by belief propagation, which is exact on a shallow tree.

    A known instance tells its neighbours its class, but its own answer does not use it. A pair's
    weight is the power of its messages.
    """
    if not len(graph.pairs) or not log_potential.any():
        return local
    potential = np.exp(log_potential - log_potential.max()).astype(np.float32)
    senders, receivers = graph.pairs.T.ravel(), graph.pairs[:, ::-1].T.ravel()
    weights, from_known = np.tile(graph.weights, 2), np.flatnonzero(known[senders] >= 0)
    # Classes come first, as NumPy is slow along short rows.
    own = total = np.ascontiguousarray(local.T, np.float32)
    messages = np.zeros((len(own), len(senders)), np.float32)
    for _ in range(_SWEEPS):
        checkpoint()
        cavity = total.take(senders, axis=1) - np.roll(messages, len(graph.pairs), axis=1)
        sent = potential @ softmax(cavity.T).T
        sent[:, from_known] = potential[:, known[senders[from_known]]]
        sent = weights * np.log(np.maximum(sent / sent.max(axis=0), 1e-30))
        # Damping stops the swings that unlike neighbours on a loop would set off.
        messages += 0.7 * (sent - messages)
        received = [np.bincount(receivers, row, graph.count) for row in messages]
        total, before = own + np.array(received, np.float32), total
        if np.abs(total - before).max() < 1e-4:
            break
    return np.asarray(total.T)
