"""Outlines as polygons that run along the edges of pixels."""

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.findings import Finding
from bagstudio.media.images.findings.pieces import cell_mask


def polygons(finding: Finding) -> list[list[Array]]:
    """A finding's polygons, each a list of closed rings of (x, y): the outer one, then its holes.

    They enclose exactly its pixels. Parts that touch only at a corner are polygons of their own.
    """
    mask, cells = cell_mask(finding)
    return [
        [np.column_stack([cells.xs[ring[:, 1]], cells.ys[ring[:, 0]]]) for ring in rings]
        for rings in outlines(mask)
    ]


def outlines(mask: Array) -> list[list[Array]]:
    """For each connected part of a mask its closed rings, the outer one first, as (row, column)
    corners of cells."""
    from scipy import ndimage
    from skimage.measure import find_contours

    parts, polygons = ndimage.label(mask)[0], []
    for number, box in enumerate(ndimage.find_objects(parts), 1):
        # Doubled, a cell's corner is the nearest one to each point of the traced contour.
        doubled = np.pad((parts[box] == number).repeat(2, axis=0).repeat(2, axis=1), 1)
        # Cells of one part that touch at a corner are joined there, so no ring touches itself.
        contours = find_contours(doubled, 0.5, fully_connected="high")
        rings = [_corners(np.rint((contour - 0.5) / 2).astype(int)) for contour in contours]
        rings.sort(key=lambda ring: -np.ptp(ring, axis=0).sum())
        polygons.append([ring + np.array([box[0].start, box[1].start]) for ring in rings])
    return polygons


def _corners(ring: Array) -> Array:
    ring = ring[1:][np.diff(ring, axis=0).any(axis=1)]
    turns = (ring - np.roll(ring, 1, axis=0) != np.roll(ring, -1, axis=0) - ring).any(axis=1)
    return np.concatenate([ring[turns], ring[turns][:1]])
