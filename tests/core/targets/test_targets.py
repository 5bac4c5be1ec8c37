import os
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest

from bagstudio.core.labels import Labels
from bagstudio.core.targets.registry import TARGETS


def test_a_target_with_one_registry_line_is_read_stored_trained_scored_exported_and_edited(
    tmp_path,
):
    here = Path(__file__).parent
    settings = {
        "PYTHONPATH": str(here.parents[2]),
        "QT_QPA_PLATFORM": "offscreen",
        "BAGSTUDIO_HOME": str(tmp_path / "home"),
    }
    command = [sys.executable, here / "ranking.py"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | settings, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_codes_are_the_stored_ones_and_count_up_through_the_registry():
    assert [target.name for target in TARGETS[:3]] == ["class", "proportions", "set"]
    assert [target.code for target in TARGETS] == list(range(1, len(TARGETS) + 1))


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.name)
def test_the_reader_and_the_editor_exist(target):
    assert callable(resolve_name(target.reader))
    assert not target.editor or resolve_name(target.editor).title


@pytest.mark.parametrize(
    ("label", "words", "cell"),
    [
        (None, "", ""),
        ("b", "b", "b"),
        (frozenset("b"), "b", "b;"),
        (frozenset("ab"), "a, b", "a;b"),
        ({"a": 0.25, "b": 0.75}, "75% b, 25% a", "a: 25%;b: 75%"),
    ],
)
def test_a_label_comes_back_as_a_value_as_words_and_as_a_cell(label, words, cell):
    labels = Labels.build(np.array([0, 1]), [label], classes="ab")
    assert labels.bag_label(0) == label
    assert labels.target(0).words(labels.weights(0)) == words
    assert labels.target(0).cell("ab", labels.values[0]) == cell
