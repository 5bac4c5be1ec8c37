"""Write models and projects in the present formats: python scripts/make_fixtures.py FOLDER

Run it once for each new format, into a new folder tests/stored/fixtures/format-N. The files of a
released format are never made again: they show that later versions still open them.

All data is generated. The pretrained encoders' weights are downloaded if they are not at hand. The
script fails if a method or a stored part is in no fixture.
"""

import json
import os
import shutil
import sys
import tempfile
from dataclasses import asdict
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors.numpy import load

import bagstudio
from bagstudio.core.thresholds import Thresholds
from bagstudio.learn.registry import METHOD_IDS, learner_class, list_methods
from bagstudio.learn.stored import PARTS
from bagstudio.media.encoding.onnx_graph import OnnxGraph
from bagstudio.project import Project

sys.path.append(str(Path(__file__).parents[1]))
from scripts.fixture_inputs import (
    MEDIA,
    QUANTITIES,
    link_rows,
    table_rows,
    write_csv,
    write_files,
    write_photos,
    write_smears,
)
from scripts.fixture_projects import PROJECTS, SMALL, packed_images, packed_table
from scripts.make_tables import schemas
from tests.stored import facts

DATA = "data-for-models"
# The kind of table that suits an assumption, where it is not "witness".
TABLES = {
    "independent": "instances",
    "neighbours": "ordered",
    "all-same": "same",
    "each-once": "once",
    "fraction": "fraction",
    "proportions": "shares",
}
# The choices of these parameters stand for the same choices in other methods.
EVERY_CHOICE = {
    ("supervised", "base"),
    ("statistics", "base"),
    ("vote", "combiner"),
    ("inherit", "combiner"),
    ("bag-knn", "distance"),
    ("two-level", "rules"),
}


