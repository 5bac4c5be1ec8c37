"""A prediction whose findings respect what the user has said of them."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from bagstudio.core.answers import Answer, answer_to
from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.findings import Findings
from bagstudio.core.prediction import Prediction, Status


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Reviewed(Prediction):
    """The ``original`` with only the findings that are ``kept``, and the shares that follow.

    Its bag probabilities and classes are still the model's.
    """

    original: Prediction
    kept: Findings

    def __getitem__(self, key: Any) -> "Reviewed":
        return _with_kept(self.original[key], self.kept.for_bags(key))

    @cached_property
    def findings(self) -> Findings:
        return self.kept

    @cached_property
    def dismissed(self) -> Array:
        """How many findings each bag has lost."""
        assert self.original.findings is not None
        return np.asarray(np.diff(self.original.findings.offsets) - np.diff(self.kept.offsets))

    @cached_property
    def shares(self) -> Array | None:
        # Shares that were estimated stay so, except in a bag that has lost some of their area.
        shares = self.original.shares
        changed = (self.dismissed > 0) | (not self.shares_decide)
        changed &= self.kept.searched
        if shares is None:
            return None
        sizes, totals = self.kept.tally(len(self.classes), self.kept.sizes), self.kept.totals
        if self.background_code is not None:
            sizes[:, self.background_code] = totals - sizes.sum(axis=1)
        return np.divide(sizes, totals[:, None], out=shares.copy(), where=changed[:, None])

    def standing_classes(self, bag: int) -> list[str]:
        """The classes of a bag by the findings that it has left."""
        codes = self.kept.codes[self.kept.offsets[bag] : self.kept.offsets[bag + 1]].tolist()
        names = [self.classes[code] for code in (sorted(set(codes)) if self.sets else codes[:1])]
        return names or [str(self.background)]


def reviewed(dataset: Dataset, prediction: Prediction) -> Prediction:
    """The prediction less the dismissed findings and those of bags that are labelled background.

    In a bag that is labelled with one other class, the findings that nobody has confirmed take that
    class. Held-out bags stay as they are, since they show what the model finds unaided.
    """
    found, labels = prediction.findings, dataset.labels
    if found is None or not dataset.classes or isinstance(prediction, Reviewed):
        return prediction
    kept, codes = np.ones(len(found), bool), found.codes.copy()
    answered, tagged = labels.labelled & (prediction.status != Status.HELD_OUT), labels.tagged
    for at in np.flatnonzero(answered[found.bags]).tolist():
        bag = int(found.bags[at])
        given = list(labels.weights(bag)) if tagged[bag] else []
        answer = answer_to(dataset, bag, found[at])
        if answer is Answer.DISMISSED or given == [dataset.background]:
            kept[at] = False
        elif answer is Answer.OPEN and prediction.findings_decide and given:
            if len(given) == 1 and given[0] in prediction.classes:
                codes[at] = prediction.classes.index(given[0])
            elif {*given} <= {*prediction.classes}:
                kept[at] = prediction.classes[codes[at]] in given
    if kept.all() and np.array_equal(codes, found.codes):
        return prediction
    return _with_kept(prediction, replace(found, codes=codes).where(kept))


def _with_kept(original: Prediction, kept: Findings) -> Reviewed:
    parts = {field.name: getattr(original, field.name) for field in fields(Prediction)}
    return Reviewed(**parts, original=original, kept=kept)
