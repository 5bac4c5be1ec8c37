"""The default for finding spots in images, recordings and texts, from good ones alone or more."""

from dataclasses import dataclass, replace
from hashlib import blake2b

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.folds import assign_folds
from bagstudio.core.labels import Labels
from bagstudio.core.progress import checkpoint
from bagstudio.core.words import counted
from bagstudio.learn.base import BagsLike, LabelsLike, Learner, Outputs
from bagstudio.learn.classifiers.combiners import sigmoid, softmax
from bagstudio.learn.detection.candidates import screen, spread_rows
from bagstudio.learn.detection.examples import CLEAR, UNMARKED, Teaching
from bagstudio.learn.detection.flanks import peaks_above
from bagstudio.learn.detection.gaussian import Whitening, fit_whitenings
from bagstudio.learn.detection.peak_curve import PeakCurve
from bagstudio.learn.detection.scorer import SpotScorer, Training, fit_scorer
from bagstudio.learn.frame_labels import strongest_of_frame
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.params import learned
from bagstudio.learn.sampling import fair_sample
from bagstudio.learn.scaling import check_finite

#: The class of what is found, where the labels name only the background.
DEFECT = "defect"
_FOLDS = 10
# The covariance of windows in sequence is shrunk by this number over that of the background bags,
# within these limits. Too little makes a few bags look more ordinary than new ones will.
_SHRUNK_BAGS, _SHRINKAGES = 15, (0.4, 3.0)
# The instances that the Gaussian and the bags' means are estimated from.
_SAMPLE = 20_000
# The most marked instances that are learned from.
_MARKS = 2000
_BLOCK_ROWS = 1024
_SHARPNESSES = np.geomspace(1, 16, 13)
# An update starts afresh once this part of the bags have other labels than in the last whole fit.
_STALE_PART = 0.1
# A clip has many odd tiles that resemble no kind, and by chance they would give it every kind. So
# the resemblances of a frame's strongest tile count for all of its tiles, by this part.
_FRAME_KIND = 0.5


@dataclass(frozen=True, eq=False)
class _LastFit:
    """What an update starts from: the keys of the bags as they were, and in the last whole fit."""

    training: Training
    keys: Array
    fitted: Array


