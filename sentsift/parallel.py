"""Work on every core. Threads suffice, since FAISS, model2vec, Arrow and zstd release the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_worker = threading.local()


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
