"""One file of a web server as a stream, which goes on from where it was if the server or the connection fails."""

import io
import logging
import re
import ssl
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import httpx
import tenacity
import xxhash

from sentsift.corpus.io.urls import without_secrets
from sentsift.errors import InputError
from sentsift.hosts import is_loopback
from sentsift.version import VERSION

Result = TypeVar("Result")

ATTEMPTS = 6
"""For each piece of a file. So a long download outlasts any number of failures, as long as it advances between them."""
FIRST_WAIT_SECONDS = 0.5
"""It doubles with each attempt, unless the server asks for a longer one."""
LONGEST_WAIT_SECONDS = 60
TIMEOUT_SECONDS = 60

_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
_PASSING_ERRORS = (httpx.TimeoutException, httpx.NetworkError, httpx.RemoteProtocolError)
_REMEDY_BY_STATUS = {
    401: "Give a URL that needs no login, or put user:password@ before its host",
    403: "If the URL is signed, it may have expired: get a new one. If not, check that you may read it",
    404: "Check the URL",
}
_CONTENT_RANGE = re.compile(r"bytes (\d+)-\d+/(\d+)")

_is_sending: ContextVar[bool] = ContextVar("is_sending", default=False)
# httpx logs the whole URL of every request, signature and all.
logging.getLogger("httpx").addFilter(lambda _record: not _is_sending.get())


class NoSuchPageError(InputError):
    """The server has nothing under that URL."""


class _CutShortError(Exception):
    """An answer ended before the file did."""


@dataclass(frozen=True)
class FileVersion:
    """What a server says of a file's content. It may leave out any of it."""

    size: int | None
    validator: str | None
    """The ETag, or else the date of the last change."""

    @classmethod
    def of(cls, response: httpx.Response) -> "FileVersion":
        headers = response.headers
        size = None
        if response.status_code == httpx.codes.PARTIAL_CONTENT:
            size = _range_of(response)[1]
        elif headers.get("Content-Length", "").isdecimal() and not _is_encoded(response):
            size = int(headers["Content-Length"])
        return cls(size, headers.get("ETag") or headers.get("Last-Modified"))


class Download(io.RawIOBase):
    """Making one sends the first request. Every failure is an `InputError` that shows no secret of the URL.

    Only GET is sent, since a URL is signed for one method. `size` is the file's size, if that was measured earlier:
    where the server gives none, nothing else can tell a broken connection from the end of the file.
    """

    def __init__(self, url: str, size: int | None = None) -> None:
        self._url = url
        self._client: httpx.Client | None = None
        self._response: httpx.Response | None = None
        self._chunks: Iterator[bytes] = iter(())
        self._unread = memoryview(b"")
        self._position = 0
        self._digest = xxhash.xxh3_128()
        try:
            first = self._retried(self._send)
        except BaseException:
            self.close()
            raise
        self.version = FileVersion.of(first)
        self.is_html = first.headers.get("Content-Type", "").lower().startswith("text/html")
        self.final_url = str(first.url)
        """Where any redirects led."""
        self._size = size if self.version.size is None else self.version.size
        # Without a validator, a range might come from another version of the file.
        is_identified = self.version.size is not None and self.version.validator is not None
        self._takes_ranges = is_identified and first.headers.get("Accept-Ranges") == "bytes"

    @property
    def digest(self) -> str:
        """A hash of the bytes that have been read, if there was no seek."""
        return self._digest.hexdigest()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._takes_ranges

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if not self._takes_ranges or self._size is None:
            raise io.UnsupportedOperation("the server gives no ranges")
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}
        position = origins[whence] + offset
        if position < 0:
            raise OSError("the file is too short")
        if position != self._position:
            self._hang_up()
            self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        """Fill the buffer, unless the file ends first."""
        target = memoryview(buffer).cast("B")
        filled = 0
        while filled < len(target):
            if not self._unread:
                self._retried(self._receive)
            piece = self._unread[: len(target) - filled]
            if not piece:
                break
            target[filled : filled + len(piece)] = piece
            self._unread = self._unread[len(piece) :]
            self._digest.update(piece)
            self._position += len(piece)
            filled += len(piece)
        return filled

    def close(self) -> None:
        self._hang_up()
        if self._client is not None:
            self._client.close()
        super().close()

    def _send(self, start: int = 0) -> httpx.Response:
        """Ask for the file from this byte on. The server may give all of it."""
        if self._client is None:
            self._client = _client_for(self._url)
        headers = {"Range": f"bytes={start}-"} if start else {}
        request = self._client.build_request("GET", self._url, headers=headers)
        token = _is_sending.set(True)
        try:
            self._response = self._client.send(request, stream=True)
        finally:
            _is_sending.reset(token)
        self._response.raise_for_status()
        self._chunks = self._response.iter_bytes()
        return self._response

    def _receive(self) -> None:
        """Get some bytes that follow the position. There are none at the end of the file."""
        if self._position >= (self.version.size or float("inf")):
            return
        if self._response is None:
            self._reconnect()
        if not self._unread:
            self._unread = memoryview(next(self._chunks, b""))
        if not self._unread and self._position < (self._size or 0):
            raise _CutShortError(f"it ends after {self._position:,} of {self._size:,} bytes")

    def _reconnect(self) -> None:
        response = self._send(self._position if self._takes_ranges else 0)
        version = FileVersion.of(response)
        if version.size != self.version.size or (self._takes_ranges and version != self.version):
            raise self._changed()
        start = _range_of(response)[0] if response.status_code == httpx.codes.PARTIAL_CONTENT else 0
        if start > self._position:
            raise httpx.RemoteProtocolError("the server gave another range than was asked for")
        skipped_digest = self._skip(self._position - start)
        if not self._takes_ranges and skipped_digest != self.digest:
            raise self._changed()

    def _skip(self, count: int) -> str:
        """Pass over bytes that were read before, and give their hash."""
        digest = xxhash.xxh3_128()
        while count > 0:
            chunk = memoryview(next(self._chunks, b""))
            if not chunk:
                raise _CutShortError("it ends sooner than it did before")
            digest.update(chunk[:count])
            self._unread = chunk[count:]
            count -= len(chunk)
        return digest.hexdigest()

    def _hang_up(self) -> None:
        if self._response is not None:
            self._response.close()
        self._response = None
        self._unread = memoryview(b"")

    def _retried(self, action: Callable[[], Result]) -> Result:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_pass),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=_seconds_to_wait,
            before_sleep=lambda _state: self._hang_up(),
            reraise=True,
        )
        try:
            return retrying(action)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError, _CutShortError) as error:
            self._hang_up()
            raise _explained(self._url, error) from None

    def _changed(self) -> InputError:
        self._hang_up()
        return InputError(f"{without_secrets(self._url)} changed while it was being read. Run the same command again.")


