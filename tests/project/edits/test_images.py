"""Shapes, hand-made bags and truth on images, also through other image settings."""

import numpy as np
import pytest
from PIL import Image

from bagstudio import formats
from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.media.encoding.encode import encode
from bagstudio.project import Project, edits, read_project
from tests.project.made import bag_labels, photos, project_of, rectangle, table


@pytest.fixture
def project(tmp_path):
    with project_of(tmp_path, photos(tmp_path / "photos")) as made:
        yield made


def retile(project, tile, **options):
    return project.apply(edits.SetRecipe(project.dataset().recipe.having(tile=tile, **options)))


def area(dataset, rows):
    """The pixels of a 64 × 48 image that these instances cover."""
    pixels = np.zeros((48, 64), bool)
    for x, y, width, height in dataset.bags.boxes[rows].astype(int):
        pixels[y : y + height, x : x + width] = True
    return pixels


def painted(project, image, name):
    dataset = project.dataset()
    labelled = dataset.labels.instances == dataset.classes.index(name)
    return area(dataset, labelled & (dataset.bags.frames == image))


def block(left, top, right, bottom):
    pixels = np.zeros((48, 64), bool)
    pixels[top:bottom, left:right] = True
    return pixels


def test_a_projects_images_give_the_features_of_their_folder(project, tmp_path):
    direct = encode(photos(tmp_path / "photos"))
    stored = read_project(project.path)
    np.testing.assert_array_equal(stored.bags.X, direct.bags.X)
    assert (stored.sources, stored.recipe) == (direct.sources, direct.recipe)


def test_later_shapes_cover_earlier_ones_and_can_be_taken_away(project):
    project.apply(edits.AddShape(1, rectangle(0, 0, 48, 16, "moss")))
    project.apply(edits.AddShape(1, rectangle(16, 0, 32, 16)))
    assert (painted(project, 1, "moss") == block(0, 0, 16, 16) | block(32, 0, 48, 16)).all()
    assert not painted(project, 0, "moss").any()
    project.apply(edits.RemoveShapes(1, [1]))
    project.apply(edits.RenameClass("moss", "lichen"))
    assert (painted(project, 1, "lichen") == block(0, 0, 48, 16)).all()
    with Project.open(project.path, read_only=True) as again:
        assert again.shapes(1) == (rectangle(0, 0, 48, 16, "lichen"),)
    project.apply(edits.RemoveShapes(1))
    assert not painted(project, 1, "lichen").any() and project.shapes(1) == ()


def test_an_image_without_instances_does_not_stop_another_tile_size(tmp_path):
    with project_of(tmp_path, photos(tmp_path / "photos")[1:]) as project:
        retile(project, 8)
        dataset = project.dataset()
    assert [image.name for image in dataset.sources] == ["b.png", "c.png"]
    assert dataset.bags.sizes.tolist() == [48, 48]


def test_labels_keep_their_pixels_through_other_tile_sizes(project):
    project.apply(edits.LabelBags([0], {"moss": 1, "rock": 3}))
    project.apply(edits.AddShape(1, rectangle(0, 0, 24, 16, "moss")))
    project.apply(edits.LabelInstances([12 + 10, 12 + 11], "rock"))
    for tile in ("whole", 32, 8):
        assert retile(project, tile).structure
    assert (painted(project, 1, "moss") == block(0, 0, 24, 16)).all()
    assert (painted(project, 1, "rock") == block(32, 32, 64, 48)).all()
    assert bag_labels(project)["a.png"] == {"moss": 0.25, "rock": 0.75}
    assert encode(read_project(project.path)).bags.X.shape[0] == 3 * 48


