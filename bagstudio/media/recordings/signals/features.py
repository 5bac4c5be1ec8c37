"""One signal's entry in the feature cache."""

from collections.abc import Iterable
from dataclasses import dataclass

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.media.encoding.features import SourceFeatures
from bagstudio.media.recordings.signals.kernels import VERSION
from bagstudio.media.recordings.signals.options import SignalOptions
from bagstudio.media.recordings.signals.pieces import curves_of, reading_options
from bagstudio.media.recordings.signals.recipe import encoder_for


@dataclass(frozen=True, eq=False)
class SignalFeatures(SourceFeatures[SignalOptions]):
    """The random kernels' features of each window of a signal.

    ``recipe`` also says how the table is read.
    """

    recipe: DataOptions

    def facts(self) -> tuple[object, ...]:
        return VERSION, self.options.portable(), reading_options(self.recipe).given()

    def blocks(self) -> Iterable[Array]:
        runs = curves_of(self.source, self.recipe, at_rate=True).runs()
        return encoder_for(self.options).blocks(runs)
