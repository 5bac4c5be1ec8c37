"""The medium of signals: instances are overlapping windows of the curves in a table."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Source
from bagstudio.core.store import RowStore
from bagstudio.core.words import listed
from bagstudio.media.files import digest
from bagstudio.media.recordings.medium import Recordings
from bagstudio.media.recordings.signals import pieces
from bagstudio.media.recordings.signals import recipe as recipes
from bagstudio.media.recordings.signals.features import SignalFeatures
from bagstudio.media.recordings.signals.options import SignalOptions
from bagstudio.media.recordings.signals.windows import window_spans
from bagstudio.media.recordings.trace import Trace
from bagstudio.media.stretches.boxes import stretch_boxes
from bagstudio.media.stretches.units import PLAIN, SECONDS, Unit


class Signals(Recordings):
    """Curves in a table, whose instances are overlapping windows.

    A source keeps its file's own steps. Only the encoder sees it at the recipe's rate.
    """

    reader = "bagstudio.formats.readers.signals.reader:read_signals"
    features = "bagstudio.media.recordings.signals.features:SignalFeatures"
    inputs_noun = "signals"
    settings_title = "Signal settings"
    suffixes = frozenset(
        {".csv", ".tsv", ".tab", ".txt", ".dat", ".gz", ".xlsx", ".xls", ".ods", ".parquet", ".npy"}
    )

    @classmethod
    def holds_bags(cls, recipe: DataOptions) -> bool:
        by_column = not {"file", "folder", "none"}.issuperset(recipe.bag)
        return by_column or bool(recipe.for_medium(SignalOptions).bag_length)

    @classmethod
    def sources_in(cls, path: Path, name: str, recipe: DataOptions) -> list[Source]:
        return pieces.sources_in(path, name, digest(path), recipe)

    @classmethod
    def completed(cls, recipe: DataOptions, sources: Sequence[Source]) -> DataOptions:
        return recipes.completed(recipe, sources)

    @classmethod
    def boxes(cls, source: Source, recipe: DataOptions) -> Array:
        curves = pieces.curves_of(source, recipe, at_rate=True)
        hop, own = recipes.hop_of(recipe.for_medium(SignalOptions)), curves.series.step
        cls.check_count(round(len(curves.times) * own / curves.step / hop))
        edges = np.concatenate(
            [
                window_spans(len(run), hop) * curves.step + (run.times[0] - curves.times[0])
                for run in curves.runs()
            ]
        )
        starts, ends = (edges / own).round().astype(np.int64).T
        starts = starts.clip(max=source.width - 1)
        return stretch_boxes(starts, ends.clip(starts + 1, source.width)).astype(np.int32)

    @classmethod
    def feature_names(cls, recipe: DataOptions) -> list[str]:
        return recipes.encoder_for(recipe.for_medium(SignalOptions)).feature_names()

    @classmethod
    def cached(
        cls, sources: Sequence[Source], counts: Sequence[int], recipe: DataOptions, width: int
    ) -> RowStore:
        options, pairs = recipe.for_medium(SignalOptions), zip(sources, counts, strict=True)
        parts = (SignalFeatures(one, options, int(rows), width, recipe) for one, rows in pairs)
        return RowStore(tuple(parts), width)

    @property
    def options(self) -> SignalOptions:
        return self.dataset.recipe.for_medium(SignalOptions)

    @property
    def unit(self) -> Unit:
        return SECONDS if any(source.clock for source in self.dataset.sources[:1]) else PLAIN

    @property
    def tile_features(self) -> str | None:
        return "measures"

    def describe(self) -> dict[str, str]:
        window = self.unit.size_words(self.options.window or 0)
        said = f"{listed(self.options.channels, 12)}; random kernels in windows of {window}"
        return {"Signals": said} | super().describe()

    def trace(self, source: int) -> Trace:
        own, recipe = self.dataset.sources[source], self.dataset.recipe
        return Trace(
            self.options.channels,
            1 / (own.step or 1),
            lambda first, last: pieces.curves_of(own, recipe).blocks(first, last),
        )
