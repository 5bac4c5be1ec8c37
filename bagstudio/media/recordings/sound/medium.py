"""The medium of sound: a file is a bag, and its instances are short overlapping windows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset, Source
from bagstudio.media.files import digest
from bagstudio.media.recordings.medium import Recordings
from bagstudio.media.recordings.sound import decode
from bagstudio.media.recordings.sound.encoders import NAMES, encoder_for
from bagstudio.media.recordings.sound.features import rate_of, windows_of
from bagstudio.media.recordings.sound.options import SoundOptions
from bagstudio.media.recordings.sound.recipe import complete, rate_notes
from bagstudio.media.recordings.sound.spectrum import FRAMES_PER_SECOND
from bagstudio.media.recordings.trace import Trace
from bagstudio.media.recordings.video.options import SUFFIXES as VIDEO_SUFFIXES
from bagstudio.media.stretches.boxes import stretch_boxes
from bagstudio.media.unreadable import existing_path

_SUFFIXES = "wav wave w64 flac ogg oga opus mp3 m4a aac aif aiff aifc au caf wma wv amr mka"


class Sound(Recordings):
    """A source's steps are the file's own samples."""

    suffixes = frozenset(f".{name}" for name in _SUFFIXES.split())
    borrowed_suffixes = VIDEO_SUFFIXES
    reader = "bagstudio.formats.readers.sounds:read_sounds"
    features = "bagstudio.media.recordings.sound.features:SoundFeatures"
    inputs_noun = "recordings"
    settings_title = "Sound settings"
    choices: ClassVar[Mapping[str, tuple[str, ...]]] = {"encoder": NAMES}

    @classmethod
    def sources_in(cls, path: Path, name: str, recipe: DataOptions) -> list[Source]:
        found = decode.header(path)
        step = 1 / found.rate
        return [Source(name, path, found.samples, 1, digest(path), step=step, clock="time")]

    @classmethod
    def completed(cls, recipe: DataOptions, sources: Sequence[Source]) -> DataOptions:
        options = complete(recipe.for_medium(SoundOptions), sources)
        return recipe.having(**vars(options))

    @classmethod
    def boxes(cls, source: Source, recipe: DataOptions) -> Array:
        frames = windows_of(source, recipe.for_medium(SoundOptions))
        starts, ends = np.minimum(frames * rate_of(source) // FRAMES_PER_SECOND, source.width).T
        return stretch_boxes(starts, ends)

    @classmethod
    def feature_names(cls, recipe: DataOptions) -> list[str]:
        return list(encoder_for(recipe.for_medium(SoundOptions)).feature_names)

    @classmethod
    def cut(
        cls, sources: Sequence[Source], recipe: DataOptions, *, skip_unusable: bool = False
    ) -> Dataset:
        dataset = super().cut(sources, recipe, skip_unusable=skip_unusable)
        notes = rate_notes(dataset.recipe.for_medium(SoundOptions), dataset.sources)
        return replace(dataset, notes=(*dataset.notes, *notes))

    @property
    def options(self) -> SoundOptions:
        return self.dataset.recipe.for_medium(SoundOptions)

    @property
    def tile_features(self) -> str:
        # The spectral measures too are weighted so that they can be taken as one vector.
        return "embedding"

    def describe(self) -> dict[str, str]:
        own = self.options
        how = f"encoder {own.encoder}, windows of {own.window:g} s, up to {own.max_frequency:g} Hz"
        return {"Sound": how} | super().describe()

    def trace(self, source: int) -> Trace:
        own = self.dataset.sources[source]

        def blocks(first: int, last: int) -> Iterator[Array]:
            for block in decode.samples(existing_path(own), first, last):
                yield block @ np.full((block.shape[1], 1), 1 / block.shape[1], np.float32)

        return Trace(
            ("Sound",), rate_of(own), blocks, audible=True, highest=self.options.max_frequency
        )
