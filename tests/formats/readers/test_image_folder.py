import shutil

import numpy as np
import pytest

from bagstudio.core.errors import InputError
from tests.media.images.pictures import noise, read, save


def spot(x=17, y=33):
    mask = np.zeros((48, 64), np.uint8)
    mask[y, x] = 255
    return mask


@pytest.fixture
def inspected(tmp_path):
    """Photos with their masks and a labels file."""
    rows = ["image,label,kind,part"]
    for number in range(4):
        save(tmp_path / "images" / f"{number}.png", noise(seed=number))
        label = "defect,crack" if number % 2 else "good,good"
        rows.append(f"{number}.png,{label},p{number // 2}")
    for number in (1, 3):
        save(tmp_path / "masks" / f"{number}.png", spot())
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    return tmp_path


@pytest.fixture
def sorted_by_class(tmp_path):
    for seed, name in enumerate(["good/2", "good/10", "rust/2", "rust/3"]):
        save(tmp_path / f"{name}.png", noise(seed=seed))
    return tmp_path


def labels(dataset):
    return [dataset.labels.bag_label(bag) for bag in range(len(dataset))]


def test_a_folder_brings_its_labels_and_its_masks(inspected):
    save(inspected / "overlays" / "0.png", noise())
    save(inspected / "images" / "._0.png", noise())
    dataset = read(inspected, group="part")
    assert dataset.bag_names == tuple(f"images/{number}.png" for number in range(4))
    assert labels(dataset) == ["good", "defect"] * 2
    assert dataset.bags.groups.tolist() == [0, 0, 1, 1]
    truth = np.array(dataset.truth.tolist())
    assert dataset.bags.boxes[truth == "defect"].tolist() == [[16, 32, 16, 16]] * 2
    assert (truth == "good").sum() == len(truth) - 2
    assert "labels.csv" in dataset.notes[0]


def test_none_turns_off_what_the_folder_brings(inspected):
    dataset = read(inspected, labels="none", masks="none")
    assert (dataset.classes, dataset.truth, len(dataset)) == ((), None, 4)


def test_a_defect_without_a_mask_has_no_truth(inspected):
    (inspected / "masks" / "3.png").unlink()
    assert set(read(inspected)[3].truth.tolist()) == {""}


def test_masks_under_another_name_are_not_input(inspected):
    (inspected / "masks").rename(inspected / "truth")
    assert len(read(inspected, masks=inspected / "truth")) == 4


def test_masks_that_fit_no_image_are_refused(inspected):
    save(inspected / "masks" / "1.png", spot().T)
    with pytest.raises(InputError, match=r"1\.png is 48 × 64"):
        read(inspected, masks=inspected / "masks")
    unasked = read(inspected)
    assert "Left out 1 mask. The mask" in unasked.notes[-1]
    assert [unasked[bag].truth.tolist().count("defect") for bag in (1, 3)] == [0, 1]
    for mask in (inspected / "masks").iterdir():
        mask.rename(mask.with_stem(f"other {mask.stem}"))
    with pytest.raises(InputError, match="No mask"):
        read(inspected, masks=inspected / "masks")


def test_a_mask_for_each_class_gives_a_tile_the_class_that_covers_most(tmp_path):
    save(tmp_path / "a.png", noise(16, 48))
    grass = np.tile(np.arange(48) < 20, (16, 1))
    save(tmp_path / "masks" / "grass" / "a.png", grass)
    save(tmp_path / "masks" / "brick" / "a.png", ~grass)
    (tmp_path / "labels.csv").write_text("image,grass,brick\na.png,40,60")
    assert read(tmp_path).truth.tolist() == ["grass", "brick", "brick"]


def test_masks_follow_the_folders_of_images_with_equal_names(sorted_by_class):
    save(sorted_by_class / "masks" / "rust" / "2_mask.png", spot())
    dataset = read(sorted_by_class, label="folder")
    assert [set(dataset[bag].truth.tolist()) for bag in range(4)] == [
        {"good"},
        {"good"},
        {"good", "rust"},
        {""},
    ]


def test_folders_serve_as_labels_bags_and_groups(sorted_by_class):
    dataset = read(sorted_by_class, label="folder", group="folder")
    assert dataset.bag_names == ("good/2.png", "good/10.png", "rust/2.png", "rust/3.png")
    assert (labels(dataset), dataset.background) == (["good", "good", "rust", "rust"], "good")
    assert dataset.bags.groups.tolist() == [0, 0, 1, 1]
    bags = read(sorted_by_class, label="folder", bag="folder", tile="whole")
    assert (bags.bag_names, labels(bags)) == (("good", "rust"), ["good", "rust"])
    assert bags.instance_names.tolist() == list(dataset.bag_names)


def test_a_column_of_the_labels_file_makes_bags_if_their_labels_agree(inspected):
    assert read(inspected, bag="kind").bag_names == ("good", "crack")
    with pytest.raises(InputError, match="differ in their label"):
        read(inspected, bag="part")


@pytest.mark.parametrize("options", [{"label": "kind", "group": "part"}, {"bag": "kind"}])
def test_new_images_need_none_of_the_training_columns(inspected, tmp_path_factory, options):
    trained = read(inspected, **options)
    new = save(tmp_path_factory.mktemp("new") / "x.png", noise()).parent
    assert read(new, like=trained.columns, **trained.recipe.portable().given()).bag_names == (
        "x.png",
    )
    with pytest.raises(InputError, match="column"):
        read(new, **options)


