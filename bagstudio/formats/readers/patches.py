"""Where a slide's patches lie, from the coordinates that CLAM, TRIDENT and STAMP write."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Source
from bagstudio.core.errors import InputError
from bagstudio.formats.roles.places import FARTHEST

_USUAL_SIDE = 256


@dataclass(frozen=True, eq=False)
class Patches:
    """The places of one slide's patches.

    ``boxes`` are x, y, width and height: in pixels at full resolution, or ``in_microns``.

    ``extent`` is the slide's width and height, where the file records them.
    """

    boxes: Array
    in_microns: bool
    extent: tuple[int, int] | None

    def canvas(self, name: str) -> Source | None:
        """A blank stand-in for the slide, if its size or its scale is known."""
        if self.in_microns:
            ends = np.ceil(self.boxes[:, :2] + self.boxes[:, 2:]).max(axis=0, initial=1)
            return Source(name, None, int(ends[0]), int(ends[1]), microns_per_pixel=1.0)
        fits = self.extent is not None and (self.boxes[:, :2] < self.extent).all()
        return Source(name, None, *self.extent) if self.extent and fits else None


def patching_folders(features: Path) -> list[Path]:
    """The folders named ``patches`` in or near a folder of features, the nearest first."""
    tops = (features.resolve(), *features.resolve().parents[:2])
    found = (folder for top in tops for at in ("patches", "*/patches") for folder in top.glob(at))
    return list(dict.fromkeys(found))


def patches_of(path: Path, corners: Any, features: Any, folders: list[Path]) -> Patches:
    """The patches at ``corners``, by the attributes of the two arrays and of their HDF5 file, or
    else by those of the same coordinates in one of the patching ``folders``."""
    points = np.asarray(corners[()], np.float64).reshape(-1, 2)
    if not (abs(points) < FARTHEST).all():
        raise InputError(f"{path} has coordinates that are no positions. Extract it again.")
    holders = (getattr(corners, "file", None), features, corners)
    details = {key: value for one in holders for key, value in getattr(one, "attrs", {}).items()}
    unit = details.get("unit", "um" if "tile_size_um" in details else "px")
    in_microns = (unit.decode() if isinstance(unit, bytes) else str(unit)) in ("um", "µm", "μm")
    if in_microns:
        side = details.get("tile_size_um", details.get("tile_size"))
    else:
        if _stated_side(details) is None:
            details |= _patching_record(path, points, folders)
        side = _stated_side(details)
    side = float(side) if side is not None and 0 < float(side) < FARTHEST else _usual_step(points)
    boxes = np.column_stack([points, np.full_like(points, side)])
    return Patches(boxes, in_microns, _extent(details))


def _stated_side(details: Mapping[str, Any]) -> float | None:
    """A patch's side in pixels at full resolution."""
    if "patch_size_level0" in details:
        return float(details["patch_size_level0"])
    if "patch_size" in details and ("downsample" in details or details.get("patch_level") == 0):
        return float(details["patch_size"] * np.ravel(details.get("downsample", 1))[0])
    return None


def _patching_record(path: Path, points: Array, folders: list[Path]) -> dict[str, Any]:
    """The attributes that patching left. CLAM records the patch size only there, and overlapping
    patches are larger than their step."""
    from bagstudio.formats.readers import hdf5

    for folder in folders:
        for name in (f"{path.stem}.h5", f"{path.stem}_patches.h5"):
            with suppress(InputError), hdf5.opened(folder / name) as arrays:
                if "coords" in arrays and np.array_equal(arrays["coords"][()], points):
                    return dict(arrays["coords"].attrs)
    return {}


def _usual_step(corners: Array) -> float:
    steps = []
    for along, across in (corners.T, corners.T[::-1]):
        order = np.lexsort((along, across))
        steps.append(np.diff(along[order])[np.diff(across[order]) == 0])
    values, counts = np.unique(np.concatenate(steps), return_counts=True)
    return float(values[values > 0][counts[values > 0].argmax()] if values.any() else _USUAL_SIDE)


def _extent(details: Mapping[str, Any]) -> tuple[int, int] | None:
    if "level0_width" in details and "level0_height" in details:
        return int(details["level0_width"]), int(details["level0_height"])
    if "level_dim" in details:
        width, height = np.multiply(details["level_dim"], details.get("downsample", 1))
        return int(width), int(height)
    return None
