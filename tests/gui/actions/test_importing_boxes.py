import bagstudio
from bagstudio.project import edits
from tests.formats.annotations.test_boxes import LABELS, coco, labels, marked, photos
from tests.gui import drive


def test_dropped_boxes_label_the_photos_in_one_step_and_spare_what_was_painted(window, tmp_path):
    photos(tmp_path / "photos"), coco(tmp_path / "boxes.json")
    data, session = bagstudio.read(tmp_path / "photos", encoder="basic", tile=16), window.session
    drive.open_dataset(session, data, tmp_path / "p.bagproj")
    session.apply(edits.LabelInstances([11], "dent"))
    window.open_actions.take([tmp_path / "boxes.json"])
    drive.answer(window, "Import the boxes")
    drive.wait_until(lambda: session.project.shapes(0), 30)
    drive.settle(session)
    assert labels(session.dataset) == LABELS and session.dataset.background == "good"
    assert marked(session.dataset) == {"a": "cc.........d", "b": "ggggggooggoo", "c": "." * 12}
    session.undo()
    drive.settle(session)
    assert not session.dataset.labels.kinds.any() and not session.project.shapes(0)
