"""Independent jobs: here, in several processes, or on a Dask cluster, through joblib."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from operator import call
from typing import Any, TypeVar

from bagstudio.core.errors import InputError
from bagstudio.core.progress import report, watch

T = TypeVar("T")


def spread(function: Callable[[Any], T], jobs: Iterable[Any]) -> Iterator[T]:
    """Like ``map``, on the workers that ``workers`` set up; without any, here and lazily."""
    from joblib import Parallel, delayed

    results: Iterator[T] = Parallel(return_as="generator", batch_size=1)(
        delayed(function)(job) for job in jobs
    )
    return results


def run_all(jobs: Iterable[Callable[[], T]], stage: str, count: int | None = None) -> list[T]:
    """Call each job, and list the results in order. Progress counts jobs, not their steps.

    With their ``count``, the jobs may come from a generator, which is read as they are needed.
    """
    if count is None:
        jobs = list(jobs)
        count = len(jobs)
    pending = map(call, jobs) if count == 1 else spread(call, jobs)
    results = []
    for done in range(count):
        report(stage, done, count)
        with watch():
            results.append(next(pending))
    next(pending, None)
    report(stage, count, count)
    return results


@contextmanager
def workers(scheduler: str | None = None, jobs: int = 1) -> Iterator[None]:
    """Run the enclosed encoding, prediction, folds and comparisons in parallel.

    Parameters
    ----------
    scheduler : str, optional
        The address of an existing Dask cluster.
    jobs : int
        Without a cluster, the number of local processes.

    Examples
    --------
    >>> with workers(jobs=2):
    ...     evaluation = bagstudio.cross_validate("sample:musk")
    """
    with ExitStack() as stack:
        if scheduler is not None or jobs != 1:
            from joblib import parallel_config

            if scheduler is None:
                stack.enter_context(parallel_config(n_jobs=jobs))
            else:
                stack.enter_context(_connect(scheduler))
                stack.enter_context(parallel_config(backend="dask", n_jobs=-1))
        yield


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("A scheduler needs Dask: install bagstudio's extra 'cluster'.") from error
    try:
        return Client(scheduler, timeout=5)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler}. Start one with 'dask scheduler', "
            "and give the address that it prints."
        ) from error
