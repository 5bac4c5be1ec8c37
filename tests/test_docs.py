"""The manual's ``sh`` and ``python`` blocks run; ``console`` and ``text`` ones illustrate."""

import re
import shlex
from pathlib import Path

import pytest

from bagstudio.__main__ import COMMANDS
from bagstudio.cli.app import main
from scripts.make_tables import regenerated

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_commands_and_snippets_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, code in blocks(page):
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            program, *words = shlex.split(line, comments=True)
            assert (program, words[0] in COMMANDS) == ("bagstudio", True), line
            assert main(words) == 0, capsys.readouterr().err


@each_page
def test_derived_tables_are_current(page):
    text = page.read_text("utf-8")
    assert regenerated(text) == text, "run scripts/make_tables.py"


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
