"""The peers' side of ``peers.py``. It runs in their own environment, without bagstudio.

    python peer_models.py PEER JOB.npz SECONDS WEKA_JAR

For each fold it prints one JSON line: the CPU seconds of fitting and predicting, and the decision
values, which are positive for class 1. Imports and scaling are not timed. Once the timed work has
taken SECONDS, the process is ended by SIGPROF.
"""

import importlib
import json
import resource
import signal
import subprocess
import sys
import time
import warnings
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

C, ROUNDS, HIDDEN, EPOCHS = 10.0, 20, 32, 20
MOST_BYTES = 8 << 30
WEKA = {
    "weka-citation-knn": ["weka.classifiers.mi.CitationKNN", "-R", "2", "-C", "4", "-H", "1"],
    "weka-em-dd": ["weka.classifiers.mi.MIEMDD"],
}


def top_scores(machine, bags):
    starts = np.cumsum([0, *map(len, bags[:-1])])
    return np.maximum.reduceat(machine.decision_function(np.vstack(bags)), starts)


def svc_mi_svm(train, y, test):
    X, sizes = np.vstack(train), [len(bag) for bag in train]
    starts, inside = np.cumsum([0, *sizes]), np.repeat(y == 1, sizes)
    labels = inside
    for _ in range(ROUNDS):
        machine = SVC(C=C, gamma="auto").fit(X, labels)
        values = np.full(len(X), -1.0)
        values[inside] = machine.decision_function(X[inside])
        relabelled = values > 0
        for bag in np.flatnonzero(y):
            relabelled[starts[bag] + values[starts[bag] : starts[bag + 1]].argmax()] = True
        if (relabelled == labels).all():
            break
        labels = relabelled
    return top_scores(machine, test)


def svc_witness_svm(train, y, test):
    positives = [bag for bag, label in zip(train, y, strict=True) if label]
    negatives = np.vstack([bag for bag, label in zip(train, y, strict=True) if not label])
    witnesses = np.array([bag.mean(axis=0) for bag in positives])
    labels = np.repeat([1, 0], [len(witnesses), len(negatives)])
    cuts = np.cumsum([len(bag) for bag in positives])[:-1]
    for _ in range(ROUNDS):
        machine = SVC(C=C, gamma="auto").fit(np.vstack([witnesses, negatives]), labels)
        values = np.split(machine.decision_function(np.vstack(positives)), cuts)
        chosen = np.array([bag[v.argmax()] for bag, v in zip(positives, values, strict=True)])
        if np.array_equal(chosen, witnesses):
            break
        witnesses = chosen
    return top_scores(machine, test)


def sawmil_set_kernel(train, y, test):
    from sawmil import NSK, RBF

    machine = NSK(C=C, kernel=RBF(), solver="osqp", normalizer="featurespace", scale_C=False)
    return machine.fit(train, 2.0 * y - 1).decision_function(test)


def mil_miles(train, y, test):
    from mil.models import MILES

    return MILES(sigma2=train[0].shape[1], C=C).fit(train, y).predict(test) - 0.5


def mil_apr(train, y, test):
    from mil.models import APR

    return APR(verbose=0).fit(train, y).predict(test) - 0.5


def torchmil_attention(train, y, test):
    import torch
    from torchmil.models import ABMIL

    torch.manual_seed(0)
    width = train[0].shape[1]
    embedding = torch.nn.Sequential(torch.nn.Linear(width, HIDDEN), torch.nn.ReLU())
    network = ABMIL(in_shape=(width,), att_dim=HIDDEN, gated=True, feat_ext=embedding)
    optimiser = torch.optim.Adam(network.parameters(), lr=5e-4, weight_decay=1e-4)
    train, test = ([torch.tensor(bag[None]).float() for bag in bags] for bags in (train, test))
    targets = torch.tensor(y[:, None]).float()
    for _ in range(EPOCHS):
        for bag in torch.randperm(len(train)).tolist():
            optimiser.zero_grad()
            sum(network.compute_loss(targets[bag], train[bag])[1].values()).backward()
            optimiser.step()
    with torch.no_grad():
        return np.array([network(bag).item() for bag in test])


def from_proportions(learner, train, shares, test):
    bag_of = np.repeat(np.arange(len(train)), [len(bag) for bag in train])
    learner.fit(np.vstack(train), bag_of, shares)
    return learner.model.decision_function(np.vstack(test))


def llp_alter_svm(train, shares, test):
    from llp_learn.alter import alterSVM

    # C_p weighs a share and C an instance, so a bag's size puts them on a par.
    learner = alterSVM(C_p=10.0 * len(train[0]), num_exec=1, random_state=0)
    return from_proportions(learner, train, shares, test)


def llp_em(train, shares, test):
    from llp_learn.em import EM

    return from_proportions(EM(LogisticRegression(), random_state=0), train, shares, test)


# Each peer, and the modules to import before the clock starts.
PEERS = {
    "svc-mi-svm": (svc_mi_svm, []),
    "svc-witness-svm": (svc_witness_svm, []),
    "sawmil-nsk": (sawmil_set_kernel, ["sawmil", "osqp"]),
    "mil-miles": (mil_miles, ["mil.models"]),
    "mil-apr": (mil_apr, ["mil.models"]),
    "torchmil-abmil": (torchmil_attention, ["torchmil.models", "torch._dynamo"]),
    "llp-alter-svm": (llp_alter_svm, ["llp_learn.alter"]),
    "llp-em": (llp_em, ["llp_learn.em"]),
}


def without_tensorflow():
    """``mil.models`` imports TensorFlow for a network that is not used here."""
    for name in ("tensorflow", "mil.models.bag_level.deep_attention"):
        sys.modules[name] = MagicMock()


def folds_of(job):
    bags, y, folds = np.split(job["X"].astype(float), job["offsets"][1:-1]), job["y"], job["folds"]
    for fold in range(folds.max() + 1):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        scaler = StandardScaler().fit(np.vstack([bags[bag] for bag in train]))
        scaled = [(bag - scaler.mean_) / scaler.scale_ for bag in bags]
        yield [scaled[bag] for bag in train], y[train], [scaled[bag] for bag in test]


def run_python(name, job, seconds):
    function, modules = PEERS[name]
    if "mil.models" in modules:
        without_tensorflow()
    for module in modules:
        importlib.import_module(module)
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    for fold in folds_of(job):
        signal.setitimer(signal.ITIMER_PROF, max(seconds, 1e-3))
        started = time.process_time()
        values = function(*fold)
        taken = time.process_time() - started
        signal.setitimer(signal.ITIMER_PROF, 0)
        seconds -= taken
        print(json.dumps([taken, np.ravel(values).tolist()]), flush=True)


def run_weka(name, job, seconds, jar, folder):
    """Weka scales for itself. It reads the job as big-endian numbers."""
    X, sizes = job["X"], np.diff(job["offsets"])
    # Weka's Citation-kNN divides by each feature's range, so a constant one ruins every distance.
    folds = np.repeat(job["folds"], sizes)
    X = X[:, np.all([np.ptp(X[folds != k], axis=0) > 0 for k in range(folds.max() + 1)], axis=0)]
    header = [len(sizes), X.shape[1], *sizes, *job["y"], *job["folds"]]
    path = folder / "job.bin"
    path.write_bytes(np.array(header, ">i4").tobytes() + X.astype(">f4").tobytes())
    source = Path(__file__).with_name("WekaFolds.java")
    command = ["java", "-Xmx8g", "-cp", jar, source, path, str(seconds), *WEKA[name]]
    sys.exit(subprocess.run(command, check=False).returncode)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    peer, file, cap, weka_jar = sys.argv[1:]
    arrays = dict(np.load(file))
    if peer in WEKA:
        run_weka(peer, arrays, float(cap), weka_jar, Path(file).parent)
    run_python(peer, arrays, float(cap))
