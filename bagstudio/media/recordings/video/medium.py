"""The medium of video. Its sampled frames are images, and its findings run through time."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset, Source
from bagstudio.core.errors import InputError, TooLargeError
from bagstudio.core.findings import Finding, Findings
from bagstudio.core.messages import Option
from bagstudio.core.nouns import Nouns
from bagstudio.core.prediction import Prediction
from bagstudio.core.texts import Texts
from bagstudio.media.base import Medium
from bagstudio.media.encoding.medium import MAX_INSTANCES
from bagstudio.media.images.io.intensity import COLOUR, FULL
from bagstudio.media.images.medium import Images
from bagstudio.media.recordings.video.clips import (
    by_clip,
    clip_name,
    seconds_added,
    span_of,
    spans_of,
)
from bagstudio.media.recordings.video.options import SUFFIXES, VideoOptions
from bagstudio.media.stretches.units import SECONDS

# A clip of more tiles takes long to encode, and its features are too many to hold in memory.
_LONG_TILES = 100_000


class Video(Images):
    """Each of its sources is a sampled frame; see ``clips``."""

    suffixes = SUFFIXES
    features = "bagstudio.media.recordings.video.features:FrameFeatures"
    claims = array_reader = ""
    shows_if_whole = False
    reader = "bagstudio.formats.readers.videos:read_videos"
    views: ClassVar[Mapping[str, str]] = {
        "Video": "bagstudio.gui.views.video.view:VideoView",
        **Medium.views,
    }
    first_view = detail_view = "Video"
    exports = ("overlays", "masks", "audacity", "subtitles")
    has_axis = True
    matcher = "bagstudio.formats.annotations.event_overlaps:matches"
    inputs_noun = "videos"
    settings_title = "Video settings"
    finding_headings = ("Start", "Duration")
    usual_nouns = Nouns("clip", "region")

    @classmethod
    def sources_in(cls, path: Path, name: str, recipe: DataOptions) -> list[Source]:
        """The sampled frames or, while the window is still to be chosen, the clip as a whole."""
        from bagstudio.media.recordings.video.sampling import whole_clip

        clip = [whole_clip(path, name)]
        window = recipe.for_medium(VideoOptions).window
        return clip if window is None else list(cls.resampled(clip, recipe)[0])

    @classmethod
    def resampled(
        cls, sources: Sequence[Source], recipe: DataOptions
    ) -> tuple[Sequence[Source], Sequence[int]]:
        from bagstudio.media.recordings.video.sampling import checked_window, resampled

        return resampled(sources, checked_window(recipe.for_medium(VideoOptions).window, sources))

    @classmethod
    def completed(cls, recipe: DataOptions, sources: Sequence[Source]) -> DataOptions:
        from bagstudio.media.recordings.video.sampling import affordable_tile, checked_window

        options = recipe.for_medium(VideoOptions)
        for name in ("masks", "shapes", "objects", "instances"):
            if getattr(options, name) not in (None, "tiles"):
                cause = "Videos are cut into tiles or whole frames, and their truth is events."
                raise InputError(cause, "Leave out {}.", Option(name))
        frames = cls.resampled(sources, recipe)[0]
        recipe = recipe.having(
            window=checked_window(options.window, sources),
            tile=options.tile or affordable_tile(frames),
            channels=options.channels or COLOUR,
            intensity=options.intensity or FULL,
        )
        return super().completed(recipe, frames)

    @classmethod
    def cut(
        cls, sources: Sequence[Source], recipe: DataOptions, *, skip_unusable: bool = False
    ) -> Dataset:
        """One unlabelled bag per clip, not yet encoded."""
        recipe = cls.completed(recipe, sources)
        frames = super().cut(cls.resampled(sources, recipe)[0], recipe, skip_unusable=skip_unusable)
        clips = by_clip(frames.sources)
        firsts = offsets_of([len(own) for own in clips])
        names = tuple(clip_name(own[0]) for own in clips)
        rows, offsets = np.arange(frames.bags.n_instances), frames.bags.offsets[firsts]
        dataset = frames.regroup(rows, offsets, names=names, like=firsts[:-1])
        return replace(dataset, bags=replace(dataset.bags, ordered=True))

    @classmethod
    def feature_names(cls, recipe: DataOptions) -> list[str]:
        from bagstudio.media.recordings.video.motion import NAMES

        return [*super().feature_names(recipe), *NAMES]

    @classmethod
    def check_count(cls, count: int) -> None:
        if count > MAX_INSTANCES:
            raise TooLargeError(
                f"These videos would have {count:,} tiles, and the limit is {MAX_INSTANCES:,}.",
                "Set {tile} to a larger size, or {window} to more seconds.",
            )

    @property
    def is_tiled(self) -> bool:
        return isinstance(self.options.tile, int)

    @property
    def nouns(self) -> Nouns:
        one_each = len(self.dataset) == len(by_clip(self.dataset.sources))
        return Nouns("clip" if one_each else "bag", "region" if self.is_tiled else "frame")

    @property
    def share_of(self) -> str:
        return "the picture, over time" if self.is_tiled else "the frames"

    def describe(self) -> dict[str, str]:
        rows, window = super().describe(), self.dataset.recipe.for_medium(VideoOptions).window
        return {"Video": f"a frame every {window:g} s, {rows.pop('Images')}"} | rows

    def files(self) -> list[Path]:
        return list(dict.fromkeys(super().files()))

    @property
    def illustrator(self) -> str:
        return "bagstudio.export.images.report_pictures"

    @property
    def tile_features(self) -> str | None:
        return "measures" if self.options.encoder == "basic" else "embedding"

    @property
    def encodes_slowly(self) -> bool:
        return bool(self.dataset.bags.sizes.max(initial=0) > _LONG_TILES)

    def with_measures(self) -> Dataset:
        """The least size is a duration, and the scale that of images."""
        least = self.dataset.recipe.min_size
        scaled = Images(self._sized(self.dataset, None)).with_measures()
        return self._sized(scaled, None if least is None else f"{SECONDS.parse_size(least):.12g} s")

    def places(self) -> dict[str, Array | Texts]:
        bags = self.dataset.bags
        assert bags.boxes is not None and bags.frames is not None
        starts, ends = spans_of(self.dataset.sources)[bags.frames].T
        return {"start": starts, "end": ends} | self._placed(bags.boxes, bags.frames)

    def find(self, prediction: Prediction) -> Findings:
        from bagstudio.media.recordings.video.tracks import find

        return find(self.dataset, prediction, SECONDS.parse_size(self.dataset.recipe.min_size or 0))

    def finding_places(self, findings: Findings) -> dict[str, Array | Texts]:
        """When each finding starts and ends; and its box and size at the ``time`` of the frame
        that shows it best."""
        sources = self.dataset.sources
        starts, ends = np.reshape([span_of(one, sources) for one in findings], (-1, 2)).T
        columns: dict[str, Array | Texts] = {"start": starts, "end": ends}
        columns[SECONDS.column] = (ends - starts).round(6)
        columns["time"] = np.array([frame.page for frame in sources])[findings.frames] / 1000
        if self.is_tiled:
            return columns | super().finding_places(findings.on_own_frames())
        return columns | self._placed(findings.boxes, findings.frames)

    def finding_sizes(self, findings: Findings) -> dict[str, tuple[Array, Array]]:
        """A moment counts once for each class that is found in it. So that the background is
        left with the rest, a clip's total counts it as often."""
        dataset, durations, totals = self.dataset, [], []
        for bag in range(len(dataset)):
            own = findings.of_bag(bag)
            added = seconds_added(own, dataset.sources, by_class=True)
            length = sum(dataset.sources[at].step or 0 for at in dataset.sources_of(bag))
            durations += added
            totals.append(length + sum(added) - sum(seconds_added(own, dataset.sources)))
        return {SECONDS.column: (np.round(durations, 6), np.round(totals, 6))}

    def finding_words(self, finding: Finding) -> tuple[str, str]:
        start, end = span_of(finding, self.dataset.sources)
        return SECONDS.place_words(start, (end - start) / 10), SECONDS.size_words(end - start)

    def size_words(self, findings: Sequence[Finding]) -> str:
        return SECONDS.size_words(sum(seconds_added(findings, self.dataset.sources)))

    def instance_words(self, row: int) -> str:
        assert self.dataset.bags.frames is not None
        frame = self.dataset.sources[self.dataset.bags.frames[row]]
        return f"at {SECONDS.place_words(frame.page / 1000, frame.step or 1)}"

    def cover(self, bag: int, findings: Findings | None) -> list[int]:
        """The frame that shows its likeliest finding best, or else that in the middle."""
        if findings is not None and findings.offsets[bag] < findings.offsets[bag + 1]:
            return [int(findings.frames[findings.offsets[bag]])]
        frames = self.dataset.sources_of(bag)
        return [frames[len(frames) // 2]]

    def exported_images(self, findings: Findings | None) -> Array:
        """The frames that a finding lies on, and each clip's cover. Most others are empty."""
        covers = [self.cover(bag, findings)[0] for bag in range(len(self.dataset))]
        return np.union1d(covers, covers if findings is None else findings.frames_of_pieces())

    def canvas(self, bag: int) -> int | None:
        return None

    def look_alikes(self, bags: Array, pairs: Array) -> Array:
        return pairs[:0]

    def _placed(self, boxes: Array, frames: Array) -> dict[str, Array | Texts]:
        """The box of a tile. The clip is named only where the bag's name does not say it."""
        columns: dict[str, Array | Texts] = {}
        if self.is_tiled:
            columns.update(zip(("x", "y", "width", "height"), boxes.T, strict=True))
        clips = Texts.of(map(clip_name, self.dataset.sources))
        if not set(self.dataset.bag_names) <= set(clips.values):
            columns["source"] = clips[frames]
        return columns

    @staticmethod
    def _sized(dataset: Dataset, least: str | None) -> Dataset:
        return replace(dataset, recipe=dataset.recipe.having(min_size=least))
