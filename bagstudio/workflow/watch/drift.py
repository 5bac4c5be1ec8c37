"""Noticing that the latest bags, taken together, are unlike those that a model was trained on."""

from collections import deque

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.words import quoted
from bagstudio.export.results import Results
from bagstudio.media.lookup import medium_of
from bagstudio.model.model import Model
from bagstudio.model.training_fingerprint import Profile

WINDOW, FEWEST = 20, 8
#: A warning ends only this far below the level that raised it, so that it does not flicker.
_CALM = 0.8


class Drift:
    """Follows the last ``WINDOW`` bags. ``warning`` is empty while they look like training data.

    They have drifted if most are unusual, or if their median has moved; a few odd parts do neither.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._offsets: deque[Array] = deque(maxlen=WINDOW)
        self._unusual: deque[bool] = deque(maxlen=WINDOW)
        self.warning = ""

    def add(self, results: Results) -> None:
        model, dataset = self._model, results.dataset
        if (fingerprint := model.training_fingerprint) is None:
            return
        means = fingerprint.scaler(Profile.of(model.coded(dataset[-WINDOW:])).means)
        spread = fingerprint.spread
        self._offsets += list(means if spread is None else spread.offsets(means))
        self._unusual += results.prediction.unusual[-WINDOW:].tolist()
        if len(self._offsets) < FEWEST:
            return
        moved = 0 if spread is None else spread.drift(np.array(self._offsets))
        if max(moved, 2 * np.mean(self._unusual)) <= (_CALM if self.warning else 1):
            self.warning = ""
        elif not self.warning:
            self.warning = (
                "The input has drifted: the latest files are unlike the training data"
                f"{self._cause(results)}. Their verdicts may be wrong. Check what has "
                "changed, or train again with some of them."
            )

    def _cause(self, results: Results) -> str:
        """The column that accounts for most of the distance, if there is one."""
        # Numbers come first among a model's features.
        names = [column.name for column in self._model.columns if column.kind == "number"]
        centre = np.median(self._offsets, axis=0)
        most = int(np.abs(centre).argmax())
        if medium_of(results.dataset).is_encoded or most >= len(names):
            return ""
        if 2 * centre[most] ** 2 <= centre @ centre:
            return ""
        return f", as {quoted(names[most])} is {'higher' if centre[most] > 0 else 'lower'}"
