"""Bounding the requests that are in the service at one time, and the memory that their bodies take."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect
from starlette.requests import Request as HTTPRequest

from sentsift.service.errors import ClientLeftError, DeadlineError, RefusedError, StoppingError
from sentsift.service.options import MEBIBYTE, Limits
from sentsift.service.queue.lanes import Lanes, queue_full

Result = TypeVar("Result")

STALL_SECONDS = 60
"""How long a client may send or read nothing, in the middle of a body."""
LARGEST_BODIES_AT_ONCE = 4
"""All bodies in memory may together be this many times the largest that is allowed."""
SMALL_BODY_BYTES = MEBIBYTE
"""Work on a larger body than this belongs in the large lane."""


class RequestQueue:
    """The requests that run or wait. Only the event loop changes it, so it needs no lock."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.length = 0
        self.body_bytes = 0
        self._lanes = Lanes(limits.max_queue)
        self._tasks: set[asyncio.Task[Any]] = set()

    @contextmanager
    def take_place(self, http: HTTPRequest) -> Iterator["QueuePlace"]:
        """Admit a request, or refuse it with 429 if the queue is full."""
        if self.length >= self.limits.max_queue:
            raise queue_full(f"{self.length} requests", retry_seconds=1)
        self.length += 1
        place = QueuePlace(self, http)
        try:
            yield place
        finally:
            self.length -= 1
            self.body_bytes -= place.body_bytes

    async def run(self, work: Callable[[], Result], large: bool, http: HTTPRequest) -> Result:
        """Do the work on another thread when its turn comes. It is dropped if the client leaves first."""
        working = asyncio.create_task(self._lanes.run(work, large))
        client_leaving = asyncio.create_task(_wait_for_disconnect(http))
        self._tasks.add(working)
        try:
            await asyncio.wait([working, client_leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._tasks.remove(working)
            client_leaving.cancel()
            working.cancel()  # this does nothing to a task that is done
        if not working.done():
            await asyncio.wait([working])  # the place is kept until the thread has let go
            raise ClientLeftError
        if working.cancelled():  # by `stop`
            raise StoppingError
        return working.result()

    def stop(self) -> None:
        """Drop all work that runs or waits. Its requests are answered with 503."""
        for task in self._tasks:
            task.cancel()


class QueuePlace:
    """One request's place in the queue. It is held from before the body is read until the answer has been sent."""

    def __init__(self, queue: RequestQueue, http: HTTPRequest) -> None:
        self._queue = queue
        self._http = http
        self.body_bytes = 0
        self._deadline: float | None = asyncio.get_running_loop().time() + queue.limits.max_seconds

    def lift_deadline(self) -> None:
        self._deadline = None

    @property
    def has_large_body(self) -> bool:
        return self.body_bytes > SMALL_BODY_BYTES

    async def receive_body(self) -> bytearray:
        """Read the whole body, refusing it as soon as it is known not to fit."""
        declared_bytes = int(self._http.headers.get("content-length", 0))
        self._check_room(declared_bytes)
        body = bytearray()
        chunks = self._http.stream()
        while True:
            try:
                async with self._until_deadline(), asyncio.timeout(STALL_SECONDS):
                    chunk = await anext(chunks, b"")
            except TimeoutError:
                raise RefusedError(408, f"No part of the body came for {STALL_SECONDS} s. Send it again.") from None
            except ClientDisconnect:
                raise ClientLeftError from None
            if not chunk:
                return body
            self._check_room(len(chunk))
            self.body_bytes += len(chunk)
            self._queue.body_bytes += len(chunk)
            body += chunk

    async def run(self, work: Callable[[], Result], large: bool = False) -> Result:
        """Do blocking work for this request, in the small lane or the large one."""
        async with self._until_deadline():
            return await self._queue.run(work, large, self._http)

    @asynccontextmanager
    async def _until_deadline(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout_at(self._deadline) as timeout:
                yield
        except TimeoutError:
            if timeout.expired():
                raise DeadlineError(self._queue.limits.max_seconds) from None
            raise

    def _check_room(self, more_bytes: int) -> None:
        limits = self._queue.limits
        if self.body_bytes + more_bytes > limits.max_body_bytes:
            raise RefusedError(413, f"The body is over {limits.max_body_mb} MiB. Send fewer texts.", "max_body_mb")
        if self._queue.body_bytes + more_bytes > LARGEST_BODIES_AT_ONCE * limits.max_body_bytes:
            raise queue_full("large bodies", retry_seconds=5)


async def _wait_for_disconnect(http: HTTPRequest) -> None:
    while True:
        message = await http.receive()
        if message["type"] == "http.disconnect":
            return
