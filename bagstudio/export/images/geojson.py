"""Predictions as GeoJSON for QuPath: an outline of each class, and each instance's values."""

import json
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.export.destination import Destination
from bagstudio.export.images.overlays import each_image
from bagstudio.export.results import Results
from bagstudio.media.images.instances.regions import instance_areas
from bagstudio.media.images.io.headers import planes_of
from bagstudio.media.images.io.slides import bounds_offset
from bagstudio.media.images.overlay.geometry import Layout, Window
from bagstudio.media.images.overlay.render import solid

_MAX_SIDE = 4096
Feature = dict[str, Any]


def write_geojson(results: Results, destination: Destination) -> None:
    """One FeatureCollection per image, in full-resolution pixels from the slide's bounds."""
    areas = instance_areas(results.dataset)
    for image, _ in each_image(results, "Writing GeoJSON"):
        layout = Layout.of(results.dataset, image)
        origin = np.array(bounds_offset(layout.ref), float)
        own = areas[layout.rows]
        features = _annotations(results, layout, origin, own) + _instances(results, layout, origin)
        z, t = planes_of(layout.ref)[layout.ref.page] if layout.ref.page else (0, 0)
        for feature in features if z or t else ():
            feature["geometry"]["plane"] = {"c": -1, "z": z, "t": t}
        collection = {"type": "FeatureCollection", "features": features}
        with destination.file(destination.name_for("geojson", layout.ref.name, ".geojson")) as path:
            path.write_text(json.dumps(collection, separators=(",", ":")), encoding="utf-8")


def _annotations(results: Results, layout: Layout, origin: Array, areas: Array) -> list[Feature]:
    prediction = results.prediction
    assert prediction.instance_codes is not None and prediction.instance_values is not None
    codes, values = prediction.instance_codes[layout.rows], prediction.instance_values[layout.rows]
    if layout.dots:
        return []
    index, xs, ys = _cells(layout)
    raster, features = np.append(codes, -1)[index], []
    for code in np.unique(codes[codes != prediction.background_code]):
        mine = codes == code
        polygons = [
            [_rounded(np.column_stack([xs[ring[:, 1]], ys[ring[:, 0]]]) - origin) for ring in rings]
            for rings in outlines(raster == code)
        ]
        measurements = {
            "Instances": int(mine.sum()),
            "Area px^2": float(areas[mine].sum()),
            "Share of area %": round(100 * float(areas[mine].sum() / areas.sum()), 2),
            f"Mean {prediction.instance_output}": round(float(values[mine, code].mean()), 4),
        }
        geometry = {"type": "MultiPolygon", "coordinates": polygons}
        if polygons:
            features.append(_feature(geometry, "annotation", _class(results, code), measurements))
    return features


def _instances(results: Results, layout: Layout, origin: Array) -> list[Feature]:
    prediction = results.prediction
    assert prediction.instance_codes is not None and prediction.instance_values is not None
    names = [f"{prediction.instance_output.capitalize()}: {name}" for name in prediction.classes]
    classes = [_class(results, code) for code in range(len(names))]
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])
    rings = layout.boxes[:, None, :2] + corners * layout.boxes[:, None, 2:] - origin
    kind = "detection" if layout.dots or layout.regions is not None else "tile"
    values = prediction.instance_values[layout.rows].astype(float).round(4).tolist()
    codes = prediction.instance_codes[layout.rows].tolist()
    return [
        _feature(
            {"type": "Polygon", "coordinates": [ring]},
            kind,
            classes[code],
            dict(zip(names, row, strict=True)),
        )
        for ring, code, row in zip(_rounded(rings), codes, values, strict=True)
    ]


def _cells(layout: Layout) -> tuple[Array, Array, Array]:
    """The instance in each cell of a grid, and the x and y of the grid's lines.

    The lines are the edges of the boxes where those are few, so outlines fall exactly on them.
    """
    low, high = layout.boxes[:, :2], layout.boxes[:, :2] + layout.boxes[:, 2:]
    xs, ys = (np.union1d(low[:, axis], high[:, axis]) for axis in (0, 1))
    if layout.regions is not None or max(len(xs), len(ys)) > _MAX_SIDE:
        window = Window.of(layout.ref, None, _MAX_SIDE)
        xs = np.linspace(0, layout.ref.width, window.shape[1] + 1)
        return layout.index(window), xs, np.linspace(0, layout.ref.height, window.shape[0] + 1)
    index = np.full((len(ys) - 1, len(xs) - 1), -1)
    across, down = (np.searchsorted(v, [low[:, a], high[:, a]]).T for a, v in enumerate([xs, ys]))
    for number, ((left, right), (top, bottom)) in enumerate(zip(across, down, strict=True)):
        index[top:bottom, left:right] = number
    return index, xs, ys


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


def _class(results: Results, code: int) -> dict[str, Any]:
    name = results.prediction.classes[code]
    return {"name": name, "color": solid([results.colour(name)])[0, :3].tolist()}


def _feature(geometry: Any, kind: str, classification: Any, measurements: Any) -> Feature:
    properties = {"objectType": kind, "classification": classification}
    return {
        "type": "Feature",
        "geometry": geometry,
        "properties": {**properties, "measurements": measurements},
    }


def _rounded(points: Array) -> Any:
    return points.round(2).tolist()
