"""A conditional random field over each bag's rows."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.classifiers.combiners import softmax
from bagstudio.learn.classifiers.fitting import cost_param
from bagstudio.learn.classifiers.labelled_instances import Examples
from bagstudio.learn.classifiers.predictors import DenseLayers, scores_of
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.methods.collective.forward_backward import Chains
from bagstudio.learn.methods.instance_trained import InstanceTrained
from bagstudio.learn.params import learned
from bagstudio.learn.solvers.optimisers import lbfgs

# Keeps every product of potentials far from the limits of double precision.
_LIMIT = 30.0


class CRF(InstanceTrained):
    """A linear-chain conditional random field (Lafferty, McCallum and Pereira 2001).

    The rows of a bag are a sequence. Linear scores and the transitions between classes are trained
    together; rows without a label are summed over.
    """

    info = MethodInfo(
        id="crf",
        name="Conditional random field",
        summary="Reads each bag's rows as a sequence, and learns which class follows which.",
        serves={"SI-SI": ("neighbours",)},
        labels=("instance",),
        uses_neighbours=True,
    )
    loads_features = True

    C: float = cost_param()

    scorer_: DenseLayers = learned()
    transitions_: Array = learned()

    def _learn(self, examples: Examples) -> None:
        alone = examples.fit("logistic", self.C).predictor
        assert isinstance(alone, DenseLayers)
        self.scorer_ = alone
        self.transitions_ = np.zeros((examples.n_classes,) * 2)
        self._train(examples, 80)

    def _relearn(self, examples: Examples) -> None:
        self._train(examples, 10)

    def _train(self, examples: Examples, steps: int) -> None:
        bags, k = examples.bags, examples.n_classes
        start = np.vstack([*self.scorer_.weights, *self.scorer_.biases, self.transitions_])
        found = lbfgs(
            lambda at: chain_loss(at, bags.X, bags.offsets, examples.codes, self.C),
            start.ravel(),
            steps,
        ).reshape(-1, k)
        self.scorer_ = DenseLayers.linear(found[: -k - 1], found[-k - 1])
        self.transitions_ = found[-k:]

    def _logits(self, bags: Bags, known: Array) -> Array:
        emissions = softmax(scores_of(self.scorer_, bags.values).astype(np.float64))
        chains = Chains.solve(_held(emissions, known), _potential(self.transitions_), bags.offsets)
        return np.asarray(np.log(chains.before * emissions * chains.after))


def chain_loss(
    point: Array, X: Array, offsets: Array, codes: Array, C: float
) -> tuple[float, Array]:
    """Minus the penalised log likelihood per label, and its gradient. ``point`` is a flattened
    table with a column per class: the weights, then the bias, then the transitions."""
    d, k = X.shape[1], codes.max() + 1
    table = point.reshape(-1, k)
    emissions = softmax(X @ table[:d].astype(X.dtype) + table[d])
    emissions, transitions = np.ascontiguousarray(emissions), _potential(table[-k:])
    free = Chains.solve(emissions, transitions, offsets)
    held = Chains.solve(_held(emissions, codes), transitions, offsets)
    pull = free.marginals() - held.marginals()
    by_pairs = free.pair_counts() - held.pair_counts()
    gradient = np.vstack([(pull.T.astype(X.dtype) @ X).T, pull.sum(axis=0), by_pairs])
    stiffness = np.concatenate([np.full(d, 1 / C), [0], np.ones(k)])[:, None]
    loss = free.log_partition() - held.log_partition() + (stiffness * table**2).sum() / 2
    count = (codes >= 0).sum()
    return float(loss / count), (gradient + stiffness * table).ravel() / count


def _held(emissions: Array, codes: Array) -> Array:
    """The potentials with every class ruled out but the one that is known."""
    allowed = np.vstack([np.eye(emissions.shape[1]), np.ones(emissions.shape[1])])
    return np.asarray(emissions * allowed[codes])


def _potential(transitions: Array) -> Array:
    return np.asarray(np.exp(np.clip(transitions, -_LIMIT, _LIMIT)))
