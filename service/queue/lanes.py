"""Turns at the processor. Small work has a lane of its own, so that large work cannot hold it up."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from sentsift.parallel import cores
from sentsift.service.errors import BusyError
from sentsift.service.queue.pausable import PausableWork

Result = TypeVar("Result")

SMALL_SECONDS = 3
"""Work that was taken for small, and is still running after this long, pauses and goes on in the large lane."""
LARGE_SHARE = 0.25
"""The share of the queue's places that large work may take."""


class Lanes:
    """The small lane runs one piece of work for each core, and the large lane one at a time."""

    def __init__(self, places: int) -> None:
        self._threads = ThreadPoolExecutor(places)  # paused work keeps its thread
        self._small_lane = asyncio.Semaphore(max(2, cores()))
        self._large_lane = asyncio.Semaphore(1)
        self._large_count = 0  # running or waiting
        self._max_large_count = max(1, int(places * LARGE_SHARE))

    async def run(self, work: Callable[[], Result], large: bool) -> Result:
        """Wait for a turn, and do the work on another thread. Cancelling this call stops the work."""
        pausable = PausableWork(work, self._threads)
        try:
            if not large:
                async with self._small_lane:
                    if await pausable.run_for(SMALL_SECONDS):
                        return pausable.result()
            await self._finish_in_large_lane(pausable)
            return pausable.result()
        finally:
            pausable.stop()

    async def _finish_in_large_lane(self, pausable: PausableWork[Result]) -> None:
        if self._large_count >= self._max_large_count:
            raise queue_full(f"{self._large_count} large requests", retry_seconds=10)
        self._large_count += 1
        try:
            async with self._large_lane:
                await pausable.run_for(None)
        finally:
            self._large_count -= 1


def queue_full(contents: str, retry_seconds: int) -> BusyError:
    return BusyError(f"The service is busy with {contents}. Try again shortly.", "max_queue", retry_seconds)
