"""Find what the background bags do not have."""

from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.background import find_background
from bagstudio.core.bags import Bags
from bagstudio.core.errors import LabelError
from bagstudio.core.labels import Labels
from bagstudio.learn.base import BagsLike, LabelsLike, Learner, Outputs
from bagstudio.learn.calibration.sigmoid import platt_curve
from bagstudio.learn.classifiers.combiners import against_background, sigmoid
from bagstudio.learn.classifiers.fitting import Classifier, fit_classifier
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.instance_scorer.batches import scores_in_blocks
from bagstudio.learn.kernels.distances import distance_blocks
from bagstudio.learn.params import learned, param
from bagstudio.learn.sampling import sample_rows
from bagstudio.learn.scaling import Scaler

NOVEL = "novel"


class Novelty(Learner):
    """An instance is as novel as it is far from the nearest instance of a background bag, and a
    bag is as novel as its most novel instance.

    Background bags are enough: the threshold then lies above nearly all of them, and the other
    class is ``novel`` unless the labels name one. Other bags place the threshold better, and their
    most novel instances tell their classes apart.
    """

    info = MethodInfo(
        id="novelty",
        name="Novelty",
        summary="Marks what is unlike anything in the background bags. Needs no positive bag.",
        serves={"MI-SI": ("at-least-one",), "MI-MI": ("at-least-one",)},
        labels=("class",),
        needs_background=True,
        stores_instances=True,
    )

    examples: int = param(2000, "How many background instances to keep.", 2, 100_000)

    examples_: Array = learned()
    curve_: tuple[float, float] = learned()
    classifier_: Classifier | None = learned()
    seen_classes_: Array = learned()

    def _prepare(self, bags: BagsLike, y: LabelsLike) -> tuple[Bags, Labels]:
        data = Bags.of(bags)
        labels = Labels.of(y, data.offsets)
        names = labels.classes.tolist()
        if len(names) == 1 and find_background(names, self.background) is not None:
            other = NOVEL if isinstance(names[0], str) else abs(names[0]) + 1
            labels = labels.with_classes({*names, other})
        return super()._prepare(data, labels)

    def _min_classes(self) -> int:
        return 1

    def _scaler(self, bags: Bags) -> Scaler:
        # A feature that never varies in training is the surest sign of novelty once it does.
        scaler = Scaler.standard(bags)
        return replace(scaler, factor=np.where(scaler.factor > 0, scaler.factor, np.float32(1)))

    def _fit(self, bags: Bags, labels: Labels) -> None:
        tagged = labels.codes >= 0
        bags, codes = bags[tagged], labels.codes[tagged]
        positive = codes != self.background_
        if positive.all():
            name = self.classes_[self.background_ or 0]
            raise LabelError(f"novelty learns from '{name}' bags. Label at least one.")
        groups = bags.fold_groups
        usual = bags[~positive]
        rows = sample_rows(usual, self.examples, self.random_state)
        self.examples_ = usual.values[rows]
        scores = self._held_out(bags, groups[bags.bag_of], groups[~positive][usual.bag_of[rows]])
        top = bags.max(scores)
        if positive.any():
            self.curve_ = platt_curve(top, positive)
        else:
            spread = float(np.sqrt((top.var() * len(top) + scores.var()) / (len(top) + 1))) + 0.01
            self.curve_ = 2 / spread, -2 * (float(top.mean()) / spread + 2.5)
        self.classifier_ = None
        if len(np.unique(codes[positive])) > 1:
            peaks, count = bags.values[bags.argmax(scores)[positive]], len(self.classes_)
            self.classifier_ = fit_classifier("logistic", peaks, codes[positive], count)
        self.seen_classes_ = np.isin(np.arange(len(self.classes_)), codes[positive]) * 1.0

    def _predict(self, bags: Bags, known: Array | None) -> Outputs:
        assert self.background_ is not None
        scores = scores_in_blocks(bags, lambda block: self._novelty(block.X)[:, None])[0]
        found = sigmoid(self.curve_[0] * scores.astype(np.float64) + self.curve_[1])
        kinds = np.tile(self.seen_classes_, (len(found), 1))
        if self.classifier_ is not None:
            kinds = self.classifier_.proba(bags.values)
        proba = against_background(found, kinds, self.background_)
        return Outputs(proba[bags.argmax(scores)], proba)

    def _held_out(self, bags: Bags, groups: Array, owners: Array) -> Array:
        """Each training instance's novelty without the examples from its own group."""
        alone = len(np.unique(owners)) == 1
        parts = []
        for run, block in bags.blocks():
            own = groups[bags.offsets[run.start] : bags.offsets[run.stop]]
            parts.append(self._novelty(block.X, None if alone else (own, owners), skip_equal=alone))
        return np.concatenate(parts)

    def _novelty(
        self, X: Array, groups: tuple[Array, Array] | None = None, *, skip_equal: bool = False
    ) -> Array:
        """The logarithm of the distance to the nearest example."""
        nearest, floor = np.empty(len(X), np.float32), 1e-3 * X.shape[1]
        for rows, squared in distance_blocks(X, self.examples_):
            if groups is not None:
                squared[groups[0][rows, None] == groups[1]] = np.inf
            if skip_equal:
                squared[squared < floor / 10] = np.inf
            nearest[rows] = squared.min(axis=1)
        return np.asarray(np.log(np.where(np.isfinite(nearest), nearest, 0) + floor) / 2)
