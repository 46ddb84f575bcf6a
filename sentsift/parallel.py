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

_worker = threading.local()


def cores() -> int:
    """How many cores this process may use: no more than Slurm or a container's limit has granted."""
    seen = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    granted = os.environ.get("SLURM_CPUS_PER_TASK", "")
    return min(seen, _quota(CGROUP) or seen, (granted.isdecimal() and int(granted)) or seen)


def limit_libraries(threads: int) -> None:
    """Size the thread pools of model2vec, Arrow, FAISS, BLAS and PyTorch. They must not have been imported yet."""
    for name in "RAYON_NUM_THREADS", "OMP_NUM_THREADS":
        os.environ.setdefault(name, str(threads))


def in_parallel(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None
) -> Iterator[Result]:
    """Like `map`, on other threads, holding at most two items for each of them.

    After an error or Ctrl-C, running calls end at their next `checkpoint`.
    """
    workers = workers or cores()
    stopped = threading.Event()
    running: deque[Future[Result]] = deque()

    def check() -> None:
        if stopped.is_set():
            raise CancelledError

    pool = ThreadPoolExecutor(workers, initializer=lambda: setattr(_worker, "check", check))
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
    outer, _worker.check = getattr(_worker, "check", None), check
    try:
        check()
        yield
    finally:
        _worker.check = outer


def checkpoint() -> None:
    """End this thread's work if its result is no longer wanted."""
    if check := getattr(_worker, "check", None):
        check()


@cache
def _quota(cgroup: Path) -> int | None:
    """A container's limit in whole cores, under either version of control groups."""
    for names in ["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]:
        with suppress(OSError, ValueError):  # with no limit, the quota is "max" or -1
            quota, period = map(int, " ".join((cgroup / name).read_text() for name in names).split())
            return max(1, quota // period) if quota > 0 else None
    return None
