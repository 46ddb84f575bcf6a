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
