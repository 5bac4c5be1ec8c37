"""The projects that make_fixtures.py writes. Each function fills an empty one."""

import json
from dataclasses import asdict, replace
from functools import partial
from unittest import mock

import numpy as np
from PIL import Image

import bagstudio
from bagstudio.core.messages import Message
from bagstudio.core.settings import Settings
from bagstudio.core.shapes import Shape
from bagstudio.core.thresholds import Thresholds
from bagstudio.project import Project, edits
from bagstudio.workflow.live import result_cache
from bagstudio.workflow.live.stamp import Stamp
from scripts.fixture_inputs import (
    CLASSES,
    MEDIA,
    link_rows,
    table_rows,
    write_csv,
    write_files,
    write_photos,
)

SETTINGS = Settings(scenario="MI-SI", assumption="at-least-one")
# The detector that auto chooses is stored for photos. On a signal it would take most of a megabyte.
SMALL = replace(SETTINGS, method="joint")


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


def medium_project(medium, project, folder):
    """Files of one of ``MEDIA``, with a mark on the first half of the first."""
    options = write_files(folder / "files", medium, 6, 3)
    project.apply(edits.AddData(bagstudio.read(folder / "files", **options)))
    first = project.dataset().sources[0]
    x, y = first.width / 2, first.height
    project.apply(edits.AddShape(0, Shape("polygon", ((0, 0), (x, 0), (x, y), (0, y)), "good")))
    with_results(project, SMALL)


PROJECTS = {
    "photos": photos_project,
    "parts": parts_project,
    "sequences": sequences_project,
    "singles": singles_project,
    "grades": grades_project,
    "linked": linked_project,
    **{medium: partial(medium_project, medium) for medium in MEDIA},
}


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
