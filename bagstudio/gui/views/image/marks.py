"""What is known about an image's instances, drawn so that it cannot be taken for a prediction."""

from dataclasses import dataclass

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.media.shading import look_up, rims, solid


@dataclass(frozen=True)
class Marks:
    """The labels, truth and selection to be drawn on one image.

    Each field has one entry for each instance of the image, as bytes so that marks compare.

    Parameters
    ----------
    labels : int32 positions in ``colours``, or -1.
    truth : int32, -1 for the background; it gets a dashed outline.
    elsewhere : whether an instance belongs to another bag; then all but this bag is dimmed.
    grid : whether to outline every instance.
    hatch : whether to hatch inside the labels' rims, which would hide a separate object.
    light : whether the labels lie beside findings, whose outlines they must not resemble.
    background : the label that gets a rim only, as it may cover all of the picture; or -1.
    """

    colours: tuple[str, ...]
    labels: bytes
    truth: bytes
    elsewhere: bytes
    selected: bytes
    grid: bool
    hatch: bool
    accent: str
    light: bool
    background: int

    @property
    def key(self) -> list[str]:
        """What the marks in use mean."""
        labels, truth, elsewhere, _ = self._arrays
        meanings = {
            f"{'Hatched' if self.hatch else 'Framed'}: your labels": labels >= 0,
            "Dashed: truth": truth >= 0,
            "Dimmed: outside this bag": elsewhere,
        }
        return [meaning for meaning, marked in meanings.items() if marked.any()]

    @property
    def _arrays(self) -> list[Array]:
        codes = [np.frombuffer(part, np.int32) for part in (self.labels, self.truth)]
        return [*codes, *(np.frombuffer(part, bool) for part in (self.elsewhere, self.selected))]

    def paint(self, index: Array, unit: int = 1) -> Array | None:
        """RGBA for the raster of ``Layout.index``, with lines of ``unit`` pixels; None if blank."""
        labels, truth, elsewhere, selected = self._arrays
        if not (self.grid or self.key or selected.any()):
            return None
        fixed = solid(["#ffffff", "#000000", self.accent, "#000000", "#ffffff"])
        table = np.concatenate([fixed, solid(self.colours), solid(self.colours)])
        white, black, accent, dim, faint, first = range(6)
        washed = first + len(self.colours)
        table[dim, 3], table[faint, 3], table[washed:, 3] = 120, 110, 25
        out = np.full(index.shape, -1, np.int16)

        def spread(codes: Array) -> Array:
            return np.asarray(np.append(codes.astype(np.int16), np.int16(-1)).take(index))

        if self.grid:
            # Dark beside light, to show on any picture.
            out[rims(index, unit + 1) >= 0] = faint
            out[rims(index, 1) >= 0] = dim
        if elsewhere.any():
            own = spread(np.where(elsewhere, 1, 0))
            out[own != 0] = dim
            out[rims(own, 2 * unit) == 0] = accent
        codes = spread(labels) if (labels >= 0).any() else None
        if codes is not None and self.light:
            hatched = rims(codes, unit) >= 0
            hatched |= _stripes(index.shape, unit, 12 * unit) & (codes != self.background)
            np.copyto(out, codes + first, where=hatched & (codes >= 0))
        elif codes is not None:
            hatched = rims(codes, 4 * unit) >= 0
            if self.hatch:
                hatched |= _stripes(index.shape, 2 * unit, 10 * unit) & (codes != self.background)
            np.copyto(out, np.where(hatched, codes + first, codes + washed), where=codes >= 0)
            out[rims(codes, unit) >= 0] = white
        if (truth >= 0).any():
            rim = rims(spread(truth), 2 * unit) >= 0
            out[rim] = np.where(_stripes(index.shape, 5 * unit, 10 * unit)[rim], white, black)
        if selected.any():
            chosen = spread(np.where(selected, 0, -1))
            out[rims(chosen, 4 * unit) == 0] = white
            out[rims(chosen, 3 * unit) == 0] = accent
            out[rims(chosen, unit) == 0] = white
        return look_up(table, out)


def _stripes(shape: tuple[int, ...], width: int, period: int) -> Array:
    line = np.arange(sum(shape) - 1) % period < width
    return np.lib.stride_tricks.sliding_window_view(line, shape[1])
