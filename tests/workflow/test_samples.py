import re

import numpy as np
import pytest

from bagstudio import formats
from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError, WriteError
from bagstudio.core.files import shipped
from bagstudio.formats.labels.labels_file import attach_labels
from bagstudio.media.encoding.encode import encode
from bagstudio.media.lookup import medium_of
from bagstudio.model.model import Model
from bagstudio.project import Project, read_project
from bagstudio.workflow.projects import create_sample_project
from bagstudio.workflow.samples import SAMPLES, copy_sample


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_opens_as_a_copy_and_finds_its_truth_offline(name, tmp_path):
    source, options = SAMPLES[name].source(SAMPLES[name].folder)
    assert medium_of(formats.read(source, options)).download() is None
    path = create_sample_project(name, tmp_path)
    direct, stored = encode(formats.read(source, options)), read_project(path)
    assert all(image.path.is_relative_to(tmp_path) for image in stored.sources)
    np.testing.assert_array_equal(stored.bags.X, direct.bags.X)
    np.testing.assert_array_equal(stored.labels.values, direct.labels.values)
    np.testing.assert_array_equal(stored.labels.instances, direct.labels.instances)
    if stated := re.search(r"(\d+) of (\d+)", SAMPLES[name].description):
        assert stated.groups() == (str(stored.labels.labelled.sum()), str(len(stored)))
    with Project.open(path) as project:
        assert project.settings == SAMPLES[name].settings
        assert bool(project.shapes(0)) == (name == "painted-ground")
    prediction = Model.fit(stored, project.settings).predict(stored)
    if stored.truth is None:
        assert (prediction.bag_codes == stored.labels.codes).mean() > 0.85
    else:
        truth = stored.truth.codes_in(prediction.classes)
        for code in range(len(prediction.classes)):
            scores = prediction.instance_values[:, code]
            others = scores[(truth >= 0) & (truth != code)]
            assert scores[truth == code].mean() > others.mean() + 0.3


def test_every_card_has_a_picture_and_a_question_of_its_own():
    assert len({sample.picture.read_bytes() for sample in SAMPLES.values()}) == len(SAMPLES)
    assert len({sample.question for sample in SAMPLES.values()}) == len(SAMPLES)


def test_more_shares_map_the_last_plots_better():
    sample = SAMPLES["ground-cover"]
    few = encode(formats.read(*sample.source(sample.folder)))
    more = attach_labels(few, sample.folder / "more-shares.csv", DataOptions())
    assert more.labels.labelled.sum() == 25
    truth = few[25:].truth.codes_in(few.classes)
    errors = []
    for data in (few, more):
        said = Model.fit(data, sample.settings).predict(few[25:], findings=False).instance_codes
        errors.append((said != truth)[truth >= 0].mean())
    assert errors[1] < 0.8 * errors[0]


def test_a_copy_brings_the_credits_and_never_overwrites(tmp_path):
    folder = copy_sample("musk", tmp_path)
    assert sorted(path.name for path in folder.iterdir()) == ["README.md", "musk.csv"]
    with pytest.raises(WriteError, match="exists already"):
        copy_sample("musk", tmp_path)
    with pytest.raises(InputError, match="surface-defects"):
        copy_sample("../musk", tmp_path)


def test_the_samples_are_small_and_all_credited():
    folder = shipped("sample_data")
    assert sum(path.stat().st_size for path in folder.rglob("*.*")) < 6_000_000
    sources = (folder / "README.md").read_text("utf-8").partition("## Sources")[2]
    assert {path.name for path in folder.iterdir() if path.is_dir()} == set(SAMPLES)
    assert all(f"`{name}`" in sources for name in SAMPLES)
