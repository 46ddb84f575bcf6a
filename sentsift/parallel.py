"""Work on every core. Threads suffice, since FAISS, model2vec, Arrow and zstd release the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import copy_context
from functools import cache
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

CGROUP = Path("/sys/fs/cgroup")
POLL_SECONDS = 0.05
"""How often a thread that waits for another passes a `checkpoint`."""

# Under version 2 of control groups and under version 1, the files that hold a container's quota and its period.
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])


class _ThreadState(threading.local):
    check: Callable[[], None] | None = None
    """Raises CancelledError if this thread's work is no longer wanted. It never waits, so any thread may call it."""
    pause: Callable[[], object] | None = None
    """Waits for as long as this thread's work is to make way for other work."""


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

    After an error or Ctrl-C, or once the caller's work is no longer wanted, running calls end at their next
    `checkpoint`. They never pause there, so they may hold a lock.
    """
    workers = workers or cores()
    stopped = threading.Event()
    running: deque[Future[Result]] = deque()
    callers_check = _this_thread.check

    def check() -> None:
        if stopped.is_set():
            raise CancelledError
        if callers_check is not None:
            callers_check()

    def call(item: Item) -> Result:
        with checking(check):
            return function(item)

    pool = ThreadPoolExecutor(workers)
    try:
        for item in items:
            check()
            running.append(pool.submit(call, item))
            if len(running) >= 2 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)


def abandonable(work: Callable[[], Result]) -> Result:
    """Do work that waits on another machine, and so may be long in reaching a `checkpoint`.

    Once it is no longer wanted, this raises CancelledError at once, and leaves it to end on a thread of its own.
    """
    check = _this_thread.check
    if check is None:
        return work()

    def call() -> Result:
        with checking(check):
            return work()

    pool = ThreadPoolExecutor(1)
    future = pool.submit(copy_context().run, call)
    pool.shutdown(wait=False)
    while not wait([future], POLL_SECONDS).done:
        checkpoint()
    return future.result()


@contextmanager
def checking(check: Callable[[], None], pause: Callable[[], object] | None = None) -> Iterator[None]:
    """At each `checkpoint` of the work inside, call `pause`, which may wait, and `check`, which may raise."""
    outer_check = _this_thread.check
    outer_pause = _this_thread.pause
    _this_thread.check = check
    _this_thread.pause = pause
    try:
        checkpoint()
        yield
    finally:
        _this_thread.check = outer_check
        _this_thread.pause = outer_pause


def checkpoint() -> None:
    """Mark a place where this thread's work may pause, or end with CancelledError if it is no longer wanted.

    Every loop whose length a request decides must pass one. Hold no lock here that another request may need.
    """
    if _this_thread.pause is not None:
        _this_thread.pause()
    if _this_thread.check is not None:
        _this_thread.check()


def with_checkpoints(items: Iterable[Item]) -> Iterator[Item]:
    """The items, with a `checkpoint` before each."""
    for item in items:
        checkpoint()
        yield item


@cache
def _container_cores(cgroup: Path) -> int | None:
    """A container's limit in whole cores, or None if there is none."""
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # with no limit, the quota is "max" or -1
            content = " ".join((cgroup / name).read_text() for name in names)
            quota, period = map(int, content.split())
            return max(1, quota // period) if quota > 0 else None
    return None
