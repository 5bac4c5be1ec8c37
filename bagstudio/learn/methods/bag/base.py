"""What the methods that classify a bag as a whole have in common."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.errors import LabelError
from bagstudio.core.labels import Labels
from bagstudio.learn.bag_targets import BagTargets
from bagstudio.learn.base import Learner, Outputs
from bagstudio.learn.calibration.bag_scores import Calibration, ScoreScale
from bagstudio.learn.classifiers.combiners import with_empty_set
from bagstudio.learn.classifiers.fitting import BASES, Classifier, fit_classifier
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.kernels.bag_distances import condense
from bagstudio.learn.kernels.bag_embeddings import RUN_ROWS, Embedding, embed
from bagstudio.learn.kernels.bag_kernels import (
    LINEAR,
    MAX_REFERENCES,
    EmbeddingKernels,
    KernelEnsemble,
)
from bagstudio.learn.params import learned, param
from bagstudio.learn.sampling import sample_evenly
from bagstudio.learn.scaling import Scaler
from bagstudio.learn.solvers.kernel_ridge import ensemble_weights, fit_ridge
from bagstudio.learn.solvers.kernel_svm import fit_svm

# Past this many labelled bags, the commonest classes are sampled.
MAX_BAGS = 20_000
KERNEL_BASES = ("svm", "ridge")
# The instances' scores are put on their scale by at least so many, from at most so many bags.
_SCALE_INSTANCES, _SCALE_BAGS = 400, 1000
_MAX_STANDARD_SCORE = 1e4


def clipped_runs(bags: Bags) -> Iterator[tuple[slice, Bags]]:
    """Runs of standardised bags, clipped so that no wild value overflows when it is squared."""
    for run, block in bags.blocks(RUN_ROWS):
        yield run, block.map(lambda X: X.clip(-_MAX_STANDARD_SCORE, _MAX_STANDARD_SCORE))


def bag_info(
    id: str,
    name: str,
    summary: str,
    *,
    assumption: str = "none",
    stores_instances: bool = True,
    numbers: bool = False,
) -> MethodInfo:
    """With ``numbers``, the method is a ``KernelLearner`` whose embedding serves regression too."""
    return MethodInfo(
        id=id,
        name=name,
        summary=summary,
        serves={"MI-MI": (assumption,)},
        labels=("class", "set", "number") if numbers else ("class", "set"),
        instances="score",
        stores_instances=stores_instances,
    )


def gamma_param() -> Any:
    """The parameter ``gamma`` of a method."""
    return param(
        None, "How fast similarity falls with distance; by default from the data.", 1e-9, 1e6
    )


def landmarks_param(default: int) -> Any:
    """The parameter ``landmarks`` of a method."""
    text = "With more training instances than this, a sample of this many stands for them."
    return param(default, text, 1, 4000)


def embedding_base_param(default: str) -> Any:
    """The parameter ``base`` of a method that embeds bags."""
    text = "The classifier of the embedded bags; svm and ridge average kernels and tune themselves."
    choices = tuple(dict.fromkeys((default, *KERNEL_BASES, *BASES)))
    return param(default, text, choices=choices, takes_estimators=True)


class BagLearner(Learner):
    """Learns from the bags that have a class or a set of classes, and ignores the others."""

    max_instances_: int | None = learned()
    scale_: ScoreScale = learned()

    def _learn(self, bags: Bags, targets: BagTargets) -> None:
        raise NotImplementedError

    def _bag_proba(self, bags: Bags) -> Array:
        raise NotImplementedError

    def _contributions(self, X: Array) -> Array:
        """(instances, classes): how much each instance favours each class, on any scale."""
        raise NotImplementedError

    def _most_instances(self, bags: Bags, targets: BagTargets) -> int | None:
        """The size past which a bag is replaced by prototypes, if the method needs one."""
        return None

    def _fit(self, bags: Bags, labels: Labels) -> None:
        chosen, targets = self._targets(bags, labels)
        bags = bags[chosen]
        self.max_instances_ = self._most_instances(bags, targets)
        bags = self._condensed(bags)[0]
        self._learn(bags, targets)
        self._fit_scale(bags, targets)

    def _targets(self, bags: Bags, labels: Labels) -> tuple[Array, BagTargets]:
        """The positions of the bags to learn from, and their labels."""
        # An instance's label is also that of its bag, if it is alone there.
        codes = np.where(bags.sizes == 1, labels.instances[bags.offsets[:-1]], -1)
        alone = codes[:, None] == range(len(self.classes_))
        values = np.where(labels.tagged[:, None], labels.values, alone)
        chosen = np.flatnonzero(values.any(axis=1))
        values = values[chosen]
        if (values == values[0]).all():
            only = ";".join(map(str, self.classes_[values[0] > 0]))
            raise LabelError(f"Every bag's label is '{only}'. Label bags of a second class too.")
        groups = None if bags.groups is None else bags.groups[chosen]
        targets = BagTargets.of(values, groups, self.background_ if self.sets_ else None)
        if len(targets) <= MAX_BAGS:
            return chosen, targets
        rng = np.random.default_rng(self.random_state)
        kept = rng.random(len(targets)) < MAX_BAGS / len(targets)
        kept[targets.pick(MAX_REFERENCES, self.random_state)] = True
        return chosen[kept], targets[kept]

    def _fit_scale(self, bags: Bags, targets: BagTargets) -> None:
        if len(bags) > _SCALE_BAGS:
            some = targets.pick(_SCALE_BAGS, self.random_state)
            bags, targets = bags[some], targets[some]
        rows = sample_evenly(bags, max(_SCALE_INSTANCES, 4 * len(bags)), self.random_state)
        values = self._contributions(np.asarray(bags.values[rows], np.float32))
        holds, size = targets.values[bags.bag_of[rows]], float(np.median(bags.sizes))
        self.scale_ = ScoreScale.fit(values, holds, size, self.background_)

    def _condensed(self, bags: Bags) -> tuple[Bags, Array | slice]:
        if self.max_instances_ is None:
            return bags, slice(None)
        return condense(bags, self.max_instances_, self.random_state)

    def _predict(self, bags: Bags, known: Array | None) -> Outputs:
        proba, scores = [], []
        for _, block in clipped_runs(bags):
            block, owners = self._condensed(block)
            proba.append(self._bag_proba(block))
            scores.append(self.scale_(self._contributions(block.X))[owners])
        return Outputs(np.concatenate(proba), np.concatenate(scores))


class KernelLearner(BagLearner):
    """A bag embedding, then a support vector machine or ridge regression for each kernel on it.
    Their scores are averaged and calibrated on held-out bags.

    Contributions follow the linear fit to the embedding, which is the whole model where the linear
    kernel is the only one.
    """

    # The kernels: a distance between embedded bags, and how fast similarity falls with it.
    metric: ClassVar[str] = "euclidean"
    rates: ClassVar[tuple[float, ...]] = (LINEAR,)

    base: str = param(
        "svm", "A support vector machine, or kernel ridge regression.", choices=KERNEL_BASES
    )
    C: float | None = param(
        None, "How closely to fit the training bags; by default from the data.", 1e-6, 1e6
    )

    ensemble_: KernelEnsemble = learned()
    calibration_: Calibration = learned()
    direction_: Array = learned()

    def _embedding(self, bags: Bags, references: Array) -> Embedding:
        raise NotImplementedError

    def _learn(self, bags: Bags, targets: BagTargets) -> None:
        references = targets.pick(MAX_REFERENCES, self.random_state)
        embedding = self._embedding(bags, references)
        self._learn_vectors(embedding, embed(embedding, bags), references, targets)

    def _learn_vectors(
        self, embedding: Embedding, vectors: Array, references: Array, targets: BagTargets
    ) -> None:
        kernels = EmbeddingKernels.fit(embedding, vectors[references], self.metric, self.rates)
        fit_kernel = fit_svm if self.base == "svm" else fit_ridge
        fits = [fit_kernel(K, references, targets, self.C) for K in kernels.of_vectors(vectors)]
        held_out = np.stack([fit.held_out for fit in fits])
        weights = ensemble_weights(held_out, targets.centred)
        self.ensemble_ = KernelEnsemble.of(kernels, fits, weights)
        self.calibration_ = Calibration.fit(np.tensordot(weights, held_out, 1), targets)
        if self.rates[0] != LINEAR:
            fits[0] = fit_ridge(kernels.linear(vectors), references, targets, self.C)
        self.direction_ = kernels.direction(fits[0])

    @property
    def _embedded(self) -> Embedding:
        assert isinstance(self.ensemble_.kernels, EmbeddingKernels)
        return self.ensemble_.kernels.embedding

    def _bag_proba(self, bags: Bags) -> Array:
        return self.calibration_(self.ensemble_(bags))

    def _contributions(self, X: Array) -> Array:
        return self._embedded.contributions(X, self.direction_)


class EmbeddingLearner(KernelLearner):
    """A bag embedding, then any base classifier."""

    rates: ClassVar[tuple[float, ...]] = (LINEAR, 0.3, 1.5)

    base: str = embedding_base_param("svm")

    vector_scaler_: Scaler = learned(optional=True)
    classifiers_: list[Classifier] = learned(optional=True)

    def _learn_vectors(
        self, embedding: Embedding, vectors: Array, references: Array, targets: BagTargets
    ) -> None:
        super()._learn_vectors(embedding, vectors, references, targets)
        if self.base in KERNEL_BASES:
            vars(self).pop("classifiers_", None)
            return
        self.vector_scaler_ = Scaler.standard(Bags(vectors, np.array([0, len(vectors)])))
        scaled, values = self.vector_scaler_(vectors), targets.values
        tasks = values.T.astype(np.int64) if self.sets_ else [values.argmax(axis=1)]
        count, C = 2 if self.sets_ else len(self.classes_), self.C or 1.0
        self.classifiers_ = [
            fit_classifier(self.base, scaled, codes, count, C=C, seed=self.random_state)
            for codes in tasks
        ]

    def _bag_proba(self, bags: Bags) -> Array:
        if not hasattr(self, "classifiers_"):
            return super()._bag_proba(bags)
        scaled = self.vector_scaler_(self._embedded(bags))
        proba = [classifier.proba(scaled) for classifier in self.classifiers_]
        if not self.sets_ or self.background_ is None:
            return proba[0]
        return with_empty_set(np.column_stack([pair[:, 1] for pair in proba]), self.background_)
