"""A toy target, the classes from commonest to rarest, and a walk through the program with it.

It runs in a process of its own, as the registry is read when the program is imported.
"""

import csv
from pathlib import Path

import numpy as np

from bagstudio.core.targets.base import Doubt, ErrorScore, Target
from bagstudio.core.targets.registry import TARGETS


class Ranking(tuple):
    pass


def wrong_top(given, predicted):
    return given.argmax(axis=-1) != predicted.argmax(axis=-1)


class RankingTarget(Target):
    code, name, phrase = len(TARGETS) + 1, "ranking", "a ranking"
    label_kinds = (("ranking", "Rankings (a > b)"),)
    reader, editor = "__main__:read_rankings", "ranking_editor:RankingEditor"
    loss = "proportions"
    scenario, assumption = ("MI-SI", "Bags rank their classes."), "proportions"
    scores = (ErrorScore("top_error", "Top error", "How often the first is wrong.", wrong_top),)

    def parse(self, label):
        if not isinstance(label, Ranking):
            return None
        points = np.arange(len(label), 0, -1)
        return dict(zip(label, points / points.sum(), strict=True))

    def plain(self, weights):
        return Ranking(sorted(weights, key=weights.get, reverse=True))

    def words(self, weights):
        return " > ".join(self.plain(weights))

    def cell(self, names, row):
        return self.words({name: part for name, part in zip(names, row, strict=True) if part})

    def doubts(self, held_out, values, among):
        for bag in np.flatnonzero(among & wrong_top(values, held_out.shares)):
            yield Doubt(int(bag), 1.0, "Another class leads.")


def read_rankings(table, name, options, kind, context):
    from bagstudio.formats.labels.bag_labels import RowLabels

    cells = table.texts(name)
    return RowLabels(cells.codes, [Ranking(cell.split(" > ")) for cell in cells.values])


def write_fields(path):
    rng, lines = np.random.default_rng(0), ["bag,label,height"]
    for bag in range(20):
        label, tall = ("oak > moss", 8) if bag % 2 else ("moss > oak", 4)
        heights = rng.normal(size=12) + 8 * (np.arange(12) < tall)
        lines += [f"field{bag},{label},{height:.2f}" for height in heights]
    path.write_text("\n".join(lines))


def walk():
    import bagstudio
    from bagstudio.project import Project, edits
    from bagstudio.workflow.suggest import review

    write_fields(Path("fields.csv"))
    with Project.create("fields.bagproj") as project:
        project.apply(edits.AddData(bagstudio.read("fields.csv", label_kind="ranking")))
        project.apply(edits.LabelBags([0], Ranking(["oak", "moss"])))  # A wrong label.
        project.apply(edits.LabelBags([2], {"oak": 1, "moss": 2}))  # Another target beside it.
        path = project.path
    with Project.open(path) as project:
        data = project.dataset()
    assert data.labels.kinds[:4].tolist() == [
        TARGETS[-1].code,
        TARGETS[-1].code,
        2,
        TARGETS[-1].code,
    ]
    assert data.labels.bag_label(4) == Ranking(["moss", "oak"])

    evaluation = bagstudio.cross_validate(data, folds=2)
    assert evaluation.settings.assumption == "proportions"
    assert np.isclose(evaluation.summary()["bag"]["top_error"], 1 / 19)
    assert "top error 0.05" in evaluation.headline()
    assert review(data, evaluation.prediction)[0] == (0, 1.0, "Another class leads.")

    bagstudio.train(data).save("fields.bagmodel")
    bagstudio.save_predictions(bagstudio.load_model("fields.bagmodel"), data, "out", ["csv"])
    row = list(csv.DictReader(Path("out/bags.csv").read_text("utf-8-sig").splitlines()))[1]
    assert row["label"] == "oak > moss" and float(row["share_oak"]) > 0.6
    assert edited_in_the_window(path) == ("Ranking", "oak > moss", Ranking(["moss", "oak"]))


def edited_in_the_window(path):
    from PySide6.QtWidgets import QApplication

    from bagstudio.gui.panels.label_editor.panel import ThisBag
    from bagstudio.gui.state.session import Session
    from bagstudio.project import Project

    application, session = QApplication([]), Session()
    panel = ThisBag(session)
    session.open(Project.open(path))
    seen = panel.tabs.checkedButton().text(), panel.editor.field.text()
    panel.editor.edited.emit(Ranking(["moss", "oak"]))
    label = session.dataset.labels.bag_label(0)
    session.shut_down()
    application.shutdown()
    return *seen, label


if __name__ == "__main__":
    TARGETS.append(RankingTarget())
    walk()
