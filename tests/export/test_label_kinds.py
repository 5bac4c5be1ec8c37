"""Data that is converted and read again keeps its kind of label."""

from dataclasses import replace

import numpy as np
import pytest

import bagstudio
from bagstudio.core.labels import Labels
from bagstudio.core.quantities import Count, Grade, Number, RowCount
from tests.formats.tables import write


def graded(*scale):
    return [Grade(name, scale) for name in (scale[-1], scale[0], scale[1])]


LABELS = {
    "rows": [RowCount(n, 4, "buyer", "looker") for n in (0, 3, 1)],
    "few rows": [RowCount(n, 4, "other", "a;b") for n in (0, 1, 1)],
    "things": [Count(n) for n in (0, 3, 1)],
    "fractions": [Number(n) for n in (0.1, 0.75, 0.333)],
    "whole numbers": [Number(n) for n in (0, 1, 1)],
    "words": graded("zinc", "iron, cast", "never given", "gold's; 50%"),
    "falling digits": graded("3", "2", "1"),
    "signs": graded("-", "+", "++"),
}


def labelled(tmp_path, labels):
    values = np.random.default_rng(0).normal(size=48).round(2)
    rows = [["bag", "x"], *([f"b{at // 4}", x] for at, x in enumerate(values))]
    data = bagstudio.read(write(tmp_path / "in" / "plain.csv", rows))
    return replace(data, labels=Labels.build(data.bags.offsets, [*labels, None] * 3))


@pytest.mark.parametrize("suffix", ["csv", "arff"])
@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
def test_amounts_read_back_as_they_were(tmp_path, labels, suffix):
    bagstudio.convert(labelled(tmp_path, labels), tmp_path / f"data.{suffix}")
    again = bagstudio.read(tmp_path / f"data.{suffix}")
    assert [again.labels.bag_label(bag) for bag in range(4)] == [*labels, None]
    assert [column.name for column in again.columns] == ["x"]


def test_the_user_overrules_the_stated_kind(tmp_path):
    bagstudio.convert(labelled(tmp_path, LABELS["falling digits"]), tmp_path / "data.csv")
    assert bagstudio.read(tmp_path / "data.csv", label_kind="class").labels.bag_label(0) == "1"
    assert bagstudio.read(tmp_path / "data.csv", grades="1,2,3").labels.grades == ("1", "2", "3")
