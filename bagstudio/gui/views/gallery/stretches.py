"""Recordings as small curves, and documents as small pages, with their overlay."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.colours import BACKGROUND
from bagstudio.core.dataset import Dataset
from bagstudio.core.findings import Finding
from bagstudio.gui.views.gallery.portraits import Job, Portraits, Sitting, unkept
from bagstudio.gui.views.overlay.colouring import Colouring
from bagstudio.gui.views.overlay.display import Display
from bagstudio.gui.views.overlay.outlines import Outlined
from bagstudio.gui.widgets import theme
from bagstudio.media.lookup import medium_of
from bagstudio.media.recordings.medium import Recordings
from bagstudio.media.recordings.sketch import Sketch, around
from bagstudio.media.shading import blend, solid
from bagstudio.media.stretches.columns import strongest
from bagstudio.media.stretches.medium import Stretches
from bagstudio.media.stretches.track import Track

Marks = list[tuple[float, float, str]]
# Pictures up to this wide stand in square places.
_SQUARE = 100
_SURROUNDINGS = 4
# The lines of a page in miniature.
_LINES = 12


@dataclass(frozen=True)
class _Overlay:
    """What lies on one of a bag's sources: that with the likeliest finding, or else its first."""

    medium: Stretches
    bag: int
    source: int
    colouring: Colouring | None
    marks: Marks

    @classmethod
    def of(cls, display: Display, dataset: Dataset, sitting: Sitting) -> "_Overlay":
        medium, bag, prediction = medium_of(dataset), sitting.number, display.session.prediction
        assert isinstance(medium, Stretches) and dataset.bags.frames is not None
        found, source = (
            prediction and prediction.findings,
            dataset.bags.frames[dataset.bags.offsets[bag]],
        )
        if found and found.offsets[bag] < found.offsets[bag + 1]:
            source = found.frames[found.offsets[bag]]
        colouring = display.painted() if display.layer == "labels" else display.over_images()
        alone = sitting.outlines_only and found is not None
        outlined = display.outlined(bag, int(source), "outlines" if alone else None)
        if not alone and not display.opacity:
            return cls(medium, bag, int(source), None, [])
        replaced = outlined is not None and outlined.alone
        return cls(medium, bag, int(source), None if replaced else colouring, _marks(outlined))

    def track(self) -> Track:
        return next(t for t in Track.each(self.medium, self.bag) if t.source == self.source)

    def tints(self, track: Track, edges: Array) -> Array | None:
        if self.colouring is None:
            return None
        washes = np.pad(self.colouring.wash(track.rows), ((0, 1), (0, 0)))
        return np.asarray(washes[strongest(track, washes[:, 3], edges)])


class CurvePortraits(Portraits):
    """Draws a recording, or a stretch of it, as a small curve for cards and lists."""

    def job(self, sitting: Sitting) -> Job:
        if sitting.subject == "bag":
            overlay = _Overlay.of(self.display, self.dataset, sitting)
            return partial(_curves, overlay, sitting, theme.current())
        bags = self.dataset.bags
        assert bags.boxes is not None and bags.frames is not None
        start, _, length, _ = bags.boxes[sitting.number].tolist()
        marks: Marks = [(start, start + length, BACKGROUND)]
        return self._part(int(bags.frames[sitting.number]), start, length, marks, sitting.side)

    def close_up(self, finding: Finding, outlined: Outlined | None, side: int) -> Job:
        start, _, length, _ = finding.box
        return self._part(finding.frame, start, length, _marks(outlined), 2 * side)

    def _part(self, source: int, start: float, length: float, marks: Marks, side: int) -> Job:
        span = around(self.dataset.sources[source], start, length, _SURROUNDINGS)
        medium = medium_of(self.dataset)
        return partial(unkept, _part, medium, source, span, marks, side, theme.current())


class PagePortraits(Portraits):
    """Lines stand for the text, which is too small to read. Passages are quoted beside them."""

    def job(self, sitting: Sitting) -> Job:
        overlay = _Overlay.of(self.display, self.dataset, sitting)
        return partial(unkept, _page, overlay, sitting.side, theme.current())


def _marks(outlined: Outlined | None) -> Marks:
    pairs = zip(outlined.findings, outlined.colours, strict=True) if outlined else ()
    boxes = ((one.pieces[0].tolist(), colour) for one, colour in pairs)
    return [(start, start + length, colour) for (start, _, length, _), colour in boxes]


def _shape(side: int) -> tuple[int, int]:
    return side if side <= _SQUARE else round(0.72 * side), side


def _curves(
    overlay: _Overlay, sitting: Sitting, look: theme.Theme
) -> tuple[Array, tuple[int, Sketch]]:
    assert isinstance(overlay.medium, Recordings)
    track, (source, sketch) = overlay.track(), sitting.kept or (-1, None)
    if sketch is None or source != overlay.source:
        span = float(track.starts[0]), float(track.ends[-1])
        sketch = Sketch.of(overlay.medium, overlay.source, span, _shape(sitting.side))
    tints = overlay.tints(track, sketch.edges)
    return sketch.coloured(look.raised, look.text, tints, overlay.marks), (overlay.source, sketch)


def _part(
    medium: Recordings,
    source: int,
    span: tuple[float, float],
    marks: Marks,
    side: int,
    look: theme.Theme,
) -> Array:
    sketch = Sketch.of(medium, source, span, _shape(side))
    return sketch.coloured(look.raised, look.text, marks=marks)


def _page(overlay: _Overlay, side: int, look: theme.Theme) -> Array:
    """All of the text on a few lines, of which a short text takes fewer."""
    (height, width), track, margin = _shape(side), overlay.track(), side // 12
    across, pitch = width - 2 * margin, (height - 2 * margin) // _LINES
    start, end = float(track.starts[0]), float(track.ends[-1])
    used = int(np.clip((end - start) / 60, 1, _LINES) * across)
    edges = np.linspace(start, end, used + 1)
    text = np.tile(solid([look.raised])[:, :3], (1, _LINES * across, 1))
    text[0, :used] = solid(["#596070" if look.dark else "#c4c9d3"])[0, :3]
    if (tints := overlay.tints(track, edges)) is not None:
        text[:, :used] = blend(text[:, :used], tints[None], 1)
    for first, last, colour in overlay.marks:
        left, right = np.searchsorted(edges[:-1], (first, last))
        text[0, left : max(right, left + 2)] = solid([colour])[0, :3]
    page = np.tile(solid([look.raised])[:, :3], (height, width, 1))
    for number, line in enumerate(text.reshape(_LINES, across, 3)):
        top = margin + number * pitch
        page[top : top + max(round(0.6 * pitch), 1), margin : margin + across] = line
    return page
