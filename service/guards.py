"""What stands before the routes: one format for errors, a bound on bodies, and no visits from other sites."""

from collections.abc import Mapping
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sentsift.clients.wire import ErrorAnswer, Problem
from sentsift.errors import InputError, SentsiftError
from sentsift.options import describe

MAX_BODY_BYTES = 64 << 20


def answer_errors(app: FastAPI) -> None:
    @app.exception_handler(SentsiftError)
    async def ours(_: Request, error: SentsiftError) -> Response:
        return _error(422 if isinstance(error, InputError) else 503, type(error).__name__, str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        remedy = "Send a JSON object with Content-Type: application/json."
        return _error(422, "InputError", f"{describe(error.errors())}. {remedy}")

    @app.exception_handler(HTTPException)
    async def http(_: Request, error: HTTPException) -> Response:
        return _error(error.status_code, "HTTPError", error.detail, error.headers)


@dataclass
class LimitBody:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        declared, received = int(Headers(raw=scope.get("headers", [])).get("content-length", 0)), 0

        async def bounded() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if max(declared, received) > MAX_BODY_BYTES:
                raise HTTPException(413, f"The body is over {MAX_BODY_BYTES >> 20} MiB. Send fewer texts.")
            return message

        await self.app(scope, bounded, send)


@dataclass
class LocalOnly:
    """A web page can reach a port on its reader's machine. Its Host or Origin header gives it away."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=scope.get("headers", []))
        urls = [f"//{host}" for host in headers.getlist("host")] + headers.getlist("origin")
        refusal = _error(403, "HTTPError", "This service answers only its own machine. See --allow-remote.")
        await (self.app if all(map(_is_local_url, urls)) else refusal)(scope, receive, send)


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _is_local_url(url: str) -> bool:
    try:
        return is_loopback(urlsplit(url).hostname or "")
    except ValueError:
        return False


def _error(status: int, kind: str, message: str, headers: Mapping[str, str] | None = None) -> Response:
    problem = Problem(type=kind, message=message.encode(errors="replace").decode())
    return Response(ErrorAnswer(error=problem).model_dump_json(), status, headers, "application/json")
