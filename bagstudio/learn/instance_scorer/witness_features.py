"""The transform of the features for a scorer that looks for rare witnesses."""

from dataclasses import replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.scaling import Scaler
from bagstudio.learn.solvers.pca import principal_axes
from bagstudio.learn.stored import shaped, stored

# The novelty column's standard deviation. It stands for many features, so it gets more weight.
NOVELTY_SCALE = 3.0
_MAX_NOVELTY = 4 * NOVELTY_SCALE
_SAMPLE_VALUES = 3_000_000
# An axis is estimated reliably only from about this many rows.
_AXES, _ROWS_PER_AXIS = 48, 50
# Damping brings the variance along each axis below this.
_LARGEST_VARIANCE = 2.0


@stored("witness-features")
class WitnessFeatures:
    """Scaled features, damped along their principal ``axes``, and last a column of novelty.

    The strongest directions mostly tell one bag from another, and labels are fitted by them all too
    easily. Novelty is the logarithm of the Mahalanobis distance from the mean: witnesses
    tend to be unusual, which no linear scorer could express.

    ``precisions`` weigh the squares along the axes, and last the whole squared length.
    """

    scaler: Scaler
    axes: Array
    damping: Array
    precisions: Array
    curve: Array

    def __post_init__(self) -> None:
        count = shaped(self.axes, len(self.scaler.centre), None)[1]
        shaped(self.damping, count)
        shaped(self.precisions, count + 1)
        shaped(self.curve, 2)

    @classmethod
    def fit(cls, bags: Bags) -> "WitnessFeatures":
        scaler, width = Scaler.bounded(bags), bags.n_features
        raw = np.asarray(bags.thinned(max(_SAMPLE_VALUES // width, 1000)), np.float32)
        axes, variances = principal_axes(scaler(raw), min(_AXES, len(raw) // _ROWS_PER_AXIS + 1))
        # Few instances underrate the small variances, and so would find every new instance novel.
        floor = 0.2 + 2 * min(width / len(raw), 1)
        others = np.count_nonzero(scaler.factor) - len(variances)
        rest = 1 / (max(1 + (len(variances) - variances.sum()) / max(others, 1), 0) + floor)
        # With a few bags, the strongest direction may well be the witnesses themselves.
        largest = max(_LARGEST_VARIANCE, 300 / len(bags))
        features = cls(
            scaler,
            axes,
            (1 - 1 / np.sqrt(1 + variances / largest)).astype(np.float32),
            np.append(1 / (variances + floor) - rest, rest).astype(np.float32),
            np.array([0.1, 0]),
        )
        novelty = features(raw)[:, -1] / features.curve[0]
        slope = NOVELTY_SCALE / (novelty.std() + 0.02)
        return replace(features, curve=np.array([slope, -slope * novelty.mean()]))

    @property
    def width(self) -> int:
        return len(self.axes) + 1

    def __call__(self, X: Array) -> Array:
        scaled, out = self.scaler(X), np.empty((len(X), self.width), np.float32)
        along = scaled @ self.axes
        distance = np.square(along) @ self.precisions[:-1]
        distance += self.precisions[-1] * np.einsum("ij,ij->i", scaled, scaled)
        np.subtract(scaled, (along * self.damping) @ self.axes.T, out=out[:, :-1])
        # The constant makes lying very near the mean count for little.
        novelty = np.log(np.maximum(distance, 0) + 0.1 * X.shape[1])
        out[:, -1] = np.minimum(self.curve[0] * novelty + self.curve[1], _MAX_NOVELTY)
        return out
