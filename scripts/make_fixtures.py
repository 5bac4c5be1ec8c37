"""Write a project and a model in the present formats: python scripts/make_fixtures.py FOLDER

Run it once for each new format, into a new folder under tests/project/fixtures. The files of a
released format are never made again: they show that later versions still open them.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from bagstudio import formats
from bagstudio.core.data_options import DataOptions
from bagstudio.core.prediction import Thresholds
from bagstudio.core.settings import Settings
from bagstudio.core.shapes import Shape
from bagstudio.model.model import Model
from bagstudio.project import Project, edits

SETTINGS = Settings(scenario="MI-SI", assumption="at-least-one")


def table(work, folder):
    random = np.random.default_rng(0)
    lines = ["id,bag,group,label,truth,size,shade"]
    for row in range(48):
        bag, odd = row // 4, row % 8 == 4
        label, truth = "bad" if bag % 2 else "good", "bad" if odd else "good"
        size, shade = random.normal(5 * odd), random.choice(["dark", "pale"])
        lines.append(f"r{row},{bag:03},g{bag // 2},{label},{truth},{size:.2f},{shade}")
    (folder / "table.csv").write_text("\n".join(lines) + "\n")
    dataset = formats.read(folder / "table.csv", DataOptions())
    model = Model.fit(dataset, SETTINGS)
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


def images(work, folder):
    (work / "photos").mkdir()
    for name, colour in (("a.png", "tan"), ("b.png", "teal")):
        Image.new("RGB", (48, 32), colour).save(work / "photos" / name)
    with Project.create(work / "images.bagproj") as project:
        options = DataOptions().having(encoder="basic", tile=16)
        project.apply(edits.AddData(formats.read(work / "photos", options)))
        project.apply(edits.AddShape(0, Shape("stroke", ((8, 8), (24, 8)), "moss", 3)))
        project.apply(edits.RemoveInstances([11]))
        project.apply(edits.NewBag([6], "corner"))
        project.apply(edits.LabelBags([2], "rock"))
        project.pack(folder / "images")


if __name__ == "__main__":
    target = Path(sys.argv[1])
    target.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as name:
        table(Path(name), target)
        images(Path(name), target)
