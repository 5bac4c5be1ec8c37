"""What every registered medium must do, from reading a folder to watching one."""

import json
import shutil

import numpy as np
import pytest

import bagstudio
from bagstudio import BagstudioError
from bagstudio.cli.app import main
from bagstudio.core.media import MEDIA, TABLE
from bagstudio.export.registry import EXPORTS
from bagstudio.media.lookup import media, medium_of
from bagstudio.project import Project, edits, read_project
from bagstudio.project.files.links import check_files, find_moved
from bagstudio.workflow.open import open_data, with_features
from bagstudio.workflow.projects import create_project_for
from bagstudio.workflow.review.teach import try_lesson
from bagstudio.workflow.watch import judging
from bagstudio.workflow.watch import watcher as watching
from tests.made import read_rows
from tests.media.contract.cases import CASES

LABELS = ["good", "defect"] * 5
with_sources = pytest.mark.parametrize("name", [n for n in MEDIA if n != TABLE], indirect=True)


@pytest.fixture(scope="module", params=list(MEDIA))
def name(request):
    return request.param


@pytest.fixture(scope="module")
def case(name):
    return CASES[name]


@pytest.fixture(scope="module")
def folder(case, tmp_path_factory):
    return case.folder(tmp_path_factory.mktemp("training") / "data")


@pytest.fixture(scope="module")
def new(case, tmp_path_factory):
    return case.folder(tmp_path_factory.mktemp("new") / "data", 4, seed=1)


@pytest.fixture(scope="module")
def data(case, folder):
    return bagstudio.read(folder, **case.options)


@pytest.fixture(scope="module")
def model(data, tmp_path_factory):
    """A model as it comes back from its file."""
    path = tmp_path_factory.mktemp("model") / "m.bagmodel"
    bagstudio.train(data, folds=0).save(path)
    return bagstudio.load_model(path)


@pytest.fixture
def project(case, folder, tmp_path):
    """An open project of a copy of the folder, which lies in ``tmp_path / "data"``."""
    copy = shutil.copytree(folder, tmp_path / "data")
    bagstudio.create_project(copy, tmp_path / "p.bagproj", **case.options)
    with Project.open(tmp_path / "p.bagproj") as opened:
        yield opened


def labels_of(dataset):
    return [dataset.labels.bag_label(bag) for bag in range(len(dataset))]


def stored(project):
    return with_features(read_project(project.path))


def files_in(folder, case):
    return sorted(folder.glob(f"s*{case.suffix}"))


def assert_same(first, second):
    assert first.bag_names == second.bag_names and labels_of(first) == labels_of(second)
    assert first.medium == second.medium and first.columns == second.columns
    np.testing.assert_array_equal(first.bags.boxes, second.bags.boxes)
    np.testing.assert_array_equal(first.bags.X, second.bags.X)


def assert_finds_the_faults(prediction):
    defect = prediction.bag_proba[:, prediction.classes.index("defect")]
    assert defect[1::2].min() > max(defect[::2].max(), 0.5)


def test_a_folder_is_read_with_its_labels_and_without_its_companions(name, case, folder, data):
    assert data.medium == name and labels_of(data) == LABELS
    assert medium_of(data).encoded_bags().all() and medium_of(data).download() is None
    described = bagstudio.describe(folder, group="maker", **case.options)
    assert described["bags"] == 10 and described["groups"] == 5
    assert json.loads(json.dumps(described))["classes"] == {"defect": 5, "good": 5}


def test_subfolders_may_be_the_classes(case, folder, tmp_path):
    for file, label in zip(files_in(folder, case), LABELS, strict=True):
        (tmp_path / label).mkdir(exist_ok=True)
        shutil.copy(file, tmp_path / label)
    assert labels_of(bagstudio.read(tmp_path, label="folder", **case.options)) == sorted(LABELS)


@with_sources
@pytest.mark.parametrize("content", [b"", bytes(range(256)) * 8], ids=["empty", "garbled"])
def test_an_unreadable_file_is_named_and_the_others_go_on(case, folder, tmp_path, content):
    copy = shutil.copytree(folder, tmp_path / "data")
    (broken := copy / f"broken{case.suffix}").write_bytes(content)
    data = bagstudio.read(copy, **case.options)
    assert labels_of(data) == LABELS and any(broken.name in note for note in data.notes)
    with pytest.raises(BagstudioError, match="broken"):
        bagstudio.read(broken, **case.options)


