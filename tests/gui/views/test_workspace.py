"""The tabs come from the medium."""

import pytest

from bagstudio import formats
from bagstudio.core.media import MEDIA
from tests.gui.drive import open_dataset
from tests.media import toy


def tabs_of(workspace):
    """The titles on offer, and the current one."""
    tabs = workspace.tabs
    offered = {tabs.tabText(n) for n in range(tabs.count()) if tabs.isTabVisible(n)}
    return offered, tabs.tabText(tabs.currentIndex())


@pytest.mark.parametrize(
    ("data", "own", "first"),
    [("table_session", set(), "Scatter"), ("image_session", {"Image"}, "Image")],
)
def test_tables_and_images_have_their_tabs(request, open_workspace, data, own, first):
    request.getfixturevalue(data)
    assert tabs_of(open_workspace()) == (
        {"Gallery", "Scatter", "Table", "Explain", "Verdicts"} | own,
        first,
    )


def test_a_new_medium_opens_on_its_own_view(qtbot, monkeypatch, session, open_workspace, tmp_path):
    monkeypatch.setitem(MEDIA, "lines", toy.ENTRY)
    texts = toy.write_texts(tmp_path / "texts")
    workspace = open_workspace()
    open_dataset(session, formats.read(texts), tmp_path / "texts.bagproj")
    assert tabs_of(workspace) == (
        {"Text", "Gallery", "Scatter", "Table", "Explain", "Verdicts"},
        "Text",
    )
    first = (texts / "00.lines").read_text()
    qtbot.waitUntil(lambda: workspace.views["Text"].text.text() == first)