def test_unreadable_files_are_listed_and_skipped(sorted_by_class):
    whole = save(sorted_by_class / "rust" / "cut.jpg", noise())
    whole.write_bytes(whole.read_bytes()[:-300])
    (sorted_by_class / "rust" / "empty.png").touch()
    dataset = read(sorted_by_class, label="folder")
    assert len(dataset) == 4
    assert "rust/cut.jpg, rust/empty.png" in dataset.notes[0]


def test_copies_of_a_file_stay_in_one_fold(sorted_by_class):
    shutil.copy(sorted_by_class / "good" / "2.png", sorted_by_class / "rust" / "copy.png")
    assert read(sorted_by_class).bags.groups.tolist() == [0, 1, 2, 3, 0]


def test_a_folder_without_a_usable_image_is_refused(tmp_path):
    with pytest.raises(InputError, match="no images"):
        read(tmp_path)
    (tmp_path / "a.jpg").write_text("text")
    with pytest.raises(InputError, match=r"a\.jpg: it is damaged"):
        read(tmp_path)


def test_masks_beside_their_images_are_truth_and_not_input(sorted_by_class):
    save(sorted_by_class / "rust" / "2_mask.png", spot())
    dataset = read(sorted_by_class, label="folder")
    assert len(dataset) == 4
    assert [dataset[bag].truth.tolist().count("rust") for bag in range(4)] == [0, 0, 1, 0]


@pytest.mark.parametrize(
    ("image", "mask", "opened"),
    [
        ("{}/000.png", "mask/{}/000.png", ""),
        ("{}/000.png", "GT/{}/000_gt.png", ""),
        ("{}/000.png", "{}/000_GT.png", ""),
        ("test/{}/000.png", "ground_truth/{}/000_mask.png", ""),
        ("test/{}/000.png", "ground_truth/{}/000_mask.png", "test"),
        ("test/{}/000.png", "ground_truth/{}/000/001.png", ""),
        ("nut/test/{}/000.png", "nut/ground_truth/{}/000_mask.png", ""),
        ("Data/Images/{}/000.png", "Data/Masks/{}/000.png", ""),
        ("{}/S24.101.ome.tif", "masks/{}/S24.101.png", ""),
    ],
)
def test_the_layouts_of_anomaly_collections_bring_their_truth(tmp_path, image, mask, opened):
    for seed, kind in enumerate(("crack", "good", "hole")):
        save(tmp_path / image.format(kind), noise(seed=seed))
    for kind, x in (("crack", 0), ("hole", 16), ("gone", 32)):
        if kind != "gone" or not mask.startswith("{}"):
            save(tmp_path / mask.format(kind), spot(x, 0))
    dataset = read(tmp_path / opened, label="folder")
    expected = ["good"] * 36
    expected[0], expected[25] = "crack", "hole"
    assert dataset.truth.tolist() == expected
    assert len(read(tmp_path / opened, label="folder", masks="none")) == 3


def test_each_category_of_a_collection_has_its_own_masks(tmp_path):
    for seed, part in enumerate(("bolt", "nut")):
        save(tmp_path / part / "test" / "crack" / "000.png", noise(seed=seed))
        save(tmp_path / part / "train" / "good" / "000.png", noise(seed=seed + 2))
        save(tmp_path / part / "ground_truth" / "crack" / "000_mask.png", spot(16 * seed, 0))
    truth = np.array(read(tmp_path, label="folder").truth.tolist())
    assert np.flatnonzero(truth != "good").tolist() == [0, 25]


def test_a_mask_is_not_given_to_a_good_image_of_the_same_name(sorted_by_class):
    save(sorted_by_class / "mask" / "2.png", spot())
    dataset = read(sorted_by_class, label="folder")
    assert [dataset[bag].truth.tolist().count("rust") for bag in range(4)] == [0, 0, 1, 0]


def test_a_mask_that_fits_images_of_two_defects_is_given_to_neither(sorted_by_class):
    save(sorted_by_class / "dent" / "2.png", noise(seed=9))
    save(sorted_by_class / "masks" / "2.png", spot())
    dataset = read(sorted_by_class, label="folder")
    assert dataset.truth is None
    assert "named like images of several classes" in dataset.notes[-1]


def test_shapes_beside_labelled_images_are_pointed_out(sorted_by_class):
    (sorted_by_class / "rust" / "2.json").write_text("{}")
    assert "2.json were not read" in read(sorted_by_class, label="folder").notes[-1]


def test_photos_of_a_class_named_mask_are_input(tmp_path):
    for seed, name in enumerate(("mask/1", "no_mask/1", "no_mask/1_label")):
        save(tmp_path / f"{name}.png", noise(seed=seed))
    dataset = read(tmp_path, label="folder")
    assert (labels(dataset), dataset.truth) == (["mask", "no_mask", "no_mask"], None)


def test_images_without_a_reader_are_listed(sorted_by_class):
    for name in ("4.heic", "3.cr2"):
        (sorted_by_class / "rust" / name).write_bytes(b"\0")
    note = read(sorted_by_class).notes[0]
    assert note.startswith("Skipped rust/4.heic: bagstudio does not read HEIF")
