"""One instance scorer for any mixture of labels."""

import numpy as np

from bagstudio.core.bags import Bags
from bagstudio.core.labels import Labels
from bagstudio.core.taxonomy import SCENARIOS
from bagstudio.learn.calibration.readout import SHARE_FOLDS, SHARPNESS, finds_witnesses
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.instance_scorer.base import ScoringLearner
from bagstudio.learn.instance_scorer.fold_ensemble import Folds
from bagstudio.learn.instance_scorer.loss_targets import LossTargets
from bagstudio.learn.instance_scorer.network import ScorerNetwork
from bagstudio.learn.params import param


class Joint(ScoringLearner):
    """The integrated classifier that Cheplygina, Tax and Loog (2015) ask for.

    It minimises the sum of one loss per kind of label: cross-entropy of the log-mean-exp of the
    instance logits for a class or a set, the likelihood of the counts for proportions, and
    cross-entropy for instance labels. Unlabelled bags are never read.
    """

    info = MethodInfo(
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
        labels=("class", "set", "proportions", "number", "instance"),
    )

    hidden: int = param(0, "Units in the hidden layer; 0 is a linear scorer.", 0, 1024)
    penalty: float = param(1.0, "Higher gives a smoother scorer.", 1e-4, 1e4)

    def _train(self, bags: Bags, labels: Labels, targets: LossTargets, live: bool) -> None:
        # Pooling needs large weights, which a full penalty would forbid with few bags.
        ease = min(len(bags) / 200, 1) if targets.pooled else 1
        network = ScorerNetwork(
            bags.n_features,
            len(targets.scored),
            self.hidden,
            penalty=self.penalty * ease * np.sqrt(bags.n_features),
            sharpness=SHARPNESS.get(self.assumption, 1.0),
        )
        # The bias and the interval of a share can be measured only on held-out bags.
        counted = targets.share_weights.any() and not finds_witnesses(targets, self.assumption)
        count = SHARE_FOLDS if counted else 1
        self._warm_start = None if counted else self._warm_start
        folds = Folds(bags, labels, targets, self._transformed, count, self.random_state)
        candidate = self._fit_folds(folds, network, 25 if live else 60)
        self._calibrate(*self._average([candidate], np.ones(1), folds), folds)
