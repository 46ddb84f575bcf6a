"""A service's refusals, as the errors that the library itself would raise."""

from http import HTTPStatus

from sentsift.clients.wire import Problem
from sentsift.errors import BankError, EncoderError, InputError, SentsiftError, ServiceError

_ERRORS_BY_TYPE: dict[str, type[SentsiftError]] = {
    "InputError": InputError,
    "BankError": BankError,
    "EncoderError": EncoderError,
}
_CALLERS_FAULT = (HTTPStatus.CONFLICT, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)


class MissingError(InputError):
    """The service has no such sentence or export."""


class NeedsExportError(InputError):
    """The service will not put so many rows in one answer, or spend so long on one. An export may do."""


def error_of(problem: Problem, status: int | None = None) -> SentsiftError:
    """Return the error for a problem that a service reported. A failed job's problem has no HTTP status."""
    if problem.limit in ("max_rows", "max_seconds"):
        return NeedsExportError(problem.message)
    if status == HTTPStatus.NOT_FOUND and problem.type == "InputError":
        return MissingError(problem.message)
    if problem.type in _ERRORS_BY_TYPE:
        return _ERRORS_BY_TYPE[problem.type](problem.message)
    if status in _CALLERS_FAULT:
        return InputError(problem.message)
    return ServiceError(problem.message)
