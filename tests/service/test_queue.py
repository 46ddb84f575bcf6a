"""The lanes, with work that ends when the test says so."""

import asyncio
import threading

import pytest
from starlette.requests import Request

from sentsift.parallel import checkpoint
from sentsift.service.options import Limits
from sentsift.service.problems import RefusedError
from sentsift.service.queue import Queue


def caller():
    messages = asyncio.Queue()
    return Request({"type": "http"}, messages.get), lambda: messages.put_nowait({"type": "http.disconnect"})


async def refusal(work):
    with pytest.raises(RefusedError) as raised:
        await asyncio.wait_for(work, 30)
    return raised.value.response.status_code


def test_large_work_holds_up_no_small_work_and_ends_when_nobody_wants_it():
    started = threading.Semaphore(0)

    def endless():
        started.release()
        for _ in range(6000):
            checkpoint()
            threading.Event().wait(0.01)

    async def scene():
        queue, (first, leave), (second, _) = Queue(Limits(max_queue=8)), caller(), caller()
        running, waiting = (asyncio.create_task(queue.run(endless, True, http)) for http in (first, second))
        await asyncio.to_thread(started.acquire)
        assert await refusal(queue.run(endless, True, caller()[0])) == 429
        assert await queue.run(lambda: "small", False, caller()[0]) == "small"
        assert not started.acquire(blocking=False)
        leave()
        assert await refusal(running) == 499
        await asyncio.to_thread(started.acquire)
        queue.stop()
        assert await refusal(waiting) == 503

    asyncio.run(scene())


def test_small_work_that_turns_out_long_makes_way_and_still_finishes(monkeypatch):
    monkeypatch.setattr("sentsift.service.queue.SMALL_SECONDS", 0.05)
    monkeypatch.setattr("sentsift.service.queue.cores", lambda: 2)
    released = threading.Event()

    def long():
        while not released.wait(0.01):
            checkpoint()
        return "long"

    async def scene():
        queue = Queue(Limits())
        slow = asyncio.gather(*(queue.run(long, False, caller()[0]) for _ in range(3)))
        await asyncio.sleep(0.01)
        monkeypatch.setattr("sentsift.service.queue.SMALL_SECONDS", 0.5)
        try:
            assert await asyncio.wait_for(queue.run(lambda: "small", False, caller()[0]), 30) == "small"
        finally:
            released.set()
        assert await slow == ["long"] * 3

    asyncio.run(scene())
