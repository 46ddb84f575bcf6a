"""Giving each request an id, a line in the log and a count in the metrics.

Of a request, those hold only its method and its route's pattern, since a path or a query may hold a user's text.
"""

import asyncio
import re
import secrets
import time
from http import HTTPMethod

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sentsift.service.error_responses import refusal_response
from sentsift.service.errors import InternalError, StoppingError
from sentsift.service.log import log, where_raised
from sentsift.service.middleware.access import PROBE_PATHS
from sentsift.service.middleware.metrics import Metrics
from sentsift.service.queue.request_queue import STALL_SECONDS

_REQUEST_ID = re.compile(r"[0-9A-Za-z._-]{1,64}")
_POLLED_ROUTES = {*PROBE_PATHS, "/metrics"}
"""Machines ask for these every few seconds, so they are logged only when they fail."""


class RequestLog:
    """The outermost middleware. It also answers a request that ended in an error which no handler expected."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()
        request_id = _request_id(Headers(scope=scope))
        sender = _AnswerSender(send, request_id)
        try:
            await self._app(scope, receive, sender)
        except asyncio.CancelledError:  # by uvicorn, which is stopping and will wait no longer
            if not sender.has_begun:
                await refusal_response(StoppingError())(scope, receive, sender)
        except Exception as error:
            log.error("request=%s failed: %s", request_id, where_raised(error))
            if not sender.has_begun:
                await refusal_response(InternalError(request_id))(scope, receive, sender)
        finally:
            self._record(request_id, scope, sender.status, time.perf_counter() - started)

    def _record(self, request_id: str, scope: Scope, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        route = getattr(scope.get("route"), "path", "other")
        self._metrics.count_request(method, route, status, seconds)
        if status != 200 or route not in _POLLED_ROUTES:
            log.info("request=%s %s %s %d %.0f ms", request_id, method, route, status, 1000 * seconds)


class _AnswerSender:
    """Stands in for ASGI's `send`. It notes the answer's status, and adds the headers that every answer has."""

    def __init__(self, send: Send, request_id: str) -> None:
        self._send = send
        self._request_id = request_id
        self.status = 0

    @property
    def has_begun(self) -> bool:
        return self.status != 0

    async def __call__(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            headers = MutableHeaders(scope=message)
            headers["X-Request-ID"] = self._request_id
            headers["X-Content-Type-Options"] = "nosniff"
        # Without a time limit, a client that stops reading would keep its place in the queue for ever.
        async with asyncio.timeout(STALL_SECONDS):
            await self._send(message)


def _request_id(headers: Headers) -> str:
    """Take the id that the caller chose, if it is safe to log, or else make one."""
    chosen = headers.get("x-request-id", "")
    return chosen if _REQUEST_ID.fullmatch(chosen) else secrets.token_hex(8)
