import os
from functools import partial

import numpy as np
import pytest

import bagstudio
from bagstudio.core.errors import InputError
from bagstudio.core.parallel import run_all
from tests.made import photo_folder, witness_data

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as running:
        yield running.scheduler_address


def test_a_cluster_gives_the_results_of_the_local_run(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("bagstudio.core.bags.BLOCK_BYTES", 1024)
    data, photos = witness_data(tmp_path), photo_folder(tmp_path / "photos", seed=7)

    def results(cache):
        monkeypatch.setenv("BAGSTUDIO_CACHE", str(tmp_path / cache))
        compared = bagstudio.compare(data, methods=["joint", "statistics"], folds=2)
        return [
            bagstudio.read(photos, encoder="basic", tile=16).bags.X,
            bagstudio.cross_validate(data, scenario="MI-SI", folds=3).prediction.instance_values,
            bagstudio.train(data).predict(data).bag_proba,
            [row.scores[compared.key].value for row in compared.rows],
        ]

    with bagstudio.workers(cluster):
        assert os.getpid() not in run_all([os.getpid] * 2, "Asking")
        remote = results("remote")
    for there, here in zip(remote, results("local"), strict=True):
        assert np.array_equal(there, here)


def test_a_worker_that_dies_costs_only_time(cluster, tmp_path):
    def square_or_die(number):
        if number == 2 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return number * number

    with bagstudio.workers(cluster):
        jobs = [partial(square_or_die, number) for number in range(5)]
        assert run_all(jobs, "Squaring") == [0, 1, 4, 9, 16]
    assert (tmp_path / "died").exists()


def test_an_address_that_is_none_is_named():
    with pytest.raises(InputError, match="nonsense://"), bagstudio.workers("nonsense://"):
        pass