def _client_for(url: str) -> httpx.Client:
    return httpx.Client(
        headers={"Accept-Encoding": "identity", "User-Agent": f"sentsift/{VERSION}"},  # ranges count stored bytes
        verify=_system_certificates(),
        trust_env=not is_loopback(httpx.URL(url).host),  # a proxy would take this machine's address for its own
        timeout=TIMEOUT_SECONDS,
        follow_redirects=True,
    )


@cache
def _system_certificates() -> ssl.SSLContext:
    return ssl.create_default_context()


def _is_encoded(response: httpx.Response) -> bool:
    """Whether the server compressed it all the same. httpx undoes that, so its length is not the file's."""
    encoding: str = response.headers.get("Content-Encoding", "identity")
    return encoding != "identity"


def _range_of(response: httpx.Response) -> tuple[int, int]:
    """Where a partial answer starts, and the size of the whole file."""
    found = _CONTENT_RANGE.fullmatch(response.headers.get("Content-Range", ""))
    if not found:
        raise httpx.RemoteProtocolError("the server gave a part, and did not say which")
    return int(found[1]), int(found[2])


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.status_code in _PASSING_STATUSES
    return isinstance(error, (*_PASSING_ERRORS, _CutShortError))


def _seconds_to_wait(state: tenacity.RetryCallState) -> float:
    seconds: float = FIRST_WAIT_SECONDS * 2 ** (state.attempt_number - 1)
    error = state.outcome.exception() if state.outcome else None
    if isinstance(error, httpx.HTTPStatusError):
        asked = error.response.headers.get("Retry-After", "")
        if asked.isdecimal():
            seconds = max(seconds, int(asked))
    return min(seconds, LONGEST_WAIT_SECONDS)


def _explained(url: str, error: Exception) -> InputError:
    remedy = "Check the URL"
    if isinstance(error, httpx.HTTPStatusError):
        status = error.response.status_code
        cause = f"the server answered {status} {httpx.codes.get_reason_phrase(status)}".rstrip()
        remedy = _REMEDY_BY_STATUS.get(status, remedy)
        if status == httpx.codes.NOT_FOUND:
            return NoSuchPageError(f"{without_secrets(url)} matches no file ({cause}). {remedy}.")
    else:
        cause = without_secrets(str(error)).rstrip(".") or type(error).__name__
    if _may_pass(error):
        remedy = f"It was tried {ATTEMPTS} times. Check the URL and the network, or run the same command later"
    return InputError(f"{without_secrets(url)} cannot be read ({cause}). {remedy}.")
