"""How many BLAS threads a piece of work gets."""

import sys
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

# Below this many feature values, starting threads costs more than they save.
SMALL_WORK = 4_000_000


def threads_for(values: int) -> AbstractContextManager[Any]:
    """One thread for small work; the process's own setting otherwise."""
    return nullcontext() if values >= SMALL_WORK else one_thread()


def one_thread() -> AbstractContextManager[Any]:
    """For work of many short products. Each would wait for its slowest thread, which makes it
    several times slower as soon as other processes use the cores."""
    limit: AbstractContextManager[Any] = _controller("scipy.linalg" in sys.modules).limit(limits=1)
    return limit


@cache
def _controller(scipy_loaded: bool) -> Any:
    # Finding the libraries takes milliseconds, and must be redone once SciPy brings its own BLAS.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
