"""What the methods that train on labelled instances (SI-SI and SI-MI) have in common."""

from typing import ClassVar

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.errors import LabelError, TooLargeError
from bagstudio.core.labels import Labels
from bagstudio.learn.base import Learner, Outputs
from bagstudio.learn.classifiers.combiners import combine, softmax
from bagstudio.learn.classifiers.fitting import renumbered, widened
from bagstudio.learn.classifiers.labelled_instances import Examples
from bagstudio.learn.params import learned
from bagstudio.learn.scaling import Scaler

# A feature is sparse if less than this part of its values differ from 0.
_SPARSE_SHARE = 0.25


class InstanceTrained(Learner):
    """A method gives ``_learn`` and ``_logits``, which see only the classes that have examples."""

    # Whether the method needs all features in memory at once.
    loads_features: ClassVar[bool] = False

    present_: Array = learned()

    def _learn(self, examples: Examples) -> None:
        raise NotImplementedError

    def _relearn(self, examples: Examples) -> None:
        """Like ``_learn``, for a live view; the features and classes are those of the last fit."""
        self._learn(examples)

    def _logits(self, bags: Bags, known: Array) -> Array:
        """(instances, classes). ``known`` has a class, or -1, for each instance."""
        raise NotImplementedError

    def _bag_proba(self, bags: Bags, logits: Array, proba: Array) -> Array:
        """A bag has a class if its strongest instance does; without a background, if most do."""
        return combine("mean" if self.background_ is None else "max", proba, bags, self.background_)

    def _codes(self, labels: Labels) -> Array:
        """Each instance's class in training, or -1."""
        codes = labels.instance_codes(inherit="class" in self.info.labels)
        if self.background_ is not None and not (codes == self.background_).any():
            # Where only the finds are painted, bags labelled as background show the rest.
            plain = labels.instance_codes(inherit=True) == self.background_
            codes = np.where(plain, self.background_, codes)
        return codes

    def _scaler(self, bags: Bags) -> Scaler:
        """Standard scaling, except that a feature which is mostly 0, such as a word or a category,
        is scaled by the size of its other values. Else the rarest would count the most."""
        if self.loads_features and bags.streamed:
            raise TooLargeError(
                f"{self.info.id} holds all features in memory, and these are over 1 GB. "
                "Use ica or mrf, which read them a block at a time."
            )
        scaler = Scaler.standard(bags)
        filled = sum((block.X != 0).sum(axis=0, dtype=np.int32) for _, block in bags.blocks())
        shrink = np.sqrt(np.minimum(filled / (_SPARSE_SHARE * bags.n_instances), 1))
        return Scaler(scaler.centre, (scaler.factor * shrink).astype(np.float32))

    def _fit(self, bags: Bags, labels: Labels) -> None:
        self._learn(self._examples(bags, labels))

    def _update(self, bags: Bags, labels: Labels) -> None:
        before = self.present_
        examples = self._examples(bags, labels)
        (self._relearn if np.array_equal(before, self.present_) else self._learn)(examples)

    def _examples(self, bags: Bags, labels: Labels) -> Examples:
        present, codes = renumbered(self._codes(labels), len(self.classes_))
        if present.sum() < 2:
            named = "".join(f" other than '{name}'" for name in self.classes_[present])
            raise LabelError(
                f"{self.info.name} learns from single instances, and none has a class{named}. "
                "Label instances of two classes, or choose a scenario that labels whole bags."
            )
        self.present_ = present
        return Examples(bags, codes, int(present.sum()), self.random_state)

    def _predict(self, bags: Bags, known: Array | None) -> Outputs:
        if known is None or known.ndim != 1:
            known = np.full(bags.n_instances, -1)
        among_present = np.where(self.present_, np.cumsum(self.present_) - 1, -1)
        logits = self._logits(bags, np.append(among_present, -1)[known])
        logits = widened(logits.astype(np.float64), self.present_)
        proba = softmax(logits) * self.present_
        return Outputs(self._bag_proba(bags, logits, proba), proba)
