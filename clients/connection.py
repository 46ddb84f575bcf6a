"""Calls to a service, with its key, and with their answers checked."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import TypedDict, TypeVar, Unpack

import httpx
import pyarrow as pa
from pydantic import BaseModel, ValidationError

from sentsift.clients.addresses import checked_key
from sentsift.clients.failures import error_of
from sentsift.clients.retries import Retries, RetryableError
from sentsift.clients.wire import ARROW, ARROW_METADATA, JSON, ErrorAnswer
from sentsift.errors import InputError, ServiceError
from sentsift.hosts import is_loopback
from sentsift.selection.request import Request
from sentsift.version import VERSION

Answer = TypeVar("Answer", bound=BaseModel)

QUICK_TIMEOUT = 30
"""Seconds of silence after which a call that needs no search counts as broken."""
MAX_PORT = 65535

_PASSING_STATUSES = (
    HTTPStatus.REQUEST_TIMEOUT,
    HTTPStatus.TOO_MANY_REQUESTS,
    HTTPStatus.BAD_GATEWAY,
    HTTPStatus.SERVICE_UNAVAILABLE,
    HTTPStatus.GATEWAY_TIMEOUT,
)


class CallKeywords(TypedDict, total=False):
    """The parts of an HTTP request, under the names that httpx gives them."""

    params: dict[str, str | int]
    content: bytes
    headers: dict[str, str]


def body_of(request: Request) -> bytes:
    """Return a request as JSON. Only the fields that were given are sent, so that an older service understands it."""
    return request.model_dump_json(exclude_unset=True).encode()


class Connection:
    """The way to one service. Every call may be repeated: those that start something carry a key or a name."""

    def __init__(self, url: str, api_key: str | None, timeout: float | None, retries: int) -> None:
        base_url = _checked_url(url)
        timeout_is_usable = timeout is None or timeout > 0
        if not timeout_is_usable or retries < 0:
            raise InputError("timeout must be above 0 or None, and retries 0 or more. Pass other values.")
        self.url = str(base_url).rstrip("/")
        self._search_timeout = timeout
        self._allowed_retries = retries
        headers = {"User-Agent": f"sentsift/{VERSION}"}
        if api_key is not None:
            headers["Authorization"] = f"Bearer {checked_key(api_key)}"
        # A proxy named in the environment cannot reach this machine's own ports.
        may_use_proxy = not is_loopback(base_url.host)
        self._http = httpx.Client(base_url=base_url, headers=headers, timeout=QUICK_TIMEOUT, trust_env=may_use_proxy)

    def close(self) -> None:
        self._http.close()

    def read(self, model: type[Answer], method: str, path: str, **parts: Unpack[CallKeywords]) -> Answer:
        """Make a call whose answer is JSON, and return that as a `model`."""
        response = self.call(method, path, **parts)
        try:
            return model.model_validate_json(response.content)
        except ValidationError:
            raise self._not_sentsift() from None

    def read_table(self, model: type[Answer], path: str, body: bytes) -> tuple[Answer, pa.Table]:
        """Post JSON and ask for an Arrow stream. Return the stream's metadata as a `model`, and its rows."""
        response = self.call("POST", path, content=body, headers={"Content-Type": JSON, "Accept": ARROW})
        try:
            table = pa.ipc.open_stream(response.content).read_all()
            return model.model_validate_json(table.schema.metadata[ARROW_METADATA]), table
        except (ValueError, OSError, KeyError, TypeError):
            raise self._not_sentsift() from None

    def call(self, method: str, path: str, **parts: Unpack[CallKeywords]) -> httpx.Response:
        """Make a call, repeating it after failures that may pass, and return its whole answer."""
        retries = Retries(self.url, self._allowed_retries, may_search="content" in parts)
        while True:
            with retries.attempt(), self.stream(method, path, **parts) as response:
                response.read()
                return response

    def retries(self) -> Retries:
        """Return a fresh count of failures, for a caller that repeats `stream` itself."""
        return Retries(self.url, self._allowed_retries)

    @contextmanager
    def stream(self, method: str, path: str, **parts: Unpack[CallKeywords]) -> Iterator[httpx.Response]:
        """Make one attempt at a call, and yield a successful answer whose body is yet to be read."""
        if self._http.is_closed:
            raise InputError(f"This client of {self.url} is closed. Make a new one.")
        may_search = "content" in parts  # a call with no body never waits for a search
        timeout = httpx.Timeout(QUICK_TIMEOUT, read=self._search_timeout if may_search else QUICK_TIMEOUT, pool=None)
        try:
            with self._http.stream(method, path, timeout=timeout, **parts) as response:
                if not response.is_success:
                    response.read()
                    raise self._refusal(response)
                yield response
        except httpx.ReadTimeout:
            if not may_search:
                raise  # it counts as a broken connection, and is repeated
            message = f"{self.url} gave no answer in {self._search_timeout} s. Pass a longer timeout."
            raise ServiceError(message) from None

    def _not_sentsift(self, symptom: str = "its answer cannot be read") -> ServiceError:
        return ServiceError(f"{self.url} does not answer like sentsift: {symptom}. Check the URL, and any proxy.")

    def _refusal(self, response: httpx.Response) -> Exception:
        """Return the error for an answer that is no success. It is a `RetryableError` if a repeat may succeed."""
        status = response.status_code
        proxy_status = None
        try:
            problem = ErrorAnswer.model_validate_json(response.content).error
            error = error_of(problem, status)
        except ValidationError:
            proxy_status = status
            error = self._proxy_error(response)
        if isinstance(error, ServiceError) and status in _PASSING_STATUSES:
            retry_after = response.headers.get("Retry-After", "")
            return RetryableError(error, float(retry_after) if retry_after.isdecimal() else 0, proxy_status)
        return error

    def _proxy_error(self, response: httpx.Response) -> ServiceError:
        if response.status_code != HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            return self._not_sentsift(f"{response.status_code} {response.reason_phrase}")
        return ServiceError(
            f"A proxy before {self.url} refused the request's {len(response.request.content):,} bytes as too large "
            "(status 413). Raise its limit on a body (client_max_body_size in nginx), or send fewer texts."
        )


def _checked_url(text: str) -> httpx.URL:
    refusal = InputError("A service's URL looks like http://127.0.0.1:8000, with no password or query. Check it.")
    try:
        url = httpx.URL(text)
        host = url.host  # decoding an international name can fail too
    except (httpx.InvalidURL, TypeError, ValueError):
        raise refusal from None
    if url.scheme not in ("http", "https") or not re.fullmatch(r"[\w.:-]+", host) or (url.port or 0) > MAX_PORT:
        raise refusal
    if url.userinfo or url.query or url.fragment:
        raise refusal
    return url
