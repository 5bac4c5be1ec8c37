"""The default for finding instances from the labels of bags, and for any mixture of labels."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.labels import Labels
from bagstudio.core.metrics import auc
from bagstudio.core.progress import report
from bagstudio.core.words import in_series
from bagstudio.learn.calibration.readout import SHARPNESS, finds_witnesses
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.instance_scorer.base import ScoringLearner
from bagstudio.learn.instance_scorer.fold_ensemble import FoldFits, Folds, ScorerEnsemble
from bagstudio.learn.instance_scorer.loss_targets import LossTargets
from bagstudio.learn.instance_scorer.losses import pool
from bagstudio.learn.instance_scorer.network import Network
from bagstudio.learn.instance_scorer.tile_smoothing import covering, has_tiles, smoothed
from bagstudio.learn.instance_scorer.witness_features import NOVELTY_SCALE, WitnessFeatures
from bagstudio.learn.methods.joint import Joint
from bagstudio.learn.params import learned
from bagstudio.learn.scaling import Scaler

# Sizes in feature values, past which fewer networks are tried.
_SMALL, _MEDIUM, _LARGE = 1_500_000, 20_000_000, 25_000_000
_FEWEST_TO_CHOOSE = 16
_GOOD_ENOUGH_AUC = 0.97
_CONCEPTS, _STARTS = 4, 4
_IMAGES_FOR_CONCEPTS = 100
_SHORTLIST = 32
_SOFT = 0.3


@dataclass(kw_only=True, eq=False)
class AutoInstances(ScoringLearner):
    """Trains a linear scorer, then richer ones as far as the data's size allows, on folds of the
    training groups. Those that validate about as well as the best one vote, and their held-out
    logits calibrate the result. On images, the heatmap is then widened to cover the object.
    """

    info: ClassVar[MethodInfo] = replace(Joint.info, id="auto-instances", name="Automatic")

    tiles_: bool = learned()
    broad_: tuple[ScorerEnsemble, Array] | None = learned()
    description_: str = learned()

    def _train(self, bags: Bags, labels: Labels, evidence: LossTargets, live: bool) -> None:
        linear, self.tiles_ = self._linear(evidence), has_tiles(bags)
        size = bags.n_instances * linear.inputs
        # Few bags are learned by heart, so even a live fit calibrates on held-out ones.
        warm = live and size > _MEDIUM
        self._point = self._point if warm else None
        count = 1 if warm else 5 if size <= _SMALL else 3
        folds = Folds(bags, labels, evidence, self._seen, count, self.random_state)
        trials = [self._attempt(folds, linear, 24 if size <= _MEDIUM else 20)]
        held_out = int(folds.judged.sum())
        self.broad_ = None
        broad = None
        if held_out >= _FEWEST_TO_CHOOSE and not bags.streamed:
            if self.tiles_ and isinstance(self.transform_, WitnessFeatures):
                broad = self._fit_broad(trials[0], folds)
            if not live:
                self._explore(trials, folds, size)
        weights = self._weights(trials)
        kept = np.flatnonzero(weights > 0.2 * weights.max())
        trials, weights = [trials[k] for k in kept], weights[kept] / weights[kept].sum()
        logits, pooled = self._convene(trials, weights, folds)
        logits = self._spread(logits, logits if broad is None else broad, folds.places)
        self._calibrate(logits, pooled, folds)
        self.description_ = _in_words([trial.network for trial in trials], held_out)

    def describe(self) -> str:
        return self.description_ + (", smoothed over neighbouring tiles" if self.tiles_ else "")

    def _view(self, bags: Bags, evidence: LossTargets) -> Scaler | WitnessFeatures:
        # What is unusual can be told only where witnesses are few and instances are many.
        rare = evidence.pooled and self.assumption != "fraction"
        if rare and bags.n_instances >= 2 * bags.n_features:
            return WitnessFeatures.fit(bags)
        return super()._view(bags, evidence)

    def _linear(self, evidence: LossTargets) -> Network:
        """The first network to try, and the only one where there is too little to validate on."""
        outputs, sharpness = len(evidence.scored), SHARPNESS.get(self.assumption, 1.0)
        novelty = isinstance(self.transform_, WitnessFeatures)
        width = self.n_features_in_ + novelty
        # A witness shows through pooling only with large weights, which few bags cannot pay for.
        penalty = 0.003 * min(len(evidence) + 50, 500) if evidence.pooled else 0.4
        return Network(
            width,
            outputs,
            penalty=penalty * np.sqrt(width),
            sharpness=sharpness,
            anchor=novelty / NOVELTY_SCALE,
        )

    def _explore(self, trials: list[FoldFits], folds: Folds, size: int) -> None:
        """Add the trials of other networks."""
        evidence, first = folds.evidence, trials[0].network
        shifted = finds_witnesses(evidence, self.assumption)

        def best() -> FoldFits:
            return min(trials, key=lambda trial: trial.loss)

        def attempt(passes: int, starts: list[Array] | None, **changes: Any) -> bool:
            """Whether the best linear network does better with these changes."""
            report("Training")
            base = min((t for t in trials if _is_linear(t.network)), key=lambda t: t.loss)
            trials.append(folds.attempt(replace(base.network, **changes), passes, shifted, starts))
            return trials[-1].loss < base.loss

        if size <= _MEDIUM and not attempt(14, best().points, penalty=4 * first.penalty):
            attempt(14, best().points, penalty=first.penalty / 4)
        if shifted and _bag_auc(best(), evidence) >= _GOOD_ENOUGH_AUC:
            return
        if size <= _SMALL and first.anchor:
            attempt(24, None, anchor=0.0)
        # On tiles a hidden layer tells images apart as well as any scorer, but by the wrong tiles.
        if size <= _MEDIUM and not (shifted and self.tiles_):
            attempt(50 if size <= _SMALL else 32, None, hidden=32, penalty=first.penalty / 6)
        enough = not self.tiles_ or len(evidence) >= _IMAGES_FOR_CONCEPTS
        if shifted and enough and first.outputs == 1 and not evidence.share_weights.any():
            sizes = np.diff(evidence.offsets)
            counts = np.minimum(sizes, np.maximum(sizes // 8, _SHORTLIST))
            if counts.sum() * first.inputs <= _LARGE:
                folds.shortlist(trials[0].logits, counts)
                attempt(50, None, concepts=_CONCEPTS, penalty=first.penalty / 4)
                if self.tiles_:
                    # Rare kinds need every bag, and each start finds somewhat different ones.
                    points = [folds.on_all(trials[-1].network, 50) for _ in range(_STARTS)]
                    trials[-1] = replace(trials[-1], points=points)

    def _weights(self, trials: list[FoldFits]) -> Array:
        """Close rivals vote together, since which of them wins is mostly chance."""
        losses = np.array([trial.loss for trial in trials])
        weights: Array = np.exp((losses.min() - losses) / max(2, 0.05 * losses.min()))
        if self.tiles_ and trials[-1].network.concepts > 1:
            # Its validation underrates it: that saw one start, on a part of the bags.
            weights[-1] = 2 * weights[-1] ** 0.2 * weights[:-1].sum()
        return weights

    def _fit_broad(self, linear: FoldFits, folds: Folds) -> Array:
        """A scorer that pools nearer to the mean, and so learns what the whole object looks like.
        Returns its held-out logits, on the linear one's scale."""
        soft = folds.attempt(replace(linear.network, sharpness=_SOFT), 12, False, linear.points)
        scale = (linear.logits.std() + 1e-6) / (soft.logits.std() + 1e-6)
        shift = (linear.logits - scale * soft.logits).mean(axis=1, keepdims=True)
        self.broad_ = ScorerEnsemble.of([soft], np.array([scale]), None), shift
        return np.asarray(scale * soft.logits + shift)

    def _votes(self, X: Array, bags: Bags) -> tuple[Array, Array]:
        logits, pooled = super()._votes(X, bags)
        broad = logits
        if self.broad_ is not None:
            broad = self.broad_[0].votes(X, bags.offsets)[0] + self.broad_[1]
        return self._spread(logits, broad, bags), pooled

    def _spread(self, logits: Array, broad: Array, bags: Bags) -> Array:
        if not self.tiles_ or bags.boxes is None:
            return logits
        pooled = self.ensemble_.sharpness is not None
        return covering(logits, broad, bags) if pooled else smoothed(logits, bags, 1)


def _bag_auc(trial: FoldFits, evidence: LossTargets) -> float:
    """That of the hardest class."""
    pooled = pool(trial.logits, evidence.offsets, trial.network.sharpness)[0]
    rows = zip(evidence.holds, pooled, evidence.hold_weights > 0, strict=True)
    return float(np.nan_to_num([auc(y[known], s[known]) for y, s, known in rows], nan=1).min())


def _is_linear(network: Network) -> bool:
    return not network.hidden and network.concepts == 1


def _in_words(networks: list[Network], held_out: int) -> str:
    several = f"a scorer for {_CONCEPTS} kinds of witness"
    kinds = dict.fromkeys(
        "a linear scorer" if _is_linear(n) else "a small neural network" if n.hidden else several
        for n in networks
    )
    text = f"The mean of {in_series(kinds)}" if len(kinds) > 1 else in_series(kinds).capitalize()
    return f"{text}, validated on {held_out} held-out bags" if held_out else text
