"""bagstudio beside its peers: the same folds, one thread each, and matching parameters.

    python -m benchmarks.peers [METHOD]... [--data NAME]... [--cap SECONDS] [--venv FOLDER]

The peers are installed in an environment of their own on first use. Weka 3.6 and a Java
development kit must be installed already. It runs on Linux and macOS.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path
from threadpoolctl import threadpool_limits

from bagstudio.core.arrays import Array, offsets_of, select_runs
from bagstudio.core.bags import Bags
from bagstudio.core.folds import assign_folds
from bagstudio.core.metrics import auc
from bagstudio.learn.registry import create
from bagstudio.model.preprocess import Preprocess
from benchmarks.datasets import load, print_table, rare

TORCH = "torch==2.13.0"
INSTALLS = (
    [TORCH],
    [TORCH, "scikit-learn", "sawmil==0.2.1", "osqp", "torchmil==1.0.2"],
    ["--no-deps", "mil==1.0.5", "llp-learn==1.6.0"],
)
CAPPED = (-signal.SIGPROF, 124)
CLASSES = ("musk2", "elephant", "rare", "clusters")
SHARES = ("adult", "cluster-shares")


@dataclass(frozen=True)
class Pair:
    """Our parameters match those in ``peer_models.py``; ``gamma`` is 1 over the features.
    Only pairs that are ``alike``, of one algorithm, count in the means."""

    peer: str
    params: dict[str, Any]
    data: tuple[str, ...] = CLASSES
    gamma: bool = False
    patience: float = 1
    alike: bool = True


PAIRS = {
    "set-kernel": Pair("sawmil-nsk", {}, gamma=True),
    "miles": Pair("mil-miles", {}, gamma=True),
    "apr": Pair("mil-apr", {"margin": 0.5, "variant": "published"}),
    "mi-svm": Pair("svc-mi-svm", {"C": 10.0, "rounds": 20}, gamma=True),
    "witness-svm": Pair(
        "svc-witness-svm", {"C": 10.0, "rounds": 20, "variant": "published"}, gamma=True
    ),
    "attention": Pair("torchmil-abmil", {"hidden": 32, "epochs": 20}),
    "citation-knn": Pair("weka-citation-knn", {"k": 2, "citers": 4, "distance": "min-min"}),
    "em-dd": Pair("weka-em-dd", {"variant": "published"}),
    "proportion-svm": Pair("llp-alter-svm", {"C": 1.0}, SHARES),
    "mean-map": Pair("llp-em", {}, SHARES, alike=False),
    "auto": Pair("torchmil-abmil", {"scenario": "MI-SI"}, ("rare",), patience=4, alike=False),
}


@dataclass(frozen=True, eq=False)
class Job:
    """``y`` is each bag's class or, where instances have a ``truth``, its share of class 1.
    Bags of fold -1 are only trained on."""

    bags: Bags
    y: Array
    folds: Array
    truth: Array | None = None

    def answers(self, count: int) -> Array:
        """The right answers of the first ``count`` folds, fold after fold."""
        bags = np.concatenate([np.flatnonzero(self.folds == fold) for fold in range(count)])
        if self.truth is None:
            return np.asarray(self.y[bags] == 1)
        return np.asarray(self.truth[select_runs(self.bags.offsets, bags)[0]])


def clusters() -> tuple[Bags, Array]:
    """300 uneven bags from 12 clusters in 40 correlated features. Every second bag holds
    witnesses, which come from two of the clusters. Also each instance's class."""
    rng = np.random.default_rng(8)
    sizes = np.clip(rng.lognormal(3, 0.6, 300), 3, 100).astype(int)
    rates = np.repeat(np.arange(300) % 2 * rng.uniform(0, 0.5, 300), sizes)
    offsets, truth = offsets_of(sizes), rng.random(sizes.sum()) < rates
    truth[offsets[1:-1:2]] = True
    which = np.where(truth, rng.integers(2, size=len(truth)), rng.integers(2, 12, len(truth)))
    X = 0.5 * rng.standard_normal((12, 40))[which] + rng.standard_normal((len(truth), 40))
    mixing = np.eye(40) + 0.1 * rng.standard_normal((40, 40))
    return Bags((X @ mixing).astype(np.float32), offsets), truth


@cache
def job_of(name: str) -> Job:
    if name == "rare":
        bags, y, _ = rare()
        return Job(bags, y, np.where(np.arange(len(y)) < 0.8 * len(y), -1, 0))
    if name == "clusters":
        bags, truth = clusters()
        y = bags.max(truth).astype(int)
    elif name == "cluster-shares":
        bags, truth = clusters()
        y = bags.mean(truth.astype(float))
    else:
        dataset = load(name)
        bags = Preprocess.fit(dataset)(dataset)
        y = dataset.labels.values[:, 1]
        if dataset.truth is not None:
            truth = dataset.truth.codes_in(dataset.classes) == 1
    if name in SHARES:
        return Job(bags, y, assign_folds(np.zeros(len(y)), None, 5), truth)
    return Job(bags, y.astype(int), assign_folds(y, None, 5))


