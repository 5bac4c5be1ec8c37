"""The medium of feature tables, in which each row is an instance."""

from bagstudio.media.base import Medium
from bagstudio.media.images.tile_smoothing import TileSmoother


class Tables(Medium):
    reader = "bagstudio.formats.reading:read_features"
    # Feature files may give the boxes of a slide's tiles, without the slide.
    smoother = TileSmoother()
