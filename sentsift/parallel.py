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
    pool = ThreadPoolExecutor(workers, initializer=lambda: setattr(_worker, "stopped", stopped))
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
def until(stopped: threading.Event) -> Iterator[None]:
    """Let another thread end the work inside, at its next `checkpoint`."""
    _worker.stopped = stopped
    try:
        checkpoint()
        yield
    finally:
        del _worker.stopped


def checkpoint() -> None:
    """End this thread's work if its result is no longer wanted."""
    if hasattr(_worker, "stopped") and _worker.stopped.is_set():
        raise CancelledError