def test_hand_made_bags_and_removed_parts_keep_their_pixels_too(project):
    project.apply(edits.RemoveBags([0]))
    project.apply(edits.RemoveInstances([11]))
    project.apply(edits.BagFromRegion(0, rectangle(0, 0, 32, 32)))
    project.apply(edits.LabelBags([2], "spot"))
    project.apply(edits.AddShape(1, rectangle(0, 0, 16, 16, "spot")))
    retile(project, 24)
    project.close()
    with Project.open(project.path) as again:
        retile(again, 8)
        dataset = again.dataset()
        assert bag_labels(again) == {"b.png": None, "c.png": None, "b.png region 1": "spot"}
        assert (area(dataset, dataset.bags.rows(2)) == block(0, 0, 32, 32)).all()
        rest = ~block(0, 0, 32, 32) & ~block(48, 32, 64, 48)
        assert (area(dataset, dataset.bags.rows(0)) == rest).all()
        assert (painted(again, 1, "spot") == block(0, 0, 16, 16)).all()
        assert dataset.bags.groups[0] == dataset.bags.groups[2] != dataset.bags.groups[1]
        with pytest.raises(InputError, match="without an instance"):
            retile(again, "whole")


def test_instances_keep_their_features_when_images_are_removed_and_added(project, tmp_path):
    before = encode(project.dataset()).bags.X
    project.apply(edits.NewBag([13, 30]))
    project.apply(edits.RemoveBags([0]))
    project.apply(edits.AddData(photos(tmp_path / "photos")))
    dataset = read_project(project.path)
    assert [image.name for image in dataset.sources] == ["b.png", "c.png", "a.png"]
    np.testing.assert_array_equal(dataset[[2]].bags.X, before[[13, 30]])
    np.testing.assert_array_equal(dataset[[3]].bags.X, before[:12])


@pytest.mark.parametrize("masks_stay", [True, False])
def test_truth_survives_other_tiles(tmp_path, masks_stay):
    photos(tmp_path / "photos")
    (tmp_path / "masks").mkdir()
    Image.fromarray(block(16, 16, 24, 24)).save(tmp_path / "masks" / "b.png")
    (tmp_path / "labels.csv").write_text("image,label\na.png,good\nb.png,bad\nc.png,good\n")
    data = photos(tmp_path / "photos", masks=tmp_path / "masks", labels=tmp_path / "labels.csv")
    with project_of(tmp_path, data) as project:
        project.apply(edits.LabelBags([1], "good"))
        if not masks_stay:
            (tmp_path / "masks" / "b.png").unlink()
        retile(project, 8)
        dataset = project.dataset()
        side = 24 if masks_stay else 32
        bad = np.array(dataset.truth.tolist()) == "bad"
        assert (area(dataset, bad) == block(16, 16, side, side)).all()
        assert set(dataset.bags.frames[bad]) == {1} and "" not in dataset.truth.tolist()


def test_superpixels_take_over_the_labels_and_the_project_opens_without_its_images(project):
    project.apply(edits.AddShape(0, rectangle(0, 0, 64, 48, "moss")))
    retile(project, 16, instances="superpixels")
    for image in project.dataset().sources:
        image.path.unlink()
    dataset = read_project(project.path)
    assert ((dataset.labels.instances == 0) == (dataset.bags.frames == 0)).all()


def test_more_images_get_the_projects_settings_and_known_ones_are_left_out(project, tmp_path):
    with pytest.raises(InputError, match="in the project already"):
        project.apply(edits.AddData(photos(tmp_path / "photos")))
    with pytest.raises(InputError, match="one kind of data"):
        project.apply(edits.AddData(table()))
    photos(tmp_path / "more", ["a.png"], seed=5)
    (tmp_path / "more" / "twin.png").write_bytes((tmp_path / "photos" / "b.png").read_bytes())
    more = formats.read(tmp_path / "more", DataOptions().having(encoder="basic", tile=8))
    assert "Left out 1 bag" in " ".join(project.apply(edits.AddData(more)).notes)
    dataset = encode(read_project(project.path))
    assert dataset.bag_names[3:] == ("a.png (2)",) and dataset.bags.sizes.tolist() == [12] * 4
    expected = encode(photos(tmp_path / "again", ["a.png"], seed=5))
    np.testing.assert_array_equal(dataset[[3]].bags.X, expected.bags.X)


def test_a_bag_of_several_images_splits_into_those_images(project):
    project.apply(edits.MergeBags([0, 2], "pair"))
    retile(project, 32)
    project.apply(edits.SplitBags([0]))
    assert project.dataset().bag_names == ("b.png", "a.png", "c.png")
