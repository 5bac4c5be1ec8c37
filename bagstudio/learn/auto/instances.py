"""The default for finding instances from the labels of bags, and for any mixture of labels."""

from dataclasses import replace
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.labels import Labels
from bagstudio.core.metrics import auc
from bagstudio.core.progress import report
from bagstudio.core.words import in_series
from bagstudio.learn.calibration.readout import MEAN_SHARPNESS, SHARPNESS, finds_witnesses
from bagstudio.learn.calibration.sigmoid import presence_log_loss
from bagstudio.learn.instance_scorer.base import ScoringLearner
from bagstudio.learn.instance_scorer.fold_ensemble import FoldFits, Folds, ScorerEnsemble
from bagstudio.learn.instance_scorer.loss_targets import LossTargets
from bagstudio.learn.instance_scorer.losses import pool
from bagstudio.learn.instance_scorer.network import ScorerNetwork
from bagstudio.learn.instance_scorer.witness_features import NOVELTY_SCALE, WitnessFeatures
from bagstudio.learn.methods.joint import Joint
from bagstudio.learn.params import learned
from bagstudio.learn.scaling import Scaler

# Sizes in feature values, past which fewer networks are tried.
_SMALL, _MEDIUM, _LARGE = 1_500_000, 20_000_000, 25_000_000
# Pooling one more class takes about as long as reading this many more features.
_OUTPUT_COST = 8
# With fewer held-out bags, a choice between networks is chance.
_MIN_TO_CHOOSE = 16
# A linear scorer with this held-out bag AUC leaves richer ones too little to gain.
_GOOD_ENOUGH_AUC = 0.97
# The scorer for several kinds of witness: its kinds, and the fewest of a bag's highest instances
# that it trains on.
_CONCEPTS, _SHORTLIST = 4, 32
# A candidate with less than this part of the best one's weight is not worth applying.
_MIN_RELATIVE_WEIGHT = 0.2
# Pooling this near to the mean teaches the whole of an object, and not just its peak.
_BROAD_SHARPNESS = 0.3


