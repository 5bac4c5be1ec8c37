"""Which model speaks for which bags, so that none is explained by a model that learned it."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import LabelError
from bagstudio.core.parallel import run_all
from bagstudio.core.words import counted
from bagstudio.evaluate.crossval import labels_are_foreign
from bagstudio.evaluate.splitting import FOLDS, Protocol, make_splits
from bagstudio.model.model import Model

# Fewer labelled bags than this cannot show which columns a model is right to use.
_FEWEST_LABELLED = 10
# Past this many instances, there are fewer folds, and each trains on a sample of this size.
_TRAINING_ROWS, _TRAINING_BAGS, _LARGE_FOLDS = 100_000, 200, 3


@dataclass(frozen=True, eq=False)
class Fold:
    """A model, and the positions of the bags that it is tried on."""

    model: Model
    bags: Array


@dataclass(frozen=True, eq=False)
class Basis:
    """The models and bags that an explanation is measured with.

    Parameters
    ----------
    folds : the refitted models with their held-out bags, or the user's own model.
    refitted : whether they are refitted.
    labelled : whether the bags have labels, so that the models' error can be measured.
    words : how it was measured, to follow "Measured on".
    """

    folds: tuple[Fold, ...]
    refitted: bool
    labelled: bool
    words: str


def basis_of(model: Model, dataset: Dataset) -> Basis:
    """New labelled bags if there are enough, else the training bags in folds, else any bags."""
    seen = model.recognises(dataset)
    labelled = dataset.labels.labelled & (not labels_are_foreign(model, dataset))
    new, old = np.flatnonzero(labelled & ~seen), labelled & seen
    fingerprint = model.training_fingerprint
    # A refit on a small part of the training data would be another model altogether.
    whole = 2 * old.sum() >= (len(fingerprint.hashes) if fingerprint else 1)
    if whole and len(new) < max(_FEWEST_LABELLED, old.sum() / 4):
        try:
            return _refitted(model, dataset)
        except LabelError:
            pass  # Too few labels to hold any out, which the words below then say.
    if len(new) >= _FEWEST_LABELLED:
        words = f"{counted(len(new), 'labelled bag')} that the model was not trained on"
        return Basis((Fold(model, new),), False, True, words)
    if not seen.all():
        words = f"{counted(int((~seen).sum()), 'bag')} that the model was not trained on"
        return Basis((Fold(model, np.flatnonzero(~seen)),), False, False, words)
    lack = "too few labels to hold any out" if labelled.any() else "no labels to refit it with"
    words = f"{counted(len(dataset), 'bag')} that the model was trained on, as there are {lack}"
    return Basis((Fold(model, np.arange(len(dataset))),), False, False, words)


def sampled(dataset: Dataset, bags: Array, rows: float, least: int) -> Array:
    """Random ones of these bags, with about so many instances in all, but at least ``least``.

    Each class keeps its part, and a rare one a few bags more.
    """
    total = dataset.bags.sizes[bags].sum()
    part = max(rows / total, least / len(bags))
    if part >= 1:
        return bags
    shuffled = np.random.default_rng(0).permutation(bags)
    strata = np.asarray(dataset.labels)[shuffled]
    members = [shuffled[strata == code] for code in np.unique(strata)]
    fewest = max(least // (2 * len(members)), 1)
    return np.sort(np.concatenate([m[: max(round(part * len(m)), fewest)] for m in members]))


def _refitted(model: Model, dataset: Dataset) -> Basis:
    labelled = dataset.labels.labelled
    large = dataset.bags.sizes[labelled].sum() > _TRAINING_ROWS
    # Test sets of SI-MI are formed from instances, and here the bags must stay as they are.
    by_bag = replace(model.settings, scenario="MI-MI")
    split = make_splits(dataset, by_bag, Protocol(folds=_LARGE_FOLDS if large else FOLDS))[0]
    held = [np.flatnonzero(labelled & (split.source_folds == fold)) for fold in split.folds]
    held = [bags for bags in held if len(bags)]
    jobs = [partial(_fit_without, model, split.source, bags) for bags in held]
    folds = tuple(map(Fold, run_all(jobs, "Refitting without each fold"), held))
    words = f"{counted(int(labelled.sum()), 'held-out bag')}, refitted in {split.description}"
    return Basis(folds, True, True, words)


def _fit_without(model: Model, dataset: Dataset, held: Array) -> Model:
    training = np.setdiff1d(np.flatnonzero(dataset.labels.labelled), held)
    hidden = np.ones(len(dataset), bool)
    hidden[sampled(dataset, training, _TRAINING_ROWS, _TRAINING_BAGS)] = False
    shown = replace(dataset, labels=dataset.labels.hide(hidden), truth=None)
    settings = model.settings
    # Instance values that add up to a number are on another scale than those that average to it.
    if not model.classes and not getattr(model.learner, "logged_", False):
        settings = replace(settings, aggregate=getattr(model.learner, "aggregate_", None))
    return Model.fit_fold(shown, settings).with_thresholds(model.thresholds)
