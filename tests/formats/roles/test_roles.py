import numpy as np
import pytest
from PIL import Image

from bagstudio.core.errors import BackgroundError, InputError
from bagstudio.model.stretches import keep_stretches_together
from tests.formats.tables import CLEAN, features_of, labels_of, read, write

NOISE = np.random.default_rng(0).normal(size=60).round(3).tolist()
BAGS = [f"b{n // 3}" for n in range(60)]
LABELS = ["bad" if n // 3 % 2 else "good" for n in range(60)]


@pytest.fixture
def table(tmp_path):
    """Write columns, beside the feature x, for 20 bags of 3 rows."""

    def write_columns(name="t.csv", **columns):
        columns = {"bag": BAGS, "label": LABELS, "x": NOISE} | columns
        columns = {name: cells for name, cells in columns.items() if cells is not None}
        return write(tmp_path / name, [list(columns), *zip(*columns.values(), strict=True)])

    return write_columns


def test_usual_names_take_their_roles_and_are_no_features(table):
    truth = ["BAD" if n % 6 == 3 else "good" for n in range(60)]
    groups = [f"g{n // 6}" for n in range(60)]
    dataset = read(
        table(ID=range(100, 160), Truth=truth, Group=groups, note=["a", "b"] * 30), ignore="note"
    )
    assert list(features_of(dataset)) == ["x"]
    assert dataset.instance_names.at(1) == "101"
    assert dataset.truth.tolist()[2:4] == ["good", "bad"]
    assert (dataset.group_source, dataset.bags.groups[:4].tolist()) == ("Group", [0, 0, 1, 1])
    assert (dataset.background, dataset.recipe.ignore) == ("good", ("note",))
    assert set(dataset.extras) == {"bag", "label", "ID", "Truth", "Group", "note"}


def test_several_columns_combine_into_a_bag_and_order_sorts_within_it(tmp_path):
    path = write(tmp_path / "t.csv", "p,w,t,x\nA,1,10,.1\nB,1,1,.2\nA,1,9,.3\nA,2,1,.4\n")
    dataset = read(path, bag=["p", "w"], order="t")
    assert dataset.bag_names == ("A/1", "B/1", "A/2")
    assert dataset.rows.tolist() == [2, 0, 1, 3]
    assert dataset.bags.ordered


def test_dates_that_may_be_either_way_round_are_no_order(tmp_path):
    with pytest.raises(InputError, match="row 2, column 't'"):
        read(write(tmp_path / "t.csv", "bag,t,x\na,01/02/2024,1\na,02/01/2024,2\n"), order="t")


def test_without_a_bag_column_each_row_is_a_bag_with_its_class(tmp_path):
    dataset = read(write(tmp_path / "t.csv", "id,label,x\np,None,1\nq,NA,2\nr,,3\n"))
    assert labels_of(dataset) == {"p": "None", "q": "NA", "r": None}


def test_among_numbered_classes_na_is_no_label(tmp_path):
    dataset = read(write(tmp_path / "t.csv", "label,x\n1.0,1\n0,2\nNA,3\n1e0,2\n"))
    assert list(labels_of(dataset).values()) == ["1", "0", None, "1"]


@pytest.mark.parametrize("name", ["case_id", "Patient ID", "subject", "PatientID"])
def test_a_patient_column_becomes_the_group_unless_that_is_turned_off(table, name):
    path = table(**{name: [n // 6 for n in range(60)]})
    dataset = read(path)
    assert (dataset.group_source, len(dataset.group_names)) == (name, 10)
    assert any("stay together" in note for note in dataset.notes)
    ungrouped = read(path, group="none")
    assert (ungrouped.bags.groups, ungrouped.recipe.group) == (None, "none")
    assert list(features_of(dataset)) == list(features_of(ungrouped)) == ["x"]


def test_a_group_that_is_written_once_covers_the_bags_below(table):
    dataset = read(table(patient=["" if n % 6 else f"p{n}" for n in range(60)]))
    assert dataset.bags.groups.tolist() == [n // 2 for n in range(20)]


@pytest.mark.parametrize(
    "cells",
    [
        [int(label == "bad") for label in LABELS],
        [label.upper() + "!" for label in LABELS],
        list(range(1, 61)),
        [f"row{n}" for n in range(60)],
        [f"molecule{n // 3}" for n in range(60)],
        [n // 3 for n in range(60)],
    ],
)
def test_a_copy_of_the_label_or_a_name_is_a_feature_only_if_asked(table, cells):
    dataset = read(table(leak=cells))
    assert list(features_of(dataset)) == ["x"]
    assert any("'leak'" in note for note in dataset.notes)
    assert list(features_of(read(table(leak=cells), feature="leak"))) == ["x", "leak"]


def test_a_copy_of_the_label_in_a_labels_file_is_no_feature(table, tmp_path):
    labels = write(
        tmp_path / "l.csv", [["bag", "label"], *zip(BAGS[::3], LABELS[::3], strict=True)]
    )
    assert list(features_of(read(table(label=None, state=LABELS), labels=labels))) == ["x"]


@pytest.mark.parametrize("name", ["molecule", "slide_id", "id"])
@pytest.mark.parametrize("cells", [BAGS, [n // 3 for n in range(60)]])
def test_rows_that_share_a_name_and_a_label_stay_in_one_fold(table, name, cells):
    dataset = read(table(bag=None, **{name: cells}), bag="none")
    assert (len(dataset), dataset.group_source, len(dataset.columns)) == (60, name, 1)


def test_a_copy_of_a_share_or_of_a_set_is_no_feature(table):
    shares = [n // 3 * 4 for n in range(60)]
    assert len(read(table(label=[f"{n}%" for n in shares], tumour=shares)).columns) == 1
    sets = ["a;b", "a;b", "a;b", "b", "b", "b"] * 10
    assert len(read(table(label=sets, species=sets)).columns) == 1


def test_conflicting_labels_offer_instance_labels(table):
    path = table(label=["good", "bad", "good"] * 20)
    with pytest.raises(InputError, match=r"row 3.*'b0' is 'bad'.*row 2.*instance_label=.label."):
        read(path)
    labels = read(path, instance_label="label").labels
    assert labels.instances[:3].tolist() == [1, 0, 1]
    assert not labels.kinds.any()


def test_a_numeric_label_is_a_number_unless_it_has_a_cut_off(table):
    path = table(label=[4 + n // 3 / 7 for n in range(60)])
    assert read(path).labels.numbers[:2] == pytest.approx([4, 4 + 1 / 7], abs=1e-3)
    dataset = read(path, cutoff=6)
    assert list(labels_of(dataset).values()) == ["low"] * 14 + ["high"] * 6
    assert dataset.background == "low"


def test_missing_cells_stay_missing_and_are_reported(tmp_path):
    text = "x,c,y\n1,Red,-999\nNA,?,2\ninf,red,3\n#DIV/0!,NA,4\n5,red,\n"
    dataset = read(write(tmp_path / "t.csv", text), missing="-999")
    assert features_of(dataset) == {
        "x": [1, None, None, None, 5],
        "c": ["red", None, "red", "NA", "red"],
        "y": [None, 2, 3, 4, None],
    }
    assert any("6 missing cells" in note for note in dataset.notes)


def test_sentences_are_text_and_codes_can_be_categories(table):
    sentences = [f"the part number {n} was fine" for n in range(60)]
    dataset = read(table(report=sentences, site=[1, 2, 3] * 20), category="site")
    assert [column.kind for column in dataset.columns] == ["number", "text", "category"]
    assert features_of(dataset)["report"] == sentences


def test_an_unknown_column_or_background_is_refused_with_the_choices(table):
    with pytest.raises(InputError, match=r"no column 'nope'. Set truth= to one of: 'bag'"):
        read(table(), truth="nope")
    with pytest.raises(BackgroundError, match="'bad', 'good'"):
        read(table(), background="fine")
    assert read(table(), background="BAD").background == "bad"


def test_new_data_is_read_by_the_models_columns_in_any_layout(tmp_path):
    first = read(write(tmp_path / "a.csv", CLEAN), background="good")
    recipe = first.recipe.portable().given()
    new = write(tmp_path / "b.csv", "Colour;extra;Weight;size;bag\nRED;k;0,5;3;n\n7;l;;4;n\n")
    dataset = read(new, like=first.columns, **recipe)
    assert features_of(dataset) == {"size": [3, 4], "weight": [0.5, None], "colour": ["red", "7"]}
    assert (dataset.bag_names, dataset.recipe.ignore) == (("n",), ("extra",))
    with pytest.raises(InputError, match=r"lacks 1 column.*'size'"):
        read(write(new, "bag,weight,colour\nn,1,red\n"), like=first.columns, **recipe)
    with pytest.raises(InputError, match="no column 'bag'"):
        read(write(new, "size,weight,colour\n1,1,red\n"), like=first.columns, **recipe)


@pytest.mark.parametrize(
    ("columns", "row", "box"),
    [
        ("x,y,width,height", "10,20,5,6", [10, 20, 5, 6]),
        ("xmin,ymin,xmax,ymax", "10,20,15,26", [10, 20, 5, 6]),
        ("Centroid X,Centroid Y", "10,20", [8, 18, 4, 4]),
    ],
)
def test_rows_that_name_an_image_lie_on_it(tmp_path, columns, row, box):
    (tmp_path / "photos").mkdir()
    Image.new("RGB", (64, 48)).save(tmp_path / "photos" / "a.png")
    dataset = read(
        write(tmp_path / "t.csv", f"file,{columns},area\na.png,{row},3\nb.png,{row},4\n")
    )
    assert (dataset.bag_names, list(features_of(dataset))) == (("a.png", "b.png"), ["area"])
    assert dataset.bags.boxes[0].tolist() == box
    assert (dataset.sources[0].width, dataset.sources[1].path) == (64, None)


@pytest.mark.parametrize(
    ("links", "pairs", "weights"),
    [
        ("source,target\np,q\nq,p\nr,r\np,zz\nr,q\n", [[0, 2], [1, 2]], None),
        ("p,q\nr,q\n", [[0, 2], [1, 2]], None),
        ("weight;a;b\n0,5;p;q\n2;q;p\n0;q;r\n", [[0, 2]], [2]),
    ],
)
def test_links_join_the_rows_of_their_ids_once(tmp_path, links, pairs, weights):
    data = write(tmp_path / "t.csv", "bag,id,x\na,p,1\nb,q,2\na,r,3\n")
    bags = read(data, links=write(tmp_path / "l.csv", links)).bags
    assert bags.links.tolist() == pairs
    assert weights == (None if bags.link_weights is None else bags.link_weights.tolist())


def test_decimals_are_a_measurement_even_if_named_like_an_id(table):
    dataset = read(table(id_mm=NOISE[::-1], site_id=[3, 1, 2] * 20))
    assert list(features_of(dataset)) == ["x", "id_mm"]


def test_a_feature_that_agrees_with_the_first_few_labels_stays(table):
    painted = ["good", "bad"] * 2 + [""] * 56
    dataset = read(table(label=None, instance_label=painted, flag=[0, 1, 0, 1, 1, 0] * 10))
    assert list(features_of(dataset)) == ["x", "flag"]


def test_a_few_fractions_on_bags_are_shares_and_no_classes(table):
    dataset = read(table(label=[n // 3 % 4 / 4 for n in range(60)]))
    assert labels_of(dataset)["b1"] == {"negative": 0.75, "positive": 0.25}


@pytest.mark.parametrize("names", [BAGS, [n // 3 for n in range(60)]])
def test_a_labels_file_finds_the_bag_column_under_another_name(table, tmp_path, names):
    pairs = dict(zip(map(str, names), LABELS, strict=True))
    labels = write(tmp_path / "l.csv", [["bag", "label"], *pairs.items()])
    dataset = read(table(bag=None, label=None, district=names), labels=labels)
    assert (labels_of(dataset), list(features_of(dataset))) == (pairs, ["x"])


def test_classes_in_a_labels_file_are_not_taken_for_row_numbers(table, tmp_path):
    labels = write(tmp_path / "l.csv", [["bag", "label"], *([f"z{n}", n % 2] for n in range(8))])
    with pytest.raises(InputError, match="names a bag"):
        read(table(bag=None, label=None), labels=labels)


def test_an_order_without_bags_links_each_row_to_the_next(tmp_path):
    path = write(tmp_path / "t.csv", "t,site,x,label\n3,a,.1,p\n1,a,.2,q\n2,b,.3,q\n4,b,.4,p\n")
    assert read(path, order="t").bags.links.tolist() == [[1, 2], [0, 2], [0, 3]]
    assert keep_stretches_together(read(path, order="t")).bags.groups.tolist() == [2, 0, 1, 3]
    assert read(path, order="t", group="site").bags.links.tolist() == [[0, 1], [2, 3]]


def test_a_stray_blank_between_two_bags_is_named(table):
    assert len(read(table(bag=[*BAGS[:4], "", *BAGS[5:]]))) == 20
    with pytest.raises(InputError, match=r"row 5.*names no bag"):
        read(table(bag=[*BAGS[:3], "", *BAGS[4:]]))


def test_a_first_column_of_names_in_runs_is_the_bag_unless_their_labels_differ(tmp_path):
    def table_with(labels):
        rows = [["Molecule", "label", "x"], *zip(BAGS, labels, NOISE, strict=True)]
        return read(write(tmp_path / "t.csv", rows))

    dataset = table_with(LABELS)
    assert (len(dataset), list(features_of(dataset))) == (20, ["x"])
    assert "'Molecule' form a bag" in dataset.notes[0]
    assert len(table_with(["good", "bad"] * 30)) == 60
