"""Scores of rankings. They take weights, so that a resample needs no copy and no new sort."""

import numpy as np

from bagstudio.core.arrays import Array


class Ranking:
    """Items sorted once by falling score, with ties as one step."""

    def __init__(self, positive: Array, scores: Array) -> None:
        self._order = np.argsort(-scores, kind="stable")
        self._positive = np.asarray(positive, bool)[self._order]
        ranked = scores[self._order]
        self._ends = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], len(ranked) > 0))
        self.thresholds: Array = ranked[self._ends]

    def counts(self, weights: Array | None = None) -> tuple[Array, Array]:
        """True and false positives when each threshold is called positive, after a leading 0."""
        weight = np.ones(len(self._order)) if weights is None else weights[self._order]
        hits = np.cumsum(weight * self._positive)[self._ends]
        return np.append(0, hits), np.append(0, np.cumsum(weight)[self._ends] - hits)

    def scores(self, weights: Array | None = None) -> tuple[float, float]:
        """The area under the ROC curve and the average precision; NaN without both classes."""
        hits, alarms = self.counts(weights)
        if hits[-1] == 0 or alarms[-1] == 0:
            return np.nan, np.nan
        precision = hits[1:] / np.maximum(hits[1:] + alarms[1:], 1e-12)
        area = np.trapezoid(hits, alarms) / (hits[-1] * alarms[-1])
        return float(area), float(np.diff(hits) @ precision / hits[-1])


def auc(positive: Array, scores: Array) -> float:
    """The chance that a positive outscores a negative; NaN without both."""
    return Ranking(positive, scores).scores()[0]
