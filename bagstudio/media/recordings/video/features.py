"""The features of a sampled frame: how its tiles look, and how they move."""

from collections.abc import Iterable

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.media.images.features.image_features import ImageFeatures
from bagstudio.media.images.instances.layout import kept_tiles
from bagstudio.media.images.instances.tile_grid import TileGrid
from bagstudio.media.images.recipe import WHOLE
from bagstudio.media.recordings.video.motion import motion_features
from bagstudio.media.recordings.video.playhead import playhead_of
from bagstudio.media.unreadable import existing_path

# A tile that moves all over adds this part of the length of its other features. Among embeddings,
# a speed that was never seen then counts about as much as an ordinary difference in looks.
_WEIGHT = 0.5
# A whole frame's motion is measured on so many tiles along its longer side.
_WHOLE_TILES = 20


class FrameFeatures(ImageFeatures):
    """The image features of a sampled frame's tiles, followed by those of their motion."""

    def facts(self) -> tuple[object, ...]:
        return *super().facts(), "motion-1"

    def blocks(self) -> Iterable[Array]:
        frame, grid = self.source, TileGrid.of(self.source, self.options)
        pair = playhead_of(existing_path(frame)).pair(frame.page / 1000, frame.step or 1)
        looks = np.vstack(list(super().blocks()))
        if self.options.tile == WHOLE:
            grid = TileGrid(grid.width, grid.height, -(-grid.side // _WHOLE_TILES))
            motion = np.sqrt(np.square(motion_features(*pair, grid)).mean(axis=0, keepdims=True))
        else:
            motion = motion_features(*pair, grid)[kept_tiles(frame, self.options).ravel()]
        return [np.hstack([looks, _WEIGHT * np.linalg.norm(looks, axis=1).mean() * motion])]
