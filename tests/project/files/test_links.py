"""Moved, renamed and changed files, and packing."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from bagstudio.core.errors import InputError, WriteError
from bagstudio.core.store import RowStore
from bagstudio.formats.readers.bag_files import FilePart
from bagstudio.media.encoding.encode import encode, encoded
from bagstudio.media.images.options import image_options
from bagstudio.project import Project, edits, read_project, snapshot
from bagstudio.project.files.links import check_files, find_moved
from bagstudio.project.storage import features
from tests.project.made import bag_labels, content, photos, project_of, rectangle, table

LABELS = {"a.png": "good", "b.png": "bad", "c.png": None}


@pytest.fixture
def path(tmp_path):
    """A closed project in home/, beside its photos/ and masks/."""
    home = tmp_path / "home"
    (home / "masks").mkdir(parents=True)
    Image.new("1", (64, 48), 1).save(home / "masks" / "b.png")
    (home / "masks" / "private.txt").write_text("no part of the project")
    (home / "labels.csv").write_text("image,label\na.png,good\nb.png,bad\n")
    data = photos(home / "photos", masks=home / "masks", labels=home / "labels.csv")
    with project_of(home, data) as project:
        project.apply(edits.AddShape(1, rectangle(0, 0, 20, 20, "bad")))
    return project.path


def test_a_project_moves_with_its_images_or_without_them(path, tmp_path):
    (tmp_path / "deep" / "down").mkdir(parents=True)
    alone = shutil.copy(path, tmp_path / "deep" / "down" / "renamed.bagproj")
    assert not check_files(read_project(alone))
    moved = path.parent.rename(tmp_path / "élan 2")
    dataset = read_project(moved / path.name)
    assert not check_files(dataset) and image_options(dataset.recipe).masks == str(moved / "masks")


def test_one_step_relinks_moved_images_by_content_not_by_name(path, tmp_path):
    away = tmp_path / "away"
    away.mkdir()
    for name in ("photos", "masks"):
        (path.parent / name).rename(away / name)
    (away / "photos" / "b.png").rename(away / "photos" / "spare.png")
    (away / "photos" / "c.png").rename(away / "photos" / "b.png")
    with Project.open(path) as project:
        assert len(check_files(project.dataset()).missing) == 3
        project.apply(edits.Relink(find_moved(project.dataset(), away)))
        assert bag_labels(project) == LABELS
    dataset = read_project(path)
    assert [image.path.name for image in dataset.sources] == ["a.png", "spare.png", "b.png"]
    assert image_options(dataset.recipe).masks == str(away / "masks")
    assert not check_files(dataset) and len(encode(dataset)) == 3


def test_a_file_with_other_content_cannot_be_linked(path):
    first, second = (path.parent / "photos" / name for name in ("a.png", "b.png"))
    with Project.open(path) as project, pytest.raises(InputError, match="content"):
        project.apply(edits.Relink({first: second}))


def test_a_changed_image_is_flagged_and_its_old_features_are_never_used(path):
    old = encode(snapshot(path).dataset).bags.X
    Image.new("RGB", (32, 32), "teal").save(path.parent / "photos" / "b.png")
    for reader in (snapshot, read_project):
        with pytest.raises(InputError, match=r"1 file changed.*b\.png"):
            reader(path)
    with Project.open(path) as project:
        assert [file.name for file in check_files(project.dataset()).changed] == ["b.png"]
        project.apply(edits.AcceptChanges())
        assert bag_labels(project) == LABELS and len(project.shapes(1)) == 1
        assert encoded(project.dataset()).tolist() == [True, False, True]
    new = encode(read_project(path))
    assert new.bags.sizes.tolist() == [12, 4, 12]
    np.testing.assert_array_equal(new[[2]].bags.X, old[24:])


def test_a_pack_works_anywhere_and_tells_nothing_of_where_it_came_from(path, tmp_path):
    with Project.open(path) as project:
        expected = encode(project.dataset()).bags.X
        packed = project.pack(tmp_path / "pack")
        with pytest.raises(WriteError, match="not empty"):
            project.pack(tmp_path / "pack")
    shutil.rmtree(path.parent)
    sent = packed.parent.rename(tmp_path / "sent")
    assert str(tmp_path).encode() not in (sent / path.name).read_bytes()
    files = sorted(file.relative_to(sent).as_posix() for file in sent.rglob("*.*"))
    assert files == ["data/a.png", "data/b.png", "data/c.png", "masks/b.png", path.name]
    with Project.open(sent / path.name) as project:
        assert bag_labels(project) == LABELS and len(project.shapes(1)) == 1
        assert not check_files(project.dataset())
        np.testing.assert_array_equal(encode(project.dataset()).bags.X, expected)


def test_a_pack_that_fails_leaves_nothing(path, tmp_path, monkeypatch):
    def full(source, target):
        raise OSError(28, "No space left on device")

    with Project.open(path) as project:
        monkeypatch.setattr(shutil, "copyfile", full)
        with pytest.raises(WriteError, match="No space left"):
            project.pack(tmp_path / "pack")
        (path.parent / "photos" / "a.png").unlink()
        with pytest.raises(InputError, match="Relink"):
            project.pack(tmp_path / "pack")
    assert not (tmp_path / "pack").exists()


def test_large_feature_files_are_linked_relinked_packed_and_watched(tmp_path, monkeypatch):
    monkeypatch.setattr(features, "LINK_BYTES", 0)
    data, file = table(), tmp_path / "bags" / "all.npy"
    file.parent.mkdir()
    np.save(file, data.bags.values)
    lazy = replace(data, bags=replace(data.bags, values=RowStore((FilePart(file, 8),), 2)))
    with project_of(tmp_path, lazy) as project:
        moved = file.parent.rename(tmp_path / "moved") / file.name
        with pytest.raises(InputError, match="Relink"):
            read_project(project.path)
        project.apply(edits.Relink(find_moved(project.dataset(), tmp_path)))
        packed = project.pack(tmp_path / "pack")
        assert content(read_project(project.path)) == content(data)
        np.save(moved, data.bags.values[::-1])
        with pytest.raises(InputError, match="changed"):
            read_project(project.path)
    assert content(read_project(packed)) == content(data)
