"""The default for finding instances from the labels of bags, and for any mixture of labels."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.labels import Labels
from bagstudio.core.metrics import auc
from bagstudio.core.progress import report
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.methods.joint import Joint
from bagstudio.learn.parts.committee import Folds, Trial
from bagstudio.learn.parts.evidence import Evidence
from bagstudio.learn.parts.extent import Extent, covering, has_tiles, smoothed
from bagstudio.learn.parts.losses import pool
from bagstudio.learn.parts.network import Network
from bagstudio.learn.parts.readout import SHARPNESS, finds_witnesses
from bagstudio.learn.parts.scaling import Scaler
from bagstudio.learn.parts.scoring import ScoringLearner
from bagstudio.learn.parts.view import NOVELTY_SCALE, WitnessView

# Sizes in feature values, up to which: five folds; other penalties; a hidden layer; concepts.
_SMALL, _MEDIUM, _HIDDEN, _LARGE = 1_500_000, 15_000_000, 15_000_000, 80_000_000
_FEWEST_TO_CHOOSE = 16
_GOOD_ENOUGH_AUC = 0.97
_CONCEPTS = 4


@dataclass(kw_only=True, eq=False)
class AutoInstances(ScoringLearner):
    """Trains a linear scorer, then richer ones as far as the data's size allows, on folds of the
    training groups. Those that validate about as well as the best one vote, and their held-out
    logits calibrate the result. On images, the heatmap is then widened to cover the object.
    """

    info: ClassVar[MethodInfo] = replace(Joint.info, id="auto-instances", name="Automatic")

    def _train(self, bags: Bags, labels: Labels, evidence: Evidence, start: Array | None) -> None:
        if start is None:
            self._look((WitnessView.fit if evidence.pooled else Scaler.tempered)(bags), evidence)
        linear = self._linear(evidence)
        size = bags.n_instances * linear.inputs
        count = 1 if start is not None else 5 if size <= _SMALL else 3
        folds = Folds(bags, labels, evidence, self._seen, count, self.random_state)
        trials = [
            self._attempt(folds, linear, 24 if start is None or size <= _MEDIUM else 8, start)
        ]
        if folds.held_out >= _FEWEST_TO_CHOOSE and not bags.streamed:
            self._explore(trials, folds, size)
        losses = np.array([trial.loss for trial in trials])
        # Close rivals vote together, since which of them wins is mostly chance.
        weights = np.exp((losses.min() - losses) / max(2, 0.05 * losses.min()))
        kept = np.flatnonzero(weights > 0.2)
        trials, weights = [trials[k] for k in kept], weights[kept] / weights[kept].sum()
        logits, pooled = self._convene(trials, weights, folds)
        self.tiles_, self.extent_ = has_tiles(bags), None
        if self.tiles_:
            logits = self._fit_tiles(logits, bags, folds)
        self._calibrate(logits, pooled, folds)
        self.chosen_ = _in_words([trial.network for trial in trials], folds.held_out)

    def describe(self) -> str:
        return self.chosen_ + (", smoothed over neighbouring tiles" if self.tiles_ else "")

    def _linear(self, evidence: Evidence) -> Network:
        """The first network to try, and the only one where there is too little to validate on."""
        outputs, sharpness = len(evidence.scored), SHARPNESS.get(self.assumption, 1.0)
        if isinstance(self.view_, Scaler):
            width = self.n_features_in_
            return Network(width, outputs, penalty=0.4 * np.sqrt(width), sharpness=sharpness)
        width = self.view_.width
        return Network(
            width,
            outputs,
            penalty=0.003 * np.sqrt(width) * min(len(evidence) + 10, 600),
            sharpness=sharpness,
            anchor=1 / NOVELTY_SCALE if self.assumption != "fraction" else 0,
        )

    def _explore(self, trials: list[Trial], folds: Folds, size: int) -> None:
        first, shifted = trials[0], finds_witnesses(folds.evidence, self.assumption)
        if size <= _MEDIUM:
            for factor in (4, 0.25):
                report("Training")
                network = replace(first.network, penalty=first.network.penalty * factor)
                trials.append(folds.attempt(network, 16, shifted, first.points))
                if trials[-1].loss < first.loss:
                    break
        best = min(trials, key=lambda trial: trial.loss)
        if shifted and _bag_auc(best, folds.evidence) >= _GOOD_ENOUGH_AUC:
            return
        penalty, richer = best.network.penalty, []
        if size <= _LARGE and folds.evidence.pooled and first.network.outputs == 1:
            richer.append(replace(best.network, concepts=_CONCEPTS, penalty=penalty / 2.5))
        if size <= _HIDDEN:
            richer.append(replace(best.network, hidden=32, penalty=first.network.penalty / 6))
        for network in richer:
            report("Training")
            trials.append(folds.attempt(network, 50 if size <= _SMALL else 32, shifted))

    def _fit_tiles(self, logits: Array, bags: Bags, folds: Folds) -> Array:
        """The training logits as ``_votes`` would leave them."""
        places = replace(bags, values=np.empty((bags.n_instances, 0), np.float32))[folds.order]
        if not finds_witnesses(folds.evidence, self.assumption):
            return smoothed(logits, places, 1)
        self.extent_ = Extent.fit(folds.batches, logits, folds.evidence)
        broad = np.hstack([self.extent_.scores(batch.read()) for batch in folds.batches])
        return covering(logits, broad, places)

    def _votes(self, bags: Bags) -> tuple[Array, Array]:
        X = self._seen(bags)
        logits, pooled = self.committee_.votes(X, bags.offsets)
        if not self.tiles_ or bags.boxes is None:
            return logits, pooled
        if self.extent_ is None:
            return smoothed(logits, bags, 1), pooled
        return covering(logits, self.extent_.scores(X), bags), pooled


def _bag_auc(trial: Trial, evidence: Evidence) -> float:
    """That of the hardest class."""
    pooled = pool(trial.logits, evidence.offsets, trial.network.sharpness)[0]
    rows = zip(evidence.holds, pooled, evidence.hold_weights > 0, strict=True)
    return float(np.nan_to_num([auc(y[known], s[known]) for y, s, known in rows], nan=1).min())


def _in_words(networks: list[Network], held_out: int) -> str:
    kinds = dict.fromkeys(
        "a hidden layer"
        if network.hidden
        else f"a scorer of {network.concepts} kinds of witness"
        if network.concepts > 1
        else "a linear scorer"
        for network in networks
    )
    text = " with ".join(kinds).capitalize()
    return f"{text}, validated on {held_out} held-out bags" if held_out else text
