"""Tomorrow's batch, and truth and labels in other words than the model's."""

import numpy as np
import pytest

import bagstudio
from bagstudio.cli.app import main
from bagstudio.core.errors import InputError, LabelError, WriteError
from bagstudio.evaluate.crossval import score_model
from tests.made import photo_folder, read_rows, witness_data, witness_rows, write_rows


def changed(rows, column, change):
    return [rows[0], *([*r[:column], change(r), *r[column + 1 :]] for r in rows[1:])]


def test_only_a_model_of_instances_takes_rows_without_bags(tmp_path):
    data = witness_data(tmp_path)
    loose = write_rows(tmp_path / "new.csv", [row[3:] for row in witness_rows()])
    model = bagstudio.train(data, "MI-SI", method="joint")
    found = bagstudio.predict(model, loose)
    assert len(found) == 180
    assert np.mean(found.instance_codes == model.predict(data).instance_codes) > 0.95
    with pytest.raises(InputError, match="no column 'bag'"):
        bagstudio.predict(bagstudio.train(data, method="statistics"), loose)


def test_categories_that_differ_in_case_stay_apart_even_in_a_batch_of_one_kind(tmp_path):
    genes = ["AA", "Aa", "aa"] * 10
    rows = [["ill" if gene == "Aa" else "ok", gene, n % 7] for n, gene in enumerate(genes)]
    model = bagstudio.train(write_rows(tmp_path / "t.csv", [["label", "gene", "x"], *rows]))
    for gene, expected in (("Aa", "ill"), ("aa", "ok")):
        new = bagstudio.read(write_rows(tmp_path / "n.csv", [["gene", "x"], [gene, 1], [gene, 4]]))
        assert model.predict(new).bag_predictions == [expected] * 2


@pytest.mark.parametrize(
    "words",
    [
        lambda row: int(row[2] == "bad"),
        lambda row: row[2] if row[2] == "good" else "crack" if row[3] > 3 else "dent",
        lambda row: row[2] if row[2] == "bad" else "metal" if row[3] > 0 else "paint",
    ],
)
def test_truth_in_other_words_scores_the_same(tmp_path, words):
    def scores(rows):
        path = write_rows(tmp_path / "t.csv", rows)
        return bagstudio.cross_validate(path, method="joint", folds=2).summary()["instance"]

    assert scores(changed(witness_rows(), 2, words)) == scores(witness_rows())


def test_truth_that_names_no_class_is_not_scored(tmp_path):
    path = write_rows(tmp_path / "t.csv", changed(witness_rows(), 2, lambda row: row[2][::-1]))
    evaluation = bagstudio.cross_validate(path, method="joint", folds=2)
    assert evaluation.summary()["instance"]["auc"] is None
    assert "was not used" in evaluation.notes[0]


def test_a_model_is_not_scored_against_classes_that_it_never_saw(tmp_path):
    model = bagstudio.train(witness_data(tmp_path), method="joint")
    with pytest.raises(LabelError, match="not the model's"):
        score_model(model, witness_data(tmp_path, classes=("0", "1")))


def test_the_folders_of_new_images_are_no_labels(tmp_path):
    images = photo_folder(tmp_path / "new") / "images"
    for number in range(8):
        path = tmp_path / "old" / ("good", "bad")[number % 2] / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((images / f"p{number}.png").read_bytes())
    data = bagstudio.read(tmp_path / "old", label="folder", encoder="basic", tile="32")
    model = bagstudio.train(data, method="joint")
    assert not bagstudio.read_for(model, images.parent, labels="none").classes


def test_joint_trains_on_instance_labels_alone(tmp_path):
    path = write_rows(tmp_path / "t.csv", [row[2:] for row in witness_rows()])
    data = bagstudio.read(path, instance_label="truth")
    assert bagstudio.train(data, "SI-SI", method="joint").predict(data).instance_codes[6] == 0
    with pytest.raises(LabelError, match=r"SI-SI needs labels on instances.*MI-MI"):
        bagstudio.train(witness_data(tmp_path), "SI-SI")


def test_a_class_beside_proportions_says_that_the_bag_holds_some(tmp_path):
    rows = changed(witness_rows(), 1, lambda r: "bad: 33%;good: 67%" if r[0] == "bag1" else r[1])
    data = bagstudio.read(write_rows(tmp_path / "t.csv", rows))
    assert bagstudio.train(data).predict(data).bag_predictions == ["good", "bad"] * 15


