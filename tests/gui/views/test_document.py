from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QTextCursor

from bagstudio import formats
from bagstudio.core.data_options import DataOptions
from bagstudio.core.findings import Findings
from bagstudio.gui.views.document.script import Script
from bagstudio.media.lookup import medium_of, with_findings
from tests.gui import drive
from tests.gui.views.look import click, drag, hover, pixels, predict_truth, press
from tests.media.documents.writing import FAULT, write_notes

# Emoji count twice in Qt, tags must stay text, and the first paragraph is too long for one block.
FILLER = "The <b>lid</b> 😀😀 came with a box. "
LONG = FILLER * 200 + f"\n\n{FAULT} " + FILLER * 50
HOT = 200


@pytest.fixture
def view(session, open_workspace, tmp_path):
    folder = write_notes(tmp_path / "notes", 2)
    (folder / "long.txt").write_text(LONG, encoding="utf-8")
    dataset = formats.read(folder, DataOptions().having(encoder="basic"))
    drive.open_dataset(session, dataset, tmp_path / "notes.bagproj")
    hot = np.array(medium_of(session.dataset).passages().tolist()) == FAULT
    predict_truth(session, hot, "fault")
    unsearched = replace(session.prediction, candidates=Findings.unsearched(len(dataset)))
    session.show_prediction(with_findings(session.dataset, unsearched), session.stamp)
    session.set_current_bag(0)
    return open_workspace().views["Document"]


def on(view, place):
    return view.page.rects_of(place, place)[0].center().toPoint()


def tinted(view, place):
    """Whether the paper at a passage is warmer than grey."""
    picture, at = pixels(view.page.viewport()), on(view, place)
    around = picture[at.y() - 3 : at.y() + 3, at.x() - 3 : at.x() + 3]
    return np.median(around[..., 0] - around[..., 2]) > 30


def labelled(view):
    return np.flatnonzero(view.session.dataset.labels.instances >= 0).tolist()


def test_every_passage_lies_where_its_text_is(view):
    script, cursor = view.page.script, QTextCursor(view.page.document())
    shown = []
    for start, end in zip(script.starts.tolist(), script.ends.tolist(), strict=True):
        cursor.setPosition(start)
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        shown.append(cursor.selectedText())
    assert shown == [FILLER.strip()] * 200 + [FAULT] + [FILLER.strip()] * 50
    assert view.page.blockCount() > 3


def test_the_documents_of_one_bag_follow_each_other(tmp_path):
    (tmp_path / "a.csv").write_text("bag,text\nx,One. Two.\nx,Three.\n")
    dataset = formats.read(tmp_path / "a.csv", DataOptions(as_="document").having(encoder="basic"))
    script = Script.of(dataset, 0)
    spans = zip(script.starts, script.ends, strict=True)
    assert [script.text[start:end] for start, end in spans] == ["One.", "Two.", "Three."]


def test_a_finding_is_scrolled_to_highlighted_and_read_out(view):
    assert not view.page.rects_of(HOT, HOT)
    press(view.page, Qt.Key.Key_J)
    assert tinted(view, HOT)
    assert not tinted(view, HOT + 2)
    hover(view.page.viewport(), on(view, HOT))
    assert "fault: 90%" in view.note.text()
    view.display.change(hidden=True)
    assert not tinted(view, HOT)


def test_the_overview_leads_to_a_highlight(view):
    picture = pixels(view.overview)
    rows = np.flatnonzero(picture[:, 7, 0] - picture[:, 7, 2] > 60)
    point = view.overview.rect().center()
    point.setY(int(rows.mean()))
    click(view.overview, point)
    assert view.page.rects_of(HOT, HOT)


def test_dragging_selects_whole_passages_and_the_brush_labels_them(view):
    paper = view.page.viewport()
    drag(paper, [on(view, 1), on(view, 2), on(view, 3)])
    assert view.session.selected_instances.tolist() == [1, 2, 3]
    click(paper, on(view, 0))
    assert not len(view.session.selected_instances)
    view.session.set_active_class("fault")
    press(view.page, Qt.Key.Key_B)
    drag(paper, [on(view, 1), on(view, 2)])
    assert labelled(view) == [1, 2]
    press(view.page, Qt.Key.Key_E)
    click(paper, on(view, 2))
    assert labelled(view) == [1]


def test_keys_step_through_the_passages_and_copy_them(view):
    for key in (Qt.Key.Key_Period, Qt.Key.Key_Period, Qt.Key.Key_Greater):
        press(view.page, key)
    assert view.session.selected_instances.tolist() == [1, 2]
    press(view.page, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QGuiApplication.clipboard().text() == (FILLER * 2).strip()
    press(view.page, Qt.Key.Key_Escape)
    press(view.page, Qt.Key.Key_Period)
    assert view.session.selected_instances.tolist() == [3]