def test_a_saved_model_reads_new_files_its_own_way(case, model, new):
    prediction = bagstudio.predict(model, new)
    assert_finds_the_faults(prediction)
    alone = bagstudio.predict(model, files_in(new, case)[1])
    np.testing.assert_allclose(alone.bag_proba, prediction.bag_proba[1:2], atol=1e-6)


def test_a_model_refuses_other_media(name, model, tmp_path):
    for other in MEDIA.keys() - {name}:
        folder = CASES[other].folder(tmp_path / other, 2)
        with pytest.raises(BagstudioError):
            model.predict(bagstudio.read(folder, **CASES[other].options))
        with pytest.raises(BagstudioError):
            bagstudio.predict(model, folder)


@with_sources
def test_a_model_refuses_data_that_was_cut_otherwise(case, model, new):
    with pytest.raises(BagstudioError, match=next(iter(case.other))):
        model.predict(bagstudio.read(new, **case.options | case.other))


def test_every_export_is_written(name, case, model, new, tmp_path):
    common = [key for key, export in EXPORTS.items() if export.needs not in ("places", "scores")]
    exports = [*common, *media()[name].exports]
    bagstudio.save_predictions(model, bagstudio.read_for(model, new), tmp_path, exports)
    for key in exports:
        assert (tmp_path / EXPORTS[key].files.split(",")[0]).exists()
    assert [row["verdict"] for row in read_rows(tmp_path / "bags.csv")] == LABELS[:4]
    copies = files_in(tmp_path / "sorted" / "defect", case)
    assert [f.read_bytes() for f in copies] == [f.read_bytes() for f in files_in(new, case)[1::2]]


def test_converted_data_opens_as_a_table_with_the_same_bags(data, tmp_path):
    bagstudio.convert(data, tmp_path / "data.csv")
    table = bagstudio.read(tmp_path / "data.csv")
    assert labels_of(table) == LABELS and table.bags.sizes.tolist() == data.bags.sizes.tolist()
    assert len(table.columns) <= len(data.columns)


def test_a_project_holds_what_was_read(project, data):
    assert_same(stored(project), data)
    assert [s.digest for s in stored(project).sources] == [s.digest for s in data.sources]


def test_bags_are_edited_and_the_edits_undone(project, data):
    for edit in (edits.MergeBags([0, 2]), edits.RemoveBags([1]), edits.NewBag([0, 1], "part")):
        project.apply(edit)
    edited = stored(project)
    assert len(edited) == 9 and edited.bags.n_instances == len(data.rows) - data.bags.sizes[1]
    np.testing.assert_array_equal(edited.bags.X, data.bags.X[edited.rows])
    for _ in range(3):
        project.undo()
    assert_same(stored(project), data)


def test_rules_make_groups_and_bags_from_the_files_names(case, folder):
    def by(rule):
        return bagstudio.describe(folder, rule=rule, labels="none", **case.options)

    assert by("groups pattern pattern=(*)n#")["groups"] == 1
    assert by("bags pattern pattern=*n(*)")["bags"] == 10


def test_added_data_is_as_if_it_had_been_read_along(case, project, new, tmp_path):
    project.apply(edits.AddData(open_data(new, case.options | case.other).dataset))
    added, direct = stored(project)[10:], bagstudio.read(new, **case.options)
    assert added.bag_names == direct.bag_names and labels_of(added) == LABELS[:4]
    np.testing.assert_array_equal(added.bags.boxes, direct.bags.boxes)
    if direct.columns[0].kind == "number":
        np.testing.assert_array_equal(added.bags.X, direct.bags.X)


@with_sources
def test_data_is_not_added_twice_nor_to_another_medium(case, project, folder, tmp_path):
    with pytest.raises(BagstudioError, match="already"):
        project.apply(edits.AddData(open_data(folder, case.options).dataset))
    with pytest.raises(BagstudioError, match="one kind of data"):
        project.apply(edits.AddData(bagstudio.read(CASES[TABLE].folder(tmp_path / "other", 2))))


