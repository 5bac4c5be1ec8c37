"""What a stored model or project says, as JSON. scripts/make_fixtures.py records it, tests compare.

When a name in the package changes, change it here. The keys stay, as the fixtures hold them.
"""

import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

import bagstudio
from bagstudio.core.quantities import Grade
from bagstudio.media.images.options import image_options
from bagstudio.workflow.live import result_cache

FORMATS = sorted((Path(__file__).parent / "fixtures").glob("format-*"))
VIEWS = ("bag", "curve", "exports", "live", "look", "miss", "no background", "tab")


def recorded(folder, kind):
    """The records of a format's "models" or "projects", by name."""
    return json.loads((folder / f"{kind}.json").read_text(encoding="utf-8"))


def plain(value):
    """As JSON types, with None for NaN."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, Grade):
        return plain(asdict(value))
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return None if np.isnan(value) else round(value, 5)
    return value


def assert_same(found, expected, tolerance=2e-4, where=""):
    """A later version may say more than was recorded, but nothing else."""
    if isinstance(expected, dict):
        for key, item in expected.items():
            assert key in found, f"{where}/{key} is gone"
            # This sentence is not stored. It is worded afresh from scores that are compared.
            if f"{where}/{key}" != "/evaluation/headline":
                assert_same(found[key], item, tolerance, f"{where}/{key}")
    elif isinstance(expected, list):
        assert isinstance(found, list) and len(found) == len(expected), where
        for number, pair in enumerate(zip(found, expected, strict=True)):
            assert_same(*pair, tolerance, f"{where}/{number}")
    elif isinstance(expected, float) and found is not None:
        assert abs(found - expected) <= tolerance, f"{where} is {found}, and was {expected}"
    else:
        assert found == expected, f"{where} is {found!r}, and was {expected!r}"


def pixels_or_rows(model, folder, record):
    """A record's data, read as a user would."""
    files = {option: folder / name for option, name in record["files"].items()}
    return bagstudio.read_for(model, folder / record["data"], **files)


def data_for(model, folder, record):
    """The same, but with the stored features in place of an encoder that needs weights."""
    if "features" not in record:
        return pixels_or_rows(model, folder, record)
    data = bagstudio.read(
        folder / record["data"], encoder="basic", tile=image_options(model.recipe).tile
    )
    bags = replace(data.bags, values=np.load(folder / record["features"]).astype(np.float32))
    return replace(data, bags=bags, columns=model.columns, recipe=model.recipe)


def of_model(model):
    return plain(
        {
            "describe": model.describe(),
            "classes": model.classes,
            "background": model.background,
            "recipe": model.recipe.given(),
            "settings": asdict(model.settings),
            "thresholds": asdict(model.thresholds),
            "held_out": model.held_out,
        }
    )


def of_prediction(prediction):
    estimates, findings = prediction.estimates, prediction.findings
    return plain(
        {
            "bag_proba": prediction.bag_proba,
            "bag_predictions": prediction.bag_predictions,
            "instance_values": prediction.instance_values,
            "instance_output": prediction.instance_output,
            "assigned": prediction.assigned,
            "unusual": prediction.unusual,
            "status": prediction.status,
            "sets": prediction.sets,
            "share_intervals": prediction.share_intervals,
            "estimates": estimates and [estimates.value, estimates.low, estimates.high],
            "finding_bags": None if findings is None else findings.bags,
        }
    )


def of_project(project):
    """Paths are given from the project's folder, where they must be found after a move."""

    def near(path):
        inside = isinstance(path, str | Path) and Path(path).is_relative_to(project.path.parent)
        return Path(path).relative_to(project.path.parent).as_posix() if inside else path

    data = project.dataset()
    bags, recipe = data.bags, data.recipe.given()
    # These files are not read again, so their options keep the path at which they were read.
    for option in recipe.keys() & {"labels", "links"}:
        recipe[option] = (
            Path(recipe[option]).as_posix().split(f"/projects/{project.path.stem}/")[-1]
        )
    return plain(
        {
            "revision": project.revision,
            "classes": data.classes,
            "background": data.background,
            "colours": dict(project.colours),
            "bag_names": data.bag_names,
            "bag_labels": [data.labels.bag_label(bag) for bag in range(len(data))],
            "instance_labels": data.labels.instances,
            "instance_names": data.instance_names,
            "truth": data.truth,
            "rows": data.rows,
            "offsets": bags.offsets,
            "groups": bags.groups,
            "group_names": data.group_names,
            "group_source": data.group_source,
            "boxes": bags.boxes,
            "frames": bags.frames,
            "links": bags.links,
            "link_weights": bags.link_weights,
            "ordered": bags.ordered,
            "columns": [(column.name, column.kind, column.values) for column in data.columns],
            "values": None if data.sources else bags.X,
            "extras": dict(data.extras),
            "bag_extras": dict(data.bag_extras),
            "notes": data.notes,
            "recipe": {option: near(value) for option, value in recipe.items()},
            "inputs": [near(path) for path in data.inputs],
            "images": [(i.name, near(i.path), i.width, i.height, i.digest) for i in data.sources],
            "medium": data.medium,
            "sources": [(s.page, s.origin, s.step, s.clock, s.text) for s in data.sources],
            "shapes": [list(map(asdict, project.shapes(n))) for n in range(len(data.sources))],
            "settings": asdict(project.settings),
            "thresholds": asdict(project.thresholds),
            "views": {key: project.view(key) for key in VIEWS},
        }
    )


def of_cache(project):
    """What the window shows again on opening, and what the cached model predicts now."""

    def as_text(stamp):
        settings = asdict(stamp.settings)
        assert settings.pop("aggregate") is None
        return json.dumps([stamp.revision, settings], sort_keys=True)

    cached = result_cache.load(project)
    (model, model_stamp), (evaluation, evaluation_stamp) = cached.model, cached.evaluation
    return plain(
        {
            "model": of_model(model),
            "model_stamp": as_text(model_stamp),
            "predicts": of_prediction(bagstudio.predict(model, bagstudio.read(project.path))),
            "prediction": of_prediction(cached.prediction[0]),
            "evaluation": evaluation.summary(),
            "held_out_prediction": of_prediction(evaluation.prediction),
            "evaluation_stamp": as_text(evaluation_stamp),
            "curve": cached.curve,
        }
    )
