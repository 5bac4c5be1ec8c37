"""Which columns are read as numbers, counts and grades."""

import pytest

from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.core.grades import natural_scale
from bagstudio.core.quantities import Count, Grade, Number
from bagstudio.formats.labels.labels_file import attach_labels, write_labels
from tests.formats.tables import read, write


@pytest.fixture
def labelled(tmp_path):
    def labelled(name, cells, **options):
        rows = [[f"b{n // 4}", n % 7 + 0.5] for n in range(4 * len(cells))]
        data = write(tmp_path / "t.csv", [["bag", "x"], *rows])
        sheet = [["bag", name], *([f"b{n}", cell] for n, cell in enumerate(cells))]
        return read(data, labels=write(tmp_path / "l.csv", sheet), **options)

    return labelled


@pytest.mark.parametrize(
    ("name", "cells", "first"),
    [
        ("pIC50", [6.5, 7.1, 4.4, ""], Number(6.5)),
        ("logP", [0.25, 0.5, 0.9, 0.1], Number(0.25)),
        ("Thickness (mm)", [35.5, 41.2, 18.9, 60.1], Number(35.5)),
        ("result", ["35.5 kg", "41.2 kg", "18.9 kg", "60.1 kg"], Number(35.5)),
        ("change", [-0.25, 0.5, 0.9, 0.1], Number(-0.25)),
        ("label", range(120, 1500, 37), Number(120)),
        ("cell_count", [30, 12, 55, 9], Count(30)),
        ("tumour", [35.5, 41.2, 18.9, 60.1], {"other": 0.645, "tumour": 0.355}),
        ("grade", [1, 2, 3, 2], "1"),
        ("severity", ["low", "high", "moderate", "low"], "low"),
    ],
)
def test_measurements_are_numbers_unasked_and_classes_stay_classes(labelled, name, cells, first):
    label = labelled(name, list(cells)).labels.bag_label(0)
    assert label == (pytest.approx(first) if isinstance(first, dict) else first)


@pytest.mark.parametrize(
    "scale",
    [
        "1,2,3,10,20",
        "0,1+,2+,3+",
        "I,II,III,IV,V",
        "Stage I,Stage IIa,Stage IIb,Stage IV",
        "G1,G2,G3",
        "none,Mild,Moderate,Severe,very severe",
        "low grade,high-grade",
        "-,+,++,+++",
        "well differentiated,moderately differentiated,poorly differentiated",
        "poor,fair,good,very good",
        "A,B,C",
    ],
)
def test_the_order_of_grades_comes_from_their_names(scale):
    assert natural_scale(reversed(scale.split(","))) == tuple(scale.split(","))


def test_a_skipped_grade_keeps_its_place(labelled):
    labels = labelled("g", ["I", "IV", "ii", "I"], label_kind="grade").labels
    assert labels.grades == ("I", "ii", "III", "IV") and labels.numbers.tolist() == [0, 3, 1, 0]


def test_grades_without_an_evident_order_are_asked_about(labelled):
    cells = ["gold", "Bronze", "silver", "gold"]
    with pytest.raises(InputError, match=r"In which order.*grades="):
        labelled("g", cells, label_kind="grade")
    scale = ("bronze", "silver", "gold")
    assert labelled("g", cells, grades=", ".join(scale)).labels.bag_label(1) == Grade(
        "bronze", scale
    )
    with pytest.raises(InputError, match="row 4, column 'g': 'silver' is no grade"):
        labelled("g", cells, grades="bronze,gold")


@pytest.mark.parametrize(
    ("cells", "kind", "message"),
    [
        ([6.5, ">10", 4.4, 5.1], "number", "row 3, column 'y'"),
        ([3, 2.5, 1, 0], "count", "row 3.*not a possible count"),
        ([3, 40, 1, 0], "count", "row 3.*not a possible count for this bag"),
        ([1.5, 1e300, 2, 3], "number", "row 3"),
    ],
)
def test_a_cell_that_cannot_be_right_is_named(labelled, cells, kind, message):
    with pytest.raises(InputError, match=message):
        labelled("y", cells, label_kind=kind)


