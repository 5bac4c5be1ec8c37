"""How many BLAS threads work gets."""

import scipy.linalg  # noqa: F401  It brings a second BLAS, which has to be limited too.
from threadpoolctl import threadpool_info, threadpool_limits

from bagstudio.learn.threads import SMALL_WORK, threads_for


def counts():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_small_work_gets_one_thread_and_the_setting_comes_back():
    with threadpool_limits(2):
        before = counts()
        with threads_for(SMALL_WORK - 1):
            assert counts() <= {1}
        with threads_for(SMALL_WORK):
            assert counts() == before
