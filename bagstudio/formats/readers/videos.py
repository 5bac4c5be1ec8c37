"""A folder of videos, or one video. Nothing is encoded yet."""

from collections.abc import Sequence
from pathlib import Path

from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.messages import Message
from bagstudio.formats.annotations.region_file import read_region, region_notes
from bagstudio.formats.readers.sources.folder import read_sources
from bagstudio.media.images.options import image_options
from bagstudio.media.images.recipe import WHOLE
from bagstudio.media.images.search_region import PREFIX, with_region
from bagstudio.media.recordings.containers import cut_off_notes
from bagstudio.media.recordings.video.clips import by_clip, clip_name
from bagstudio.media.recordings.video.streams import timing_of

_OF_TIME = Message(
    "The shares are taken to be of each clip's time, so a whole frame is an instance.",
    "If they are of the picture's area, give a size in pixels as {tile}.",
)


def read_videos(
    path: Path, options: DataOptions, *, like: Sequence[Column] | None = None
) -> Dataset:
    """As ``read_sources``, within the search region, and with a note on files that are cut off.

    Unless a tile is given, clips that are labelled with shares are cut into whole frames.
    """
    own = image_options(options)
    region = own.region
    if region is not None and not region.startswith(PREFIX):
        # Shapes count in the pixels of the frames.
        frames = read_sources(path, options.having(region=None), like=like).sources
        region = read_region(region, frames)
    own = with_region(own, region, applying=like is not None)
    options = options.having(region=own.region, outside=own.outside)
    dataset = read_sources(path, options, like=like)
    if own.tile is None and dataset.labels.has_shares.any():
        dataset = read_sources(path, options.having(tile=WHOLE), like=like).with_notes(_OF_TIME)
    firsts = [frames[0] for frames in by_clip(dataset.sources)]
    timings = {clip_name(first): timing_of(first.path) for first in firsts if first.path}
    cut_off = cut_off_notes((name, one.duration, one.stated) for name, one in timings.items())
    return dataset.with_notes(*cut_off, *region_notes(own, firsts))
