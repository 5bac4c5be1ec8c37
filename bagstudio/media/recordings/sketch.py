"""Small pictures of a stretch of a recording, for cards, the report and the watch board."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Source
from bagstudio.media.recordings import ink
from bagstudio.media.recordings.medium import Recordings
from bagstudio.media.recordings.summary import Summary, summarise
from bagstudio.media.recordings.trace import Trace
from bagstudio.media.shading import blend, solid

# Of a longer stretch of sound, so many pieces of so many samples are decoded, and not all of it.
_MOST_SAMPLES, _PIECES, _PIECE = 1 << 23, 128, 1 << 13
_LANE_PIXELS, _MOST_LANES = 30, 6
#: The overlay lies under the curves, which full colour would drown.
WASH = 0.7


@dataclass(frozen=True, eq=False)
class Sketch:
    """A small picture of a stretch of a recording.

    ``ink`` is a raster of a source, with a column between each two ``edges``, in steps.
    """

    ink: Array
    edges: Array

    @classmethod
    def of(
        cls, medium: Recordings, source: int, span: tuple[float, float], shape: tuple[int, int]
    ) -> "Sketch":
        """Draw the steps from one end of ``span`` to the other, at this height and width."""
        (height, width), trace = shape, medium.trace(source)
        edges, drawn = np.linspace(*span, width + 1), np.zeros(shape, np.uint8)
        if trace is None:
            return cls(drawn, edges)
        seen = _across(trace, edges * trace.rate * (medium.dataset.sources[source].step or 1))
        lanes = min(len(trace.channels), max(height // _LANE_PIXELS, 1), _MOST_LANES)
        lane = round(height * ink.WAVEFORM) if trace.audible else height // lanes
        for at, ends in enumerate(ink.limits(seen, centred=trace.audible)[:lanes]):
            line = ink.curve(
                seen.low[:, at], seen.high[:, at], ends, lane, min(max(width / 350, 1), 2)
            )
            drawn[at * lane : (at + 1) * lane] = line
        if trace.audible:
            bands = ink.spectrogram(seen.spectrum, int(seen.spectrum.max()))
            drawn[lane:] = bands[np.linspace(0, len(bands) - 1, height - lane).round().astype(int)]
        return cls(drawn, edges)

    def coloured(
        self,
        paper: str,
        pen: str,
        tints: Array | None = None,
        marks: Sequence[tuple[float, float, str]] = (),
    ) -> Array:
        """RGB. ``tints`` are RGBA for each column. ``marks`` are a start, an end and a colour."""
        height, width = self.ink.shape
        ground = np.tile(solid([paper])[:, :3], (1, width, 1))
        ground = ground if tints is None else blend(ground, tints[None], WASH)
        spans = [
            (np.s_[max(left - 1, 0) : max(right, left + 1)], solid([colour])[0, :3])
            for start, end, colour in marks
            for left, right in [np.searchsorted(self.edges, (start, end))]
            if start < self.edges[-1] and end > self.edges[0]
        ]
        ground = ground.astype(np.float32)
        for columns, colour in spans if tints is None else ():
            ground[0, columns] = 0.7 * solid([paper])[0, :3] + 0.3 * colour
        share = self.ink[..., None] / np.float32(255)
        picture = (ground * (1 - share) + solid([pen])[0, :3] * share).astype(np.uint8)
        bar = max(height // 28, 3)
        for columns, colour in spans:
            picture[:bar, columns] = picture[-bar:, columns] = colour
        return np.asarray(picture)


def around(source: Source, start: float, length: float, factor: float) -> tuple[float, float]:
    """The ends of a stretch so many times as long as this one, as far as the source has room."""
    wide = min(factor * length, source.width)
    left = min(max(start + (length - wide) / 2, 0), source.width - wide)
    return left, left + wide


def _across(trace: Trace, edges: Array) -> Summary:
    first, samples = int(edges[0]), edges[-1] - edges[0]
    if trace.audible and samples > _MOST_SAMPLES:
        starts = np.linspace(first, edges[-1] - _PIECE, _PIECES).astype(int).tolist()
        pieces = Summary.joined([summarise(trace, start, _PIECE, 1) for start in starts])
        return pieces.between(np.linspace(0, _PIECES, len(edges)))
    span = max(int(samples / len(edges) / 2), 1)
    columns = summarise(trace, first, span, int(samples / span) + 2)
    within = (edges - first) / span
    return columns.interpolated(within) if samples < len(edges) else columns.between(within)
