"""The default for classifying whole bags."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.background import missing_background
from bagstudio.core.bags import Bags
from bagstudio.core.folds import splits
from bagstudio.core.labels import Labels
from bagstudio.core.progress import report, watch
from bagstudio.core.taxonomy import ASSUMPTIONS, SCENARIOS
from bagstudio.learn.auto.bag_pool import (
    SET_KERNEL,
    Family,
    Rescaling,
    families,
    held_out_scores,
    kernel_matrices,
    rescaled,
    scorer_labels,
    scorer_outputs,
    validation_folds,
    with_background_moved,
)
from bagstudio.learn.bag_learner import BagLearner, bag_info
from bagstudio.learn.base import Learner, Outputs
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.params import param
from bagstudio.learn.parts.bag_kernels import MOST_REFERENCES, EmbeddingKernels, Kernels, Machine
from bagstudio.learn.parts.bag_targets import BagTargets, Calibration
from bagstudio.learn.parts.embeddings import RUN_ROWS
from bagstudio.learn.parts.ridge import RidgeFit, fit_ridge, skill, stack
from bagstudio.learn.registry import create

_SCORER = "an instance scorer"
_STAGE = "Trying methods on held-out bags"
# A live update keeps the members' shares until this part of the labels has changed.
_DRIFT = 0.2
# The F statistic that the chosen members reach on labels that mean nothing.
_LUCK = 3.0


@dataclass(frozen=True, eq=False)
class _Fitted:
    """A family's ridge fits. Under "at least one", ``tested`` holds the held-out scores of each
    once background instances have been moved between the bags."""

    family: Family
    kernels: Kernels
    fits: list[RidgeFit]
    tested: list[Array]


@dataclass(kw_only=True, eq=False)
class AutoBags(BagLearner):
    """A weighted average of kernel machines on bags and of an instance scorer, which finds the
    rare witnesses that they miss. The weights and the calibration come from held-out bags."""

    info: ClassVar[MethodInfo] = replace(
        bag_info("auto-bags", "Automatic", "Averages the methods that predict held-out bags best."),
        serves={"MI-MI": SCENARIOS["MI-MI"].assumptions},
    )

    assumption: str = param(
        "none",
        "How a bag's class relates to its instances.",
        choices=SCENARIOS["MI-MI"].assumptions,
    )

    def describe(self) -> str:
        totals: Counter[str] = Counter()
        for key, shares in self.shares_.items():
            totals[key.partition(",")[0]] += float(shares.sum())
        *most, last = (f"{title} ({share:.0%})" for title, share in totals.most_common())
        chosen = f"an average of {', '.join(most)} and {last}" if most else next(iter(totals))
        doubt = "" if self.beats_chance_ else ", on which nothing clearly beat chance"
        return f"Automatic: {chosen}, chosen on held-out training bags{doubt}"

    def _fit(self, bags: Bags, labels: Labels) -> None:
        if ASSUMPTIONS[self.assumption].needs_background and self.background_ is None:
            raise missing_background(self.classes_)
        chosen, targets = self._targets(bags, labels)
        bags, labels = bags[chosen], labels[chosen]
        fitted = self._fit_kernels(bags, targets, None)
        folds, scorers, scored = validation_folds(targets, self.random_state), self._scorers(), []
        for scorer in scorers:
            report(_STAGE, len(fitted) + len(scored), len(fitted) + len(scorers) + 1)
            given = scorer_labels(labels, targets, scorer.background)
            scored.append(held_out_scores(scorer, bags, given, targets, folds))
        rows = np.sort(np.concatenate(folds))
        wanted = targets.centred[rows]
        skills = skill(np.stack(scored)[:, rows], wanted)
        # Doubting a known background turns the overlay over, which takes strong evidence.
        doubted = self.background_ is None or skills.max() > 2 * skills[0] + 10 / len(rows)
        best = int(skills.argmax()) if doubted else 0
        members = np.stack([*(fit.held_out for f in fitted for fit in f.fits), scored[best]])[
            :, rows
        ]
        allowed = np.ones(len(members), bool)
        if self.assumption == "at-least-one":
            tested = skill(np.stack([s for f in fitted for s in f.tested])[:, rows], wanted)
            allowed[:-1] = tested > np.maximum(skill(members[:-1], wanted) / 4, _LUCK / len(rows))
        weights = np.zeros(len(members))
        weights[allowed] = stack(members[allowed], wanted)
        cuts = np.cumsum([len(f.fits) for f in fitted])
        keys = [*(f.family.key for f in fitted), _SCORER]
        shares = zip(keys, np.split(weights, cuts), strict=True)
        self.shares_: dict[str, Array] = {key: part for key, part in shares if part.any()}
        self._calibrate(members[allowed], wanted, targets[rows])
        # The scorer's instances are sharper, so the set kernel's stand in only where it fails.
        able = _SCORER in self.shares_ or skills[best] >= skill(members[:1], wanted)[0] / 2
        self.scorer_: Learner | None = None
        if able or self.assumption not in ("none", "concepts"):
            given = scorer_labels(labels, targets, scorers[best].background)
            with watch():
                self.scorer_ = scorers[best].fit(bags, given)
        self.counts_: Array = targets.values.sum(axis=0)
        self._keep(fitted, bags, targets)

    def _update(self, bags: Bags, labels: Labels) -> None:
        chosen, targets = self._targets(bags, labels)
        counts = targets.values.sum(axis=0)
        if (np.abs(counts - self.counts_) > _DRIFT * self.counts_).any():
            return self._fit(bags, labels)
        bags, labels = bags[chosen], labels[chosen]
        fitted = self._fit_kernels(bags, targets, set(self.shares_))
        if not set(self.shares_) <= {_SCORER, *(f.family.key for f in fitted)}:
            return self._fit(bags, labels)
        if self.scorer_ is not None:
            self.scorer_.update(bags, scorer_labels(labels, targets, self.scorer_.background))
        return self._keep(fitted, bags, targets)

    def _scorers(self) -> list[Learner]:
        """Unless the assumption says otherwise, either of two classes may be the one with the
        witnesses; of more classes without a background, all may be."""
        count, assumption = len(self.classes_), self.assumption
        backgrounds: list[int | None] = [self.background_]
        if assumption in ("none", "concepts"):
            assumption = "at-least-one"
            if count == 2 and not self.sets_:
                backgrounds = [1, 0] if self.background_ == 1 else [0, 1]
            elif self.background_ is None:
                backgrounds = [count]
        method = "auto-instances" if self.assumption == "at-least-one" else "joint"
        scorer = create(method, assumption=assumption, random_state=self.random_state)
        return [replace(scorer, background=background) for background in backgrounds]

    def _fit_kernels(self, bags: Bags, targets: BagTargets, keys: set[str] | None) -> list[_Fitted]:
        """Fit every family, or for an update only those with these ``keys``."""
        references = targets.pick(MOST_REFERENCES, self.random_state)
        pool = list(families(bags, references, self.assumption, self.random_state))
        if keys is not None:
            drawn = None if self.scorer_ else SET_KERNEL
            pool = [family for family in pool if family.key in keys or family.title == drawn]
        fitted, moved = [], None
        for number, family in enumerate(pool):
            report(_STAGE, number, len(pool) + 2)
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

    def _calibrate(self, members: Array, wanted: Array, targets: BagTargets) -> None:
        """The best of many members looks better than it is, so the shares are held out too."""
        scores = np.tensordot(stack(members, wanted), members, 1)
        if len(targets) >= 20:
            for train, test in splits(targets.strata, targets.groups, 10, self.random_state):
                scores[test] = np.tensordot(
                    stack(members[:, train], wanted[train]), members[:, test], 1
                )
        explained = float(skill(scores[None], wanted)[0])
        evidence = len(targets) * explained / max(1 - explained, 1e-9)
        self.beats_chance_ = evidence > 2 * _LUCK
        calibration = Calibration.fit(scores, targets)
        trust = max(1 - _LUCK / max(evidence, _LUCK), 0.25)
        self.calibration_ = replace(calibration, slopes=trust * calibration.slopes)

    def _keep(self, fitted: list[_Fitted], bags: Bags, targets: BagTargets) -> None:
        self.prior_: Array = targets.values.mean(axis=0)
        self.machines_: list[tuple[Rescaling, Machine]] = [
            (f.family.rescaling, Machine.of(f.kernels, f.fits, self.shares_[f.family.key]))
            for f in fitted
            if f.family.key in self.shares_
        ]
        if self.scorer_ is None:
            kernels = fitted[0].kernels
            assert isinstance(kernels, EmbeddingKernels)
            self.embedding_, self.direction_ = (
                kernels.embedding,
                kernels.direction(fitted[0].fits[0]),
            )
            self._fit_scale(bags, targets)

    def _contributions(self, X: Array) -> Array:
        return self.embedding_.contributions(X, self.direction_)

    def _predict(self, bags: Bags, known: Array | None) -> Outputs:
        scores, instances = np.zeros((len(bags), len(self.classes_))), []
        for run, block in bags.blocks(RUN_ROWS):
            for rescaling, machine in self.machines_:
                scores[run] += machine(rescaled(block, rescaling))
            if self.scorer_ is None:
                instances.append(self.scale_(self._contributions(block.X)))
                continue
            out = scorer_outputs(self.scorer_, block, len(self.classes_))
            assert out.instances is not None
            instances.append(out.instances)
            scores[run] += self.shares_.get(_SCORER, 0) * (out.bags - self.prior_)
        return Outputs(self.calibration_(scores), np.concatenate(instances))
