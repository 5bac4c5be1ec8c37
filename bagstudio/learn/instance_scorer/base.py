"""What the learners that train instance scorers on any mixture of labels have in common."""

from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.background import missing_background
from bagstudio.core.bags import Bags
from bagstudio.core.errors import LabelError
from bagstudio.core.labels import Labels
from bagstudio.core.taxonomy import ASSUMPTIONS, SCENARIOS
from bagstudio.learn.base import Learner, Outputs
from bagstudio.learn.calibration.readout import SHARPNESS, Readout, finds_witnesses, fit_readout
from bagstudio.learn.calibration.sigmoid import presence_log_loss
from bagstudio.learn.instance_scorer.batches import small_blocks
from bagstudio.learn.instance_scorer.fold_ensemble import (
    FoldFits,
    Folds,
    ScorerEnsemble,
    mean_logits,
)
from bagstudio.learn.instance_scorer.loss_targets import LossTargets
from bagstudio.learn.instance_scorer.network import ScorerNetwork
from bagstudio.learn.instance_scorer.witness_features import WitnessFeatures
from bagstudio.learn.params import fraction_param, learned, param
from bagstudio.learn.scaling import Scaler, check_finite

# The scaling of a live fit is renewed once the labelled bags have grown by this factor.
_OUTGROWN = 1.5
# Feature values times passes.
_LIVE_WORK = 150_000_000


class ScoringLearner(Learner):
    """Transforms the features, averages an ensemble of scorers, and calibrates their logits."""

    reads_blocks = True

    assumption: str = param(
        "at-least-one",
        "How a bag's class relates to its instances.",
        choices=SCENARIOS["MI-SI"].assumptions,
    )
    fraction: float | None = fraction_param()

    transform_: Scaler | WitnessFeatures = learned()
    ensemble_: ScorerEnsemble = learned()
    readout_: Readout = learned()

    def _train(self, bags: Bags, labels: Labels, targets: LossTargets, live: bool) -> None:
        """Call ``_fit_folds``, ``_average`` and ``_calibrate``; if ``live``, be quick about it."""
        raise NotImplementedError

    def _new_transform(self, bags: Bags, targets: LossTargets) -> Scaler | WitnessFeatures:
        return Scaler.bounded(bags) if targets.pooled else Scaler.tempered(bags)

    def _fit(self, bags: Bags, labels: Labels) -> None:
        bags, labels, targets = self._training_part(bags, labels)
        self._start_cold(bags, targets)
        self._train(bags, labels, targets, live=False)

    def _update(self, bags: Bags, labels: Labels) -> None:
        bags, labels, targets = self._training_part(bags, labels)
        params, pooled, count = getattr(self, "_cold_start", (None, None, 0))
        same = (params, pooled) == (self.get_params(), targets.pooled)
        if not same or len(bags) > _OUTGROWN * count:
            self._start_cold(bags, targets)
        self._train(bags, labels, targets, live=True)

    def _predict(self, bags: Bags, known: Array | None) -> Outputs:
        averages = [
            self._predict_logits(self._transformed(block), block) for block in small_blocks(bags)
        ]
        logits, pooled = (np.hstack(pieces) for pieces in zip(*averages, strict=True))
        return self.readout_.outputs(logits, pooled, bags, self.sets_)

    def _predict_logits(self, X: Array, bags: Bags) -> tuple[Array, Array]:
        return self.ensemble_.logits(X, bags.offsets)

    def _training_part(self, bags: Bags, labels: Labels) -> tuple[Bags, Labels, LossTargets]:
        """The bags whose labels enter the loss; the others are never read."""
        tagged = (labels.codes >= 0) & (bags.sizes > 1)
        needed = ASSUMPTIONS[self.assumption].needs_background and tagged.any()
        if needed and self.background_ is None:
            raise missing_background(self.classes_)
        targets = LossTargets.of(labels, self.background_, self.assumption)
        useful = targets.useful
        if not len(useful):
            raise LabelError(
                "The labels do not tell the classes apart. Label a bag that lacks one of them."
            )
        bags = replace(bags, links=None, link_weights=None)
        return bags[useful].loaded(), labels[useful], targets[useful]

    def _start_cold(self, bags: Bags, targets: LossTargets) -> None:
        self.transform_ = self._new_transform(bags, targets)
        self._warm_start: Array | None = None
        self._cold_start = self.get_params(), targets.pooled, len(targets)

    def _transformed(self, bags: Bags) -> Array:
        check_finite(bags.X)
        return self.transform_(bags.X)

    def _fit_folds(self, folds: Folds, network: ScorerNetwork, passes: int) -> FoldFits:
        """Train a network from where the last one ended, if this is a live update."""
        shifted, starts = finds_witnesses(folds.targets, self.assumption), None
        if self._warm_start is not None:
            starts = [self._warm_start]
            passes = min(passes, max(_LIVE_WORK // (folds.places.n_instances * network.inputs), 6))
        candidate = folds.fit(network, passes, shifted, starts)
        self._warm_start = np.mean(candidate.points, axis=0)
        return candidate

    def _average(
        self, candidates: list[FoldFits], weights: Array, folds: Folds
    ) -> tuple[Array, Array]:
        """Set the ensemble, and return its instance and bag logits for the training bags."""
        targets, logits = folds.targets, [candidate.logits for candidate in candidates]
        options: list[float | None] = [None]
        if finds_witnesses(targets, self.assumption):
            trained = candidates[weights.argmax()].network.sharpness
            options = [trained] if self.assumption in SHARPNESS else [10, 3, 1]
        averages = [mean_logits(logits, weights, targets.offsets, option) for option in options]
        chosen = 0
        if len(options) > 1:
            # Bags full of witnesses need no sharp pooling, but the next bag may hold only one.
            losses = np.array([presence_log_loss(pooled, targets) for _, pooled in averages])
            chosen = int(np.argmax(losses <= losses.min() + 0.5))
        self.ensemble_ = ScorerEnsemble.of(candidates, weights, options[chosen])
        return averages[chosen]

    def _calibrate(self, logits: Array, pooled: Array, folds: Folds) -> None:
        held_out = folds.held_out[folds.order]
        self.readout_ = fit_readout(
            logits,
            pooled,
            folds.targets,
            self.assumption,
            self.background_,
            held_out,
            self.fraction,
        )
        # For callers that average this learner with others: each training bag's held-out
        # probabilities, or NaN. It is not saved.
        proba = self.readout_.outputs(logits, pooled, folds.places, self.sets_).bags
        self.held_out_proba = np.where(
            folds.held_out[:, None], proba[np.argsort(folds.order)], np.nan
        )
