"""Work on every core. Threads suffice, since FAISS, model2vec, Arrow and zstd release the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

CGROUP = Path("/sys/fs/cgroup")

# Under version 2 of control groups and under version 1, the files that hold a container's quota and its period.
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])


class _ThreadState(threading.local):
    check: Callable[[], None] | None = None
    """What `checkpoint` calls on this thread."""


_this_thread = _ThreadState()


def cores() -> int:
    """How many cores this process may use: no more than Slurm or a container's limit has granted."""
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [visible or 1]
    container_limit = _container_cores(CGROUP)
    if container_limit is not None:
        limits.append(container_limit)
    slurm_limit = os.environ.get("SLURM_CPUS_PER_TASK", "")
    if slurm_limit.isdecimal() and int(slurm_limit) > 0:
        limits.append(int(slurm_limit))
    return min(limits)


def limit_libraries(threads: int) -> None:
    """Size the thread pools of model2vec, Arrow, FAISS, BLAS and PyTorch. They must not have been imported yet."""
    for name in "RAYON_NUM_THREADS", "OMP_NUM_THREADS":
        os.environ.setdefault(name, str(threads))


def in_parallel(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None
) -> Iterator[Result]:
    """Like `map`, with the results in order, but on other threads. At most two items for each thread are held.

    After an error or Ctrl-C, running calls end at their next `checkpoint`.
    """
    workers = workers or cores()
    stopped = threading.Event()
    running: deque[Future[Result]] = deque()

    def check() -> None:
        if stopped.is_set():
            raise CancelledError

    def start_thread() -> None:
        _this_thread.check = check

    pool = ThreadPoolExecutor(workers, initializer=start_thread)
    try:
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) >= 2 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)


@contextmanager
def checking(check: Callable[[], None]) -> Iterator[None]:
    """Call `check` at each `checkpoint` of the work inside. It may wait, or raise CancelledError."""
    outer_check = _this_thread.check
    _this_thread.check = check
    try:
        check()
        yield
    finally:
        _this_thread.check = outer_check


def checkpoint() -> None:
    """Mark a place where this thread's work may pause, or end with CancelledError if it is no longer wanted."""
    if _this_thread.check is not None:
        _this_thread.check()


@cache
def _container_cores(cgroup: Path) -> int | None:
    """A container's limit in whole cores, or None if there is none."""
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # with no limit, the quota is "max" or -1
            content = " ".join((cgroup / name).read_text() for name in names)
            quota, period = map(int, content.split())
            return max(1, quota // period) if quota > 0 else None
    return None
