"""Puts what a medium found into a prediction, and keeps the bags' answers in step with it."""

from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import run_of_row
from bagstudio.core.estimates import Estimates
from bagstudio.core.findings import Findings
from bagstudio.core.prediction import Prediction


def with_candidates(prediction: Prediction, found: Findings) -> Prediction:
    """The prediction with what a medium found, each with its peak instance value as ``p``.

    Where findings decide, a bag's strongest instance stands for the bag's probability and the
    other peaks for their part of it. A bag that lost that instance to a least size or a search
    region is as likely as the strongest candidate that it has left.
    """
    if prediction.counts_findings:
        return replace(prediction, candidates=found, estimated=_recounted(prediction, found))
    if not prediction.findings_decide:
        return replace(prediction, candidates=found, cut_at=prediction.thresholds.instance)
    assert prediction.instance_values is not None and prediction.background_code is not None
    background, others = prediction.background_code, prediction.foreground_codes
    proba, values = prediction.bag_proba.copy(), prediction.instance_values[:, others]
    if prediction.sets:
        columns = np.searchsorted(others, found.codes)
        held = proba[:, others]
    else:
        columns, values = np.zeros(len(found), int), values.sum(axis=1, keepdims=True)
        held = 1 - proba[:, [background]]
    tops = np.maximum.reduceat(values, prediction.offsets[:-1])[found.bags, columns]
    parts = np.divide(found.p, tops, out=np.ones(len(found)), where=found.p < tops)
    left = np.zeros_like(held)
    np.maximum.at(left, (found.bags, columns), parts)
    proba[:, others] *= left
    lost = np.flatnonzero((left < 1).any(axis=1))
    rest = proba[lost][:, others]
    proba[lost, background] = (1 - rest).prod(axis=1) if prediction.sets else 1 - rest.sum(axis=1)
    codes = found.codes.copy()
    if not prediction.sets:
        # The strongest finding is what gives a bag its class.
        having = np.flatnonzero(np.diff(found.offsets))
        codes[found.offsets[having]] = np.take(others, proba[having][:, others].argmax(axis=1))
    found = replace(found, p=held[found.bags, columns] * parts, codes=codes)
    return replace(prediction, bag_proba=proba, candidates=found.likeliest_first())


def _recounted(prediction: Prediction, found: Findings) -> Estimates | None:
    """The estimates less those objects that a least size or a search region has dropped."""
    estimates, counts = prediction.estimated, np.diff(found.offsets)
    if not estimates or estimates.instances is None or (counts == estimates.value).all():
        return estimates
    values, bag_of = estimates.instances.copy(), run_of_row(prediction.offsets)
    if estimates.span is None:
        values[prediction.found_codes(found) == prediction.background_code] = 0
    values *= (counts / np.bincount(bag_of, values).clip(1e-30))[bag_of]
    return estimates.recounted(counts.astype(float), values)
