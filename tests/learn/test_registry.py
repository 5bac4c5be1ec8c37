import doctest
import subprocess
import sys

import numpy as np
import pytest

from bagstudio.core.errors import InputError
from bagstudio.core.taxonomy import SCENARIOS
from bagstudio.learn import base, registry
from bagstudio.learn.params import Param
from bagstudio.learn.registry import create, list_methods
from bagstudio.learn.state import pack, unpack


def test_every_assumption_has_a_method_besides_auto():
    for scenario in SCENARIOS.values():
        for assumption in scenario.assumptions:
            first, *others = list_methods(scenario.id, assumption)
            assert first.id == "auto" and others


def test_listing_the_methods_imports_neither_scipy_nor_scikit_learn():
    code = (
        "import sys; from bagstudio.learn.registry import list_methods; list_methods(); "
        "sys.exit('scipy' in sys.modules or 'sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_an_unknown_method_or_parameter_is_told_what_there_is():
    with pytest.raises(InputError, match="mi-svm"):
        create("misvm")
    with pytest.raises(InputError, match="base, C"):
        create("supervised", cost=1)


@pytest.mark.parametrize(
    ("declared", "typed", "value", "wrong"),
    [
        (Param(3, "", 1, 9), " 4.0 ", 4, ["2.5", "10", "nan", "auto", None]),
        (Param(None, "", 0.0, 1.0), "Auto", None, ["inf", "-1", ""]),
        (Param("svm", "", choices=("svm", "knn")), "KNN", "knn", ["tree", 1]),
        (Param(False, ""), "True", True, ["2"]),
    ],
)
def test_typed_parameters_are_read_or_refused(declared, typed, value, wrong):
    found = declared.parse("p", typed)
    assert found == value and type(found) is type(value)
    for text in wrong:
        with pytest.raises(InputError, match="parameter p"):
            declared.parse("p", text)


def test_a_stored_learner_cannot_replace_its_own_methods():
    arrays = {}
    node = pack(create("supervised").fit(np.eye(2), [0, 1]), arrays)
    node["fitted"]["dict"]["__class__"] = 1
    with pytest.raises(KeyError):
        unpack(node, arrays)


@pytest.mark.parametrize("module", [base, registry])
def test_the_docstrings_examples_hold(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed
