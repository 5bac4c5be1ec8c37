"""The window adds data, applies models and finds moved files alike for every medium."""

import numpy as np
import pytest

import bagstudio
from bagstudio.core.media import MEDIA, TABLE
from bagstudio.gui.dialogs.bagging.relink import RelinkDialog
from bagstudio.project import edits
from bagstudio.project.files.links import check_files
from tests.gui import drive
from tests.gui.test_main_window import accept_import, drop
from tests.media.contract.cases import CASES


@pytest.mark.parametrize("name", [name for name in MEDIA if name != TABLE])
def test_a_project_from_training_to_relinking(name, window, session, train, errors, tmp_path):
    case = CASES[name]
    old, new = case.folder(tmp_path / "old", 8), case.folder(tmp_path / "new", 2, seed=1)
    drive.open_dataset(session, bagstudio.read(old, **case.options), tmp_path / "p.bagproj")
    train(session)
    session.model.save(saved := tmp_path / "m.bagmodel")
    expected = bagstudio.predict(session.model, new).bag_proba

    drop(window, new)
    drive.answer(window, "Add to this project")
    accept_import(window)
    assert len(session.dataset) == 10 and session.encoded.all()

    session.apply(edits.SetRecipe(session.dataset.recipe.having(**case.other)))
    drive.settle(session)
    drop(window, saved)
    drive.answer(window, "This project")
    drive.answer(window, "Use the model's settings")
    drive.settle(session)
    np.testing.assert_allclose(session.prediction.bag_proba[8:], expected, atol=1e-5)

    away = new.rename(tmp_path / "away")
    (relinking := RelinkDialog(session, check_files(session.dataset), window)).show()
    relinking.look_in(away)
    drive.settle(session)
    assert not relinking.isVisible() and not check_files(session.dataset)

    drop(window, away)
    drive.answer(window, "Apply the model to it")
    drive.wait_until(lambda: len(session.dataset) == 2 and session.prediction is not None)
    drive.settle(session)
    np.testing.assert_allclose(session.prediction.bag_proba, expected, atol=1e-5)
    assert not errors


def test_a_model_of_another_medium_is_refused_at_once(window, image_session, tmp_path):
    sound = CASES["sound"]
    data = bagstudio.read(sound.folder(tmp_path / "sound"), **sound.options)
    bagstudio.train(data, folds=0).save(tmp_path / "m.bagmodel")
    drop(window, tmp_path / "m.bagmodel")
    drive.answer(window, "This project")
    assert "is for recordings" in drive.answer(window, "OK")
