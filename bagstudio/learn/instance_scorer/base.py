"""What the learners that train instance scorers on any mixture of labels have in common."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.background import missing_background
from bagstudio.core.bags import Bags
from bagstudio.core.errors import LabelError
from bagstudio.core.labels import Labels
from bagstudio.core.taxonomy import ASSUMPTIONS, SCENARIOS
from bagstudio.learn.base import Learner, Outputs
from bagstudio.learn.calibration.readout import SHARPNESS, Readout, finds_witnesses, fit_readout
from bagstudio.learn.calibration.sigmoid import presence_misfit
from bagstudio.learn.instance_scorer.batches import small_blocks
from bagstudio.learn.instance_scorer.fold_ensemble import (
    FoldFits,
    Folds,
    ScorerEnsemble,
    mean_votes,
)
from bagstudio.learn.instance_scorer.loss_targets import LossTargets
from bagstudio.learn.instance_scorer.network import Network
from bagstudio.learn.instance_scorer.witness_features import WitnessFeatures
from bagstudio.learn.params import learned, param
from bagstudio.learn.scaling import Scaler, check_finite

# The scaling of a live fit is renewed once the labelled bags have grown by this factor.
_OUTGROWN = 1.5
# Feature values times passes.
_LIVE_WORK = 150_000_000


@dataclass(kw_only=True, eq=False)
class ScoringLearner(Learner):
    """A view of the features, a committee of scorers and a readout."""

    reads_blocks: ClassVar[bool] = True

    assumption: str = param(
        "at-least-one",
        "How a bag's class relates to its instances.",
        choices=SCENARIOS["MI-SI"].assumptions,
    )

    transform_: Scaler | WitnessFeatures = learned()
    ensemble_: ScorerEnsemble = learned()
    readout_: Readout = learned()

    def _train(self, bags: Bags, labels: Labels, evidence: LossTargets, live: bool) -> None:
        """Call ``_attempt``, ``_convene`` and ``_calibrate``; if ``live``, be quick about it."""
        raise NotImplementedError

    def _view(self, bags: Bags, evidence: LossTargets) -> Scaler | WitnessFeatures:
        return Scaler.bounded(bags) if evidence.pooled else Scaler.tempered(bags)

    def _fit(self, bags: Bags, labels: Labels) -> None:
        bags, labels, evidence = self._taught(bags, labels)
        self._start_cold(bags, evidence)
        self._train(bags, labels, evidence, live=False)

    def _update(self, bags: Bags, labels: Labels) -> None:
        bags, labels, evidence = self._taught(bags, labels)
        params, pooled, count = getattr(self, "_looked", (None, None, 0))
        same = (params, pooled) == (self.get_params(), evidence.pooled)
        if not same or len(bags) > _OUTGROWN * count:
            self._start_cold(bags, evidence)
        self._train(bags, labels, evidence, live=True)

    def _predict(self, bags: Bags, known: Array | None) -> Outputs:
        votes = [self._votes(self._seen(block), block) for block in small_blocks(bags)]
        logits, pooled = (np.hstack(pieces) for pieces in zip(*votes, strict=True))
        return self.readout_.outputs(logits, pooled, bags, self.sets_)

    def _votes(self, X: Array, bags: Bags) -> tuple[Array, Array]:
        return self.ensemble_.votes(X, bags.offsets)

    def _taught(self, bags: Bags, labels: Labels) -> tuple[Bags, Labels, LossTargets]:
        """The bags that teach something; the others are never read."""
        tagged = (labels.codes >= 0) & (bags.sizes > 1)
        needed = ASSUMPTIONS[self.assumption].needs_background and tagged.any()
        if needed and self.background_ is None:
            raise missing_background(self.classes_)
        evidence = LossTargets.of(labels, self.background_, self.assumption)
        useful = evidence.useful
        if not len(useful):
            raise LabelError(
                "The labels do not tell the classes apart. Label a bag that lacks one of them."
            )
        bags = replace(bags, links=None, link_weights=None)
        return bags[useful].loaded(), labels[useful], evidence[useful]

    def _start_cold(self, bags: Bags, evidence: LossTargets) -> None:
        self.transform_ = self._view(bags, evidence)
        self._point: Array | None = None
        self._looked = self.get_params(), evidence.pooled, len(evidence)

    def _seen(self, bags: Bags) -> Array:
        check_finite(bags.X)
        return self.transform_(bags.X)

    def _attempt(self, folds: Folds, network: Network, passes: int) -> FoldFits:
        """Train a network from where the last one ended, if this is a live update."""
        shifted, starts = finds_witnesses(folds.evidence, self.assumption), None
        if self._point is not None:
            starts = [self._point]
            passes = min(passes, max(_LIVE_WORK // (folds.places.n_instances * network.inputs), 6))
        trial = folds.attempt(network, passes, shifted, starts)
        self._point = np.mean(trial.points, axis=0)
        return trial

    def _convene(self, trials: list[FoldFits], weights: Array, folds: Folds) -> tuple[Array, Array]:
        """Set the committee, and return its votes on the training bags."""
        evidence, logits = folds.evidence, [trial.logits for trial in trials]
        options: list[float | None] = [None]
        if finds_witnesses(evidence, self.assumption):
            options = [SHARPNESS[self.assumption]] if self.assumption in SHARPNESS else [10, 3, 1]
        votes = [mean_votes(logits, weights, evidence.offsets, option) for option in options]
        chosen = 0
        if len(options) > 1:
            # Bags full of witnesses need no sharp pooling, but the next bag may hold only one.
            losses = np.array([presence_misfit(pooled, evidence) for _, pooled in votes])
            chosen = int(np.argmax(losses <= losses.min() + 0.5))
        self.ensemble_ = ScorerEnsemble.of(trials, weights, options[chosen])
        return votes[chosen]

    def _calibrate(self, logits: Array, pooled: Array, folds: Folds) -> None:
        self.readout_ = fit_readout(
            logits, pooled, folds.evidence, self.assumption, self.background_
        )
        # For callers that blend this learner with others: each taught bag's held-out
        # probabilities, or NaN. It is not saved.
        proba = self.readout_.outputs(logits, pooled, folds.places, self.sets_).bags
        self.validation = np.where(folds.judged[:, None], proba[np.argsort(folds.order)], np.nan)
