"""The manual as Help shows it."""

import pytest
from PySide6.QtCore import QPoint, QUrl

from bagstudio.gui.actions.help import Manual, show_manual


@pytest.mark.parametrize(
    ("page", "link"),
    [
        ("index.md", "window.md#counts-numbers-and-grades"),
        ("window.md", "#counts-numbers-and-grades"),
    ],
)
def test_a_link_to_a_section_turns_to_its_heading(window, page, link):
    show_manual(window, page)
    manual = window.findChild(Manual)
    manual.pages.setSource(QUrl(link))
    top = manual.pages.cursorForPosition(QPoint(30, 8)).block().text()
    manual.close()
    assert top == "Counts, numbers and grades"
