"""The options that turn videos into instances."""

from dataclasses import dataclass

from bagstudio.core.options import WindowOptions
from bagstudio.media.images.options import ImageOptions

SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts"}
    | {".ts", ".webm", ".wmv"}
)


@dataclass(frozen=True, kw_only=True)
class VideoOptions(ImageOptions, WindowOptions):
    """Frames are sampled ``window`` seconds apart, and then cut and encoded as images are."""
