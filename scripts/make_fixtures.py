"""Write models and projects in the present formats: python scripts/make_fixtures.py FOLDER

Run it once for each new format, into a new folder tests/stored/fixtures/format-N. The files of a
released format are never made again: they show that later versions still open them.

All data is generated. The pretrained encoders' weights are downloaded if they are not at hand. The
script fails if a method or a stored part is in no fixture.
"""

import csv
import json
import os
import shutil
import sys
import tempfile
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image
from safetensors.numpy import load

import bagstudio
from bagstudio.core.messages import Message
from bagstudio.core.prediction import Thresholds
from bagstudio.core.settings import Settings
from bagstudio.core.shapes import Shape
from bagstudio.learn.registry import METHOD_IDS, learner_class, list_methods
from bagstudio.learn.stored import PARTS
from bagstudio.media.encoding.onnx_graph import OnnxGraph
from bagstudio.project import Project, edits
from bagstudio.workflow.live import result_cache
from bagstudio.workflow.live.stamp import Stamp

sys.path.append(str(Path(__file__).parents[1]))
from scripts.make_tables import schemas
from tests.stored import facts

SETTINGS = Settings(scenario="MI-SI", assumption="at-least-one")
CLASSES = ("good", "crack", "dent")
QUANTITIES = ("number", "count", "grade")
GRADES = ("low", "moderate", "high")
DATA = "data-for-models"
WORDS = ("smooth even surface", "long thin split", "round shallow hollow")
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


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def write_records(path, records):
    lines = (f"{json.dumps(k)}:{json.dumps(v, separators=(',', ':'))}" for k, v in records.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def bag_codes(kind, bag, classes, size, random):
    """The classes of a bag's instances."""
    own = bag % classes
    if kind in ("same", "ordered", "linked", "tagged", "kinds"):
        return [own] * size
    if kind == "once":
        return random.permutation(classes).tolist()
    if kind == "instances":
        return random.integers(classes, size=size).tolist()
    if kind in QUANTITIES:
        return [1] * (bag % size) + [0] * (size - bag % size)
    if kind in ("sets", "mixed") and bag % 5 == 4:
        return [*range(classes), *[0] * (size - classes)]
    count = {"fraction": size - 1, "shares": 1 + bag % (size - 1)}.get(kind, 1)
    return [own] * count + [0] * (size - count)


def bag_label(kind, bag, codes):
    names = [CLASSES[code] for code in codes]
    if kind == "shares" or (kind == "mixed" and bag % 4 == 1):
        return ";".join(f"{n}: {names.count(n) / len(names):.0%}" for n in sorted({*names}))
    if kind in QUANTITIES:
        count = sum(codes)
        return {"number": 1.37 * count + bag / 50, "count": count, "grade": GRADES[count // 2]}[
            kind
        ]
    if kind == "kinds":
        return ("oak", "elm", "ash")[codes[0]]
    if kind == "mixed" and bag % 8 == 7:
        return ""
    return ";".join(sorted({*names} - {"good"})) or "good"


def point(pattern, code, bag, random):
    """Three features, in which the classes differ in the way that ``pattern`` names."""
    x = random.normal(size=3)
    if pattern == "ring":
        x *= (0.5 + 2 * code) / np.linalg.norm(x) + 0.25 * random.normal()
    elif pattern == "checks":
        x[:2] = random.integers(2, size=2) * 2 + random.normal(0, 0.2, 2)
        x[0] += code
    elif pattern == "stripes":
        x[0] = 2 * random.integers(4) + code + random.normal(0, 0.1)
    elif pattern == "either":
        x[bag // 2 % 2] += 4 * bool(code) * (-1) ** (bag // 4)
    elif code:
        x[code - 1] += {"plain": 4, "weak": 1.3, "tails": 2, "noise": 0}[pattern]
    return np.exp(x) if pattern == "tails" else x


def table_rows(kind, classes, pattern, count, seed, size=5):
    random, rows = np.random.default_rng(seed), []
    for bag in range(count):
        codes = bag_codes(kind, bag, classes, size, random)
        for step, code in enumerate(codes):
            row = {"id": f"r{len(rows)}", "bag": f"b{bag:02}"}
            if kind in ("instances", "ordered", "linked", "once", "tagged"):
                row["instance_label"] = CLASSES[code]
            else:
                row["label"] = bag_label(kind, bag, codes)
            if kind == "mixed":
                row["instance_label"] = CLASSES[code] if bag % 4 == 3 else ""
            if kind == "ordered":
                row["step"] = step
            row |= zip("uvw", point(pattern, code, bag, random).round(2).tolist(), strict=True)
            if kind == "words":
                row["w"] = "" if len(rows) % 11 == 3 else row["w"]
                row["shade"] = random.choice(["dark", "pale", "grün"])
                row["remark"] = f"We saw a {WORDS[code]} near the {random.choice(['rim', 'hub'])}."
            rows.append(row)
    return rows


def link_rows(rows):
    """Each row is linked to the next in its bag, and a bag to a later one of the same class."""
    pairs = [(a, a + 1) for a in range(len(rows) - 1) if rows[a]["bag"] == rows[a + 1]["bag"]]
    pairs += [(a, a + 30) for a in range(0, len(rows) - 30, 5)]
    return [{"from": rows[a]["id"], "to": rows[b]["id"], "weight": 1 + a % 2} for a, b in pairs]


def write_photos(folder, count, seed, size=(48, 32), masks=False):
    """Noisy photos, of which every other has a red spot."""
    random, rows = np.random.default_rng(seed), []
    (folder / "masks" if masks else folder).mkdir(parents=True)
    for number in range(count):
        grey = random.integers(100, 150, (size[1] // 4, size[0] // 4, 1), np.uint8)
        pixels, name = grey.repeat(4, 0).repeat(4, 1).repeat(3, 2), f"p{seed}-{number:02}.png"
        spot = np.zeros(pixels.shape[:2], bool)
        x, y = (16 * random.integers(side // 16) for side in size)
        spot[y + 2 : y + 14, x + 2 : x + 14] = number % 2
        pixels[spot] = 200, 40, 30
        Image.fromarray(pixels).save(folder / name)
        if masks:
            Image.fromarray(spot).save(folder / "masks" / name)
        rows.append({"image": name, "label": CLASSES[number % 2], "group": f"g{number // 2}"})
    write_csv(folder / "labels.csv", rows)


def write_smears(folder, counts, side):
    """Noisy photos with dark squares, each in a cell of its own, and a sheet of their numbers."""
    random, rows = np.random.default_rng(9), []
    folder.mkdir()
    for number, count in enumerate(counts):
        pixels = random.integers(150, 170, (96, 96, 3), np.uint8)
        for cell in random.permutation((48 // side) ** 2)[:count]:
            y, x = (2 * side * place for place in divmod(cell, 48 // side))
            size = random.integers(side // 2, side + 1)
            pixels[y : y + size, x : x + size] = 90, 30, 120
        Image.fromarray(pixels).save(folder / f"s{number:02}.png")
        rows.append({"image": f"s{number:02}.png", "label": count})
    write_csv(folder / "labels.csv", rows)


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


def with_results(project, settings):
    """Keep the settings, and a model with its results as the window does."""
    project.set_settings(settings)
    data = bagstudio.read(project.path)
    model = bagstudio.train(data, **asdict(settings))
    evaluation = bagstudio.cross_validate(data, folds=3, **asdict(settings))
    stamp = Stamp(project.revision, model.settings)
    for result in (model, model.predict(data), evaluation):
        result_cache.write(project, (result, stamp), project.revision, project.structure)
    project.set_view("curve", [(4, 0.5), (len(data), float(evaluation.score))])


def photos_project(project, folder):
    write_photos(folder / "photos", 8, 4, masks=True)
    project.apply(edits.AddData(bagstudio.read(folder / "photos", encoder="basic", tile=16)))
    project.apply(edits.AddShape(0, Shape("stroke", ((8, 8), (40, 8)), "good", 3)))
    project.apply(edits.AddShape(0, Shape("stroke", ((24, 8),), None, 2)))
    project.apply(edits.AddShape(1, Shape("polygon", ((1, 1), (20.5, 1), (1, 20)), "crack")))
    project.apply(edits.RemoveInstances([17]))
    project.apply(edits.NewBag([24, 25], "corner"))
    project.apply(edits.RecolourClass("crack", "#123456"))
    project.set_thresholds(Thresholds(bag=0.4, instance=0.6))
    look = {"layer": "heatmap", "focus": "crack", "opacity": 0.3, "hidden": False, "smooth": False}
    views = {"bag": 3, "exports": ["csv"], "live": False, "look": look, "miss": 0.05, "tab": 1}
    for key, value in (views | {"no background": True}).items():
        project.set_view(key, value)
    with_results(project, replace(SETTINGS, seed=7))


def parts_project(project, folder):
    rows = table_rows("words", 3, "plain", 12, 5)
    for number, row in enumerate(rows):
        row |= {"serial": number + 1, "day": f"2020-01-{1 + number % 28:02}"}
        label = row.pop("label")
        row |= {"operator": "AB"[number % 2], "truth": "good" if number % 5 else label}
    bags = [
        {"bag": f"b{bag:02}", "label": CLASSES[bag % 3], "group": f"g{bag // 2}", "site": bag % 2}
        for bag in range(12)
    ]
    for name, table in {"rows": rows, "bags": bags, "links": link_rows(rows)}.items():
        write_csv(folder / f"{name}.csv", table)
    files = {"labels": folder / "bags.csv", "links": folder / "links.csv"}
    data = bagstudio.read(folder / "rows.csv", text="remark", ignore="operator", **files)
    assert data.extras and data.bag_extras and any(isinstance(n, Message) for n in data.notes)
    project.apply(edits.AddData(data))
    project.apply(edits.LabelBags([1], {"crack": 1, "good": 4}))
    project.apply(edits.LabelBags([2], frozenset({"crack", "dent"})))
    project.apply(edits.LabelBags([11], None))
    project.apply(edits.LabelInstances([20], "crack"))
    project.apply(edits.MoveInstances([4], 3))
    with_results(project, Settings(scenario="MI-SI", method="joint", params={"penalty": 2.0}))


def sequences_project(project, folder):
    write_csv(folder / "rows.csv", table_rows("ordered", 2, "plain", 6, 6))
    project.apply(edits.AddData(bagstudio.read(folder / "rows.csv", order="step")))
    with_results(project, Settings(scenario="SI-SI", assumption="neighbours", method="crf"))


def singles_project(project, folder):
    """Bags of one, so that its evaluation holds sets that were drawn for the test."""
    rows = table_rows("tagged", 2, "plain", 36, 7, size=1)
    write_csv(folder / "rows.csv", [{k: v for k, v in row.items() if k != "bag"} for row in rows])
    project.apply(edits.AddData(bagstudio.read(folder / "rows.csv")))
    with_results(project, Settings(scenario="SI-MI", assumption="all-same", method="vote"))


def grades_project(project, folder):
    write_csv(folder / "rows.csv", table_rows("grade", 2, "plain", 20, 9))
    project.apply(edits.AddData(bagstudio.read(folder / "rows.csv", label_kind="grade")))
    with_results(project, Settings())


def linked_project(project, folder):
    """Feature files that stay outside the project, as large ones do."""
    random = np.random.default_rng(8)
    for bag in range(8):
        path = folder / "features" / CLASSES[bag % 2] / f"b{bag}.npy"
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, random.normal(bag % 2, 1, (4, 3)).astype(np.float32))
    with mock.patch("bagstudio.project.storage.features.LINK_BYTES", 0):
        project.apply(edits.AddData(bagstudio.read(folder / "features", label="folder")))
    with_results(project, Settings(method="statistics"))


def every_project(folder):
    """Returns the traits of the evaluations that they keep."""
    records, seen = {}, set()
    tables = parts_project, sequences_project, singles_project, grades_project, linked_project
    for fill in (photos_project, *tables):
        name = fill.__name__.removesuffix("_project")
        home = folder / "projects" / name
        home.mkdir(parents=True)
        with Project.create(home / f"{name}.bagproj") as project:
            fill(project, home)
            records[name] = {"project": facts.of_project(project), "cache": facts.of_cache(project)}
            seen |= stored_traits(project.cached("evaluation").data.split(b"\n", 1)[1], "result")
    write_records(folder / "projects.json", records)
    return seen


def packed_table(work, folder):
    random = np.random.default_rng(0)
    lines = ["id,bag,group,label,truth,size,shade"]
    for row in range(48):
        bag, odd = row // 4, row % 8 == 4
        label, truth = "bad" if bag % 2 else "good", "bad" if odd else "good"
        size, shade = random.normal(5 * odd), random.choice(["dark", "pale"])
        lines.append(f"r{row},{bag:03},g{bag // 2},{label},{truth},{size:.2f},{shade}")
    (folder / "table.csv").write_text("\n".join(lines) + "\n")
    dataset = bagstudio.read(folder / "table.csv")
    model = bagstudio.train(dataset, SETTINGS.scenario, SETTINGS.assumption)
    model.save(folder / "table.bagmodel")
    expected = model.predict(dataset).instance_values[:, 0].astype(float).round(5).tolist()
    (folder / "p_bad.json").write_text(json.dumps(expected) + "\n")
    with Project.create(work / "table.bagproj") as project:
        project.apply(edits.AddData(dataset))
        project.apply(edits.LabelBags([1], {"bad": 1, "good": 3}))
        project.apply(edits.LabelBags([3], frozenset({"bad", "worn"})))
        project.apply(edits.LabelInstances([4], "bad"))
        project.apply(edits.RecolourClass("worn", "#123456"))
        project.set_settings(SETTINGS)
        project.set_thresholds(Thresholds(bag=0.25))
        project.pack(folder / "table")


def packed_images(work, folder):
    (work / "photos").mkdir()
    for name, colour in (("a.png", "tan"), ("b.png", "teal")):
        Image.new("RGB", (48, 32), colour).save(work / "photos" / name)
    with Project.create(work / "images.bagproj") as project:
        project.apply(edits.AddData(bagstudio.read(work / "photos", encoder="basic", tile=16)))
        project.apply(edits.AddShape(0, Shape("stroke", ((8, 8), (24, 8)), "moss", 3)))
        project.apply(edits.RemoveInstances([11]))
        project.apply(edits.NewBag([6], "corner"))
        project.apply(edits.LabelBags([2], "rock"))
        project.pack(folder / "images")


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
