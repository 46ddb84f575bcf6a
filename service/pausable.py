"""Work on a thread, which waits or ends at its next checkpoint when the event loop says so."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Generic, TypeVar

from sentsift.parallel import checking
from sentsift.progress import showing_progress

Result = TypeVar("Result")


class Pausable(Generic[Result]):
    def __init__(self, work: Callable[[], Result], threads: ThreadPoolExecutor) -> None:
        self._work, self._threads = work, threads
        self._may_go_on, self._stopped = threading.Event(), False
        self._future: asyncio.Future[Result] | None = None

    async def going_on(self, seconds: float | None) -> bool:
        """Whether it ended in that time. If this is cancelled, the lane is held until the thread has let go."""
        self._future = self._future or asyncio.wrap_future(self._threads.submit(self._checked))
        self._may_go_on.set()
        try:
            await asyncio.wait([self._future], timeout=seconds)
        except asyncio.CancelledError:
            self.stop()
            await asyncio.wait([self._future])
            raise
        self._may_go_on.clear()
        return self._future.done()

    def result(self) -> Result:
        assert self._future
        return self._future.result()

    def stop(self) -> None:
        self._stopped = True
        self._may_go_on.set()
        if self._future:  # or asyncio would log an error that nobody asked for, with its message
            self._future.add_done_callback(lambda future: future.cancelled() or future.exception())

    def _checked(self) -> Result:
        with checking(self._check), showing_progress(False):
            return self._work()

    def _check(self) -> None:
        self._may_go_on.wait()
        if self._stopped:
            raise CancelledError
