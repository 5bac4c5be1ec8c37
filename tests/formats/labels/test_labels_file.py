from dataclasses import replace

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.core.labels import Labels
from bagstudio.core.quantities import Number, RowCount
from bagstudio.formats.labels.labels_file import (
    attach_labels,
    find_labels_file,
    join_labels,
    write_labels,
)
from bagstudio.formats.labels.matching import match
from tests.formats.tables import labels_of, read, workbook, write

DATA = [["bag", "x"], *([bag, n % 3 + 0.5] for bag in "abc" for n in range(8))]
QUARTERS = [{"p": 0.25, "q": 0.75}, {"p": 0.5, "q": 0.5}, {"q": 1}]
ONE_OF_TWO = [{"p": 0.25, "other": 0.75}, {"p": 0.5, "other": 0.5}, {"other": 1}]


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    """The bags a, b and c, of 8 rows each."""
    return read(write(tmp_path_factory.mktemp("data") / "t.csv", DATA))


@pytest.fixture
def attach(bags, tmp_path):
    def attach_text(text, **options):
        path = write(tmp_path / "l.csv", text.replace(" / ", "\n"))
        return attach_labels(bags, path, DataOptions.of(options))

    return attach_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("name,state / a,Good / b,bad / c,good ", ["good", "bad", "good"]),
        ("a,good / b,bad / c,good", ["good", "bad", "good"]),
        ("c,1 / b,0 / a,1", ["1", "0", "1"]),
        (",label,file,age / 0,good,A.jpg,31 / 1,,b.jpg,40 / 2,bad,c.jpg,9", ["good", None, "bad"]),
        ("bag,label / a,good / b / a,good / zz,ugly", ["good", None, None]),
        ("bag,birds / a,owl; jay / b,Owl / c,none", [{"jay", "owl"}, {"owl"}, {"none"}]),
        ("bag,owl,jay / a,1,1 / b,1,0 / c,0,0", [{"jay", "owl"}, {"owl"}, {"none"}]),
        ("bag,owl,jay / a,0,1 / b,1,0 / c,,", ["jay", "owl", None]),
        ("bag,p,q / a,0.25,0.75 / b,.5,.5 / c,0,1", QUARTERS),
        ("bag,p,q / a,25%,75% / b,50 %,50 / c,,100%", QUARTERS),
        ("bag,p (%),q (%) / a,25,75 / b,50,50 / c,0,100", QUARTERS),
        ("bag,p,q,total / a,2,6,8 / b,4,4,8 / c,0,8,8", QUARTERS),
        ("bag,n_p,n_q / a,1,3 / b,20,20 / c,0,5", QUARTERS),
        ("bag;p / a;0,25 / b;0,5 / c;0", ONE_OF_TWO),
        ("bag,p / a,25% / b,50% / c,0%", ONE_OF_TWO),
        ("bag,p / a,25 / b,50 / c,0", ONE_OF_TWO),
        ("bag,p_count / a,2 / b,4 / c,0", [RowCount(n, 8, "p", "other") for n in (2, 4, 0)]),
        ("bag,activity / a,6.5 / b,7.1 / c,4.4", [Number(6.5), Number(7.1), Number(4.4)]),
        ("bag,p,total / a,10,40 / b,5,10 / c,0,7", ONE_OF_TWO),
        ("bag,p,q / a,.25,.25 / b,.5,.25 / c,0,1", [{"p": 0.25, "q": 0.25, "other": 0.5}]),
    ],
)
def test_each_way_to_write_labels_is_understood(attach, text, expected):
    assert list(labels_of(attach(text)).values())[: len(expected)] == expected


