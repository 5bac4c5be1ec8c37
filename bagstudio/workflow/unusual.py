"""Which bags are the most unusual, before anything is labelled."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.learn.detection.outliers import outlier_scores
from bagstudio.media.lookup import medium_of
from bagstudio.model.preprocess import Preprocess


def unusualness(dataset: Dataset) -> Array:
    """Rank bags by how far their oddest instance lies from the instances of the other bags.

    Parameters
    ----------
    dataset : its labels are not looked at.

    Returns
    -------
    A score for each bag, higher for a more unusual one, and NaN where it is not encoded yet.

    Examples
    --------
    >>> oddest = dataset.bag_names[np.nanargmax(unusualness(dataset))]  # doctest: +SKIP
    """
    medium, scores = medium_of(dataset), np.full(len(dataset), np.nan)
    ready = medium.encoded_bags()
    if ready.any():
        part = dataset[ready]
        bags = Preprocess.fit(part)(part)
        scores[ready] = outlier_scores(bags, medium.tile_features != "embedding")
    return scores