class Detector(Learner):
    """An instance's score adds its Mahalanobis distance from the background to its resemblance to
    the witnesses of positive bags. A bag is as likely positive as its highest instance, and
    held-out bags calibrate that. Background bags are enough to start with.

    Parameters
    ----------
    mixed_units : whether the features are measures of different things, and no embedding.
    """

    info = MethodInfo(
        id="auto-detector",
        name="Automatic",
        summary="Finds what is unlike the background, or like the spots of positive bags.",
        serves={"MI-SI": ("at-least-one",)},
        labels=("class", "set", "instance"),
        needs_background=True,
        stores_instances=True,
        updates_in_part=True,
    )
    reads_blocks = True

    mixed_units: bool = False

    whitening_: Whitening = learned()
    scorer_: SpotScorer = learned()
    curve_: PeakCurve = learned()
    #: Each kind's position in ``classes_``, and the factor from resemblances to their log-odds.
    kinds_: Array = learned()
    sharpness_: float = learned()
    description_: str = learned()

    @staticmethod
    def suits(labels: Labels, background: object) -> bool:
        """Whether some bag is all background, and no label gives proportions."""
        return not labels.has_shares.any() and bool(_clear_bags(labels, background).any())

    def describe(self) -> str:
        return self.description_

    @property
    def knows_only_background(self) -> bool:
        return not self.scorer_.exemplars.weights[:, 1:].any()

    def _min_classes(self) -> int:
        return 1

    def _prepare(self, bags: BagsLike, y: LabelsLike) -> tuple[Bags, Labels]:
        data = Bags.of(bags)
        labels = Labels.of(y, data.offsets)
        if len(labels.classes) == 1:
            (name,) = labels.classes.tolist()
            labels = labels.with_classes([name, DEFECT if name != DEFECT else "other"])
        return super()._prepare(data, labels)

    def _fit(self, bags: Bags, labels: Labels) -> None:
        rng = np.random.default_rng(self.random_state)
        self.kinds_ = self._kinds(labels)
        clear, holds, marks = self._read(labels)
        positive, keys = np.asarray(holds.any(axis=1)), _keys(bags, labels)
        self.description_ = _in_words(int(clear.sum()), int(positive.sum()))
        bags, source = _with_two_clear_groups(bags.loaded(), clear)
        clear, holds, positive = clear[source], holds[source], positive[source]
        folds = assign_folds(clear + 2 * positive, bags.fold_groups, _FOLDS, self.random_state)
        held_out = self._fit_gaussian(bags, folds, clear, positive, rng)
        found = screen(bags, folds, self.whitening_, held_out, _wanted(bags, marks, rng), rng)
        marked = marks[bags.offsets[found.bags] + found.rows]
        taught = Teaching(clear, holds, folds, marked, bags.in_sequence, bags.is_film)
        training, scores, kinds = fit_scorer(found, taught, keys[source], rng)
        self.scorer_, peaks = training.scorer, found.peaks(scores)
        # A lone positive group was scored with no witness left, which says little of later ones.
        trust = 1 - 1 / max(len(np.unique(bags.fold_groups[positive])), 1)
        self.curve_ = PeakCurve.fit(
            scores[peaks[clear]], scores[peaks[positive]], trust, at_a_glance=not bags.in_sequence
        )
        self.sharpness_ = _sharpness(kinds[peaks[positive]], holds[positive])
        self._last = _LastFit(training, keys, keys)

    def _update(self, bags: Bags, labels: Labels) -> None:
        """Among many bags, read only those whose labels changed, and exchange their examples."""
        keys, last = _keys(bags, labels), getattr(self, "_last", None)
        if (
            last is None
            or bags.n_instances <= _SAMPLE
            or len(np.setxor1d(keys, last.fitted)) > _STALE_PART * len(keys)
            or not np.array_equal(self._kinds(labels), self.kinds_)
        ):
            self._fit(bags, labels)
            return
        # Where a label was only taken back, one bag is read again so that the rest are refitted.
        new = ~np.isin(keys, last.keys)
        new[0] |= not new.any()
        clear, holds, _ = self._read(labels)
        self.description_ = _in_words(int(clear.sum()), int(np.count_nonzero(holds.any(axis=1))))
        rng, bags = np.random.default_rng(self.random_state), bags[new].loaded()
        (clear, holds, marks), folds = self._read(labels[new]), np.zeros(len(bags), int)
        no_contrast = [(self.whitening_, np.zeros(bags.n_features, np.float32))]
        found = screen(bags, folds, self.whitening_, no_contrast, _wanted(bags, marks, rng), rng)
        marked = marks[bags.offsets[found.bags] + found.rows]
        taught = Teaching(clear, holds, folds, marked, bags.in_sequence, bags.is_film)
        training = last.training.without(np.setdiff1d(last.keys, keys[~new]))
        training = training.extended(found, taught, keys[new], rng)
        self.scorer_, self._last = training.scorer, _LastFit(training, keys, last.fitted)

    def _kinds(self, labels: Labels) -> Array:
        """The classes to find: those in use, or else the first that is not the background."""
        others = np.arange(len(self.classes_)) != self.background_
        used = others & labels.used()
        return np.flatnonzero(used) if used.any() else np.flatnonzero(others)[:1]

    def _read(self, labels: Labels) -> tuple[Array, Array, Array]:
        """``clear``, ``holds`` and every instance's mark, as ``Teaching`` defines them."""
        clear = _clear_bags(labels, self.classes_[self.background_ or 0])
        holds = (labels.values + labels.instance_counts())[:, self.kinds_] > 0
        marks = np.full(len(self.classes_) + 1, UNMARKED)
        marks[self.kinds_], marks[self.background_] = np.arange(len(self.kinds_)), CLEAR
        return clear, holds, marks[labels.instances]

    def _fit_gaussian(
        self, bags: Bags, folds: Array, clear: Array, positive: Array, rng: np.random.Generator
    ) -> list[tuple[Whitening, Array]]:
        """Returns for each fold the whitening, and the direction of contrast, of the others."""
        owners, rows = spread_rows(bags.sizes, _SAMPLE, rng)
        X = bags.values[bags.offsets[owners] + rows]
        check_finite(X)
        count, usual = int(folds.max()) + 1, clear[owners]
        shrinkage = np.clip(_SHRUNK_BAGS / clear.sum(), *_SHRINKAGES) if bags.in_sequence else 1
        self.whitening_, whitenings = fit_whitenings(
            X[usual], folds[owners[usual]], count, self.mixed_units, float(shrinkage)
        )
        means = np.array(
            [part.mean(axis=0) for part in np.split(X, np.flatnonzero(np.diff(owners)) + 1)]
        )
        held_out = []
        for fold, whitening in enumerate(whitenings):
            others = means[positive & (folds != fold)]
            mean = others.mean(axis=0) if len(others) else whitening.mean
            held_out.append((whitening, whitening(mean[None])[0][0]))
        return held_out

    def _predict(self, bags: Bags, known: Array | None) -> Outputs:
        log_odds = np.empty(bags.n_instances)
        kinds = np.empty((bags.n_instances, len(self.kinds_)), np.float32)
        for start in range(0, bags.n_instances, _BLOCK_ROWS):
            checkpoint()
            rows = slice(start, start + _BLOCK_ROWS)
            X = bags.values[rows]
            check_finite(X)
            scores, kinds[rows] = self.scorer_(*self.whitening_(X))
            log_odds[rows] = self.curve_.log_odds(scores)
        if bags.is_film and len(self.kinds_) > 1:
            kinds += _FRAME_KIND * kinds[strongest_of_frame(bags, log_odds)]
        elif bags.in_sequence and len(self.kinds_) > 1:
            kinds = kinds[peaks_above(bags, log_odds)]
        proba = np.zeros((bags.n_instances, len(self.classes_)))
        proba[:, self.kinds_] = sigmoid(log_odds)[:, None] * _shares(kinds, self.sharpness_)
        proba[:, self.background_] = sigmoid(-log_odds)
        highest = proba[bags.argmax(log_odds)]
        if self.sets_:
            highest[:, self.kinds_] = bags.max(proba[:, self.kinds_])
        return Outputs(highest, proba)