def write_records(path, records):
    lines = (f"{json.dumps(k)}:{json.dumps(v, separators=(',', ':'))}" for k, v in records.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def traits(node, owner=""):
    """The methods and parts in a stored description, and the form that each field of them takes."""
    match node:
        case {"method": str(name), "fitted": fields} | {"part": str(name), "fields": fields}:
            yield from (name, f"{owner}={name}")
            for field, value in fields["dict"].items():
                yield from traits(value, f"{name}.{field}")
        case {"dict": items}:
            yield from (f"{owner}={key}" for key in items if owner == "auto-bags.weights_")
            yield from traits(list(items.values()), owner)
        case {"tuple": items} | [*items]:
            yield f"{owner}={'some' if items else 'empty'}"
            for item in items:
                yield from traits(item, owner)
        case None | bool():
            yield f"{owner}={node}"
        case str() if not owner.endswith((".names", ".levels", ".bag_names")):
            yield f"{owner}={''.join(sign for sign in node if not sign.isdigit())}"
        case _:
            yield f"{owner}={type(node).__name__}"


def stored_traits(data, name="bagstudio"):
    description = json.loads(load(data)[name].tobytes())
    return set(traits(description.get("parts", description)))


class Models:
    """Trains models on data in ``work``, and writes them to ``folder`` with data to predict."""

    def __init__(self, work, folder):
        self.work, self.folder, self.records, self.seen = work, folder, {}, set()
        (folder / "models").mkdir()
        (folder / DATA).mkdir()

    def keep(self, name, model, record):
        path = self.folder / "models" / f"{name}.bagmodel"
        model.save(path)
        prediction = model.predict(facts.pixels_or_rows(model, self.folder, record))
        record |= {"model": facts.of_model(model), "prediction": facts.of_prediction(prediction)}
        self.records[name] = record
        self.seen |= stored_traits(path.read_bytes())

    def on_table(self, name, kind, classes=2, pattern="plain", count=12, if_new=False, **choices):
        """With ``if_new``, a model is kept only if it stores something that no earlier one does."""
        stem, seed = f"{kind}-{classes}-{pattern}-{count}", choices.get("seed", 0)
        stem += f"-{seed}" if seed else ""
        rows = table_rows(kind, classes, pattern, count, seed)
        write_csv(self.work / "train.csv", rows)
        options = {"order": "step"} if kind == "ordered" else {}
        if kind == "words":
            options = {"category": "shade", "text": "remark"}
        if kind in QUANTITIES:
            options = {"label_kind": kind}
        if kind == "linked":
            options = {"links": self.work / "links.csv"}
            write_csv(options["links"], link_rows(rows))
        thresholds = choices.pop("thresholds", Thresholds())
        model = bagstudio.train(self.work / "train.csv", **options, **choices)
        if if_new and stored_traits(model.to_bytes()) <= self.seen:
            return
        # Two bags that it was trained on, four new ones, and one that is far from all.
        new = table_rows(kind, classes, pattern, 7, seed + 100)
        new = [row for row in rows if row["bag"] < "b02"] + [r for r in new if r["bag"] >= "b02"]
        new = [row | {"u": 40, "v": -40} if row["bag"] == "b06" else row for row in new]
        record = {"data": f"{DATA}/{stem}.csv", "files": {}}
        write_csv(self.folder / record["data"], new)
        if kind == "linked":
            record["files"]["links"] = f"{DATA}/{stem}-links.csv"
            write_csv(self.folder / record["files"]["links"], link_rows(new))
        self.keep(name, model.with_thresholds(thresholds), record)

    def on_photos(self, name, source, pretrained=False, files=None, **choices):
        model = bagstudio.train(self.work / source, **{"encoder": "basic", "tile": 16} | choices)
        record = {"data": f"{DATA}/photos", "files": files or {}}
        if pretrained:
            record["features"] = f"{DATA}/{name}.npy"
            features = facts.pixels_or_rows(model, self.folder, record).bags.X
            np.save(self.folder / record["features"], features.astype(np.float16))
        self.keep(name, model, record)


def every_method(models):
    """Each with its defaults, then with whatever else makes it store something new."""
    for info in list_methods():
        if info.id == "auto":
            continue
        scenario, assumption = info.scenarios[0], info.serves[info.scenarios[0]][0]
        kind = "tagged" if (scenario, assumption) == ("SI-MI", "all-same") else None
        kind = kind or TABLES.get(assumption, "witness")
        asked = {"scenario": scenario, "assumption": assumption, "method": info.id}
        pattern = "weak" if assumption == "neighbours" else "plain"
        models.on_table(info.id, kind, pattern=pattern, **asked)
        models.on_table(f"{info.id}-three", kind, 3, if_new=True, **asked)
        if "set" in info.labels:
            models.on_table(f"{info.id}-sets", "sets", 3, if_new=True, **asked)
        for key, declared in learner_class(info.id)().parameters().items():
            for choice in declared.choices:
                if choice != declared.default and key != "assumption":
                    optional = (info.id, key) not in EVERY_CHOICE
                    name, params = f"{info.id}-{choice}", {key: choice}
                    models.on_table(name, kind, if_new=optional, params=params, **asked)
    for assumption in ("fraction", "all-same", "proportions"):
        asked = {"scenario": "MI-SI", "assumption": assumption, "method": "joint"}
        models.on_table(f"joint-{assumption}", TABLES[assumption], **asked)
    asked = {"scenario": "MI-SI", "assumption": "at-least-one", "method": "joint"}
    models.on_table("joint-painted", "instances", **asked)
    models.on_table("joint-hidden", "witness", method="joint", params={"hidden": 4}, seed=3)
    for method in ("batch", "ica", "mrf", "crf"):
        models.on_table(f"{method}-links", "linked", pattern="weak", method=method)
        models.on_table(f"{method}-few", "ordered", count=2, if_new=True, method=method)


def every_auto(models):
    for scenario, assumptions in learner_class("auto").info.serves.items():
        for assumption, classes in product(assumptions, (2, 3)):
            kind = TABLES.get(assumption, "witness")
            kind = "tagged" if (scenario, kind) == ("SI-MI", "same") else kind
            name = f"auto-{scenario.lower()}-{assumption}-{classes}"
            models.on_table(name, kind, classes, scenario=scenario, assumption=assumption)
    for scenario in ("MI-SI", "MI-MI"):
        models.on_table(f"auto-{scenario.lower()}-sets", "sets", 3, count=20, scenario=scenario)
    models.on_table("auto-mixed-labels", "mixed", 3, count=20, scenario="MI-SI")
    for kind in ("linked", "ordered"):
        asked = {"scenario": "SI-SI", "assumption": "neighbours"}
        models.on_table(f"auto-{kind}", kind, 2, "weak", 48, **asked)
    models.on_table("auto-no-neighbours", "instances", scenario="SI-SI", assumption="neighbours")
    models.on_table("auto-few-labels", "once", count=1, scenario="SI-SI")
    for scenario, assumption in (("MI-SI", "all-same"), ("MI-MI", "none")):
        name = f"auto-{scenario.lower()}-no-background"
        models.on_table(name, "kinds", 3, scenario=scenario, assumption=assumption)
    # Too few bags for any but a linear scorer, which fails here and is left out.
    for seed in range(4):
        asked = {"scenario": "MI-MI", "assumption": "none", "seed": seed, "if_new": True}
        models.on_table(f"auto-mi-mi-checks-{seed}", "same", 2, "checks", 14, **asked)
    thresholds = Thresholds(bag=0.3, instance=0.7)
    models.on_table(
        "auto-words-held-out", "words", scenario="MI-SI", folds=3, thresholds=thresholds
    )
    # Which members auto keeps depends on the data, so it is shown many kinds.
    patterns = ("ring", "checks", "stripes", "either", "weak", "tails", "noise")
    for pattern, (scenario, kind, count) in product(
        patterns,
        [
            ("SI-SI", "instances", 24),
            ("MI-SI", "witness", 32),
            ("MI-MI", "witness", 16),
            ("MI-MI", "fraction", 16),
            ("MI-MI", "same", 16),
        ],
    ):
        name = f"auto-{scenario.lower()}-{kind}-{pattern}"
        models.on_table(name, kind, 2, pattern, count, if_new=True, scenario=scenario)


def every_quantity(models):
    for kind in QUANTITIES:
        models.on_table(f"auto-{kind}", kind, count=20)
    for aggregate in ("mean", "sum", "max", "none"):
        models.on_table(f"number-{aggregate}", "number", count=20, aggregate=aggregate)
    for method, pattern in product(
        ("auto", "joint", "statistics", "set-kernel"), ("ring", "tails")
    ):
        name = f"number-{method}-{pattern}"
        models.on_table(name, "number", 2, pattern, 40, if_new=True, method=method)
    write_smears(models.work / "sparse", [0, 1, 2, 3] * 6, 16)
    write_smears(models.work / "crowded", range(30, 126, 6), 4)
    for name in ("sparse", "crowded"):
        models.on_photos(f"count-{name}", name, label_kind="count")


def every_encoder(models):
    write_photos(models.work / "many", 20, 1)
    write_photos(models.work / "few", 6, 2)
    write_photos(models.folder / DATA / "photos", 2, 3)
    models.on_photos("basic-tiles", "few", scenario="MI-SI")
    models.on_photos("basic-tiles-fraction", "few", scenario="MI-SI", assumption="fraction")
    models.on_photos("basic-tiles-all-same", "few", scenario="MI-SI", assumption="all-same")
    models.on_photos("basic-tiles-bags", "few", scenario="MI-MI", assumption="at-least-one")
    models.on_photos("basic-tiles-broad", "many", scenario="MI-SI", tile=8)
    sizes = {"mm_per_pixel": 0.5, "min_size": 2, "region": models.work / "region.png"}
    Image.fromarray(np.tile(np.arange(48) < 40, (32, 1))).save(sizes["region"])
    models.on_photos("basic-tiles-inspection", "few", scenario="MI-SI", **sizes)
    write_csv(
        models.work / "good.csv",
        [{"image": f"p1-{n:02}.png", "label": "good"} for n in range(0, 20, 2)],
    )
    models.on_photos("basic-tiles-good-only", "many", labels=models.work / "good.csv")
    models.on_photos("basic-superpixels", "few", scenario="MI-SI", instances="superpixels")
    models.on_photos("basic-whole", "few", method="statistics", tile="whole")
    small = {"scenario": "MI-SI", "method": "joint", "pretrained": True}
    models.on_photos("resnet18", "few", encoder="resnet18", **small)
    for precision in ("int8", "float32"):
        name = f"dinov2-small-{precision}"
        models.on_photos(name, "few", encoder="dinov2-small", precision=precision, **small)
    models.on_photos("dinov2-registers", "few", encoder="dinov2-registers", pretrained=True)
    graph, own = OnnxGraph(), f"{DATA}/own.onnx"
    filters = np.random.default_rng(0).normal(0, 0.1, (4, 3, 8, 8)).astype(np.float32)
    output = graph.add("Conv", "pixels", filters, strides=[8, 8])
    graph.save(models.folder / own, {"pixels": [1, 3, "height", "width"]}, output, 4)
    encoder, files = str(models.folder / own), {"weights": own}
    models.on_photos("own-onnx", "few", files=files, scenario="MI-SI", encoder=encoder)


def every_medium(models):
    for medium in MEDIA:
        options = write_files(models.work / medium, medium, 6, 1)
        write_files(models.folder / DATA / medium, medium, 2, 2)
        model = bagstudio.train(models.work / medium, **asdict(SMALL), **options)
        models.keep(medium, model, {"data": f"{DATA}/{medium}", "files": {}})


def every_project(folder):
    """Returns the traits of the evaluations that they keep."""
    records, seen = {}, set()
    for name, fill in PROJECTS.items():
        home = folder / "projects" / name
        home.mkdir(parents=True)
        with Project.create(home / f"{name}.bagproj") as project:
            fill(project, home)
            records[name] = {"project": facts.of_project(project), "cache": facts.of_cache(project)}
            seen |= stored_traits(project.cached("evaluation").data.split(b"\n", 1)[1], "result")
    write_records(folder / "projects.json", records)
    return seen


def main(target):
    if target.exists():
        sys.exit(f"{target} exists already. Name a new folder.")
    # Projects and recipes hold absolute paths, so they are made in a place that says nothing and
    # that is gone when the tests run.
    with tempfile.TemporaryDirectory(prefix="fixtures-") as name:
        work = Path(name).resolve()
        os.environ["BAGSTUDIO_CACHE"] = str(work / "cache")
        folder = work / target.name
        folder.mkdir()
        packed_table(work, folder)
        packed_images(work, folder)
        seen = every_project(folder)
        models = Models(work, folder)
        every_encoder(models)
        every_medium(models)
        every_method(models)
        every_auto(models)
        every_quantity(models)
        write_records(folder / "models.json", models.records)
        (folder / "schemas.md").write_text(schemas(), encoding="utf-8")
        shutil.copytree(folder, target, ignore=shutil.ignore_patterns(".*.lock"))
    if missing := {*PARTS, *METHOD_IDS} - seen - models.seen:
        sys.exit(f"No fixture holds {', '.join(sorted(missing))}. Add data that leads to each.")
    print(f"Wrote {len(models.records)} models, which with the projects hold {len(PARTS)} parts.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