def test_a_cutoff_still_makes_classes(labelled):
    assert labelled("pIC50", [6.5, 7.1, 4.4], cutoff=6).classes == ("high", "low")


@pytest.mark.parametrize("kind", ["number", "count", "grade"])
def test_an_exported_sheet_of_labels_reads_back_as_the_same_kind(labelled, tmp_path, kind):
    dataset = labelled("y", [1, 2, "", 3], label_kind=kind)
    write_labels(dataset, tmp_path / "sheet.csv")
    again = attach_labels(dataset, tmp_path / "sheet.csv", DataOptions()).labels
    assert [again.bag_label(n) for n in range(4)] == [dataset.labels.bag_label(n) for n in range(4)]


@pytest.fixture
def sheet(tmp_path):
    def sheet(columns, **options):
        rows = [[f"b{n // 4}", n % 7 + 0.5] for n in range(48)]
        data = write(tmp_path / "t.csv", [["bag", "x"], *rows])
        lines = [[f"b{n}", *(CELLS[name](n) for name in columns)] for n in range(12)]
        return read(data, labels=write(tmp_path / "l.csv", [["bag", *columns], *lines]), **options)

    return sheet


CELLS = {
    "count": lambda n: 30 + 7 * n,
    "pIC50": lambda n: 5.25 + n / 4,
    "grade": lambda n: n % 3,
    "age": lambda n: 20 + n,
    "slide": lambda n: f"S{n % 3}",
    "date": lambda n: f"2026-01-{n + 10}",
    "subtype": lambda n: "AB"[n % 2],
}


@pytest.mark.parametrize(
    ("columns", "kind", "label"),
    [
        (["count", "slide"], None, "count"),
        (["date", "pIC50"], None, "pIC50"),
        (["age", "count"], "count", "count"),
        (["age", "grade", "subtype"], "grade", "grade"),
    ],
)
def test_the_only_column_that_can_be_the_amount_is_taken(sheet, columns, kind, label):
    data = sheet(columns, label_kind=kind)
    assert data.recipe.label == label
    assert data.labels.measured.all()


@pytest.mark.parametrize(
    ("columns", "kind"),
    [(["count", "age"], None), (["subtype", "pIC50"], None), (["age", "pIC50"], "number")],
)
def test_between_two_possible_labels_it_asks(sheet, columns, kind):
    with pytest.raises(InputError, match="Which column"):
        sheet(columns, label_kind=kind)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (lambda n: f"{n}.5 {'nM' if n % 4 else 'µM'}", "'0.5 µM' has another unit.*value in nM"),
        (lambda n: f"{n}.5 ± 0.1", "more than a number"),
        (lambda n: f"{n}.5" if n else "<5", "Give the limit itself"),
    ],
)
def test_measurements_that_are_not_plain_numbers_never_become_classes(labelled, cell, cause):
    with pytest.raises(InputError, match=cause):
        labelled("IC50", [cell(n) for n in range(16)])


def test_a_few_doses_stay_classes(labelled):
    assert labelled("dose", ["5 mg", "1 g", "5 mg", "1 g"]).classes == ("1 g", "5 mg")


def test_grades_may_start_with_a_word_for_nothing_and_have_gaps(labelled):
    labels = labelled("her2", ["2+", "n/a", "neg", "1+"], label_kind="grade").labels
    assert labels.grades == ("neg", "1+", "2+")
    assert labels.measured.tolist() == [True, False, True, True]


@pytest.mark.parametrize(
    ("slide", "group"), [(lambda n: f"S{n // 3}", "slide"), (lambda n: f"S{n % 4}", None)]
)
def test_slides_that_go_with_the_amounts_stay_in_one_fold(sheet, monkeypatch, slide, group):
    monkeypatch.setitem(CELLS, "slide", slide)
    assert sheet(["count", "slide"]).group_source == group