class AutoInstances(ScoringLearner):
    """Trains a linear scorer, then richer ones as far as the data's size allows, on folds of the
    training groups. Those that validate about as well as the best one vote, and their held-out
    logits calibrate the result. Before that, the medium may smooth them over neighbours.
    """

    info = replace(Joint.info, id="auto-instances", name="Automatic")

    smoothed_: bool = learned()
    broad_: tuple[ScorerEnsemble, Array] | None = learned()
    description_: str = learned()

    def _train(self, bags: Bags, labels: Labels, targets: LossTargets, live: bool) -> None:
        self.smoothed_ = bags.smoother is not None and bags.smoother.suits(bags)
        linear = self._linear(targets)
        size = bags.n_instances * (linear.inputs + _OUTPUT_COST * (linear.outputs - 1))
        # Few bags are learned by heart, so even a live fit calibrates on held-out ones.
        warm = live and size > _MEDIUM
        self._warm_start = self._warm_start if warm else None
        count = 1 if warm else 5 if size <= _SMALL else 3
        folds = Folds(bags, labels, targets, self._transformed, count, self.random_state)
        candidates = [self._fit_folds(folds, linear, 24 if size <= _MEDIUM else 20)]
        held_out = int(folds.held_out.sum())
        self.broad_ = None
        broad = None
        if held_out >= _MIN_TO_CHOOSE and not bags.streamed:
            if self.smoothed_ and isinstance(self.transform_, WitnessFeatures):
                broad = self._fit_broad(candidates[0], folds)
            if not live:
                self._try_networks(candidates, folds, size)
        weights = self._weights(candidates)
        kept = np.flatnonzero(weights > _MIN_RELATIVE_WEIGHT * weights.max())
        candidates, weights = [candidates[k] for k in kept], weights[kept] / weights[kept].sum()
        logits, pooled = self._average(candidates, weights, folds)
        logits = self._smooth(logits, logits if broad is None else broad, folds.places)
        self._calibrate(logits, pooled, folds)
        # For callers that choose an assumption: the held-out loss of the bags' classes, or NaN
        # if that says too little. It is not saved.
        telling = held_out >= _MIN_TO_CHOOSE and finds_witnesses(targets, self.assumption)
        self.held_out_loss = presence_log_loss(pooled, folds.targets) if telling else np.nan
        self.description_ = _in_words([candidate.network for candidate in candidates], held_out)

    def describe(self) -> str:
        return self.description_ + (", smoothed over neighbouring tiles" if self.smoothed_ else "")

    def _new_transform(self, bags: Bags, targets: LossTargets) -> Scaler | WitnessFeatures:
        # What is unusual can be told only where witnesses are few and instances are many.
        rare = targets.pooled and self.assumption != "fraction"
        if rare and bags.n_instances >= 2 * bags.n_features:
            return WitnessFeatures.fit(bags)
        return super()._new_transform(bags, targets)

    def _linear(self, targets: LossTargets) -> ScorerNetwork:
        """The first network to try, and the only one where there is too little to validate on."""
        outputs, sharpness = len(targets.scored), SHARPNESS.get(self.assumption, 1.0)
        novelty = isinstance(self.transform_, WitnessFeatures)
        width = self.n_features_in_ + novelty
        # Pooling needs large weights, which a full penalty would forbid with few bags.
        penalty = 0.003 * min(len(targets) + 50, 500) if targets.pooled else 0.4
        return ScorerNetwork(
            width,
            outputs,
            penalty=penalty * np.sqrt(width),
            sharpness=sharpness,
            anchor=novelty / NOVELTY_SCALE,
        )

    def _try_networks(self, candidates: list[FoldFits], folds: Folds, size: int) -> None:
        """Add other penalties and shapes of network to the candidates, as the size allows."""
        targets, first = folds.targets, candidates[0].network
        shifted = finds_witnesses(targets, self.assumption)

        def best() -> FoldFits:
            return min(candidates, key=lambda candidate: candidate.loss)

        def attempt(passes: int, starts: list[Array] | None, **changes: Any) -> bool:
            """Whether the best linear network does better with these changes."""
            report("Training")
            base = min((t for t in candidates if _is_linear(t.network)), key=lambda t: t.loss)
            candidates.append(folds.fit(replace(base.network, **changes), passes, shifted, starts))
            return candidates[-1].loss < base.loss

        if shifted and self.assumption == "fraction" and size <= _MEDIUM:
            attempt(24, best().points, sharpness=MEAN_SHARPNESS)
        if size <= _MEDIUM and not attempt(14, best().points, penalty=4 * first.penalty):
            attempt(14, best().points, penalty=first.penalty / 4)
        if shifted and _lowest_bag_auc(best(), targets) >= _GOOD_ENOUGH_AUC:
            return
        if size <= _SMALL and first.anchor:
            attempt(24, None, anchor=0.0)
        # On tiles a hidden layer tells images apart as well as any scorer, but by the wrong tiles.
        if size <= _MEDIUM and not (shifted and self.smoothed_):
            attempt(50 if size <= _SMALL else 32, None, hidden=32, penalty=first.penalty / 6)
        one_class = first.outputs == 1 and not targets.share_weights.any()
        if shifted and one_class and not self.smoothed_:
            sizes = np.diff(targets.offsets)
            counts = np.minimum(sizes, np.maximum(sizes // 8, _SHORTLIST))
            if counts.sum() * first.inputs <= _LARGE:
                folds.shortlist(candidates[0].logits, counts)
                attempt(50, None, concepts=_CONCEPTS, penalty=first.penalty / 4)

    def _weights(self, candidates: list[FoldFits]) -> Array:
        """A softmax of the held-out losses: which of two close candidates wins is mostly chance."""
        losses = np.array([candidate.loss for candidate in candidates])
        return np.asarray(np.exp((losses.min() - losses) / max(2, 0.05 * losses.min())))

    def _fit_broad(self, linear: FoldFits, folds: Folds) -> Array:
        """A scorer that pools nearer to the mean, and so learns what the whole object looks like.
        Returns its held-out logits, on the linear one's scale."""
        soft = folds.fit(
            replace(linear.network, sharpness=_BROAD_SHARPNESS), 12, False, linear.points
        )
        scale = (linear.logits.std() + 1e-6) / (soft.logits.std() + 1e-6)
        shift = (linear.logits - scale * soft.logits).mean(axis=1, keepdims=True)
        self.broad_ = ScorerEnsemble.of([soft], np.array([scale]), None), shift
        return np.asarray(scale * soft.logits + shift)

    def _predict_logits(self, X: Array, bags: Bags) -> tuple[Array, Array]:
        logits, pooled = super()._predict_logits(X, bags)
        broad = logits
        if self.broad_ is not None:
            broad = self.broad_[0].logits(X, bags.offsets)[0] + self.broad_[1]
        return self._smooth(logits, broad, bags), pooled

    def _smooth(self, logits: Array, broad: Array, bags: Bags) -> Array:
        if not self.smoothed_ or bags.smoother is None:
            return logits
        return bags.smoother(logits, None if self.ensemble_.sharpness is None else broad, bags)


def _lowest_bag_auc(candidate: FoldFits, targets: LossTargets) -> float:
    """The lowest held-out bag AUC among the classes."""
    pooled = pool(candidate.logits, targets.offsets, candidate.network.sharpness)[0]
    rows = zip(targets.holds, pooled, targets.hold_weights > 0, strict=True)
    return float(np.nan_to_num([auc(y[known], s[known]) for y, s, known in rows], nan=1).min())


def _is_linear(network: ScorerNetwork) -> bool:
    return not network.hidden and network.concepts == 1


def _in_words(networks: list[ScorerNetwork], held_out: int) -> str:
    several = f"a scorer for {_CONCEPTS} kinds of witness"
    kinds = dict.fromkeys(
        "a linear scorer" if _is_linear(n) else "a small neural network" if n.hidden else several
        for n in networks
    )
    text = f"The mean of {in_series(kinds)}" if len(kinds) > 1 else in_series(kinds).capitalize()
    return f"{text}, validated on {held_out} held-out bags" if held_out else text
