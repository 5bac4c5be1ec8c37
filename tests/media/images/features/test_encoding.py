import os
import pickle
import shutil

import numpy as np
import pytest

from bagstudio.core.errors import InputError, WriteError
from bagstudio.core.parallel import workers
from bagstudio.core.progress import Cancelled, watch
from bagstudio.media.encoding.encode import encode, encoded
from bagstudio.media.images.features.image_features import ImageFeatures
from tests.media.images.pictures import features, noise, read, save


@pytest.fixture
def folder(tmp_path):
    for number in range(12):
        save(tmp_path / "photos" / f"{number}.png", noise(seed=number))
    return tmp_path / "photos"


@pytest.fixture
def computed(monkeypatch):
    """The names of the images that are encoded, one at a time."""
    names, compute = [], ImageFeatures.compute
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    monkeypatch.setattr(
        ImageFeatures, "compute", lambda job: (names.append(job.source.name), compute(job))
    )
    return names


def entries(dataset):
    return [part.path for part in dataset.bags.values.parts]


def test_reading_encodes_nothing_and_a_subset_encodes_only_itself(folder):
    dataset = read(folder)
    with pytest.raises(InputError, match="not in the cache"):
        dataset.bags.X.sum()
    encode(dataset[[2, 5]])
    assert np.flatnonzero(encoded(dataset)).tolist() == [2, 5]


def test_features_are_found_by_content_and_tiling(folder, computed):
    encode(read(folder))
    moved = folder.rename(folder.with_name("moved"))
    save(moved / "3.png", noise(seed=99))
    encode(read(moved))
    assert computed[12:] == ["3.png"]
    assert not encoded(read(moved, tile=20)).any()


def test_an_interrupted_run_resumes(folder, computed):
    dataset = read(folder)
    with pytest.raises(Cancelled), watch(cancelled=lambda: len(computed) >= 4):
        encode(dataset)
    done = encoded(dataset).sum()
    computed.clear()
    encode(dataset)
    assert 3 <= done == 12 - len(computed) < 12


def test_the_caller_chooses_which_images_come_first(folder, computed):
    encode(read(folder), first=[9, 4, 9])
    assert computed[:4] == ["9.png", "4.png", "0.png", "1.png"]


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: bytes(99) + data[99:]])
def test_a_damaged_entry_is_computed_again(folder, damage):
    dataset = encode(read(folder))
    before, entry = dataset.bags.X, entries(dataset)[0]
    entry.write_bytes(damage(entry.read_bytes()))
    with pytest.raises(InputError, match="not in the cache"):
        np.asarray(dataset.bags.values)
    assert not encoded(dataset)[0]
    assert (features(folder) == before).all()


def test_the_cap_evicts_old_entries_but_none_that_are_needed(folder, monkeypatch):
    dataset = read(folder)
    encode(dataset[:11])
    for path in entries(dataset)[:11]:
        os.utime(path, (1e9, 1e9))
    monkeypatch.setenv("BAGSTUDIO_CACHE_GB", "0")
    encode(dataset[6:])
    assert encoded(dataset).tolist() == [False] * 6 + [True] * 6


def test_the_cache_is_pruned_once_a_minute_and_not_for_every_photo(folder, monkeypatch):
    monkeypatch.setenv("BAGSTUDIO_CACHE_GB", "0")
    dataset = read(folder)
    encode(dataset[:1])
    old = entries(dataset)[0]
    os.utime(old, (1e9, 1e9))
    encode(dataset[1:2])
    assert old.exists()
    os.utime(old.parents[1] / "pruned", (1e9, 1e9))
    encode(dataset[2:3])
    assert not old.exists()


def test_an_image_that_fails_to_decode_is_listed_and_left_out(folder):
    path = save(folder / "5.tif", noise(), compression="tiff_deflate")
    data = path.read_bytes()
    path.write_bytes(data[:8] + bytes(400) + data[408:])
    dataset = read(folder)
    usable = encode(dataset)
    assert set(dataset.bag_names) - set(usable.bag_names) == {"5.tif"}
    assert "Skipped 5.tif" in usable.notes[-1]
    assert np.isfinite(usable.bags.X).all()


@pytest.mark.parametrize("fate", ["missing", "changed"])
def test_a_missing_or_changed_image_is_an_error_and_the_rest_are_kept(folder, fate):
    dataset = read(folder)
    (folder / "3.png").unlink() if fate == "missing" else save(folder / "3.png", noise(seed=99))
    with pytest.raises(InputError, match=rf"3\.png .*{fate}"):
        encode(dataset)
    assert encoded(dataset).sum() == 11


def test_a_cache_that_cannot_be_written_gives_a_message_and_a_retry_works(folder, monkeypatch):
    dataset, blocked = read(folder), folder.parent / "blocked"
    blocked.touch()
    monkeypatch.setenv("BAGSTUDIO_CACHE", str(blocked))
    with pytest.raises(WriteError, match="Cannot write"):
        encode(dataset)
    blocked.unlink()
    assert encoded(encode(dataset)).all()


def test_workers_with_another_cache_give_the_same_features(folder, tmp_path, monkeypatch):
    def elsewhere(function, jobs):
        for job in reversed(jobs):
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("BAGSTUDIO_CACHE", str(tmp_path / "worker"))
                sent, work = pickle.loads(pickle.dumps((function, job)))
                answer = pickle.dumps(sent(work))
            yield pickle.loads(answer)

    here = features(folder)
    shutil.rmtree(os.environ["BAGSTUDIO_CACHE"])
    monkeypatch.setattr("bagstudio.media.encoding.encode.spread", elsewhere)
    with workers(jobs=2):
        assert (here == encode(read(folder)).bags.X).all()
    assert (tmp_path / "worker").is_dir()
