"""Turns at the processor. Small searches have a lane of their own, so that large ones cannot hold them up."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect, Request

from sentsift.parallel import cores
from sentsift.service.options import Limits
from sentsift.service.pausable import Pausable
from sentsift.service.problems import RefusedError

Result = TypeVar("Result")

PATIENCE = 60
"""Seconds that a client may send or read nothing, in the middle of a body."""
BODIES = 4
"""All bodies in memory may together be this many times the largest."""
SMALL_SECONDS = 3
LARGE_SHARE = 4
"""Large requests may take one in this many places."""


class Queue:
    """Used from the event loop alone."""

    def __init__(self, limits: Limits) -> None:
        self.limits, self.length, self.bytes = limits, 0, 0
        self._small, self._large = asyncio.Semaphore(max(2, cores())), asyncio.Semaphore(1)
        self._threads = ThreadPoolExecutor(limits.max_queue)
        self._large_length = 0
        self._tasks: set[asyncio.Task[Any]] = set()

    @contextmanager
    def place(self, http: Request) -> Iterator["Place"]:
        if self.length >= self.limits.max_queue:
            raise _full(f"{self.length} requests", 1)
        self.length += 1
        place = Place(self, http)
        try:
            yield place
        finally:
            self.length -= 1
            self.bytes -= place.bytes

    async def run(self, work: Callable[[], Result], large: bool, http: Request) -> Result:
        """On another thread, when its turn comes. It is dropped if the client leaves."""
        turns, leaving = asyncio.create_task(self._take_turns(work, large)), asyncio.create_task(_departure(http))
        self._tasks.add(turns)
        try:
            await asyncio.wait([turns, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._tasks.remove(turns)
            leaving.cancel()
            turns.cancel()
        if not turns.done():
            await asyncio.wait([turns])
            raise _left()
        if turns.cancelled():
            raise RefusedError.stopping()
        return turns.result()

    def stop(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _take_turns(self, work: Callable[[], Result], large: bool) -> Result:
        """Work that was taken for small and is not pauses, and goes on in the other lane."""
        run = Pausable(work, self._threads)
        try:
            if not large:
                async with self._small:
                    if await run.going_on(SMALL_SECONDS):
                        return run.result()
            if self._large_length >= max(1, self.limits.max_queue // LARGE_SHARE):
                raise _full(f"{self._large_length} large requests", 10)
            self._large_length += 1
            try:
                async with self._large:
                    await run.going_on(None)
            finally:
                self._large_length -= 1
            return run.result()
        finally:
            run.stop()


async def _departure(http: Request) -> None:
    while (await http.receive())["type"] != "http.disconnect":
        pass


class Place:
    """Held from before a body is read until its answer has been sent."""

    def __init__(self, queue: Queue, http: Request) -> None:
        self._queue, self._http, self.bytes = queue, http, 0

    async def body(self) -> bytearray:
        self._check_room(int(self._http.headers.get("content-length", 0)))
        body, chunks = bytearray(), self._http.stream()
        try:
            while True:
                async with asyncio.timeout(PATIENCE):
                    if not (chunk := await anext(chunks, b"")):
                        return body
                self._check_room(len(chunk))
                self.bytes += len(chunk)
                self._queue.bytes += len(chunk)
                body += chunk
        except TimeoutError:
            raise RefusedError(408, f"No part of the body came for {PATIENCE} s. Send it again.") from None
        except ClientDisconnect:
            raise _left() from None

    async def run(self, work: Callable[[], Result], large: bool = False) -> Result:
        return await self._queue.run(work, large, self._http)

    def _check_room(self, more: int) -> None:
        most = self._queue.limits.max_body_mb
        if self.bytes + more > most << 20:
            raise RefusedError(413, f"The body is over {most} MiB. Send fewer texts.", "max_body_mb")
        if self._queue.bytes + more > BODIES * most << 20:
            raise _full("large bodies", 5)


def _full(what: str, seconds: int) -> RefusedError:
    return RefusedError.busy(f"The service is busy with {what}. Try again shortly.", "max_queue", seconds)


def _left() -> RefusedError:
    """Nobody hears this. The log and the metrics show it under the status that nginx uses."""
    return RefusedError(499, "The client has left.")
