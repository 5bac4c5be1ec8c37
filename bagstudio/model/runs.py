"""Predicting in runs of bags that fit in memory, and joining what the runs give."""

from collections.abc import Sequence

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.dataset import Dataset
from bagstudio.core.settings import Settings
from bagstudio.core.texts import Texts
from bagstudio.learn.base import Learner, Outputs
from bagstudio.learn.instance_scorer.base import ScoringLearner
from bagstudio.model.preprocess import Coder
from bagstudio.model.training_fingerprint import TrainingFingerprint

# Under these assumptions the size of a bag does not sway its prediction.
_ANY_SIZE = ("proportions", "independent", "neighbours")


def known_labels(
    learner: Learner, settings: Settings, dataset: Dataset, run: slice, trained_on: Array | None
) -> Array | None:
    """What the learner may be told about a run of bags, in its own class numbers."""
    names = learner.classes_.tolist()
    if settings.assumption == "each-once" and dataset.labels.multilabel.any():
        labels = dataset.labels[run].with_classes({*names, *dataset.classes})
        named = labels.values[:, np.searchsorted(labels.classes, names)] > 0
        return np.asarray(named | ~labels.multilabel[:, None])
    if trained_on is None or not learner.fitted_info.uses_neighbours:
        return None
    shown = dataset.labels[run].hide(~trained_on[run])
    return Texts(shown.instance_codes(), dataset.classes).codes_in(names)


def predict_run(
    learner: Learner,
    settings: Settings,
    fingerprint: TrainingFingerprint | None,
    coder: Coder,
    width: int,
    raw: Bags,
    known: Array | None,
) -> tuple[Outputs, Array, Array]:
    """The outputs for a run of bags, whether each was trained on, and whether it is unusual."""
    bags = raw.map(coder, width)
    outputs = learner.outputs(bags, known)
    if fingerprint is None:
        return outputs, np.zeros(len(bags), bool), np.zeros(len(bags), bool)
    seen, unusual = fingerprint.recognise(bags)
    for run, block in raw.blocks():
        unusual[run] |= block.max(coder.wild_rows(block.X))
    large = fingerprint.oversized(bags)
    if fingerprint.correction and large.any():
        outputs = fingerprint.correction(learner, outputs, bags, large)
    # Only a scorer's odds are calibrated far enough into their tail for that to be enough.
    settled = fingerprint.correction and isinstance(learner, ScoringLearner)
    if not settled and settings.assumption not in _ANY_SIZE:
        unusual |= large
    return outputs, seen, unusual


def joined(
    outputs: Sequence[Outputs], learner: Learner, classes: Sequence[str]
) -> tuple[Array, Array | None, Array | None]:
    """The runs' outputs as one, with a column for every class, even one without labels."""
    columns = np.searchsorted(classes, learner.classes_)

    def widened(parts: list[Array], dtype: type) -> Array:
        wide: Array = np.zeros((sum(map(len, parts)), len(classes)), dtype)
        wide[:, columns] = np.concatenate(parts)
        return wide

    values = [out.instances for out in outputs if out.instances is not None]
    assigned = [out.assigned for out in outputs if out.assigned is not None]
    return (
        widened([out.bags for out in outputs], np.float64),
        widened(values, np.float32) if values else None,
        columns[np.concatenate(assigned)] if assigned else None,
    )


def share_bounds(
    outputs: Sequence[Outputs], learner: Learner, classes: Sequence[str]
) -> Array | None:
    """The runs' intervals of the shares as one array of (bags, classes, 2), if they have any."""
    parts = [out.share_intervals for out in outputs if out.share_intervals is not None]
    if not parts:
        return None
    bounds = np.zeros((sum(map(len, parts)), len(classes), 2))
    bounds[:, np.searchsorted(classes, learner.classes_)] = np.concatenate(parts)
    return bounds
