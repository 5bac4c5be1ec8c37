"""A transformer of instances, as a step of a scikit-learn ``Pipeline`` of bags."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from bagstudio.core.arrays import offsets_of
from bagstudio.core.bags import Bags
from bagstudio.learn.base import BagsLike


class InstanceTransformer(BaseEstimator):  # type: ignore[misc]
    """Applies a scikit-learn transformer to the instances of all bags together.

    Parameters
    ----------
    transformer : any transformer of rows. One that needs labels gets each instance's bag's class.
        Bags that are DataFrames reach it as one frame, so it may pick and encode columns by name.

    Attributes
    ----------
    transformer_ : its fitted copy.

    Examples
    --------
    >>> from sklearn.decomposition import PCA
    >>> from sklearn.pipeline import make_pipeline
    >>> from bagstudio.learn import create
    >>> pipeline = make_pipeline(InstanceTransformer(PCA(2)), create("miles"))
    >>> pipeline.fit(bags, y).predict(bags)  # doctest: +SKIP
    """

    def __init__(self, transformer: Any) -> None:
        self.transformer = transformer

    def fit(self, bags: BagsLike, y: Any = None) -> Self:
        """Fit the transformer to the instances, and return this step."""
        rows, places = _stacked(bags)
        per_bag = np.ndim(y) == 1 and len(y) == len(places)
        labels = np.repeat(np.asarray(y), places.sizes) if per_bag else None
        self.transformer_ = clone(self.transformer).fit(rows, labels)
        return self

    def transform(self, bags: BagsLike) -> Bags:
        """Return the same bags with the transformed instances."""
        check_is_fitted(self)
        rows, places = _stacked(bags)
        if not hasattr(rows, "columns"):
            return replace(places, values=self._dense(rows))
        names = getattr(self.transformer_, "feature_names_in_", rows.columns)
        return replace(places, values=self._dense(rows[list(names)]))

    def _dense(self, rows: Any) -> Any:
        made = self.transformer_.transform(rows)
        return np.asarray(made.toarray() if issparse(made) else made, np.float32)


def _stacked(bags: Any) -> tuple[Any, Bags]:
    """All instances as one matrix or frame, and the bags that cut it."""
    if not isinstance(bags, Bags) and not hasattr(bags, "columns"):
        bags = list(bags)
        if bags and all(hasattr(bag, "columns") for bag in bags):
            import narwhals as nw

            frames = [nw.from_native(bag, eager_only=True) for bag in bags]
            whole = nw.concat(frames, how="diagonal")
            offsets = offsets_of([len(frame) for frame in frames])
            return whole.to_native(), Bags(np.empty((len(whole), 0), np.float32), offsets)
    data = Bags.of(bags)
    return bags if hasattr(bags, "columns") else data.X, replace(data, feature_names=None)
