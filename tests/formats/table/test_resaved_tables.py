import csv
import gzip
import re
import unicodedata
import zipfile

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from bagstudio.core.cells import guarded
from bagstudio.core.errors import InputError, TooLargeError
from bagstudio.formats import limits
from bagstudio.formats.readers import delimited
from tests.formats.tables import CLEAN, as_csv, essence, features_of, read, workbook, write

TEXT = as_csv(CLEAN)
HEAD, *BODY = CLEAN
EUROPEAN = as_csv(CLEAN, ";").replace(".", ",")
EXPECTED = (
    {"007": "good", "7": "Größe", "b3": "good"},
    [2, 2, 2],
    {
        "size": [1200, 35, -7, 14000, 9, 12],
        "weight": [0.25, 1234.5, 0.125, 2.75, -3.5, 4.25],
        "colour": ["red", "blue", "red", "green", "green", "red"],
    },
)
LAYOUTS = {
    "clean": CLEAN,
    "title": [["Parts of week 3"], [], *CLEAN],
    "export details": [["Exported", "2024-01-31"], ["Rows", 6], [], *CLEAN],
    "groups above": [["About", "", "Measured", "", ""], *CLEAN],
    "units": [HEAD, ["", "", "mm", "kg", ""], *BODY],
    "blank rows": [*CLEAN[:2], [], [""] * 5, *CLEAN[2:], [""] * 5],
    "totals": [*CLEAN, ["Total", "", 15249, 1238.4, ""]],
    "footnote": [*CLEAN, ["Mean", "", 1, 2, ""], [], ["Source: the lab", "", "", "", ""]],
    "units in cells": [HEAD, *([*r[:3], f"{r[3]} kg", r[4]] for r in BODY)],
    "pandas index": [["", *HEAD], *([n, *row] for n, row in enumerate(BODY))],
    "empty edges": [["", *row, ""] for row in CLEAN],
    "first rows only": [HEAD, *(["", "", *r[2:]] if n % 2 else r for n, r in enumerate(BODY))],
    "header again": [*CLEAN[:3], HEAD, *CLEAN[3:]],
    "letter case": [HEAD, ["007", " GOOD ", *BODY[0][2:]], *BODY[1:]],
    "scattered bags": [HEAD, *BODY[::2], *BODY[1::2]],
}
TEXTS = {
    **{name: as_csv(rows) for name, rows in LAYOUTS.items()},
    "tabs": as_csv(CLEAN, "\t"),
    "bars": as_csv(CLEAN, "|"),
    "spaces": as_csv(CLEAN, " ").replace(" ", "   "),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200").replace("1234,5", "1.234,5"),
    "thousands commas": TEXT.replace("1200", '"1,200"').replace("1234.5", '"1,234.5"'),
    "typographic minus": TEXT.replace("-", "−"),
    "brackets": TEXT.replace("-7", "(7)"),
    "quoted": as_csv(CLEAN, quoting=csv.QUOTE_ALL),
    "padded and quoted": as_csv(CLEAN, quoting=csv.QUOTE_NONNUMERIC).replace(",", ", "),
    "padded": TEXT.replace(",", " , "),
    "R's row names": as_csv([HEAD, *([n, *row] for n, row in enumerate(BODY, 1))], " "),
    "separator line": "sep=;\n" + as_csv(CLEAN, ";"),
    "code fence": f"```csv\n{TEXT}```\n",
    "Windows line ends": TEXT.replace("\n", "\r\n"),
    "old Mac line ends": TEXT.replace("\n", "\r"),
    "no last line end": TEXT.rstrip(),
    "decomposed accents": unicodedata.normalize("NFD", TEXT),
    "BOM": TEXT.encode("utf-8-sig"),
    "UTF-16": as_csv(CLEAN, "\t").encode("utf-16"),
    "Windows-1252": EUROPEAN.encode("cp1252"),
    "gzip": gzip.compress(TEXT.encode()),
}


@pytest.fixture(params=["csv", "polars"])
def either_parser(request, monkeypatch):
    """Each parser, on blocks of about two rows at a time."""
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 30)
    if request.param == "polars":
        monkeypatch.setattr(delimited, "POLARS_CELLS", 0)


@pytest.mark.parametrize("name", TEXTS)
def test_text_as_people_save_it_reads_like_the_clean_file(tmp_path, either_parser, name):
    assert essence(read(write(tmp_path / "t.csv", TEXTS[name]))) == EXPECTED


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_sheet_as_people_lay_it_out_reads_like_the_clean_file(tmp_path, name):
    assert essence(read(workbook(tmp_path / "t.xlsx", data=LAYOUTS[name]))) == EXPECTED


def test_the_sheet_with_the_data_is_found_and_another_can_be_chosen(tmp_path):
    notes = [["Made by", "Ann"], ["On", "Monday"]]
    path = workbook(tmp_path / "t.xlsx", notes=notes, data=CLEAN, more=CLEAN[:3])
    assert essence(read(path)) == EXPECTED
    assert read(path, sheet="More").bag_names == ("007",)
    with pytest.raises(InputError, match=r"no sheet 'x'.*'notes', 'data', 'more'"):
        read(path, sheet="x")
    assert read(path, sheet="3").bag_names == ("007",)
    with pytest.raises(InputError, match="no sheet '0'"):
        read(path, sheet="0")