def test_rounded_shares_are_tolerated(attach):
    dataset = attach("bag,p,q,r / a,33,33,33 / b,17,17,67")
    assert dataset.labels.values.sum(axis=1) == pytest.approx([1, 1, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bag,p,q / a,25,75 / b,60,70 / c,0,100", "row 3: 'p', 'q' add up to 130"),
        ("bag,p / a,25% / b,130% / c,0%", "row 3, column 'p'"),
        ("bag,p,q / a,-.25,1.25 / b,.5,.5", "row 2, column 'p'"),
        ("bag,p / a,.25 / b,half / c,.5", "row 3, column 'p': 'half'"),
        ("bag,label / a,good / b,bad / a,bad", "row 4.*'a' has another label in row 2"),
        ("bag,label / x,good / y,bad", "No row.*names a bag.*'a', 'b', 'c'"),
        ("bag,stain,state / a,HE,wet / b,HE,dry", 'label="stain", or label="state"'),
        ("bag,p,total / a,3,9 / b,4, / c,,", "row 3, column 'total': the count in this row has no"),
    ],
)
def test_labels_that_cannot_be_right_are_named(attach, text, message):
    with pytest.raises(InputError, match=message):
        attach(text)


def test_the_group_and_other_columns_come_along(attach):
    text = "case_id,slide_id,label,site / p1,a,tumour,X / p1,b,normal,Y / p2,c,normal,Y"
    dataset = attach(text)
    assert (dataset.group_source, dataset.bags.groups.tolist()) == ("case_id", [0, 0, 1])
    assert (dataset.bag_extras["site"].tolist(), dataset.background) == (["X", "Y", "Y"], "normal")
    assert attach(text, group="site").bags.groups.tolist() == [0, 1, 1]