@with_sources
def test_labels_outlast_other_settings_and_the_way_back(case, project, folder, data):
    marked = [data.bags.offsets[1] + data.bags.sizes[1] * 3 // 4]
    project.apply(edits.LabelInstances(marked, "defect"))
    project.apply(edits.SetRecipe(data.recipe.having(**case.other)))
    recut = stored(project)
    assert_same(recut, bagstudio.read(folder, **case.options | case.other))
    assert set(recut.bags.bag_of[recut.labels.instances >= 0]) == {1}
    project.apply(edits.SetRecipe(data.recipe))
    assert_same(stored(project), data)
    assert np.flatnonzero(stored(project).labels.instances >= 0).tolist() == marked


@with_sources
def test_moved_files_are_relinked_by_their_content(case, project, data, tmp_path, monkeypatch):
    away = (tmp_path / "data").rename(tmp_path / "away")
    files_in(away, case)[0].rename(away / f"renamed{case.suffix}")
    assert len(check_files(project.dataset()).missing) == 10
    project.apply(edits.Relink(find_moved(project.dataset(), away)))
    monkeypatch.setenv("BAGSTUDIO_CACHE", str(tmp_path / "empty cache"))
    assert not check_files(project.dataset())
    assert_same(stored(project), data)


@with_sources
def test_a_changed_file_is_refused_until_it_is_taken_over(case, project, new, tmp_path):
    shutil.copyfile(files_in(new, case)[1], files_in(tmp_path / "data", case)[1])
    with pytest.raises(BagstudioError, match="changed"):
        read_project(project.path)
    project.apply(edits.AcceptChanges())
    assert_same(stored(project), bagstudio.read(tmp_path / "data", **case.options))


def test_a_packed_project_needs_nothing_else(project, data, tmp_path, monkeypatch):
    name = project.pack(tmp_path / "pack").name
    shutil.rmtree(tmp_path / "data")
    monkeypatch.setenv("BAGSTUDIO_CACHE", str(tmp_path / "empty cache"))
    assert_same(bagstudio.read((tmp_path / "pack").rename(tmp_path / "sent") / name), data)


def test_a_reviewed_batch_teaches_the_model(project, model, new, tmp_path):
    create_project_for(model, new, None, {}, batch := tmp_path / "batch.bagproj")
    lesson = try_lesson(bagstudio.read(batch), "monday", model, project.path)
    assert (lesson.added, lesson.corrected) == (4, 0)
    project.apply(lesson.edit)
    assert labels_of(stored(project)) == LABELS + LABELS[:4]
    assert_finds_the_faults(bagstudio.predict(lesson.new, new))


def test_watching_gives_the_answers_of_predict(case, model, new, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(watching, "PATIENCE_SECONDS", 0.05)
    monkeypatch.setattr(judging, "SETTLE_SECONDS", 0.01)
    monkeypatch.setattr(judging, "TABLE_SETTLE_SECONDS", 0.01)
    inbox = shutil.copytree(new, tmp_path / "inbox")
    given = [str(model.loaded_from), str(inbox), "--export", "sorted", "-o"]
    assert main(["predict", *given, str(tmp_path / "batch"), "--labels=none", "--json"]) == 0
    expected = json.loads(capsys.readouterr().out)["results"]
    (inbox / f"broken{case.suffix}").write_bytes(bytes(range(256)))
    main(["watch", *given, str(tmp_path / "out"), "--once"])
    lines = {line["bag"]: line for line in map(json.loads, capsys.readouterr().out.splitlines())}
    assert "broken" in lines.pop(f"broken{case.suffix}")["error"] and len(lines) == 4
    for entry in expected:
        line = lines[entry["bag"]]
        assert line["prediction"] == entry["prediction"]
        assert line["p"] == pytest.approx(entry["p"], abs=1e-4)
        assert len(line["findings"]) == len(entry["findings"])
    copies = [files_in(tmp_path / out / "sorted" / "defect", case) for out in ("out", "batch")]
    assert [file.name for file in copies[0]] == [file.name for file in copies[1]] != []


def test_an_option_of_another_medium_is_not_ignored_in_silence(name, case, new):
    foreign = {"max_frequency": 3000} if name == "document" else {"passages": "paragraphs"}
    described = bagstudio.describe(new, **case.options, **foreign)
    assert foreign.keys().isdisjoint(described["options"])
    assert any(f"{min(foreign)}= was ignored" in note for note in described["notes"])