def test_an_opendocument_sheet_reads_like_the_clean_file(tmp_path):
    def cell(value):
        if isinstance(value, str):
            text = f"<text:p>{value}</text:p>"
            return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in CLEAN)
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="data">{rows}</table:table>')
    assert essence(read(tmp_path / "t.ods")) == EXPECTED


def test_a_label_merged_over_several_bags_labels_each(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["bag", "label", "x"], [7, "", 1.234], [8, "", "2,5"]]):
            sheet.write_row(number, 0, row)
        sheet.merge_range(1, 1, 2, 1, "good")
    labels, _, features = essence(read(tmp_path / "t.xlsx"))
    assert labels == {"7": "good", "8": "good"}
    assert features["x"] == pytest.approx([1.234, 2.5])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT.replace("2.75,green", "2.75"), "row 5: 4 cells, not 5"),
        (TEXT.replace("2.75", "2,75"), "row 5: 6 cells, not 5"),
        (TEXT.replace("2.75", '"2.75'), "row 5: a quote opens"),
        (TEXT.replace("2.75", "heavy"), "row 5, column 'weight': 'heavy' is not a number"),
        ("bag;x\na;1,234\nb;5\n", "row 2, column 'x'.*decimal="),
        ("bag;x\na;1.234\nb;5\n", "row 2, column 'x'.*decimal="),
        ("bag,x\n", "no rows"),
        (" \n\n", "is empty"),
        (gzip.compress(TEXT.encode())[:-9], "cut short"),
        (bytes(range(256)), "cannot be read as text"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, either_parser, text, message):
    with pytest.raises(InputError, match=message):
        read(write(tmp_path / "t.csv", text))


def test_a_word_far_down_a_column_of_numbers_is_found(tmp_path, either_parser, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 2000)
    rows = [[f"b{n // 4}", {900: "oops", 9: "NA", 500: ""}.get(n, n % 7), 1] for n in range(1000)]
    path = write(tmp_path / "t.csv", [["bag", "x", "y"], *rows])
    with pytest.raises(InputError, match="row 902, column 'x': 'oops'"):
        read(path)
    cells = features_of(read(path, missing="oops"))["x"]
    assert cells == [None if n in (9, 500, 900) else n % 7 for n in range(1000)]


@pytest.mark.parametrize(("encoding", "name"), [("utf-16-le", "size"), ("iso2022_jp", "おおきさ")])
def test_an_encoding_whose_bytes_are_all_ascii_is_recognised(tmp_path, encoding, name):
    path = write(tmp_path / "t.csv", f"bag,{name}\na,1.5\nb,2.5\n".encode(encoding))
    assert features_of(read(path)) == {name: [1.5, 2.5]}


def test_each_guess_about_the_layout_can_be_overruled(tmp_path):
    path = write(tmp_path / "t.csv", "x~y\nbag~Мир\nа~1,234\n".encode("koi8-r"))
    dataset = read(path, encoding="koi8-r", separator="~", decimal=",", header_row=2)
    assert essence(dataset) == ({"а": None}, [1], {"Мир": [pytest.approx(1.234)]})


@pytest.mark.parametrize("names", [["0", "1", "2"], ["400", "402", "404", "406", "408"]])
def test_columns_that_are_named_by_numbers_have_a_header(tmp_path, names):
    rows = [[n * m % 5 + 0.5 for m in range(len(names))] for n in range(2, 5)]
    assert list(features_of(read(write(tmp_path / "t.csv", [names, *rows])))) == names


@pytest.mark.parametrize(
    ("limit", "value", "content"),
    [
        ("ROWS", 5, TEXT),
        ("COLUMNS", 3, TEXT),
        ("CELLS", 20, TEXT),
        ("CELL_LENGTH", 5, TEXT),
        ("BYTES", 50, TEXT),
        ("UNPACKED_BYTES", 50, gzip.compress(TEXT.encode())),
    ],
)
def test_input_past_a_limit_is_refused(tmp_path, monkeypatch, limit, value, content):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(TooLargeError, match="limit"):
        read(write(tmp_path / "t.csv", content))


def test_a_sheet_with_one_far_cell_is_refused_before_it_is_filled(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "bag")
        sheet.write(1_000_000, 16_000, 1)
    with pytest.raises(TooLargeError, match="cells"):
        read(tmp_path / "t.xlsx")


NAMES = st.text("ab07é =+@'\";,\t\n", min_size=1, max_size=5).map(str.strip).filter(bool)


@given(
    names=st.lists(NAMES, min_size=2, max_size=6, unique=True),
    values=st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=6),
    quick=st.booleans(),
)
def test_any_names_and_numbers_that_we_write_read_back(tmp_path_factory, names, values, quick):
    rows = [[guarded(name), "x", value] for name, value in zip(names, values, strict=False)]
    path = write(tmp_path_factory.mktemp("t") / "t.csv", [["bag", "label", "f"], *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "POLARS_CELLS", 0 if quick else 1000)
        patch.setattr(delimited, "BLOCK_BYTES", 20)
        dataset = read(path, encoding="utf-8")
    assert list(dataset.bag_names) == names
    assert features_of(dataset)["f"] == values[: len(names)]


def test_a_missing_file_and_a_pickle_get_a_message(tmp_path):
    with pytest.raises(InputError, match=re.escape("no file or folder")):
        read(tmp_path / "gone.csv")
    with pytest.raises(InputError, match="pickle"):
        read(write(tmp_path / "features.pt", b"x"))
