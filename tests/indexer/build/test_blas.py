"""The limit on BLAS's threads during a build."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from threadpoolctl import threadpool_info

from sentsift.indexer.build.blas import one_blas_thread


def threads_of_numpy():
    return [library["num_threads"] for library in threadpool_info() if "numpy" in library["filepath"]]


def test_builds_that_overlap_leave_no_limit_behind():
    before = threads_of_numpy()
    if max(before, default=1) == 1:
        pytest.skip("This NumPy has no BLAS threads of its own.")
    first, second = ExitStack(), ExitStack()
    with ThreadPoolExecutor(1) as first_thread, ThreadPoolExecutor(1) as second_thread:
        first_thread.submit(first.enter_context, one_blas_thread()).result()
        second_thread.submit(second.enter_context, one_blas_thread()).result()
        during = threads_of_numpy()
        first_thread.submit(first.close).result()
        second_thread.submit(second.close).result()
    assert during == [1]
    assert threads_of_numpy() == before
