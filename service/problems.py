"""One format for every error."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from sentsift.clients.wire import JSON, ErrorAnswer, Problem
from sentsift.errors import InputError, SentsiftError
from sentsift.options import describe
from sentsift.service.failures import log, problem_of

_MEANINGS = {
    400: "The Range header cannot be read.",
    401: "The API key is missing or wrong.",
    403: "The service has no key, and the Host or Origin header names another site.",
    404: "There is no such sentence or export.",
    408: "The body stopped coming.",
    409: "The export is not in a state for this, or the idempotency key was used for another request.",
    413: "The body is too large.",
    416: "The range lies beyond the file.",
    422: "The request cannot be used as given, or passes a limit.",
    429: "A queue or the disk is full. Retry-After says when to try again.",
    503: "The bank or the exports' folder cannot be read, or the service is starting or stopping.",
}


class RefusedError(Exception):
    """What only a service has cause to refuse."""

    def __init__(
        self, status: int, message: str, limit: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        kind = {422: "InputError", 500: "ServiceError", 503: "ServiceError"}.get(status, "HTTPError")
        self.response = _response(
            status, Problem(type=kind, message=message.encode(errors="replace").decode(), limit=limit), headers
        )

    @classmethod
    def missing(cls, message: str) -> "RefusedError":
        """Unlike an unknown route, this is an InputError."""
        refusal = cls(404, message)
        refusal.response = _response(404, Problem(type="InputError", message=message))
        return refusal

    @classmethod
    def stopping(cls) -> "RefusedError":
        return cls(503, "The service is stopping. Try again.", headers={"Retry-After": "5"})

    @classmethod
    def busy(cls, message: str, limit: str, seconds: float) -> "RefusedError":
        return cls(429, message, limit, {"Retry-After": str(max(1, math.ceil(seconds)))})


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """For the OpenAPI description."""
    return {status: {"model": ErrorAnswer, "description": _MEANINGS[status]} for status in statuses}


def answer_errors(app: FastAPI, bank: Path) -> None:
    @app.exception_handler(RefusedError)
    async def refused(_: Request, error: RefusedError) -> Response:
        return error.response

    @app.exception_handler(SentsiftError)
    async def ours(_: Request, error: SentsiftError) -> Response:
        if isinstance(error, InputError):
            return _response(422, problem_of(error))
        log.error("%s", error)
        return _response(503, problem_of(error, bank))

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        return RefusedError(422, f"{describe(error.errors())}. See /docs.").response

    @app.exception_handler(HTTPException)
    async def http(_: Request, error: HTTPException) -> Response:
        message = f"{error.detail}: the service has no such route. Check the URL and the method against /docs."
        return RefusedError(error.status_code, message, headers=error.headers).response


def _response(status: int, problem: Problem, headers: Mapping[str, str] | None = None) -> Response:
    return Response(ErrorAnswer(error=problem).model_dump_json(exclude_none=True), status, headers, JSON)
