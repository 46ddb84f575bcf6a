"""Work on a thread, which the event loop can pause or stop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Generic, TypeVar

from sentsift.parallel import checking
from sentsift.progress import showing_progress

Result = TypeVar("Result")


class PausableWork(Generic[Result]):
    """A thread cannot be interrupted, so the work pauses or stops when it next calls `parallel.checkpoint`."""

    def __init__(self, work: Callable[[], Result], threads: ThreadPoolExecutor) -> None:
        self._work = work
        self._threads = threads
        self._may_run = threading.Event()
        self._stopped = False
        self._future: asyncio.Future[Result] | None = None

    async def run_for(self, seconds: float | None) -> bool:
        """Start or resume the work, and tell whether it ended within that time. If it did not, it pauses.

        When this call is cancelled, it stops the work and waits for the thread, so that the caller keeps its lane for
        as long as the processor is in use.
        """
        if self._future is None:
            self._future = asyncio.wrap_future(self._threads.submit(self._run_on_thread))
        self._may_run.set()
        try:
            await asyncio.wait([self._future], timeout=seconds)
        except asyncio.CancelledError:
            self.stop()
            await asyncio.wait([self._future])
            raise
        self._may_run.clear()
        return self._future.done()

    def result(self) -> Result:
        """Give what the ended work returned, or raise what it raised."""
        assert self._future
        return self._future.result()

    def stop(self) -> None:
        """Make the work end at its next checkpoint. This does no harm if it has ended, or never began."""
        self._stopped = True
        self._may_run.set()
        if self._future:
            self._future.add_done_callback(_discard_error)

    def _run_on_thread(self) -> Result:
        with checking(self._raise_if_stopped, pause=self._may_run.wait), showing_progress(False):
            return self._work()

    def _raise_if_stopped(self) -> None:
        if self._stopped:
            raise CancelledError


def _discard_error(future: asyncio.Future[Result]) -> None:
    """Read a future's error. asyncio logs one that was never read, and its message may quote a user's text."""
    if not future.cancelled():
        future.exception()
