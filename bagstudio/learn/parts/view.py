"""The features as a scorer sees them when it looks for witnesses."""

from dataclasses import dataclass, replace

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.parts.scaling import Scaler
from bagstudio.learn.parts.stored import shaped, stored

# The novelty column's standard deviation. It stands for many features, so it gets more say.
NOVELTY_SCALE = 3.0
_SAMPLE_VALUES = 4_000_000
_WIDEST_ROTATED = 1600
_FEWEST_KEPT, _VARIANCE_KEPT = 160, 0.9
_LARGEST_VARIANCE = 2.0


@stored("witness-view")
@dataclass(frozen=True, eq=False)
class WitnessView:
    """Principal components, the strong ones damped, and last a column of novelty.

    The strongest directions mostly tell one bag from another, and a few bags are fitted by them
    all too easily. Novelty is the logarithm of the Mahalanobis distance from the mean: witnesses
    tend to be unusual, which no linear scorer could express.

    ``precisions`` weigh the squared components, and then the squares that they leave out.
    """

    scaler: Scaler
    rotation: Array | None
    precisions: Array
    curve: Array

    def __post_init__(self) -> None:
        width = len(self.scaler.centre)
        shaped(self.curve, 2)
        shaped(self.precisions, 1 + (width if self.rotation is None else self.rotation.shape[1]))
        if self.rotation is not None:
            shaped(self.rotation, width, None)

    @classmethod
    def fit(cls, bags: Bags) -> "WitnessView":
        scaler, width = Scaler.standard(bags), bags.n_features
        step = -(-bags.n_instances // max(_SAMPLE_VALUES // width, 4 * width))
        raw = np.asarray(bags.values[::step], np.float32)
        rotation, precisions = None, np.append(np.ones(width), 0)
        if width <= _WIDEST_ROTATED:
            rotation, precisions = _components(scaler(raw))
        view = cls(scaler, rotation, precisions.astype(np.float32), np.array([1.0, 0]))
        novelty = view(raw)[:, -1].astype(np.float64)
        slope = NOVELTY_SCALE / (novelty.std() + 0.05)
        return replace(view, curve=np.array([slope, -slope * novelty.mean()]))

    @property
    def width(self) -> int:
        return len(self.precisions)

    def __call__(self, X: Array) -> Array:
        scaled, seen = self.scaler(X), np.empty((len(X), self.width), np.float32)
        if self.rotation is None:
            seen[:, :-1] = scaled
        else:
            np.matmul(scaled, self.rotation, out=seen[:, :-1])
        seen[:, -1] = np.sqrt(np.einsum("ij,ij->i", scaled, scaled))
        # The constant makes lying very near the mean count for little.
        distance = np.maximum(np.square(seen) @ self.precisions, 0) + 0.1 * X.shape[1]
        seen[:, -1] = float(self.curve[0]) * np.log(distance) + float(self.curve[1])
        return seen


def _components(X: Array) -> tuple[Array, Array]:
    """The damped rotation, and the weights of its squares and of the whole squared length."""
    exact = X.astype(np.float64) if X.size < _SAMPLE_VALUES // 4 else X
    variances, axes = np.linalg.eigh((exact.T @ exact).astype(np.float64) / len(X))
    variances, axes = variances[::-1].clip(0), axes[:, ::-1]
    # Few instances underrate the small variances, and so would find every new instance novel.
    floor = 0.2 + 2 * X.shape[1] / len(X)
    enough = int(np.searchsorted(variances.cumsum(), _VARIANCE_KEPT * variances.sum())) + 1
    kept = min(max(enough, _FEWEST_KEPT), len(variances))
    rest = 1 / (variances[kept:].mean() + floor) if kept < len(variances) else 0.0
    variances, axes = variances[:kept], axes[:, :kept]
    axes = axes * np.where(axes.sum(axis=0) < 0, -1, 1)
    damping = 1 + variances / _LARGEST_VARIANCE
    precisions = np.append(damping * (1 / (variances + floor) - rest), rest)
    return (axes / np.sqrt(damping)).astype(np.float32), precisions
