"""Predictions as GeoJSON for QuPath: an outline of each finding, and each instance's values."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from bagstudio.core.answers import answer_to
from bagstudio.core.arrays import Array
from bagstudio.core.progress import checkpoint
from bagstudio.export.destination import Destination
from bagstudio.export.images.overlays import each_image
from bagstudio.export.results import Results
from bagstudio.export.tables import Table, finding_table
from bagstudio.media.images.findings.tracing import polygons
from bagstudio.media.images.io.headers import planes_of
from bagstudio.media.images.io.slides import bounds_offset
from bagstudio.media.images.overlay.geometry import Layout
from bagstudio.media.shading import solid

# QuPath's titles for the columns of findings.csv.
_MEASUREMENTS = {
    "finding": "Finding",
    "p": "Probability",
    "area_px": "Area px^2",
    "length_px": "Length px",
    "area_mm2": "Area mm^2",
    "length_mm": "Length mm",
}
_BATCH = 32
Feature = dict[str, Any]


def write_geojson(results: Results, destination: Destination) -> None:
    """One FeatureCollection per image, in full-resolution pixels from the slide's bounds."""
    table, findings = finding_table(results), results.prediction.findings
    assert table is not None and findings is not None
    for image, _ in each_image(results, "Writing GeoJSON"):
        layout = Layout.of(results.dataset, image)
        origin = np.array(bounds_offset(layout.ref), float)
        own = np.flatnonzero(findings.frames == image).tolist()
        annotations = (_annotation(results, table, at, origin) for at in own)
        z, t = planes_of(layout.ref)[layout.ref.page] if layout.ref.page else (0, 0)
        with destination.file(destination.name_for("geojson", layout.ref.name, ".geojson")) as path:
            _write_collection(path, chain(annotations, _instances(results, layout, origin)), z, t)


def _write_collection(path: Path, features: Iterator[Feature], z: int, t: int) -> None:
    """Write the features of one plane a few at a time, as a slide has hundreds of thousands."""
    encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
    with path.open("w", encoding="utf-8") as file:
        file.write('{"type":"FeatureCollection","features":[')
        comma = ""
        while batch := list(islice(features, _BATCH)):
            checkpoint()
            for feature in batch if z or t else ():
                feature["geometry"]["plane"] = {"c": -1, "z": z, "t": t}
            file.write(comma + encode(batch)[1:-1])
            comma = ","
        file.write("]}")


def _annotation(results: Results, table: Table, at: int, origin: Array) -> Feature:
    """The finding in a row of ``finding_table``, with the same name and figures as there."""
    findings = results.prediction.findings
    assert findings is not None
    finding = findings[at]
    parts = [[(ring - origin).round(2).tolist() for ring in rings] for rings in polygons(finding)]
    share = finding.size / findings.totals[findings.bags[at]]
    figures = {title: table[name] for name, title in _MEASUREMENTS.items() if name in table}
    values = {
        title: cells[at].item() for title, cells in figures.items() if isinstance(cells, np.ndarray)
    }
    measurements = {title: value for title, value in values.items() if value == value}
    measurements |= {"Instances": len(finding.members), "Share of area %": round(100 * share, 4)}
    geometry = {"type": "MultiPolygon", "coordinates": parts}
    feature = _feature(geometry, "annotation", _class(results, finding.code), measurements)
    answer = answer_to(results.dataset, int(findings.bags[at]), finding).value
    feature["properties"]["name"] = f"Finding {measurements['Finding']} {answer}".strip()
    return feature


def _instances(results: Results, layout: Layout, origin: Array) -> Iterator[Feature]:
    prediction = results.prediction
    assert prediction.instance_codes is not None and prediction.instance_values is not None
    names = [f"{prediction.instance_output.capitalize()}: {name}" for name in prediction.classes]
    classes = [_class(results, code) for code in range(len(names))]
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])
    rings = layout.boxes[:, None, :2] + corners * layout.boxes[:, None, 2:] - origin
    kind = "detection" if layout.dots or layout.regions is not None else "tile"
    values = prediction.instance_values[layout.rows].astype(float).round(4)
    codes = prediction.instance_codes[layout.rows]
    for ring, code, row in zip(rings.round(2), codes, values, strict=True):
        geometry = {"type": "Polygon", "coordinates": [ring.tolist()]}
        yield _feature(geometry, kind, classes[code], dict(zip(names, row.tolist(), strict=True)))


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