def test_photos_of_one_part_stay_together_unasked(tmp_path):
    data = write(tmp_path / "t.csv", [["bag", "x"], *([f"b{n}", n % 7] for n in range(36))])
    rows = [[f"b{n}", "ab"[n // 3 % 2], f"t{n // 3}", n % 11] for n in range(36)]
    labels = write(tmp_path / "l.csv", [["bag", "label", "part", "camera"], *rows])
    assert read(data, labels=labels).group_source == "part"
    assert read(data, labels=labels, group="none").group_source is None


def test_the_report_lists_unmatched_and_changed_bags(attach, tmp_path):
    labelled = attach("bag,label / a,good / b,good / c,good")
    path = write(tmp_path / "more.csv", "bag,label\na,bad\nb,good\nzz,bad\n")
    dataset, report = join_labels(labelled, path, DataOptions())
    assert labels_of(dataset) == {"a": "bad", "b": "good", "c": "good"}
    assert (report.matched, report.changed) == (2, ("a",))
    assert (report.bags_without_row, report.rows_without_bag) == (("c",), ("zz",))


def test_the_labels_file_tells_which_column_is_the_bag(tmp_path):
    data = write(tmp_path / "t.csv", "mol,x\n007,1\n7,2\n007,3\n")
    labels = write(tmp_path / "l.csv", "mol,label\n7,a\n007,b\n")
    assert labels_of(read(data, labels=labels)) == {"007": "b", "7": "a"}


def test_the_index_from_pandas_is_the_key_only_if_nothing_else_is(tmp_path):
    data = write(tmp_path / "t.csv", "bag,x\n0,.5\n1,.7\n2,.1\n3,.5\n4,.3\n")
    labels = write(tmp_path / "l.csv", ",mol,label\n0,3,a\n1,2,b\n2,1,b\n")
    assert list(labels_of(read(data, labels=labels)).values()) == [None, "b", "b", "a", None]
    labels = write(labels, ",label\n0,1\n1,0\n2,0\n3,1\n")
    assert list(labels_of(read(data, labels=labels)).values()) == ["1", "0", "0", "1", None]


def test_labels_may_be_on_another_sheet_of_the_same_workbook(tmp_path):
    path = workbook(tmp_path / "t.xlsx", data=DATA, labels=[["bag", "label"], ["b", "good"]])
    assert labels_of(read(path, labels=path)) == {"a": None, "b": "good", "c": None}


@pytest.mark.parametrize(
    ("keys", "names", "expected"),
    [
        (["7", "007"], ["007", "7"], [1, 0]),
        (["7.0", "8"], ["007.jpg", "9.jpg"], [0, -1]),
        (["A.JPG", "b"], ["x/a.jpg", "x/b.png"], [0, 1]),
        (["C:\\old\\good\\1.jpg"], ["bad/1.jpg", "good/1.jpg"], [1]),
        (["bad/1.jpg"], ["good/1.jpg"], [-1]),
        (["train/1.jpg", "test/1.jpg"], ["1.jpg"], [-1, 0]),
        (["T-1.FB07.svs", "T-2.AB12"], ["T-1.FB07", "T-2.AB12"], [0, 1]),
        (["s.a1"], ["s.a2"], [-1]),
        (["a.png"], ["a.jpg", "a.png"], [1]),
    ],
)
def test_keys_match_by_path_file_name_or_stem(keys, names, expected):
    assert match(keys, names, "/data/test").bags == expected


def test_a_key_that_fits_two_bags_labels_neither():
    assert match(["1.jpg"], ["a/1.jpg", "b/1.jpg"]).ambiguous == {0: [0, 1]}


CLASSES = st.sampled_from(["good", "=1+1", "a;b", "None of it", "x: y", "<=50K", "Größe", "NA"])
SHARES = st.dictionaries(CLASSES, st.integers(1, 9), min_size=1)


@given(
    st.lists(st.none() | CLASSES | SHARES, min_size=3, max_size=3)
    | st.lists(
        st.frozensets(CLASSES.filter(lambda c: c != "good"), min_size=1), min_size=3, max_size=3
    )
)
def test_written_labels_read_back(bags, tmp_path_factory, plain):
    path = tmp_path_factory.mktemp("labels") / "l.csv"
    labelled = replace(bags, labels=Labels.build(bags.bags.offsets, plain))
    write_labels(labelled, path)
    found = labels_of(attach_labels(bags, path, DataOptions()))
    for name, label in labels_of(labelled).items():
        assert found[name] == (pytest.approx(label) if isinstance(label, dict) else label)


@pytest.mark.parametrize(
    ("name", "size", "cells", "first"),
    [
        ("high", 128, [13 + n % 25 for n in range(90)], {"high": 0.13, "other": 0.87}),
        ("person", 4, [1 + n % 30 for n in range(90)], "1"),
        ("grade", 4, [n % 4 for n in range(90)], "0"),
        ("buyers", 200, [150 - n for n in range(90)], RowCount(150, 200, "buyers", "other")),
        ("buyers", 50, [10 + n % 39 for n in range(90)], Number(10)),
    ],
)
def test_whole_numbers_are_classes_percentages_counts_or_numbers(
    tmp_path, name, size, cells, first
):
    rows = [[f"b{n // size}", n % 7] for n in range(90 * size)]
    data = write(tmp_path / "t.csv", [["bag", "x"], *rows])
    labels = write(
        tmp_path / "l.csv", [["bag", name], *([f"b{n}", c] for n, c in enumerate(cells))]
    )
    assert read(data, labels=labels).labels.bag_label(0) == first


@pytest.mark.parametrize(
    ("names", "found"),
    [
        (["Labels.xlsx", "labels.csv", "old_labels.csv"], "labels.csv"),
        (["train-labels.tsv", "relabels.csv", "labels.json"], "train-labels.tsv"),
        (["train_labels.csv", "test_labels.csv"], None),
        (["labels.txt"], "labels.txt"),
    ],
)
def test_a_folders_own_labels_file_is_the_plain_one_or_the_only_one(tmp_path, names, found):
    for name in names:
        (tmp_path / name).write_text("bag,label\na,good\nb,bad\n")
    assert find_labels_file(tmp_path) == (found and tmp_path / found)


def test_an_annotation_tools_list_of_classes_is_no_labels_file(tmp_path):
    (tmp_path / "labels.txt").write_text("__ignore__\n_background_\ndeep scratch\ndent\n")
    assert find_labels_file(tmp_path) is None


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("bag,p,people / a,2,8 / b,4,8 / c,0,8", ONE_OF_TWO[0]),
        ("bag,p,population / a,500,2000 / b,4,900 / c,0,70", ONE_OF_TWO[0]),
        ("bag,p_pct,residents / a,25,2366 / b,50,900 / c,0,70", ONE_OF_TWO[0]),
        ("bag,p (%) / a,0.5 / b,0.85 / c,0", {"p": 0.005, "other": 0.995}),
        ("bag,p %,q % / a,.5,.25 / b,.1,.2 / c,0,.1", {"p": 0.005, "q": 0.0025, "other": 0.9925}),
        ("bag,p,q,age / a,25,75,61 / b,50,50,34 / c,0,100,47", QUARTERS[0]),
        ("bag,site,p,q / a,X,25,75 / b,Y,50,50 / c,X,0,100", QUARTERS[0]),
        ("bag,Diagnosis,Grade,Blasts,Sex / a,AML,2,40,F / b,ALL,1,30,M / c,AML,3,70,M", "AML"),
        ("bag,Sex,Befund,Age / a,F,krank,40 / b,M,normal,30 / c,M,krank,70", "krank"),
        ("bag,Outcome,smoker,diabetic / a,died,1,0 / b,lived,1,1 / c,lived,0,0", "died"),
        ("bag,Age,Diagnosis,Grade / a,61,1,2 / b,34,0,1 / c,47,1,3", "1"),
        ("bag,p ‰ / a,0.5 / b,8 / c,0", {"p": 0.0005, "other": 0.9995}),
        ("bag,p per 100k / a,50 / b,800 / c,0", {"p": 0.0005, "other": 0.9995}),
        ("bag,p （%） / a,0.5 / b,0.85 / c,0", {"p": 0.005, "other": 0.995}),
        ("bag,pPct / a,0.5 / b,0.85 / c,0", {"p": 0.005, "other": 0.995}),
    ],
)
def test_the_label_is_found_among_other_columns(attach, text, first):
    assert labels_of(attach(text))["a"] == pytest.approx(first)


@pytest.mark.parametrize(
    ("text", "choice"),
    [
        ("bag,p,people / a,15,60 / b,40,90 / c,0,75", 'total="people"'),
        ("bag,age,weight / a,61,70.5 / b,34,82 / c,47,55", 'label="age"'),
        ("bag,Sex,Age,Blasts / a,F,61,3 / b,M,34,80 / c,M,47,9", 'label="Sex"'),
        ("bag,Blasts %,Viable % / a,61,90 / b,34,80 / c,47,99", 'label="Blasts %"'),
        ("bag,Type,ER / a,ductal,positive / b,lobular,negative", 'label="Type"'),
        ("bag,Type,p,q,r / a,X,1,1,0 / b,Y,0,1,1 / c,X,0,0,0", 'label_kind="set"'),
    ],
)
def test_numbers_that_show_no_sign_of_being_shares_are_a_question(attach, text, choice):
    with pytest.raises(InputError, match=f"Which column.*{choice}"):
        attach(text)


@pytest.mark.parametrize("header", ["p,population", "p,n", "rate,total"])
def test_whole_numbers_up_to_100_beside_a_large_total_are_a_question(attach, header):
    with pytest.raises(InputError, match="percentages, or counts out of"):
        attach(f"bag,{header} / a,68,2366 / b,40,900 / c,3,1500")


def test_no_class_is_dropped_to_make_marks_add_up(attach):
    assert labels_of(attach("bag,p,q,r / a,1,1,0 / b,0,1,1 / c,1,0,0"))["a"] == {"p", "q"}


def test_each_answer_to_the_question_is_followed(attach):
    text = "bag,p,people / a,15,60 / b,40,90 / c,0,75"
    assert labels_of(attach(text, total="people"))["a"] == ONE_OF_TWO[0]
    assert labels_of(attach(text, label_kind="count"))["a"] == {"p": 0.2, "people": 0.8}
    with pytest.raises(InputError, match="percentages, or counts out of 'people'"):
        attach(text, label="p")


def test_small_numbers_under_a_percent_header_are_a_question_only_if_cells_show_percent(
    bags, tmp_path
):
    path = workbook(tmp_path / "l.xlsx", labels=[["bag", "p (%)"], ["a", 0.5], ["b", 0.25]])
    assert labels_of(attach_labels(bags, path, DataOptions()))["a"]["p"] == 0.005
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["bag", "a", "b"])
        sheet.write_column(0, 1, ["p (%)", 0.5, 0.25], book.add_format({"num_format": "0.0%"}))
    with pytest.raises(InputError, match=r"0\.5 may mean 0\.5% or 50%"):
        attach_labels(bags, path, DataOptions())
