"""Turns at the processor. Small searches have a lane of their own, so that large ones cannot hold them up."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import TypeVar

import anyio
from starlette.requests import ClientDisconnect, Request

from sentsift.parallel import cores, until
from sentsift.progress import showing_progress
from sentsift.service.options import Limits
from sentsift.service.problems import RefusedError

Result = TypeVar("Result")

PATIENCE = 60
"""Seconds that a client may send or read nothing, in the middle of a body."""
BODIES = 4
"""All bodies in memory may together be this many times the largest."""
LARGE_SHARE = 4
"""Large requests may take one in this many places."""


class Queue:
    """Used from the event loop alone."""

    def __init__(self, limits: Limits) -> None:
        self.limits, self.length, self.bytes = limits, 0, 0
        self._small, self._large = anyio.CapacityLimiter(max(2, cores())), anyio.CapacityLimiter(1)
        self._large_length = 0
        self._stops: set[Callable[[], None]] = set()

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
        if large and self._large_length >= max(1, self.limits.max_queue // LARGE_SHARE):
            raise _full(f"{self._large_length} large requests", 10)
        stopped, waiting = threading.Event(), anyio.CancelScope()

        def stop() -> None:
            stopped.set()
            waiting.cancel()

        async def stop_if_left() -> None:
            while (await http.receive())["type"] != "http.disconnect":
                pass
            stop()

        def run() -> list[Result]:
            try:
                with until(stopped), showing_progress(False):
                    return [work()]
            except CancelledError:
                return []

        results, leaving = [], asyncio.create_task(stop_if_left())
        self._stops.add(stop)
        self._large_length += large
        try:
            with waiting:
                results = await anyio.to_thread.run_sync(run, limiter=self._large if large else self._small)
        finally:
            self._large_length -= large
            self._stops.remove(stop)
            stopped.set()
            left = not leaving.cancel()
        if not results:
            raise (
                _left()
                if left
                else RefusedError(503, "The service is stopping. Try again.", None, {"Retry-After": "5"})
            )
        return results[0]

    def stop(self) -> None:
        for stop in self._stops:
            stop()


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
