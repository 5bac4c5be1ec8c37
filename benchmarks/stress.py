"""Lose nothing, and never wait: python benchmarks/stress.py [kills] [speed] [--rounds 100]

``kills`` kills a process at random moments while it labels, imports, removes and caches, and checks
after each kill that the project holds every edit that was reported done. ``speed`` times edits on
50,000 bags with 1,000,000 instances.
"""

import argparse
import itertools
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bagstudio.core.bags import Bags
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.labels import Labels
from bagstudio.project import Project, edits, read_project, snapshot

BAGS, SIZE, WIDTH = 400, 100, 40
CLASSES = ("a", "b", "c")


def filled(bags, size, width, value, prefix):
    offsets = np.arange(bags + 1) * size
    return Dataset(
        bags=Bags(np.full((bags * size, width), value, np.float32), offsets),
        labels=Labels.build(offsets, classes=CLASSES),
        bag_names=tuple(f"{prefix}-{bag}" for bag in range(bags)),
        columns=tuple(Column(f"f{number}") for number in range(width)),
        rows=np.arange(bags * size),
    )


def expected(steps):
    """After so many steps: the first bags' classes, and the step whose import is there, if any."""
    codes, imported = np.full(BAGS, -1), None
    for step in range(steps):
        if step % 10 == 4:
            imported = step
        elif step % 10 == 9:
            imported = None
        else:
            codes[step * 7 % BAGS] = step % 3
    return codes, imported


def work(path):
    """Each step is one edit, so the revision counts the steps. Prints each when it is done."""
    project = Project.open(path)
    assert project.read_only_reason is None, project.read_only_reason
    for step in itertools.count(project.revision - 1):
        print(step, flush=True)
        if step % 10 == 4:
            project.apply(edits.AddData(filled(BAGS, SIZE, WIDTH, step, "more")))
        elif step % 10 == 9:
            project.apply(edits.RemoveBags(range(BAGS, 2 * BAGS)))
        else:
            bag, name = step * 7 % BAGS, CLASSES[step % 3]
            both = [edits.LabelBags([bag], name), edits.LabelInstances([bag * SIZE], name)]
            project.apply(edits.Together(both, "Label"))
            project.set_cached("results", bytes([step % 256]) * 100_000)


@dataclass
class Tally:
    edits: int = 0
    mid_write: int = 0


def kill_rounds(folder, rounds, longest=0.4, seed=0):
    """Raises AssertionError if anything is lost."""
    random, path, tally = np.random.default_rng(seed), folder / "killed.bagproj", Tally()
    with Project.create(path) as project:
        project.apply(edits.AddData(filled(BAGS, SIZE, WIDTH, -1, "first")))
    for _ in range(rounds):
        command = [sys.executable, __file__, "--work", str(path)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
            # The second line follows the first edit, however busy the machine is.
            first = child.stdout.readline() + child.stdout.readline()
            time.sleep(random.uniform(0, longest))
            assert child.poll() is None, "the process ended by itself"
            child.kill()
            done = int((first + child.stdout.read()).split()[-1])
        tally.mid_write += path.with_name(f"{path.name}-journal").exists()
        dataset = read_project(path)
        with Project.open(path) as project:
            tally.edits, cached = project.revision - 1, project.cached("results")
        assert tally.edits in (done, done + 1), f"{done} edits were done, {tally.edits} are there"
        codes, imported = expected(tally.edits)
        assert (dataset.labels.codes[:BAGS] == codes).all()
        assert (dataset.labels.instances[: BAGS * SIZE : SIZE] == codes).all()
        assert len(dataset) == (BAGS if imported is None else 2 * BAGS)
        assert (dataset.bags.X[: BAGS * SIZE] == -1).all()
        assert (dataset.bags.X[BAGS * SIZE :] == imported).all()
        assert cached is None or len(set(cached.data)) == 1
    return tally


def kills(folder, rounds):
    tally = kill_rounds(folder, rounds)
    print("| Kills | Of those, leaving a journal | Edits done | Edits lost |\n|---|---|---|---|")
    print(f"| {rounds} | {tally.mid_write} | {tally.edits:,} | 0 |\n")


def speed(folder):
    def row(title, action, repeats=1, before=lambda turn: None):
        walls, cpus = [], []
        for turn in range(repeats):
            before(turn)
            wall, cpu = time.perf_counter(), time.process_time()
            action(turn)
            walls.append(time.perf_counter() - wall)
            cpus.append(time.process_time() - cpu)
        wall, cpu = (1e3 * statistics.median(times) for times in (walls, cpus))
        print(f"| {title} | {wall:.1f} | {cpu:.1f} |")

    def label(turn):
        project.apply(edits.LabelBags([turn], CLASSES[project.revision % 3]))
        project.dataset()

    def meanwhile(background, action):
        """The longest that the main thread takes for an action while another thread works."""
        thread, longest = threading.Thread(target=background), 0
        thread.start()
        while thread.is_alive():
            start = time.perf_counter()
            time.sleep(0.001)
            action()
            longest = max(longest, time.perf_counter() - start)
        return 1e3 * longest

    def add(turn):
        stalls.append(meanwhile(lambda: project.apply(edits.AddData(data)), project.dataset))

    def cache():
        for _ in range(3):
            project.set_cached("results", bytes(40_000_000))

    data, stalls = filled(50_000, 20, 50, 1, "bag"), []
    print("| 50,000 bags, 1,000,000 × 50 features | Wall, ms | CPU, ms |\n|---|---|---|")
    with Project.create(folder / "large.bagproj") as project:
        row("Add the data, on a thread", add)
        print(f"| The main thread's longest stall meanwhile | {stalls[0]:.1f} | |")
        row("Label a bag", label, 21)
        row(
            "Label 100 instances",
            lambda t: project.apply(edits.LabelInstances(range(100 * t, 100 * t + 100), "a")),
            21,
        )
        longest = meanwhile(cache, lambda: label(0))
        print(f"| The slowest label while 40 MB of results are cached | {longest:.1f} | |")
        row("Undo", lambda turn: project.undo(), 21)
        row("A worker's first read, with the features", lambda turn: snapshot(project.path))
        row("A worker's read after a label", lambda turn: snapshot(project.path), 21, label)
        row("Merge two bags", lambda turn: project.apply(edits.MergeBags([0, 1])), 3)
    row("Open and close", lambda turn: Project.open(project.path).close(), 3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["kills", "speed"])
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--work", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.work:
        work(arguments.work)
    with tempfile.TemporaryDirectory() as name:
        if "kills" in arguments.parts:
            kills(Path(name), arguments.rounds)
        if "speed" in arguments.parts:
            speed(Path(name))
