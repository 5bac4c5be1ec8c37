"""Every export, by id. An export's module is imported only when it is used."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Literal

from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.export.destination import RESULTS, Destination
from bagstudio.export.results import Results
from bagstudio.media.lookup import medium_of


@dataclass(frozen=True)
class Export:
    """One thing that can be exported, with the files that it makes.

    ``writer`` names a function in this package that takes ``Results`` and a ``Destination``.

    One that ``needs`` places applies only to the media that list it in their ``exports``.
    """

    title: str
    files: str
    writer: str
    needs: Literal["", "places", "scores", "model", "files"] = ""
    where: str = "on images"

    def suits(self, dataset: Dataset) -> bool:
        """Whether data of this medium can ever be exported so."""
        offered = (EXPORTS[name] for name in medium_of(dataset).exports)
        return self.needs != "places" or self in offered

    def obstacle(self, results: Results) -> str:
        """Why this cannot be exported, or nothing."""
        if not self.suits(results.dataset):
            return f"These instances do not lie {self.where}."
        if self.needs == "places" and results.prediction.instance_values is None:
            if estimates := results.prediction.estimates:
                shown = self in (EXPORTS["overlays"], EXPORTS["html"])
                return "" if shown else f"This {estimates.kind} comes without findings."
            return "This method says nothing about instances. Train with auto or joint."
        if self.needs == "files":
            return str(resolve_name("bagstudio.export.sorted_files:obstacle")(results))
        if self.needs == "scores" and results.evaluation is None:
            return "There is no held-out score of this data."
        return "There is no model." if self.needs == "model" and results.model is None else ""


EXPORTS = {
    "model": Export("The model", "model.bagmodel", "registry:_write_model", "model"),
    "csv": Export(
        "Predictions as CSV", "bags.csv, findings.csv, instances.csv", "csv_file:write_predictions"
    ),
    "xlsx": Export("Predictions for Excel", "predictions.xlsx", "excel:write_workbook"),
    "report": Export("A report to read or send", "report.html", "report:write_report"),
    "sorted": Export("The files by verdict", "sorted/", "sorted_files:write_sorted", "files"),
    "overlays": Export(
        "Images with overlay", "overlays/", "images.overlays:write_overlays", "places"
    ),
    "masks": Export("Full-size class masks", "masks/", "images.masks:write_masks", "places"),
    "geojson": Export("Outlines for QuPath", "geojson/", "images.geojson:write_geojson", "places"),
    "coco": Export("Findings as COCO data", "coco/", "images.detector_data:write_coco", "places"),
    "yolo": Export("Findings as YOLO data", "yolo/", "images.detector_data:write_yolo", "places"),
    "audacity": Export(
        "Labels for Audacity", "audacity/", "timed_text:write_audacity", "places", "in recordings"
    ),
    "subtitles": Export(
        "Subtitles", "subtitles/", "timed_text:write_subtitles", "places", "in recordings"
    ),
    "html": Export(
        "Highlighted documents", "html/", "highlighted:write_html", "places", "in documents"
    ),
    "folds": Export("The folds of the score", "folds.csv", "csv_file:write_folds", "scores"),
    "data": Export("The data as tidy CSV", "data.csv", "registry:_write_tidy"),
    "arff": Export("The data for Weka", "data.arff", "registry:_write_arff"),
}


def export_ids(names: Sequence[str]) -> list[str]:
    """Ids from what the user typed, where one name may list several with commas."""
    typed = names if isinstance(names, str) else ",".join(names)
    ids = typed.lower().replace(",", " ").split()
    if unknown := [name for name in ids if name not in EXPORTS]:
        raise InputError(f"There is no export '{unknown[0]}'. Use: {', '.join(EXPORTS)}.")
    return list(dict.fromkeys(ids))


def export(
    results: Results, folder: Path, names: Sequence[str], texts: Mapping[str, str] | None = None
) -> list[Path]:
    """Write the named exports and any further ``texts`` by file name, and list the files."""
    ids = export_ids(names)
    for name in ids:
        if obstacle := EXPORTS[name].obstacle(results):
            raise InputError(f"Cannot export {name}. {obstacle}")
    results = results.handed_over()
    with destination_for(results, folder) as destination:
        for name in ids:
            resolve_name(f"bagstudio.export.{EXPORTS[name].writer}")(results, destination)
        for name, text in (texts or {}).items():
            with destination.file(name) as path:
                path.write_text(text, encoding="utf-8")
    return destination.written


def destination_for(results: Results, folder: Path) -> Destination:
    """Where results go. They displace earlier results, but not the model that they came from."""
    model = results.model
    # Results without a model say nothing against one that lies in the folder.
    own = folder / EXPORTS["model"].files if model is None else model.loaded_from
    return Destination(folder, results.dataset, RESULTS, _identity(results), filter(None, [own]))


def _identity(results: Results) -> str:
    """A digest that two exports share if they show the same predictions of the same data."""
    prediction, labels = results.prediction, results.dataset.labels
    digest = hashlib.sha256(repr((prediction.bag_names, prediction.thresholds)).encode())
    digest.update(repr((prediction.classes, results.dataset.recipe)).encode())
    shown = prediction.bag_proba, prediction.instance_values, prediction.status
    estimated = prediction.estimates.value if prediction.estimates else None
    for values in (*shown, estimated, labels.values, labels.numbers, labels.instances):
        digest.update(b"" if values is None else values.tobytes())
    return digest.hexdigest()


def export_dataset(
    dataset: Dataset, destination: Destination, name: str, *, is_data: bool = False
) -> None:
    """Write the data itself, in the format that the name's suffix says."""
    from bagstudio.export.arff import write_arff
    from bagstudio.export.tidy import write_tidy

    writer = {".csv": write_tidy, ".arff": write_arff}.get(Path(name).suffix.lower())
    if writer is None:
        raise InputError(f"Cannot tell the format of {name}. End the name in .csv or .arff.")
    with destination.file(name, is_data=is_data) as path:
        writer(dataset, path)


def _write_model(results: Results, destination: Destination) -> None:
    assert results.model is not None
    with destination.file("model.bagmodel") as path:
        path.write_bytes(results.model.to_bytes())


def _write_tidy(results: Results, destination: Destination) -> None:
    export_dataset(results.dataset, destination, "data.csv")


def _write_arff(results: Results, destination: Destination) -> None:
    export_dataset(results.dataset, destination, "data.arff")
