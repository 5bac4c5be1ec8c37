from dataclasses import replace

import numpy as np
import pytest

from bagstudio import formats
from bagstudio.core.data_options import DataOptions
from bagstudio.core.findings import Findings
from bagstudio.media.lookup import medium_of, with_findings
from tests.gui import drive
from tests.gui.views.look import calm, predict_truth
from tests.media.contract.cases import CASES


@pytest.fixture
def open_medium(window, session, tmp_path):
    """Opens a few tiny files in the window. The odd ones have an event, which is predicted."""

    def open_it(name, event, **options):
        folder = CASES[name].folder(tmp_path / name, count=4)
        dataset = formats.read(folder, DataOptions().having(**CASES[name].options | options))
        drive.open_dataset(session, dataset, tmp_path / "project.bagproj")
        dataset = session.dataset
        places = medium_of(dataset).places()
        middles = (np.asarray(places["start"]) + places["end"]) / 2
        hot = (dataset.bags.bag_of % 2 == 1) & (middles > event[0]) & (middles < event[1])
        predict_truth(session, hot, "defect")
        unsearched = replace(
            session.prediction, candidates=Findings.unsearched(len(dataset)), findings_decide=True
        )
        session.show_prediction(with_findings(dataset, unsearched), session.stamp)
        session.set_current_bag(1)
        calm(window)
        return window.workbench.views

    return open_it


@pytest.fixture
def sound(open_medium):
    """The timeline of 3 s of noise, with a tone from 2 to 2.5 s."""
    return open_medium("sound", (2, 2.5), window=0.2).views["Timeline"]