def _keys(bags: Bags, labels: Labels) -> Array:
    """A number for each bag that changes with its labels, from its place and not its features."""
    frames = np.arange(bags.n_instances) if bags.frames is None else bags.frames
    boxes = frames if bags.boxes is None else bags.boxes
    keys = []
    for bag, first in enumerate(bags.offsets[:-1]):
        facts = frames[first], boxes[first], labels.values[bag], labels.instances[bags.rows(bag)]
        keys.append(blake2b(b"".join(fact.tobytes() for fact in facts), digest_size=8).digest())
    return np.frombuffer(b"".join(keys), np.uint64)


def _wanted(bags: Bags, marks: Array, rng: np.random.Generator) -> Array:
    """The mask of the marked instances to learn from. A click counts beside a painted region."""
    wanted = np.zeros(bags.n_instances, bool)
    marked = rng.permutation(np.flatnonzero(marks != UNMARKED))
    wanted[fair_sample(marked, bags.bag_of * 2 + (marks >= 0), _MARKS)[0]] = True
    return wanted


def _clear_bags(labels: Labels, background: object) -> Array:
    """The bags whose label is the background, and in which nothing else is marked."""
    other = (labels.values + labels.instance_counts())[:, labels.classes != background]
    return np.asarray(labels.tagged & ~other.any(axis=1))


def _with_two_clear_groups(bags: Bags, clear: Array) -> tuple[Bags, Array]:
    """Bags of which some background can be held out, and the original bag of each.

    If the background is all one group, its bags are taken one by one, and a lone one in halves.
    """
    source = np.arange(len(bags))
    if len(np.unique(bags.fold_groups[clear])) > 1:
        return bags, source
    offsets, first = bags.offsets, int(clear.argmax())
    if clear.sum() == 1 and bags.sizes[first] > 1:
        source = np.insert(source, first, first)
        offsets = np.insert(offsets, first + 1, offsets[first] + bags.sizes[first] // 2)
    groups = np.where(clear[source], -1 - np.arange(len(source)), bags.fold_groups[source])
    return replace(bags, offsets=offsets, groups=groups), source


def _shares(resemblances: Array, sharpness: float) -> Array:
    """(instances, kinds): how likely each kind is, for an instance that is one of them."""
    lengths = np.linalg.norm(resemblances, axis=1, keepdims=True)
    return softmax(sharpness * resemblances.astype(np.float64) / (lengths + 0.05))


def _sharpness(resemblances: Array, holds: Array) -> float:
    """The sharpness under which held-out peaks are likeliest to be of their bags' kinds."""
    fits = [np.log((_shares(resemblances, s) * holds).sum(axis=1)).sum() for s in _SHARPNESSES]
    return float(_SHARPNESSES[np.argmax(fits - np.log(_SHARPNESSES / 4) ** 2)])


def _in_words(clear: int, positive: int) -> str:
    text = f"A detector of what is unlike {counted(clear, 'background bag')}"
    return text + (f", or like the spots in {counted(positive, 'other')}" if positive else "")
