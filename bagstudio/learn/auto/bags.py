"""The default for classifying whole bags."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.background import missing_background
from bagstudio.core.bags import Bags
from bagstudio.core.folds import splits
from bagstudio.core.labels import Labels
from bagstudio.core.progress import report, watch
from bagstudio.core.taxonomy import ASSUMPTIONS, SCENARIOS
from bagstudio.core.words import in_series
from bagstudio.learn.auto.bag_pool import (
    MEMBER_TITLES,
    SCORER,
    SET_KERNEL,
    Family,
    Rescaling,
    families,
    kernel_matrices,
    own_classes,
    promising,
    rescaled,
    scorer_labels,
    with_background_moved,
)
from bagstudio.learn.auto.instances import AutoInstances
from bagstudio.learn.bag_targets import BagTargets
from bagstudio.learn.base import Learner, Outputs
from bagstudio.learn.calibration.bag_scores import Calibration, ScoreScale
from bagstudio.learn.kernels.bag_embeddings import Embedding
from bagstudio.learn.kernels.bag_kernels import (
    MAX_REFERENCES,
    EmbeddingKernels,
    KernelEnsemble,
    Kernels,
)
from bagstudio.learn.methods.bag.base import BagLearner, bag_info, clipped_runs
from bagstudio.learn.params import learned, param
from bagstudio.learn.solvers.kernel_ridge import RidgeFit, ensemble_weights, fit_ridge, r_squared

_STAGE = "Trying methods on held-out bags"
# A live update keeps the members' weights until this part of the labels has changed.
_DRIFT = 0.2
# The F statistic that the chosen members reach on labels that mean nothing.
_CHANCE_F = 3.0
# A second scorer is not worth its time if it would have to explain more than this.
_MAX_R2_TO_BEAT = 0.6
# The assumptions that say nothing about the classes of instances.
_OPEN = ("none", "concepts")


@dataclass(frozen=True, eq=False)
class _Fitted:
    """A family's ridge fits. Under "at least one", ``tested`` holds the held-out scores of each
    once background instances have been moved between the bags."""

    family: Family
    kernels: Kernels
    fits: list[RidgeFit]
    tested: list[Array]


class AutoBags(BagLearner):
    """A weighted average of kernel ridge fits on bags and of an instance scorer, which finds the
    rare witnesses that they miss. The weights and the calibration come from held-out bags."""

    info = replace(
        bag_info("auto-bags", "Automatic", "Averages the methods that predict held-out bags best."),
        serves={"MI-MI": SCENARIOS["MI-MI"].assumptions},
    )

    assumption: str = param(
        "none",
        "How a bag's class relates to its instances.",
        choices=SCENARIOS["MI-MI"].assumptions,
    )

    weights_: dict[str, Array] = learned()
    ensembles_: list[tuple[Rescaling, KernelEnsemble]] = learned()
    scorer_: Learner | None = learned()
    calibration_: Calibration = learned()
    prior_: Array = learned()
    class_counts_: Array = learned()
    beats_chance_: bool = learned()
    embedding_: Embedding = learned(optional=True)
    direction_: Array = learned(optional=True)
    scale_: ScoreScale = learned(optional=True)
    max_instances_: int | None = learned(optional=True)

    def describe(self) -> str:
        totals: dict[str, float] = defaultdict(float)
        for key, weights in self.weights_.items():
            totals[MEMBER_TITLES[key.partition("/")[0]]] += float(weights.sum())
        ranked = sorted(totals, key=totals.__getitem__, reverse=True)
        members = in_series(f"{title} ({totals[title]:.0%})" for title in ranked)
        chosen = f"an average of {members}" if len(ranked) > 1 else ranked[0]
        doubt = "" if self.beats_chance_ else ", on which nothing clearly beat chance"
        return f"Automatic: {chosen}, chosen on held-out training bags{doubt}"

    def _fit(self, bags: Bags, labels: Labels) -> None:
        if ASSUMPTIONS[self.assumption].needs_background and self.background_ is None:
            raise missing_background(self.classes_)
        chosen, targets = self._targets(bags, labels)
        bags, labels = bags[chosen], labels[chosen]
        fitted = self._fit_kernels(bags, targets, None)
        kernel_scores = np.stack([fit.held_out for f in fitted for fit in f.fits])
        scorer, scored = self._fit_scorer(bags, labels, targets, kernel_scores)
        members, wanted = np.concatenate([kernel_scores, scored[None]]), targets.centred
        r2, allowed = r_squared(members, wanted), np.ones(len(members), bool)
        if self.assumption == "at-least-one":
            tested = r_squared(np.stack([scores for f in fitted for scores in f.tested]), wanted)
            allowed[:-1] = tested > np.maximum(r2[:-1] / 4, _CHANCE_F / len(bags))
        weights = np.zeros(len(members))
        weights[allowed] = ensemble_weights(members[allowed], wanted)
        keys = [*(f.family.key for f in fitted), SCORER]
        parts = zip(keys, np.split(weights, np.cumsum([len(f.fits) for f in fitted])), strict=True)
        self.weights_ = {key: part for key, part in parts if part.any()}
        self._calibrate(members[allowed], targets)
        # The scorer's instances are sharper, so the set kernel's stand in only where it fails.
        fails = not weights[-1] and r2[0] > 2 * r2[-1] + _CHANCE_F / len(bags)
        self.scorer_ = None if fails and self.assumption in _OPEN else scorer
        self.class_counts_ = targets.values.sum(axis=0)
        self._store_members(fitted, bags, targets)

    def _update(self, bags: Bags, labels: Labels) -> None:
        chosen, targets = self._targets(bags, labels)
        counts = targets.values.sum(axis=0)
        if (np.abs(counts - self.class_counts_) > _DRIFT * self.class_counts_).any():
            return self._fit(bags, labels)
        bags, labels = bags[chosen], labels[chosen]
        fitted = self._fit_kernels(bags, targets, set(self.weights_))
        if not set(self.weights_) <= {SCORER, *(f.family.key for f in fitted)}:
            return self._fit(bags, labels)
        if self.scorer_ is not None:
            self.scorer_.update(bags, scorer_labels(labels, targets, self.scorer_.background))
        return self._store_members(fitted, bags, targets)

    def _fit_scorer(
        self, bags: Bags, labels: Labels, targets: BagTargets, kernel_scores: Array
    ) -> tuple[Learner, Array]:
        """The instance scorer and its held-out scores, given those of the kernel fits."""
        count, is_open = len(self.classes_), self.assumption in _OPEN

        def fit_with(background: int | None) -> tuple[Learner, Array, float]:
            report("Training an instance scorer")
            scorer = AutoInstances(
                assumption="at-least-one" if is_open else self.assumption,
                background=background,
                random_state=self.random_state,
            )
            with watch():
                scorer.fit(bags, scorer_labels(labels, targets, background))
            if len(scorer.held_out_proba) < len(bags):
                # It could not use every label, such as several classes on a bag of one.
                return scorer, np.zeros(targets.values.shape), 0.0
            scores = own_classes(scorer.held_out_proba, count) - targets.values.mean(axis=0)
            # Where bags are too few to hold out, it counts as an average member.
            scores = np.where(np.isnan(scores), kernel_scores.mean(axis=0), scores)
            return scorer, scores, float(r_squared(scores[None], targets.centred)[0])

        # Each fit reads streamed bags dozens of times.
        settled = bags.streamed and self.background_ is not None
        if not is_open or count > 2 or self.sets_ or settled:
            implicit = is_open and self.background_ is None
            return fit_with(count if implicit else self.background_)[:2]
        first = self.background_ or 0
        best = fit_with(first)
        # Either class may hold the witnesses, but doubting a known background turns the overlay
        # over, which takes strong evidence.
        bar = best[2]
        if self.background_ is not None:
            bar = max(
                2 * bar, r_squared(kernel_scores, targets.centred).max()
            ) + 3 * _CHANCE_F / len(bags)
        if bar < _MAX_R2_TO_BEAT and (other := fit_with(1 - first))[2] > bar:
            best = other
        return best[:2]

    def _fit_kernels(self, bags: Bags, targets: BagTargets, keys: set[str] | None) -> list[_Fitted]:
        """Fit the families worth trying, or for an update only those with these ``keys``."""
        references = targets.pick(MAX_REFERENCES, self.random_state)
        pool = list(families(bags, references, self.assumption, self.random_state))
        if keys is None:
            pool = promising(pool, bags, targets, self.assumption, self.random_state)
        else:
            drawn = None if self.scorer_ else SET_KERNEL
            pool = [family for family in pool if family.key in keys or family.id == drawn]
        fitted, moved = [], None
        for number, family in enumerate(pool):
            report(_STAGE, number, len(pool))
            kernels, matrices = family.build(rescaled(bags, family.rescaling))
            fits = [fit_ridge(matrix, references, targets) for matrix in matrices]
            tested = []
            if self.assumption == "at-least-one" and keys is None:
                moved = moved or self._moved(bags, targets, kernels, fits[0])
                after = kernel_matrices(kernels, rescaled(moved, family.rescaling))
                changes = zip(fits, matrices, after, strict=True)
                tested = [fit.held_out + (new - old) @ fit.weights for fit, old, new in changes]
            fitted.append(_Fitted(family, kernels, fits, tested))
        return fitted

    def _moved(self, bags: Bags, targets: BagTargets, kernels: Kernels, fit: RidgeFit) -> Bags:
        """The bags with the instances moved that the set kernel most takes for background."""
        assert isinstance(kernels, EmbeddingKernels) and self.background_ is not None
        direction = kernels.direction(fit)[:, [self.background_]]
        runs = (kernels.embedding.contributions(block.X, direction) for _, block in bags.blocks())
        clean = targets.values[:, self.background_] > 0
        return with_background_moved(bags, clean, np.concatenate(list(runs))[:, 0])

    def _calibrate(self, members: Array, targets: BagTargets) -> None:
        """Fit the calibration. The best of many members looks better than it is, so the weights
        are cross-validated too."""
        wanted = targets.centred
        scores = np.tensordot(ensemble_weights(members, wanted), members, 1)
        if len(targets) >= 20:
            for train, test in splits(targets.strata, targets.groups, 10, self.random_state):
                scores[test] = np.tensordot(
                    ensemble_weights(members[:, train], wanted[train]), members[:, test], 1
                )
        explained = float(r_squared(scores[None], wanted)[0])
        f_statistic = len(targets) * explained / max(1 - explained, 1e-9)
        self.beats_chance_ = f_statistic > 2 * _CHANCE_F
        calibration = Calibration.fit(scores, targets)
        trust = max(1 - _CHANCE_F / max(f_statistic, _CHANCE_F), 0.25)
        self.calibration_ = replace(calibration, slopes=trust * calibration.slopes)

    def _store_members(self, fitted: list[_Fitted], bags: Bags, targets: BagTargets) -> None:
        self.prior_ = targets.values.mean(axis=0)
        self.ensembles_ = [
            (f.family.rescaling, KernelEnsemble.of(f.kernels, f.fits, self.weights_[f.family.key]))
            for f in fitted
            if f.family.key in self.weights_
        ]
        if self.scorer_ is None:
            kernels = fitted[0].kernels
            assert isinstance(kernels, EmbeddingKernels)
            self.embedding_ = kernels.embedding
            self.direction_ = kernels.direction(fitted[0].fits[0])
            self._fit_scale(bags, targets)

    def _contributions(self, X: Array) -> Array:
        return self.embedding_.contributions(X, self.direction_)

    def _predict(self, bags: Bags, known: Array | None) -> Outputs:
        count = len(self.classes_)
        scores, instances = np.zeros((len(bags), count)), []
        for run, block in clipped_runs(bags):
            for rescaling, ensemble in self.ensembles_:
                scores[run] += ensemble(rescaled(block, rescaling))
            if self.scorer_ is None:
                instances.append(self.scale_(self._contributions(block.X)))
                continue
            out = self.scorer_.outputs(block)
            assert out.instances is not None
            instances.append(out.instances[:, :count])
            scores[run] += self.weights_.get(SCORER, 0) * (
                own_classes(out.bags, count) - self.prior_
            )
        return Outputs(self.calibration_(scores), np.concatenate(instances))
