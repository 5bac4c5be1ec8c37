"""Under proportions the window leads with the share; under "fraction" it takes the fraction."""

import re

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import bagstudio
from bagstudio.gui import wording
from bagstudio.gui.panels.scenario import ScenarioPanel
from bagstudio.gui.views.table.model import InstanceModel
from bagstudio.gui.views.workspace import Workspace
from tests.gui import drive
from tests.gui.views.look import calm, open_tab


def test_a_district_is_given_its_share_and_interval(window, session, train, tmp_path):
    drive.open_dataset(session, bagstudio.read("sample:districts")[:20], tmp_path / "d.bagproj")
    train(session)
    bag = int(session.prediction.shares[:, 0].argmin())
    line, interval = wording.call_line(session, bag)
    assert re.fullmatch(r"<?\d+% high income", line.text)
    assert re.fullmatch(r"[\d.]+ to [\d.]+%", interval)
    assert re.fullmatch(r"\d+% high income", wording.bag_label(session.dataset, bag))
    open_tab(window.findChild(Workspace), "Table")
    calm(window.findChild(Workspace))
    table = window.findChild(InstanceModel)
    for title in ("Prediction", "P(high income)"):
        column = [field.title for field in table.fields].index(title)
        tip = table.headerData(column, Qt.Orientation.Horizontal, Qt.ItemDataRole.ToolTipRole)
        assert "Classes follow the bag" in tip


def test_the_fraction_is_typed_and_ends_with_its_assumption(window, table_session):
    panel = window.findChild(ScenarioPanel)

    def assume(name):
        panel.assumption.setCurrentIndex(panel.assumption.findData(name))
        panel.assumption.activated.emit(panel.assumption.currentIndex())

    assert not panel.fraction.isVisibleTo(panel)
    assume("fraction")
    assert panel.fraction.isVisibleTo(panel)
    panel.fraction.selectAll()
    QTest.keyClicks(panel.fraction, "30")
    QTest.keyClick(panel.fraction, Qt.Key.Key_Return)
    assert table_session.settings.params == {"fraction": 0.3}
    assume("at-least-one")
    assert not table_session.settings.params
