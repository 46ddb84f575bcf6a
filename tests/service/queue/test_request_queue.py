"""The lanes, with work that ends when the test says so."""

import asyncio
import threading
import time

import pytest
from starlette.requests import Request

from sentsift.parallel import checkpoint
from sentsift.service.errors import RefusedError
from sentsift.service.options import Limits
from sentsift.service.queue import lanes
from sentsift.service.queue.request_queue import RequestQueue


class Caller:
    """A client that stays connected until it is told to leave."""

    def __init__(self, queue):
        self._queue = queue
        self._messages = asyncio.Queue()

    def ask(self, work, large):
        http = Request({"type": "http"}, self._messages.get)
        return asyncio.create_task(self._queue.run(work, large, http))

    def leave(self):
        self._messages.put_nowait({"type": "http.disconnect"})


async def refusal_status(answer):
    with pytest.raises(RefusedError) as raised:
        await asyncio.wait_for(answer, 30)
    return raised.value.status


def test_large_work_holds_up_no_small_work_and_ends_when_nobody_wants_it():
    started = threading.Semaphore(0)

    def endless():
        started.release()
        for _ in range(6000):
            checkpoint()
            time.sleep(0.01)

    async def scene():
        queue = RequestQueue(Limits(max_queue=8))  # of which large work may take two places
        first_caller = Caller(queue)
        running = first_caller.ask(endless, large=True)
        waiting = Caller(queue).ask(endless, large=True)
        await asyncio.to_thread(started.acquire)
        assert await refusal_status(Caller(queue).ask(endless, large=True)) == 429
        assert await Caller(queue).ask(lambda: "small", large=False) == "small"
        assert not started.acquire(blocking=False)

        first_caller.leave()
        assert await refusal_status(running) == 499
        await asyncio.to_thread(started.acquire)
        queue.stop()
        assert await refusal_status(waiting) == 503

    asyncio.run(scene())


def test_small_work_that_turns_out_long_makes_way_and_still_finishes(monkeypatch):
    monkeypatch.setattr(lanes, "SMALL_SECONDS", 0.05)
    monkeypatch.setattr(lanes, "cores", lambda: 2)
    released = threading.Event()

    def long():
        while not released.wait(0.01):
            checkpoint()
        return "long"

    async def scene():
        queue = RequestQueue(Limits())
        slow = [Caller(queue).ask(long, large=False) for _ in range(3)]
        await asyncio.sleep(0.01)
        monkeypatch.setattr(lanes, "SMALL_SECONDS", 0.5)
        try:
            assert await asyncio.wait_for(Caller(queue).ask(lambda: "small", large=False), 30) == "small"
        finally:
            released.set()
        assert await asyncio.gather(*slow) == ["long"] * 3

    asyncio.run(scene())
