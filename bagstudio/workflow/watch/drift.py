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
#: Photos have drifted if most are this part darker or brighter than any sampled in training.
_LIGHT_MARGIN = 0.15


class Drift:
    """Follows the last ``WINDOW`` bags. ``warning`` is empty while they look like training data.

    They have drifted if most are unusual, or if their median features or brightness have moved.
    A few odd parts do none of that.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._offsets: deque[Array] = deque(maxlen=WINDOW)
        self._unusual: deque[bool] = deque(maxlen=WINDOW)
        self._levels: deque[float] = deque(maxlen=WINDOW)
        self.warning = ""

    def add(self, results: Results) -> None:
        model, dataset = self._model, results.dataset
        if (fingerprint := model.training_fingerprint) is None:
            return
        means = fingerprint.scaler(Profile.of(model.coded(dataset[-WINDOW:])).means)
        spread = fingerprint.spread
        self._offsets += list(means if spread is None else spread.offsets(means))
        self._unusual += results.prediction.unusual[-WINDOW:].tolist()
        self._levels += medium_of(dataset).brightness() if fingerprint.brightness else []
        if len(self._offsets) < FEWEST:
            return
        moved = 0 if spread is None else spread.drift(np.array(self._offsets))
        darker, brighter = self._light(fingerprint.brightness)
        if max(moved, darker, brighter, 2 * np.mean(self._unusual)) <= (
            _CALM if self.warning else 1
        ):
            self.warning = ""
        elif not self.warning:
            light = f", as they are {'darker' if darker > 1 else 'brighter'}"
            cause = light if max(darker, brighter) > 1 else self._cause(results)
            self.warning = (
                "The input has drifted: the latest files are unlike the training data"
                f"{cause}. Their verdicts may be wrong. Check what has "
                "changed, or train again with some of them."
            )

    def _light(self, trained: tuple[float, float] | None) -> tuple[float, float]:
        """How much darker and how much brighter the photos are than in training, in margins."""
        if trained is None or len(self._levels) < FEWEST:
            return 0, 0
        level, (low, high) = float(np.median(self._levels)), trained
        # In a nearly black picture, a few grey levels are no change.
        low_margin, high_margin = (_LIGHT_MARGIN * max(end, 0.1) for end in trained)
        return (low - level) / low_margin, (level - high) / high_margin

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