def ours(method: str, job: Job) -> list[tuple[float, Array]]:
    """Each fold's CPU seconds and decision values."""
    pair, results = PAIRS[method], []
    params = pair.params | ({"gamma": 1 / job.bags.n_features} if pair.gamma else {})
    # The first fold runs twice, so that imports are not timed on either side.
    for fold in [0, *range(job.folds.max() + 1)]:
        train, test = job.bags[job.folds != fold], job.bags[job.folds == fold]
        y = job.y[job.folds != fold].tolist()
        labels = y if job.truth is None else [{0: 1 - share, 1: share} for share in y]
        started = time.process_time()
        out = create(method, **params).fit(train, labels).outputs(test)
        proba = out.bags if job.truth is None else out.instances
        assert proba is not None
        results.append((time.process_time() - started, proba[:, 1] - 0.5))
    return results[1:]


def theirs(peer: str, job: Job, cap: float, options: Any) -> tuple[list[Any], str]:
    """The folds that the peer finished, and why it stopped if it did not finish them all."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "job.npz"
        np.savez(file, X=job.bags.X, offsets=job.bags.offsets, y=job.y, folds=job.folds)
        script = Path(__file__).with_name("peer_models.py")
        threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
        done = subprocess.run(
            [installed(options.venv), script, peer, file, str(cap), options.weka],
            capture_output=True,
            text=True,
            env=os.environ | threads,
            check=False,
        )
    folds = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("[")]
    if done.returncode in (0, *CAPPED):
        return folds, "capped" if done.returncode else ""
    if "MemoryError" in done.stderr:
        return folds, "out of memory"
    print(done.stderr[-2000:], file=sys.stderr)
    return folds, "failed"


@cache
def installed(venv: Path) -> Path:
    """The peers' Python."""
    python, stamp = venv / "bin" / "python", venv / "peers.json"
    if not stamp.exists() or json.loads(stamp.read_text()) != list(INSTALLS):
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        for packages in INSTALLS:
            subprocess.run([python, "-m", "pip", "install", "-qq", *packages], check=True)
        stamp.write_text(json.dumps(INSTALLS))
    return python


def quality(job: Job, folds: list[Any], method: str) -> float:
    """The accuracy over some first folds; for ``auto``, the AUC."""
    answers, values = job.answers(len(folds)), np.concatenate([values for _, values in folds])
    return auc(answers, values) if method == "auto" else float(((values > 0) == answers).mean())


def compare(options: Any, ratios: list[float], scores: list[Any]) -> Iterator[list[Any]]:
    """The table's rows. Both sides are measured on the folds that the peer finished in time."""
    for method in options.methods or PAIRS:
        pair = PAIRS[method]
        cap = options.cap * pair.patience
        for name in (name for name in pair.data if name in (options.data or pair.data)):
            job = job_of(name)
            mine, (peer, why) = ours(method, job), theirs(pair.peer, job, cap, options)
            shared = mine[: len(peer) or 1]
            my_time = sum(seconds for seconds, _ in shared)
            peer_time = sum(seconds for seconds, _ in peer) if peer else cap
            row = [method, pair.peer, name, f"{len(peer)} of {len(mine)}", my_time]
            if not peer and why != "capped":
                yield [*row, why, "", quality(job, mine, method), ""]
                continue
            both = [
                quality(job, folds, method) if folds else "" for folds in (peer and shared, peer)
            ]
            if pair.alike:
                ratios.append(peer_time / my_time)
                scores += [both] if peer else []
            bound = "" if peer else "> "
            times = [f"{bound}{peer_time:.2f}", f"{bound}{peer_time / my_time:.1f}×"]
            yield [*row, *times, both[0] if peer else quality(job, mine, method), both[1]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", help=f"any of {', '.join(PAIRS)}")
    parser.add_argument("--data", action="append", choices=CLASSES + SHARES)
    parser.add_argument("--cap", type=float, default=18, help="CPU seconds for each peer's folds")
    parser.add_argument("--venv", type=Path, default=user_cache_path("bagstudio-peers"))
    parser.add_argument("--weka", default="/usr/share/java/weka.jar")
    options = parser.parse_args()
    if unknown := set(options.methods) - set(PAIRS):
        parser.error(f"no peer for {', '.join(sorted(unknown))}")
    ratios: list[float] = []
    scores: list[Any] = []
    header = ["Method", "Peer", "Data", "Peer's folds", "CPU s", "Peer's CPU s", "Ratio"]
    with threadpool_limits(1):
        rows = compare(options, ratios, scores)
        print_table([*header, "Accuracy", "Peer's accuracy"], rows, "Beside the peers")
    print("\nThe row of auto gives the AUC. On proportions, the accuracy is that of the instances.")
    print("Where a peer finished no fold, the times are of the first, and our accuracy is of all.")
    if ratios:
        print(
            f"\nOver the {len(ratios)} rows in which both sides run one algorithm: "
            f"geometric mean {np.exp(np.log(ratios).mean()):.1f}×, least {min(ratios):.1f}×."
        )
    if scores:
        mean = np.mean(scores, axis=0)
        print(f"Mean accuracy where both finished a fold: {mean[0]:.3f}; the peers' {mean[1]:.3f}.")


if __name__ == "__main__":
    main()
