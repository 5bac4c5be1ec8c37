"""Time and peak memory of a piece of work, in a process of its own. Needs Linux or macOS."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

from bagstudio.core.errors import BagstudioError

Work = Callable[[], Any]
# Imported once, so that no measurement is mostly imports.
_PRELOADED = ["__main__", "scipy.optimize", "scipy.sparse", "sklearn.tree", "sklearn.svm", "polars"]
_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Cost:
    """``megabytes`` is the peak of the whole process, with its data, or of a command it ran."""

    seconds: float = float("nan")
    cpu_seconds: float = float("nan")
    megabytes: float = float("nan")
    result: Any = ""

    def cells(self) -> list[Any]:
        return [
            f"{self.seconds:.2f}",
            f"{self.cpu_seconds:.2f}",
            f"{self.megabytes:.0f}",
            self.result,
        ]

    def beside(self, base: "Cost") -> str:
        """CPU seconds, their ratio to those of ``base``, and peak memory; or what went wrong."""
        if self.seconds != self.seconds:
            return str(self.result)
        ratio = "" if base is self else f" ({self.cpu_seconds / base.cpu_seconds:.1f}×)"
        return f"{self.cpu_seconds:.2f} s{ratio}, {self.megabytes:.0f} MB"


def measure(prepare: Callable[..., Work], *arguments: Any, timeout: float = 300) -> Cost:
    """``prepare(*arguments)`` is not timed, and returns the work that is."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_PRELOADED)
    ours, theirs = context.Pipe()
    process = context.Process(target=_run, args=(theirs, prepare, arguments))
    process.start()
    theirs.close()
    try:
        cost: Cost = ours.recv() if ours.poll(timeout) else Cost(result=f"over {timeout:.0f} s")
    except EOFError:
        cost = Cost(result="failed")
    process.kill()
    process.join()
    return cost


def _run(pipe: Connection, prepare: Callable[..., Work], arguments: tuple[Any, ...]) -> None:
    try:
        work = prepare(*arguments)
        started, used = time.perf_counter(), _usage()[0]
        result = work()
        seconds, (cpu_seconds, peak) = time.perf_counter() - started, _usage()
        pipe.send(Cost(seconds, cpu_seconds - used, peak, "" if result is None else result))
    except BagstudioError as error:
        pipe.send(Cost(result=f"refused: {error}"))


def _usage() -> tuple[float, float]:
    both = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    peak = max(usage.ru_maxrss for usage in both) * _BYTES / 1e6
    return sum(usage.ru_utime + usage.ru_stime for usage in both), peak
