"""Gated attention pooling."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.labels import Labels
from bagstudio.learn.base import Learner, Outputs
from bagstudio.learn.classifiers.combiners import (
    sigmoid,
    softmax,
    with_background_score,
    with_empty_set,
)
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.instance_scorer.batches import BagBatch, make_batches, scores_in_blocks
from bagstudio.learn.instance_scorer.loss_targets import LossTargets
from bagstudio.learn.instance_scorer.losses import cross_entropy, pool
from bagstudio.learn.instance_scorer.network import unflatten
from bagstudio.learn.params import learned, param
from bagstudio.learn.scaling import Scaler, check_finite
from bagstudio.learn.solvers.optimisers import adam

# A step takes so many bags, or more where an epoch would otherwise have over so many steps.
_BAGS_PER_STEP, _STEPS_PER_EPOCH = 16, 128
_MIN_STEPS = 200
# Over the root of a layer's inputs. From smaller weights, or with larger steps, the network narrows
# to a few directions and learns small sets by heart.
_START, _RATE = 0.9, 0.03


class Attention(Learner):
    """A bag is the weighted mean of its embedded instances, and a gate learns the weights
    (Ilse, Tomczak and Welling 2018).

    An instance's score is its weight, relative to the bag's largest, times what it alone says
    about the class. That is not a probability.
    """

    info = MethodInfo(
        id="attention",
        name="Attention network",
        summary="A small network that learns which instances of a bag to look at.",
        serves={"MI-MI": ("none",)},
        labels=("class", "set"),
        instances="score",
    )
    reads_blocks = True

    hidden: int = param(32, "Units in the instances' embedding.", 2, 1024)
    epochs: int = param(8, "Passes over the bags; a small set gets more.", 1, 1000)
    penalty: float = param(1.0, "Higher gives a smoother network.", 0.0, 1e4)

    transform_: Scaler = learned()
    weights_: Array = learned()

    def _fit(self, bags: Bags, labels: Labels) -> None:
        bags, labels = bags[labels.tagged].loaded(), labels[labels.tagged]
        self.transform_ = Scaler.bounded(bags)
        rng = np.random.default_rng(self.random_state)
        targets, order = LossTargets.of(labels, None, "all-same"), rng.permutation(len(bags))
        most = max(_BAGS_PER_STEP, len(bags) // _STEPS_PER_EPOCH)
        (batches,) = make_batches(bags, targets, self._transformed, [order], most)
        pieces = [rng.normal(0, _START / np.sqrt(s[0]), s) * (len(s) - 1) for s in self._shapes]
        start = np.concatenate([piece.ravel() for piece in pieces]).astype(np.float32)
        decay = np.concatenate([np.full(piece.size, piece.ndim - 1) for piece in pieces])
        decay = (decay * self.penalty / len(batches)).astype(np.float32)

        def gradient(flat: Array, batch: BagBatch) -> Array:
            slope = self.loss(flat, batch.read(), batch.targets.offsets, labels.values[batch.bags])
            return np.asarray(slope[1] + decay * flat)

        steps = max(self.epochs * len(batches), _MIN_STEPS)
        rate = _RATE / np.sqrt(bags.n_features)
        self.weights_ = adam(gradient, start, batches, steps, rate, rng)

    def _predict(self, bags: Bags, known: Array | None) -> Outputs:
        heads = scores_in_blocks(
            bags, lambda b: self._forward(self.weights_, self._transformed(b))[0]
        )
        parts = pool(heads[:1], bags.offsets)[1][0]
        proba = self._proba(bags.sum((parts * heads[1:]).T).astype(np.float64))
        scores = self._proba(heads[1:].T) * (parts / bags.max(parts)[bags.bag_of])[:, None]
        if self.background_ is not None:
            scores = with_background_score(scores, self.background_)
            proba = with_empty_set(proba, self.background_) if self.sets_ else proba
        return Outputs(proba, scores)

    def loss(self, flat: Array, X: Array, offsets: Array, wanted: Array) -> tuple[float, Array]:
        """The cross-entropy of some bags, and its gradient."""
        _, _, gates, _, focus, classify, _ = unflatten(flat, self._shapes)
        heads, embedded, signal, gate = self._forward(flat, X)
        sizes, parts = np.diff(offsets), pool(heads.T[:1], offsets)[1].T
        logits = np.add.reduceat(parts * heads[:, 1:], offsets[:-1])
        if self.sets_:
            value, slope = cross_entropy(logits, wanted, np.ones(1))
        else:
            proba = softmax(logits)
            value, slope = -float((wanted * np.log(proba)).sum()), proba - wanted
        by_class = parts * np.repeat(slope.astype(X.dtype), sizes, axis=0)
        by_focus = np.einsum("ij,ij->i", by_class, heads[:, 1:] - np.repeat(logits, sizes, axis=0))
        opened = by_focus[:, None] * focus.T * gate
        by_gates = np.hstack([opened * (1 - signal * signal), opened * signal * (1 - gate)])
        back = by_gates @ gates.T + by_class @ classify.T
        back *= embedded > 0
        ones = np.ones(len(X), X.dtype)
        pieces = (X.T @ back, ones @ back, embedded.T @ by_gates, ones @ by_gates)
        last = (by_focus @ (signal * gate), embedded.T @ by_class, ones @ by_class)
        return value, np.concatenate([piece.ravel() for piece in (*pieces, *last)])

    def _forward(self, flat: Array, X: Array) -> tuple[Array, Array, Array, Array]:
        """Each instance's attention logit and class logits, and the layers on the way."""
        embed, embed_bias, gates, gate_bias, focus, classify, bias = unflatten(flat, self._shapes)
        embedded = np.maximum(X @ embed + embed_bias, 0)

        both = embedded @ gates + gate_bias
        signal, gate = np.tanh(both[:, : len(focus)]), np.tanh(both[:, len(focus) :] / 2) / 2 + 0.5
        heads = np.hstack([(signal * gate) @ focus, embedded @ classify + bias])
        return heads, embedded, signal, gate

    @property
    def _shapes(self) -> list[tuple[int, ...]]:
        hidden, gates, classes = self.hidden, self.hidden // 2, len(self.classes_)
        embedding = [(self.n_features_in_, hidden), (hidden,)]
        return [
            *embedding,
            (hidden, 2 * gates),
            (2 * gates,),
            (gates, 1),
            (hidden, classes),
            (classes,),
        ]

    def _proba(self, logits: Array) -> Array:
        return sigmoid(logits) if self.sets_ else softmax(logits)

    def _transformed(self, bags: Bags) -> Array:
        check_finite(bags.X)
        return self.transform_(bags.X)
