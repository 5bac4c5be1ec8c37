import pytest
from PySide6.QtWidgets import QApplication

from bagstudio.gui.views.explain.view import INSTANCE, RATES
from tests.gui import drive


@pytest.fixture
def explain(window):
    def show():
        window.workbench.views.show_view("Explain")
        drive.spin()
        return window.workbench.views.views["Explain"]

    return show


def wait_for_chart(view, words):
    drive.wait_until(lambda: view.chart.isVisible() and words in view.chart.svg, 30)


def colours(picture):
    places = ((x, y) for x in range(0, picture.width(), 3) for y in range(0, picture.height(), 3))
    return {picture.pixelColor(*place).name() for place in places}


def test_it_asks_for_training_and_then_draws_the_columns(window, table_session, explain, train):
    view = explain()
    assert "Press Train" in view.message.text() and not view.copy.isEnabled()
    train(table_session)
    wait_for_chart(view, "higher: more bad")
    assert "#d55e00" in colours(view.chart.grab().toImage())


def test_rates_are_copied_saved_and_exported(window, table_session, explain, train, tmp_path):
    train(table_session)
    view = explain()
    drive.pick(view.question, RATES)
    drive.pick(view.column, "y")
    wait_for_chart(view, "Rate of bad by y")
    drive.click(view.copy)
    assert "#0072b2" in colours(QApplication.clipboard().image())
    drive.click(view.save)
    drive.answer_path(window, tmp_path / "rates.svg")
    assert "Rate of bad by y" in (tmp_path / "rates.svg").read_text()
    (tmp_path / "out").mkdir()
    drive.click(view.export)
    drive.answer_path(window, tmp_path / "out")
    drive.settle(table_session)
    assert (tmp_path / "out" / "groups.csv").exists()


def test_it_follows_the_chosen_instance(window, table_session, explain, train):
    train(table_session)
    view = explain()
    drive.pick(view.question, INSTANCE)
    table_session.focus_instance(7)
    wait_for_chart(view, "Instance 8 of bag01")


def test_images_show_similar_examples_that_lead_to_their_place(
    window, image_session, explain, train
):
    train(image_session)
    image_session.set_current_bag(1)
    view = explain()
    cards = view.examples.cards
    drive.wait_until(lambda: cards.count() == 7 and not cards.item(1).icon().isNull(), 30)
    assert "defect" in cards.item(1).text()
    cards.itemActivated.emit(cards.item(1))
    assert image_session.current_bag in (3, 5, 7) and not view.isVisible()
