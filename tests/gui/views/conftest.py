import pytest

from bagstudio.gui.views.verdict import Verdict
from bagstudio.gui.views.workspace import Workspace
from tests.gui.views.look import calm, predict_truth, red_squares


@pytest.fixture
def open_workspace(qtbot, session):
    """Shows a small workspace, and as its ``verdict`` the side panel's words on the bag."""
    opened = []

    def open_it():
        workspace = Workspace(session)
        opened.append(workspace)
        qtbot.addWidget(workspace)
        workspace.verdict = Verdict(session)
        qtbot.addWidget(workspace.verdict)
        workspace.verdict.show()
        workspace.resize(540, 400)
        workspace.show()
        workspace.activateWindow()
        calm(workspace)
        return workspace

    return open_it


@pytest.fixture
def photos(image_session, open_workspace):
    """The workspace on a photo with a red square, which is predicted 90% a defect."""
    predict_truth(image_session, red_squares(image_session.dataset), "defect")
    image_session.set_current_bag(1)
    return open_workspace()


@pytest.fixture
def parts(table_session, open_workspace):
    """The workspace on a table, whose bad rows are predicted 90% bad."""
    truth = table_session.dataset.truth
    predict_truth(table_session, truth.codes == truth.values.index("bad"), "bad")
    return open_workspace()
