import numpy as np
import pytest
from openpyxl import load_workbook

import bagstudio
from bagstudio.core.contents import contents
from tests.made import read_rows, write_rows

REMARK = "<b>The seal</b> was torn on arrival, and nobody had signed for the parcel at gate"


def parcels(path, noise=2, ids=False):
    """Every second crate has one heavy, torn parcel."""
    random, rows = np.random.default_rng(0), []
    for row in range(96):
        faulty = row // 4 % 2
        bad = faulty and row % 4 == 1
        cells = {"bag": f"crate{row // 4}", "label": ("good", "bad")[faulty]}
        cells |= {"id": f"P{row}"} if ids else {}
        cells |= {f"n{at}": round(random.normal(), 3) for at in range(noise)}
        cells |= {"share_bad": 900 + row if bad else row % 7, "wrap": ("whole", "torn")[bad]}
        rows.append(cells | {"remark": f"{REMARK} {row}"})
    write_rows(path, [list(rows[0]), *(row.values() for row in rows)])
    return bagstudio.read(path, ignore="remark")


def export(data, folder):
    model = bagstudio.train(data, scenario="MI-SI", folds=2)
    bagstudio.save_predictions(model, data, folder, ["csv", "xlsx", "report"])
    return read_rows(folder / "instances.csv"), (folder / "report.html").read_text("utf-8")


@pytest.mark.parametrize("ids", [False, True])
def test_report_and_table_show_an_instance_s_cells_under_one_name(tmp_path, ids):
    data = parcels(tmp_path / "t.csv", ids=ids)
    rows, report = export(data, tmp_path / "out")
    assert [row["instance"] for row in rows] == [data.instance_name(at) for at in range(96)]
    assert (rows[5]["wrap"], rows[5]["share_bad"]) == ("torn", "905")
    shown = [r for r in rows if f"<td>{r['bag']}</td><td>{r['instance']}</td>" in report]
    assert [row["wrap"] for row in shown] == ["torn"] * 7
    assert f"<td>{float(shown[0]['share_bad']):.0f}</td><td>torn</td><td>&lt;b&gt;The" in report


def test_of_a_wide_table_the_columns_that_stand_out_are_shown(tmp_path):
    data = parcels(tmp_path / "t.csv", noise=60)
    held = contents(data, np.arange(5, 96, 8), 3)
    assert (held.titles, held.left_out) == (("share_bad", "wrap", "remark"), 60)
    assert held.lines(0) == ["share_bad: 905", "wrap: torn", f"remark: {REMARK} 5"]
    rows, _ = export(data, tmp_path / "out")
    assert "wrap" in rows[0] and "n0" not in rows[0]


def test_the_workbook_opens_on_a_summary_and_shows_percentages(tmp_path):
    export(parcels(tmp_path / "t.csv"), tmp_path / "out")
    book = load_workbook(tmp_path / "out/predictions.xlsx")
    assert (book.active.title, book.sheetnames) == ("Summary", ["Summary", "Bags", "Instances"])
    (bad,) = (row for row in book.active.iter_rows() if row[0].value == "bad")
    assert (bad[1].value, bad[2].value, bad[2].number_format) == (12, 0.5, "0.0%")
    bags, instances = (
        {title.value: cell for title, cell in zip(book[name][1], book[name][2], strict=True)}
        for name in ("Bags", "Instances")
    )
    assert bags["p_bad"].number_format == bags["share_bad"].number_format == "0.0%"
    assert 0 <= bags["p_bad"].value <= 1
    assert bags["count_bad"].number_format == instances["share_bad"].number_format == "General"
    assert instances["remark"].alignment.wrap_text
