"""One instance scorer for any mixture of labels."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.background import missing_background
from bagstudio.core.bags import Bags
from bagstudio.core.labels import Kind, Labels
from bagstudio.core.taxonomy import ASSUMPTIONS, SCENARIOS
from bagstudio.learn.base import Learner, Outputs
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.params import param
from bagstudio.learn.parts.batches import make_batches, scores_in_blocks
from bagstudio.learn.parts.evidence import Evidence
from bagstudio.learn.parts.network import Network
from bagstudio.learn.parts.readout import SHARPNESS, fit_readout
from bagstudio.learn.parts.scaling import Scaler, check_finite


@dataclass(kw_only=True, eq=False)
class Joint(Learner):
    """The integrated classifier that Cheplygina, Tax and Loog (2015) ask for.

    It minimises the sum of one loss per kind of label: cross-entropy of the log-mean-exp of the
    instance logits for a class or a set, the likelihood of the counts for proportions, and
    cross-entropy for instance labels. Unlabelled bags are never read.
    """

    info: ClassVar[MethodInfo] = MethodInfo(
        id="joint",
        name="Joint scorer",
        summary="One instance scorer that learns from classes, sets, proportions and instance "
        "labels together.",
        serves={
            "MI-SI": SCENARIOS["MI-SI"].assumptions,
            "MI-MI": ("at-least-one", "fraction", "all-same"),
            "SI-SI": ("independent",),
            "SI-MI": ("all-same",),
        },
        labels=("class", "set", "proportions", "instance"),
        instances="probability",
    )
    reads_blocks: ClassVar[bool] = True

    assumption: str = param(
        "at-least-one",
        "How a bag's class relates to its instances.",
        choices=SCENARIOS["MI-SI"].assumptions,
    )
    hidden: int = param(0, "Units in the hidden layer; 0 is a linear scorer.", 0, 1024)
    penalty: float = param(1.0, "Higher gives a smoother scorer.", 1e-4, 1e4)

    def _fit(self, bags: Bags, labels: Labels) -> None:
        self._train(bags, labels, None)

    def _update(self, bags: Bags, labels: Labels) -> None:
        self._train(bags, labels, getattr(self, "_flat", None))

    def _train(self, bags: Bags, labels: Labels, start: Array | None) -> None:
        tagged = (labels.kinds == Kind.CLASS) & (bags.sizes > 1)
        needed = ASSUMPTIONS[self.assumption].needs_background and tagged.any()
        if needed and self.background_ is None:
            raise missing_background(self.classes_)
        evidence = Evidence.of(labels, self.background_, self.assumption)
        useful = evidence.useful
        bags, evidence = bags[useful].loaded(), evidence[useful]
        if start is None:
            self.view_ = (Scaler.standard if evidence.pooled else Scaler.tempered)(bags)
        rng = np.random.default_rng(self.random_state)
        (batches,) = make_batches(bags, evidence, self._seen, [rng.permutation(len(bags))])
        sharpness = SHARPNESS.get(self.assumption, 1.0)
        penalty = self.penalty * np.sqrt(bags.n_features)
        network = Network(bags.n_features, len(evidence.scored), self.hidden, penalty, sharpness)
        if start is None:
            self._flat = network.train(network.start(rng), batches, 60, self.random_state)
        else:
            self._flat = network.train(start, batches, 12, self.random_state)
        self.layers_ = network.layers(self._flat)
        logits = np.concatenate([self.layers_.scores(batch.read()) for batch in batches]).T.copy()
        seen = evidence[np.concatenate([batch.bags for batch in batches])]
        self.readout_ = fit_readout(logits, seen, self.assumption, self.background_, sharpness)

    def _seen(self, bags: Bags) -> Array:
        check_finite(bags.X)
        return self.view_(bags.X)

    def _predict(self, bags: Bags, known: Array | None) -> Outputs:
        logits = scores_in_blocks(bags, lambda block: self.layers_.scores(self._seen(block)))
        return self.readout_.outputs(logits, bags, self.sets_)
