"""Keeping matrix products to the calling thread, where BLAS's own threads would only spin beside busy cores."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

_is_limited = threading.Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit holds for the whole process. A second user leaves it alone, or it would restore the first's limit."""
    with ExitStack() as stack:
        if _is_limited.acquire(blocking=False):
            stack.callback(_is_limited.release)
            stack.enter_context(threadpool_limits(1, "blas"))
        yield
