"""The errors that only a service raises, and what a caller is told of any error."""

import math
from collections.abc import Mapping
from pathlib import Path

from sentsift.clients.wire import Problem
from sentsift.errors import BankError, EncoderError, InputError, SentsiftError, ServiceError

_PUBLIC_ERRORS = (InputError, BankError, EncoderError, ServiceError, SentsiftError)
"""The classes that a client knows by name, with their base last."""


class RefusedError(Exception):
    """Ends a request with an HTTP status. `limit` names the field of `Limits` that was passed, if one was."""

    problem_type = "HTTPError"

    def __init__(
        self, status: int, message: str, limit: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers
        self.problem = Problem(type=self.problem_type, message=_valid_unicode(message), limit=limit)


class NotFoundError(RefusedError):
    """There is no such sentence or export. Unlike an unknown route, this reaches a client as an InputError."""

    problem_type = "InputError"

    def __init__(self, message: str) -> None:
        super().__init__(404, message)


class OverLimitError(RefusedError):
    """The request asks for more than the operator allows, so sending it again will not help."""

    problem_type = "InputError"

    def __init__(self, message: str, limit: str | None = None) -> None:
        super().__init__(422, message, limit)


class DeadlineError(OverLimitError):
    """This is no 504, which clients and proxies would answer by sending the same work again."""

    def __init__(self, seconds: float) -> None:
        super().__init__(
            f"The request was stopped after {seconds:g} s, which is the limit. Ask for less, or select through "
            "/v1/exports, which has no deadline.",
            "max_seconds",
        )


class BusyError(RefusedError):
    """A queue or the disk is full for now."""

    def __init__(self, message: str, limit: str, retry_seconds: float) -> None:
        super().__init__(429, message, limit, _retry_after(retry_seconds))


class ClientLeftError(RefusedError):
    """Nobody receives this. The log and the metrics show it under the status that nginx uses."""

    def __init__(self) -> None:
        super().__init__(499, "The client has left.")


class InternalError(RefusedError):
    """The service failed in a way that nothing foresaw."""

    problem_type = "ServiceError"

    def __init__(self, request_id: str) -> None:
        super().__init__(500, f"The service failed. Its log says where, under request={request_id}.")


class UnavailableError(RefusedError):
    """The service cannot answer any request for now."""

    problem_type = "ServiceError"

    def __init__(self, message: str, retry_seconds: float) -> None:
        super().__init__(503, message, headers=_retry_after(retry_seconds))


class StoppingError(UnavailableError):
    def __init__(self) -> None:
        super().__init__("The service is stopping. Try again.", retry_seconds=5)


def problem_of(error: SentsiftError, bank_folder: Path | None = None) -> Problem:
    """Describe one of the library's errors to a caller, who is not told where the bank lies on this machine."""
    public_class = next(candidate for candidate in _PUBLIC_ERRORS if isinstance(error, candidate))
    message = str(error)
    # An InputError quotes the caller's own words. Editing those would confirm a guess at the path.
    if bank_folder and not isinstance(error, InputError):
        message = message.replace(str(bank_folder), bank_folder.name)
    return Problem(type=public_class.__name__, message=_valid_unicode(message))


def _retry_after(seconds: float) -> dict[str, str]:
    return {"Retry-After": str(max(1, math.ceil(seconds)))}


def _valid_unicode(message: str) -> str:
    """Replace lone surrogates, which a file's name or a request may hold, and UTF-8 cannot."""
    return message.encode(errors="replace").decode()
