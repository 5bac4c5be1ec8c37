"""Batch classification: scores mixed with those of correlated instances."""

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.learn.calibration.stacking import calibrated_loss
from bagstudio.learn.classifiers.labelled_instances import Examples
from bagstudio.learn.info import MethodInfo
from bagstudio.learn.methods.collective.neighbour_graph import neighbour_graph
from bagstudio.learn.methods.supervised import Supervised
from bagstudio.learn.params import learned, param

_MIXES = (0.0, 0.3, 0.6, 0.8)


class Batch(Supervised):
    """Batch classification (Vural et al. 2006).

    An instance's score is its own mixed with its neighbours' mean, in training as in prediction.
    For a linear score that equals mixing the features, which also suits the other bases.
    """

    info = MethodInfo(
        id="batch",
        name="Batch classification",
        summary="Mixes each instance's score with its neighbours', in training too.",
        serves={"SI-SI": ("neighbours",)},
        labels=("instance",),
        uses_neighbours=True,
    )
    loads_features = True

    mix: float | None = param(
        None, "The neighbours' part of a score. By default, found by validation.", 0.0, 1.0
    )

    mix_: float = learned()

    def describe(self) -> str:
        return f"{self.info.name} ({self.base}), with {self.mix_:.0%} from the neighbours"

    def _learn(self, examples: Examples) -> None:
        graph, validation, X = neighbour_graph(examples.bags), examples.validation, examples.bags.X

        def loss(mix: float) -> float:
            logits = self._held_out(examples.with_features(graph.mixed(X, mix)), validation.rows)
            return float(
                calibrated_loss(logits, validation.codes, validation.weights) @ validation.weights
            )

        self.mix_ = self.mix or 0.0
        if self.mix is None and len(validation):
            self.mix_ = min(_MIXES, key=loss)
        super()._learn(examples.with_features(graph.mixed(X, self.mix_)))

    def _relearn(self, examples: Examples) -> None:
        mixed = neighbour_graph(examples.bags).mixed(examples.bags.X, self.mix_)
        super()._relearn(examples.with_features(mixed))

    def _logits(self, bags: Bags, known: Array) -> Array:
        if self.base == "logistic":
            return neighbour_graph(bags).mixed(super()._logits(bags, known), self.mix_)
        return self.classifier_.logits(neighbour_graph(bags).mixed(bags.X, self.mix_))
