"""Keeping NumPy's matrix products to the calling thread, where `in_parallel` has already given each core one."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limit = ExitStack()
_users = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit holds for the whole process, so the first thread to enter sets it, and the last to leave lifts it."""
    global _users
    with _lock:
        if _users == 0:
            _limit.enter_context(_libraries().limit(limits=1))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _limit.close()


@cache
def _libraries() -> ThreadpoolController:
    """Those with threads of their own. FAISS's follows OpenMP, whose limit is for one thread."""
    return ThreadpoolController().select(threading_layer="pthreads")
