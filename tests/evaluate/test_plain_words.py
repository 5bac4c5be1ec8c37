import numpy as np
import pytest

import bagstudio
from bagstudio.core.nouns import Nouns
from bagstudio.evaluate.plain_words import plain_result
from bagstudio.media.lookup import medium_of


def table(path, column, label, **options):
    """24 bags of 4 rows, whose one feature gives away the bag's number modulo 3."""
    rng = np.random.default_rng(0)
    rows = [f"b{n},{label(n % 3)},{rng.normal(9 * (n % 3)):.2f}" for n in list(range(24)) * 4]
    path.write_text("\n".join([f"{column},label,x", *rows]))
    return bagstudio.read(path, bag=column, **options)


@pytest.mark.parametrize(
    ("names", "options", "sentence"),
    [
        ("good good bad", {}, "finds 8 of 8 “bad” patients, with 0 false alarms in 16"),
        ("a b c", {}, "gets 24 of 24 patients right"),
        ("low moderate high", {"label_kind": "grade"}, "grades 24 of 24 patients right"),
        ("1.5 2.5 3.5", {"label_kind": "number"}, "per patient on average (a constant guess: "),
    ],
)
def test_each_kind_of_label_has_its_sentence(tmp_path, names, options, sentence):
    data = table(tmp_path / "cells.csv", "patient_id", names.split().__getitem__, **options)
    assert sentence in plain_result(bagstudio.cross_validate(data, folds=2), medium_of(data).nouns)


@pytest.mark.parametrize(
    ("column", "nouns"), [("Patient ID", Nouns("patient", "cell")), ("Cp", Nouns("bag", "row"))]
)
def test_a_table_lends_only_words_that_make_a_sentence(tmp_path, column, nouns):
    assert medium_of(table(tmp_path / "cells.csv", column, "abc".__getitem__)).nouns == nouns
