"""The order in which a batch is reviewed: the doubtful, then the rejected, then the rest."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.prediction import Prediction
from bagstudio.export.verdicts import has_rejects

# A call is doubtful if odds this many times higher or lower would turn it: 25 to 75% at a
# threshold of 50%.
_DOUBTFUL_ODDS = 3
_LEAST = 1e-9


class Pile(IntEnum):
    DOUBTFUL = 0
    REJECTED = 1
    PASSED = 2
    SURE = 3  # Where nothing is rejected, those that are not doubtful.
    WAITING = 4


@dataclass(frozen=True, eq=False)
class ReviewOrder:
    """The order in which bags are reviewed, and the pile that each is in.

    ``bags`` lists the positions in turn, and ``piles`` has each bag's ``Pile``.
    """

    bags: Array
    piles: Array


def review_order(prediction: Prediction) -> ReviewOrder:
    """Within a pile the least sure come first. No label counts, so answering moves nothing."""
    margins = np.nan_to_num(_margins(prediction))
    piles = np.full(len(prediction), Pile.SURE)
    if has_rejects(prediction):
        passed = prediction.bag_calls[:, prediction.background_code]
        piles = np.where(passed, Pile.PASSED, Pile.REJECTED)
    if not (prediction.estimates or prediction.leads_with_shares):
        piles[margins < np.log(_DOUBTFUL_ODDS)] = Pile.DOUBTFUL
    # An unusual reject gets looked at anyway; any other unusual bag would slip through.
    piles[prediction.unusual & (piles != Pile.REJECTED)] = Pile.DOUBTFUL
    piles[~prediction.predicted] = Pile.WAITING
    return ReviewOrder(np.lexsort((margins, piles)), piles)


def _margins(prediction: Prediction) -> Array:
    """How far each bag's log odds are from another call; for amounts, less an interval's width."""
    if estimates := prediction.estimates:
        return np.asarray(estimates.low - estimates.high)
    if (intervals := prediction.share_intervals) is not None:
        return np.asarray(-np.ptp(intervals, axis=2).max(axis=1))
    proba, threshold = prediction.bag_proba, prediction.thresholds.bag
    cut = _log_odds(np.array(0.5 if threshold is None else threshold))
    if prediction.sets:
        return np.asarray(abs(_log_odds(proba[:, prediction.foreground_codes]) - cut).min(axis=1))
    if prediction.background_code is not None and threshold is not None:
        return np.asarray(abs(-_log_odds(proba[:, prediction.background_code]) - cut))
    ranked = np.log(np.sort(proba, axis=1).clip(_LEAST))
    return np.asarray(ranked[:, -1] - ranked[:, -2:][:, 0])


def _log_odds(chances: Array) -> Array:
    chances = chances.clip(_LEAST, 1 - _LEAST)
    return np.asarray(np.log(chances / (1 - chances)))
