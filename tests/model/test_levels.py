"""Which categories are coded where there are too many."""

import numpy as np
import polars as pl
import pytest

import bagstudio
from bagstudio.model import levels
from bagstudio.model.preprocess import Preprocess


@pytest.fixture
def table():
    """600 bags of 10. Forty codes are common, and one rare code marks some of the bad bags."""
    rng, bags = np.random.default_rng(0), np.arange(6000) // 10
    common = rng.random(6000) < 0.5
    codes = [
        f"k{n}" for n in np.where(common, rng.integers(40, size=6000), rng.integers(40, 400, 6000))
    ]
    for bag in range(1, 60, 2):
        codes[10 * bag] = "marker"
    return pl.DataFrame({"bag": bags, "x": rng.normal(size=6000), "code": codes})


def kept(table, **options):
    return Preprocess.fit(bagstudio.read(table, category="code", **options)).levels["code"]


@pytest.mark.parametrize("label", ["class", "number", "instance"])
def test_a_rare_category_that_goes_with_the_label_outranks_the_common(table, label, monkeypatch):
    bad = pl.col("bag") % 2 == 1
    labels = {
        "class": pl.when(bad).then(pl.lit("bad")).otherwise(pl.lit("good")),
        "number": bad * 7.5 + pl.col("bag") % 7 / 10,
        "instance": pl.when((pl.col("code") == "marker") | (pl.col("x") > 2))
        .then(pl.lit("bad"))
        .otherwise(pl.lit("good")),
    }
    table = table.with_columns(y=labels[label])
    role = {"instance_label" if label == "instance" else "label": "y"}
    assert len(kept(table, **role)) == 401
    monkeypatch.setattr(levels, "_MOST_VALUES", 6000 * 30)
    few = kept(table, **role)
    assert len(few) == 30 and "marker" in few
    assert sum(int(code[1:]) < 40 for code in few if code != "marker") >= 27
