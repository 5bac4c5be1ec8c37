import ast
import inspect
import pickle
import re
from pathlib import Path
from string import Formatter

import joblib
import pytest
from typer.main import get_command

import bagstudio
from bagstudio.cli.app import app, main
from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.core.messages import Message, Option, worded
from bagstudio.gui.option_names import as_control, in_window
from bagstudio.project import Project, edits, read_project

PACKAGE = Path(bagstudio.__file__).parent
BELOW_FRONTS = {
    path: ast.parse(path.read_text(encoding="utf-8"))
    for path in PACKAGE.rglob("*.py")
    if path.relative_to(PACKAGE).parts[0] not in ("cli", "gui", "__main__.py", "migrations")
}
# Where each function that makes a message takes its template.
TEMPLATE_AT = {"Message": 1, "fault": 3}


def strings(tree):
    docs = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [node.value for node in constants if isinstance(node.value, str) and node not in docs]


def named_options():
    texts = (text for tree in BELOW_FRONTS.values() for text in strings(tree))
    templates = (text for text in texts if re.search(r"(^| )\{[a-z_|]+[:}]", text))
    fields = (field for text in templates for field in Formatter().parse(text))
    return {Option(name, value or None) for _, name, value, _ in fields if name}


def test_no_string_below_the_fronts_holds_a_flag():
    # That module writes the command line which repeats a run.
    trees = {path: tree for path, tree in BELOW_FRONTS.items() if path.name != "command.py"}
    texts = [(path.name, text) for path, tree in trees.items() for text in strings(tree)]
    # A property of CSS has the two dashes too, and then a colon with no space after it.
    flag = re.compile(r"(^|[ (])--(?![a-z-]+:(\S|$))[a-z]")
    assert [pair for pair in texts if flag.search(pair[1])] == []


def test_every_option_that_a_remedy_names_exists_in_all_three_fronts():
    commands = get_command(app).commands
    params = [*commands["train"].params, *commands["predict"].params]
    flags = {flag for param in params for flag in param.opts}
    functions = bagstudio.train, bagstudio.predict
    keywords = {name for function in functions for name in inspect.signature(function).parameters}
    options = named_options()
    assert len(options) > 30
    for option in options:
        for name in option.name.split("|"):
            assert name in keywords or DataOptions.of({name: None}) == DataOptions()
            assert Option(name).as_flag() in flags
        # The window always takes a signal's scales from the data, so they cannot be wrong there.
        assert as_control(option) != option.as_keyword() or option.name == "channel_scales"


def test_no_template_is_made_of_text_that_could_be_the_users():
    for path, tree in BELOW_FRONTS.items():
        for node in ast.walk(tree):
            templates = []
            if isinstance(node, ast.Call):
                name = ast.unparse(node.func).rpartition(".")[2]
                at = 1 if name.endswith("Error") else TEMPLATE_AT.get(name)
                templates = node.args[at : at + 1] if at and name != "UnreadableError" else []
            elif isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "remedy":
                templates = [node.value]
            assert not any(isinstance(part, ast.JoinedStr) for part in templates), path


def test_each_front_words_a_remedy_and_leaves_the_users_text_alone():
    cause = "No column '--bag' or '{x}'."
    error = InputError(cause, "Use {label_kind:count} or {bag:{}}, not {}.", "a {b}", "--id {0}")
    assert str(error) == cause + ' Use label_kind="count" or bag="a {b}", not --id {0}.'
    flags = " Use --label-kind count or --bag 'a {b}', not --id {0}."
    assert worded(error.message, Option.as_flag) == cause + flags
    controls = " Use “Labels are: Counts” or “Bags: a {b}”, not --id {0}."
    assert in_window(error.message) == cause + controls


@pytest.fixture
def table(tmp_path):
    (tmp_path / "t.csv").write_text("bag,label,--bag,{x}\na,good,1,2\na,bad,3,4\nb,bad,5,7\n")
    return tmp_path / "t.csv"


def test_a_remedy_crosses_from_a_worker_process(table):
    with pytest.raises(InputError) as raised:
        joblib.Parallel(2)([joblib.delayed(bagstudio.read)(table)])
    assert Option("instance_label", "label") in raised.value.message.parts
    note = Message("Skipped.", raised.value.message)
    assert pickle.loads(pickle.dumps(note)).parts == note.parts


def test_the_command_line_names_flags(table, capsys):
    assert main(["info", str(table), "--label", "{y}"]) == 2
    said = "no column '{y}'. Set --label to one of: 'bag', 'label', '--bag', '{x}'."
    assert said in capsys.readouterr().err


def test_a_project_keeps_the_options_of_its_notes(table, tmp_path):
    note = Message("Grouped by '{x}';", "{group:none} turns this off.")
    dataset = bagstudio.read(table, label="none").with_notes("Plain --bag {y}.", note)
    project = Project.create(tmp_path / "p.bagproj")
    project.apply(edits.AddData(dataset))
    project.close()
    assert [in_window(note) for note in read_project(tmp_path / "p.bagproj").notes[-2:]] == [
        "Plain --bag {y}.",
        "Grouped by '{x}'; “Keep together: Nothing” turns this off.",
    ]
