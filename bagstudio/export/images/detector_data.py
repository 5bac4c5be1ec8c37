"""Findings as a data set for an object detector: COCO with outlines, or YOLO with boxes."""

import json
import shutil
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from bagstudio.core.answers import Answer, answer_to
from bagstudio.core.arrays import components
from bagstudio.core.dataset import Source
from bagstudio.core.findings import Finding
from bagstudio.core.folds import assign_folds
from bagstudio.core.progress import report
from bagstudio.export.destination import Destination
from bagstudio.export.images.overlays import pixels_of, save_png
from bagstudio.export.results import Results
from bagstudio.media.images.findings.tracing import polygons
from bagstudio.media.unreadable import existing_path

#: One image in this many is for validation.
_PARTS = 5
_PLAIN_SUFFIXES = (".jpg", ".jpeg", ".png")


def write_coco(results: Results, destination: Destination) -> None:
    """Write coco/annotations.json, and the images that it names in coco/images."""
    found = _by_image(results)
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    ids = {code: number for number, code in enumerate(_object_codes(results), 1)}
    for done, image in enumerate(found):
        report("Writing COCO", done, len(found))
        ref = results.dataset.sources[image]
        stem = destination.name_for("coco/images", ref.name, "")
        name = _write_picture(results, image, stem, destination).removeprefix("coco/images/")
        entry = {"id": len(images) + 1, "file_name": name, "width": ref.width, "height": ref.height}
        images.append(entry)
        for finding in found[image]:
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": entry["id"],
                    "category_id": ids[finding.code],
                    "bbox": finding.box,
                    "area": finding.size,
                    "segmentation": _segmentation(finding, ref),
                    "iscrowd": 0,
                    "score": round(finding.p, 6),
                }
            )
    names = results.prediction.classes
    document = {
        "info": {"description": "Findings that a bagstudio model predicted"},
        "licenses": [],
        "categories": [{"id": n, "name": names[c], "supercategory": ""} for c, n in ids.items()],
        "images": images,
        "annotations": annotations,
    }
    with destination.file("coco/annotations.json") as path:
        path.write_text(json.dumps(document, separators=(",", ":")), encoding="utf-8")


def write_yolo(results: Results, destination: Destination) -> None:
    """Write yolo/ as Ultralytics reads it: data.yaml, and images and labels in train and val."""
    import yaml

    found, refs = _by_image(results), results.dataset.sources
    ids = {code: number for number, code in enumerate(_object_codes(results))}
    held_out = _validation_images(results, found)
    for done, image in enumerate(found):
        report("Writing YOLO", done, len(found))
        ref, split = refs[image], "val" if image in held_out else "train"
        # Ultralytics finds the labels by replacing the last folder that is named images.
        flat = "_".join(part for part in PurePosixPath(ref.name).parts if part != "images")
        stem = destination.name_for("yolo", flat, "").removeprefix("yolo/")
        _write_picture(results, image, f"yolo/images/{split}/{stem}", destination)
        lines = (f"{ids[finding.code]} {_shares(finding, ref)}\n" for finding in found[image])
        with destination.file(f"yolo/labels/{split}/{stem}.txt") as path:
            path.write_text("".join(lines), encoding="utf-8")
    document = {
        "train": "images/train",
        "val": "images/val" if held_out else "images/train",
        "names": {number: results.prediction.classes[code] for code, number in ids.items()},
    }
    with destination.file("yolo/data.yaml") as path:
        path.write_text(yaml.safe_dump(document, allow_unicode=True, sort_keys=False), "utf-8")


def _object_codes(results: Results) -> list[int]:
    return [int(code) for code in results.prediction.foreground_codes]


def _by_image(results: Results) -> dict[int, list[Finding]]:
    """Each image's findings, without those that the user dismissed.

    A bag that is labelled as faulty and has none is left out, or it would be taught as a good one.
    """
    dataset, findings = results.dataset, results.prediction.findings
    assert findings is not None
    found: dict[int, list[Finding]] = {}
    for bag in range(len(dataset)):
        kept = [f for f in findings.of_bag(bag) if answer_to(dataset, bag, f) != Answer.DISMISSED]
        if kept or set(dataset.labels.weights(bag)) <= {results.prediction.background}:
            for image in dataset.sources_of(bag):
                found.setdefault(image, []).extend(one for one in kept if one.frame == image)
    return found


def _validation_images(results: Results, found: dict[int, list[Finding]]) -> set[int]:
    """A fifth of the images, balanced by class, that share no bag or group with the rest."""
    bags, count = results.dataset.bags, len(results.dataset.sources)
    assert bags.frames is not None
    starts = np.flatnonzero(np.diff(bags.frames, prepend=-1) | np.diff(bags.bag_of, prepend=-1))
    frames, groups = bags.frames[starts], bags.fold_groups[bags.bag_of[starts]]
    joined = components(np.column_stack([frames, count + groups]), count + groups.max() + 1)
    images = np.array(list(found), int)
    if len(images) < 2:
        return set()
    kinds = np.array([found[image][0].code if found[image] else -1 for image in images.tolist()])
    folds = assign_folds(kinds, joined[images], _PARTS)
    return set(images[folds == folds.max()].tolist()) if folds.any() else set()


def _shares(finding: Finding, ref: Source) -> str:
    """The centre and the size of a finding's box, as shares of the image."""
    x, y, width, height = np.divide(finding.box, (ref.width, ref.height) * 2)
    return " ".join(f"{share:.8f}" for share in (x + width / 2, y + height / 2, width, height))


def _segmentation(finding: Finding, ref: Source) -> Any:
    """Polygons, which most tools expect. They cannot have holes, for which COCO has run lengths."""
    parts = polygons(finding)
    if all(len(rings) == 1 for rings in parts):
        return [rings[0][:-1].ravel().tolist() for rings in parts]
    x, y, width, height = finding.pieces.astype(np.int64).T
    piece = np.repeat(np.arange(len(x)), width)
    columns = np.arange(len(piece)) + (x - width.cumsum() + width)[piece]
    starts = columns * ref.height + y[piece]
    # Where one run ends and the next begins, the two are one.
    edges = np.setxor1d(starts, starts + height[piece])
    counts = np.diff(edges, prepend=0, append=ref.width * ref.height)
    return {"size": [ref.height, ref.width], "counts": _packed(np.trim_zeros(counts, "b").tolist())}


def _packed(runs: list[int]) -> str:
    """Run lengths as the text that ``formats.annotations.coco`` describes."""
    letters = []
    for at, run in enumerate(runs):
        value, more = run - (runs[at - 2] if at > 2 else 0), True
        while more:
            bits, value = value & 31, value >> 5
            more = value != (-1 if bits & 16 else 0)
            letters.append(chr(ord("0") + bits + 32 * more))
    return "".join(letters)


def _write_picture(results: Results, image: int, stem: str, destination: Destination) -> str:
    """Copy an image, or save it as PNG where a detector might see it otherwise. Gives its name.

    A slide is too large for a detector, and is only named.
    """
    ref = results.dataset.sources[image]
    suffix = ref.path.suffix if ref.path else ""
    if ref.path is None or ref.slide:
        return stem + suffix
    source = existing_path(ref)
    plain = suffix.lower() in _PLAIN_SUFFIXES and not ref.page
    if plain:
        with Image.open(source) as picture:
            upright = Image.Image.getexif(picture).get(ExifTags.Base.Orientation, 1) == 1
            plain = upright and picture.mode in ("L", "RGB")
    name = stem + (suffix if plain else ".png")
    with destination.file(name) as path:
        if plain:
            shutil.copyfile(source, path)
        else:
            save_png(Image.fromarray(pixels_of(results, image, None)), path)
    return name