def test_plus_and_minus_are_exported_as_they_are(tmp_path):
    data = witness_data(tmp_path, classes="-+")
    bagstudio.save_predictions(bagstudio.train(data, method="statistics"), data, tmp_path)
    assert {row["prediction"] for row in read_rows(tmp_path / "bags.csv")} == {"-", "+"}


@pytest.mark.parametrize("name", ["bags.csv", "instances.csv"])
def test_a_users_table_is_overwritten_by_neither_a_model_nor_predictions(tmp_path, name):
    data, own = witness_data(tmp_path), write_rows(tmp_path / name, witness_rows())
    before = own.read_bytes()
    for output in (own, tmp_path):
        assert main(["train", str(tmp_path / "data.csv"), "-o", str(output)]) == 2
    with pytest.raises(WriteError, match="your own files"):
        bagstudio.save_predictions(bagstudio.train(data, method="joint"), data, tmp_path)
    assert own.read_bytes() == before


def test_labels_that_make_no_sense_do_not_stop_a_prediction(tmp_path):
    model = bagstudio.train(witness_data(tmp_path), method="joint")
    new = write_rows(tmp_path / "new.csv", changed(witness_rows(), 1, lambda row: row[2]))
    dataset = bagstudio.read_for(model, new)
    assert "left out" in dataset.notes[-1]
    assert model.predict(dataset).bag_predictions == ["good", "bad"] * 15


def test_python_takes_options_in_its_own_types(tmp_path):
    path = write_rows(tmp_path / "t.csv", witness_rows(classes=(2, 1)))
    model = bagstudio.train(path, method="joint", background=2, ignore={"d"}, missing=-999)
    assert (model.background, len(model.columns)) == ("2", 3)
    assert bagstudio.train(bagstudio.read(path), method="joint", background=2).background == "2"


def test_proportions_come_back_from_arff(tmp_path):
    rows = changed(witness_rows(), 1, lambda row: "a: 25%;b: 75%" if row[1] == "bad" else "")
    path = write_rows(tmp_path / "t.csv", rows)
    assert main(["convert", str(path), "-o", str(tmp_path / "t.arff")]) == 0
    labels = bagstudio.read(tmp_path / "t.arff").labels
    assert [labels.bag_label(0), labels.bag_label(1)] == [None, {"a": 0.25, "b": 0.75}]


@pytest.mark.parametrize(
    ("old", "new"),
    [("lbwxyz", "lbwxyz"), ("lbwxyz", "bwxyz"), ("bwxyzl", "bwxyzl"), ("lwxyz", "lwxyz")],
)
@pytest.mark.parametrize("count", [1, 2])
def test_a_batch_of_one_class_without_a_header_keeps_its_features(tmp_path, old, new, count):
    def laid_out(rows, layout):
        rows = [[int(row[0][3:]), int(row[1] == "bad"), *row[3:]] for row in rows]
        cells = [[row["blwxyz".index(letter)] for letter in layout] for row in rows]
        return write_rows(tmp_path / "t.csv", cells)

    model = bagstudio.train(laid_out(witness_rows()[1:], old), method="joint")
    batch = [row for row in witness_rows() if row[1] == "good"][: 6 * count]
    dataset = bagstudio.read_for(model, laid_out(batch, new))
    assert np.allclose(dataset.bags.X, [row[3:] for row in batch])
    assert len(dataset) == (count if "b" in new else 6 * count)


def test_masks_alone_score_a_saved_model(tmp_path):
    folder = photo_folder(tmp_path)
    data = bagstudio.read(folder, encoder="basic", tile=16)
    model = bagstudio.train(data, method="joint")
    blind = score_model(model, bagstudio.read_for(model, folder, labels="none"))
    assert (
        blind.get("instance", "auc").value == score_model(model, data).get("instance", "auc").value
    )


def test_words_in_a_column_that_was_trained_on_numbers_get_advice_that_helps(tmp_path):
    rows = [[("ok", "ill")[n % 2], int(n % 3 == 0), n % 7] for n in range(30)]
    model = bagstudio.train(write_rows(tmp_path / "t.csv", [["label", "smoker", "x"], *rows]))
    new = write_rows(tmp_path / "n.csv", [["smoker", "x"], ["yes", 1], ["no", 4]])
    with pytest.raises(InputError, match=r"'smoker'.*trained on numbers.*1 for yes"):
        bagstudio.predict(model, new)
