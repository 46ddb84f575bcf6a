"""Calls to a service: its key, bounded retries, and its errors as sentsift's own."""

import random
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from sentsift.clients.addresses import checked_key, is_loopback
from sentsift.clients.wire import ErrorAnswer, Problem
from sentsift.errors import BankError, EncoderError, InputError, SentsiftError, ServiceError
from sentsift.version import VERSION

Answer = TypeVar("Answer", bound=BaseModel)

FIRST_WAIT = 0.5
LONGEST_WAIT = 60
"""A service that asks for a longer wait is not tried again."""
PROMPT = 30
"""Seconds of silence after which a call that needs no search counts as broken."""

_TYPES: dict[str, type[SentsiftError]] = {kind.__name__: kind for kind in (InputError, BankError, EncoderError)}


class Connection:
    """Every call may be repeated: the only one that starts something carries an idempotency key."""

    def __init__(self, url: str, api_key: str | None, timeout: float | None, retries: int) -> None:
        base = _checked_url(url)
        if (timeout is not None and not timeout > 0) or retries < 0:
            raise InputError("timeout must be above 0 or None, and retries 0 or more. Pass other values.")
        self.url, self._timeout, self._retries = str(base).rstrip("/"), timeout, retries
        headers = {"User-Agent": f"sentsift/{VERSION}"}
        if api_key is not None:
            headers["Authorization"] = f"Bearer {checked_key(api_key)}"
        # A proxy named in the environment cannot reach this machine's own ports.
        self._http = httpx.Client(base_url=base, headers=headers, timeout=PROMPT, trust_env=not is_loopback(base.host))

    def close(self) -> None:
        self._http.close()

    def read(self, kind: type[Answer], method: str, path: str, **options: Any) -> Answer:
        try:
            return kind.model_validate_json(self.call(method, path, **options).content)
        except ValidationError:
            raise self.stranger() from None

    def call(self, method: str, path: str, **options: Any) -> httpx.Response:
        attempts = self.attempts()
        while True:
            with attempts.next(), self.stream(method, path, **options) as response:
                response.read()
                return response

    def attempts(self) -> "Attempts":
        return Attempts(self.url, self._retries)

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        """One attempt. A call with a body may have to wait for a search."""
        if self._http.is_closed:
            raise InputError(f"This client of {self.url} is closed. Make a new one.")
        searches = "content" in options
        timeout = httpx.Timeout(PROMPT, read=self._timeout if searches else PROMPT, pool=None)
        try:
            with self._http.stream(method, path, timeout=timeout, **options) as response:
                if not response.is_success:
                    response.read()
                    raise self._refusal(response)
                yield response
        except httpx.ReadTimeout:
            if not searches:
                raise
            raise ServiceError(f"{self.url} gave no answer in {self._timeout} s. Pass a longer timeout.") from None

    def stranger(self, how: str = "its answer cannot be read") -> ServiceError:
        return ServiceError(f"{self.url} does not answer like sentsift: {how}. Check the URL, and any proxy.")

    def _refusal(self, response: httpx.Response) -> Exception:
        status, wait = response.status_code, response.headers.get("Retry-After", "")
        try:
            problem = ErrorAnswer.model_validate_json(response.content).error
            error = error_of(problem, status)
        except ValidationError:
            error = self.stranger(f"{status} {response.reason_phrase}")
        if isinstance(error, ServiceError) and status in (408, 429, 502, 503, 504):
            return _BusyError(error, float(wait) if wait.isdecimal() else 0)
        return error


class Attempts:
    """Each `with attempts.next()` swallows a passing failure and waits, until the retries are spent."""

    def __init__(self, url: str, retries: int) -> None:
        self._url, self._retries = url, retries
        self.failures = 0

    @contextmanager
    def next(self) -> Iterator[None]:
        try:
            yield
            return
        except _BusyError as busy:
            error, wait = busy.args
        except httpx.RequestError as broken:
            cause = str(broken).rstrip(".") or type(broken).__name__
            error, wait = ServiceError(f"{self._url} cannot be reached ({cause}). Check that it is running."), 0
        if self.failures >= self._retries or wait > LONGEST_WAIT:
            raise error from None
        time.sleep(max(wait, min(FIRST_WAIT * 2**self.failures, LONGEST_WAIT)) * random.uniform(1, 1.25))
        self.failures += 1


class _BusyError(Exception):
    """Holds the error to raise in the end, and the seconds that the service asked for."""


class MissingError(InputError):
    """The service has no such sentence or export."""


class TooManyRowsError(InputError):
    """For one answer. An export may hold them."""


def error_of(problem: Problem, status: int | None = None) -> SentsiftError:
    """The error that the library would raise."""
    if problem.limit == "max_rows":
        return TooManyRowsError(problem.message)
    if (status, problem.type) == (404, "InputError"):
        return MissingError(problem.message)
    return _TYPES.get(problem.type, InputError if status in (409, 413) else ServiceError)(problem.message)


def _checked_url(url: str) -> httpx.URL:
    try:
        base = httpx.URL(url)
        usable = (
            base.scheme in ("http", "https") and re.fullmatch(r"[\w.:-]+", base.host) and (base.port or 0) < 1 << 16
        )
    except (httpx.InvalidURL, TypeError, ValueError):
        usable = False
    if not usable or base.userinfo or base.query or base.fragment:
        raise InputError("A service's URL looks like http://127.0.0.1:8000, with no password or query. Check it.")
    return base
