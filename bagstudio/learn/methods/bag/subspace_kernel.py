"""Bags as linear subspaces, compared by their principal angles."""

import numpy as np

from bagstudio.core.arrays import Array, runs_by_size
from bagstudio.core.bags import Bags
from bagstudio.core.progress import checkpoint
from bagstudio.learn.kernels.bag_embeddings import Embedding
from bagstudio.learn.kernels.landmarks import landmarks_of
from bagstudio.learn.methods.bag.base import KernelLearner, bag_info
from bagstudio.learn.params import param
from bagstudio.learn.stored import require, shaped, stored

# With more features than this, the subspaces lie in this many principal components.
MAX_AXES = 40
# Bags of one size are decomposed this many at a time.
_STACK = 512


@stored("subspaces")
class Subspaces:
    """The projection onto a bag's ``rank`` main directions, as a vector of length 1. The inner
    product of two is the mean squared cosine of their principal angles.

    Instances get the constant coordinate ``lift``, without which x and -x would be one direction.
    """

    axes: Array
    lift: float
    rank: int

    def __post_init__(self) -> None:
        shaped(self.axes, None, None)
        require(self.rank > 0 and self.lift >= 0, "a subspace is empty")

    def __call__(self, bags: Bags) -> Array:
        coordinates = self._coordinates(bags.X).astype(np.float64)
        projections = np.empty((len(bags), coordinates.shape[1] ** 2), np.float32)
        for alike, rows in runs_by_size(bags.offsets):
            for start in range(0, len(alike), _STACK):
                checkpoint()
                some = slice(start, start + _STACK)
                projections[alike[some]] = self._projections(coordinates[rows[some]])
        return projections

    def _projections(self, stack: Array) -> Array:
        """Those of (bags, instances, coordinates), from the smaller of the two Gram matrices."""
        across, few = stack.transpose(0, 2, 1), stack.shape[1] < stack.shape[2]
        values, vectors = np.linalg.eigh(stack @ across if few else across @ stack)
        # A direction that ties with one left out would be picked by rounding.
        floor = np.maximum(1e-6 * values[:, -1], 1.0001 * values[:, : -self.rank].max(1, initial=0))
        values, vectors = values[:, -self.rank :], vectors[:, :, -self.rank :]
        kept = values > floor[:, None]
        if few:
            vectors = across @ vectors / np.sqrt(np.where(kept, values, 1))[:, None]
        basis = (vectors * kept[:, None]).astype(np.float32)
        projections = (basis @ basis.transpose(0, 2, 1)).reshape(len(stack), -1)
        return np.asarray(projections / np.sqrt(kept.sum(axis=1, keepdims=True).clip(1)))

    def contributions(self, X: Array, direction: Array) -> Array:
        """What each instance would score as a bag of one."""
        unit = self._coordinates(X)
        unit /= np.linalg.norm(unit, axis=1, keepdims=True) + 1e-12
        forms = direction.T.reshape(-1, unit.shape[1], unit.shape[1]).astype(np.float32)
        return np.column_stack([np.einsum("ij,ij->i", unit @ form, unit) for form in forms])

    def _coordinates(self, X: Array) -> Array:
        return np.column_stack([X @ self.axes, np.full(len(X), self.lift, np.float32)])


class SubspaceKernel(KernelLearner):
    """The projection kernel between subspaces (Hamm and Lee 2008; cf. Wolf and Shashua 2003)."""

    info = bag_info(
        "subspace-kernel",
        "Subspace kernel",
        "Compares two bags by the angles between the directions that their instances span.",
        stores_instances=False,
    )

    rank: int = param(3, "How many directions describe a bag.", 1, MAX_AXES)

    def _embedding(self, bags: Bags, references: Array) -> Embedding:
        X = landmarks_of(bags, 2000, self.random_state)
        axes = np.eye(X.shape[1], dtype=np.float32)
        if X.shape[1] > MAX_AXES:
            from sklearn.utils.extmath import randomized_svd

            found = randomized_svd(X.astype(np.float64), MAX_AXES, random_state=self.random_state)
            axes = np.ascontiguousarray(found[2].T, np.float32)
        lift = float(np.sqrt(((X @ axes) ** 2).sum(axis=1).mean() / 4 + 1e-6))
        # A subspace that fills the whole space would be the same for every bag.
        return Subspaces(axes, lift, min(self.rank, (axes.shape[1] + 1) // 2))
