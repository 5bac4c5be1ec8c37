"""How much the instance labels depend on which bags happened to be labelled."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.parallel import run_all
from bagstudio.core.settings import Settings
from bagstudio.core.thresholds import Thresholds
from bagstudio.core.words import percent
from bagstudio.evaluate.crossval import checked_splits
from bagstudio.evaluate.splitting import Protocol, Split
from bagstudio.model.fitting import settings_for
from bagstudio.model.model import Model


@dataclass(frozen=True)
class Stability:
    """The mean agreement on positives over all pairs of ``models``; None if none found any."""

    agreement: float | None
    models: int

    def describe(self) -> str:
        start = f"{self.models} models, each trained without a different part of the bags,"
        if self.agreement is None:
            return f"{start} found no positive instance."
        part = percent(self.agreement)
        return f"{start} agree on {part} of the instances that either calls positive."


def stability(dataset: Dataset, settings: Settings, thresholds: Thresholds) -> Stability:
    """Train on resampled groups, and compare the instance labels given to the labelled bags."""
    settings = settings_for(dataset, settings)
    split = checked_splits(dataset, replace(settings, scenario=None), Protocol())[0]
    jobs = [partial(_calls, split, fold, settings, thresholds) for fold in split.folds]
    calls = run_all(jobs, "Measuring stability")
    pairs = [agreement(one, other) for one, other in combinations(calls, 2)]
    defined = [value for value in pairs if value is not None]
    return Stability(float(np.mean(defined)) if defined else None, len(jobs))


def agreement(one: Array, other: Array) -> float | None:
    """Of the instances that either labelling calls positive (not -1), the part labelled alike."""
    either = (one >= 0) | (other >= 0)
    return float((one == other)[either].mean()) if either.any() else None


def _calls(split: Split, fold: int, settings: Settings, thresholds: Thresholds) -> Array:
    """The class of each instance of the labelled bags, or -1, by a model that lacks one fold."""
    dataset, left_out = split.source, split.source_folds == fold
    model = Model.fit_fold(replace(dataset, labels=dataset.labels.hide(left_out)), settings)
    labelled = dataset[dataset.labels.labelled]
    prediction = model.with_thresholds(thresholds).predict(
        labelled, trained_on=np.zeros(len(labelled), bool)
    )
    codes, negative = prediction.instance_codes, prediction.background_code
    if prediction.estimated:
        raise InputError(
            "Stability compares the classes of instances, and a number gives them none."
        )
    if codes is None:
        raise InputError(f"{settings.method} says nothing about instances. Try auto or joint.")
    if negative is None and len(prediction.classes) == 2:
        negative = 0
    return np.where(codes == negative, -1, codes)
