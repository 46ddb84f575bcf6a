"""Answering every error in one format."""

from collections.abc import Mapping
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from sentsift.clients.wire import JSON, ErrorAnswer, Problem
from sentsift.errors import InputError, SentsiftError
from sentsift.options import describe
from sentsift.service.errors import RefusedError, problem_of
from sentsift.service.log import log


def refusal_response(refusal: RefusedError) -> Response:
    return _response(refusal.status, refusal.problem, refusal.headers)


def add_error_handlers(app: FastAPI, bank_folder: Path) -> None:
    """Have the app answer the errors that are raised on purpose. `RequestLog` answers any other."""

    @app.exception_handler(RefusedError)
    async def answer_refusal(_: Request, error: RefusedError) -> Response:
        return refusal_response(error)

    @app.exception_handler(SentsiftError)
    async def answer_library_error(_: Request, error: SentsiftError) -> Response:
        if isinstance(error, InputError):
            return _response(422, problem_of(error))
        log.error("%s", error)
        return _response(503, problem_of(error, bank_folder))

    @app.exception_handler(RequestValidationError)
    async def answer_invalid_parameter(_: Request, error: RequestValidationError) -> Response:
        return _response(422, problem_of(InputError(f"{describe(error.errors())}. See /docs.")))

    @app.exception_handler(HTTPException)
    async def answer_unknown_route(_: Request, error: HTTPException) -> Response:
        message = f"{error.detail}: the service has no such route. Check the URL and the method against /docs."
        return refusal_response(RefusedError(error.status_code, message, headers=error.headers))


def _response(status: int, problem: Problem, headers: Mapping[str, str] | None = None) -> Response:
    body = ErrorAnswer(error=problem).model_dump_json(exclude_none=True)
    return Response(body, status, headers, media_type=JSON)
