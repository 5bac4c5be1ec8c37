"""Each bag's verdict: what the user has said of it, or else what the model says."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.prediction import Prediction
from bagstudio.core.reviewed import Reviewed
from bagstudio.export.results import Results
from bagstudio.formats.labels.bag_labels import label_texts


def verdicts(results: Results) -> list[str]:
    """The label; without one, the prediction as it stands once dismissed findings are gone."""
    prediction = results.prediction
    said = [str(verdict) for verdict in prediction.bag_verdicts]
    if isinstance(prediction, Reviewed) and prediction.findings_decide:
        for bag in np.flatnonzero(prediction.dismissed).tolist():
            said[bag] = ";".join(prediction.standing_classes(bag))
    labels = label_texts(results.dataset.labels)
    return [label or own for label, own in zip(labels, said, strict=True)]


def overruled(results: Results) -> Array:
    """Whether each bag's verdict names other classes than its prediction does."""
    pairs = zip(verdicts(results), results.unreviewed.bag_verdicts, strict=True)
    return np.array([_classes(verdict) != _classes(str(said)) for verdict, said in pairs], bool)


def has_rejects(prediction: Prediction) -> bool:
    """Whether a bag passes as background, or else is rejected."""
    return not (prediction.background is None or prediction.estimates or prediction.fitted_shares)


def rejected(results: Results) -> Array:
    """Whether each bag's verdict is another class than the background. None is without one."""
    prediction = results.prediction
    if not has_rejects(prediction):
        return np.zeros(len(prediction), bool)
    clear = _classes(str(prediction.background))
    return np.array([_classes(verdict) != clear for verdict in verdicts(results)], bool)


def _classes(cell: str) -> set[str]:
    return set(cell.replace("\\;", ";").casefold().split(";"))
