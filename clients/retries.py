"""Repeating a call that failed for a reason that may pass."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

import httpx

from sentsift.errors import ServiceError

FIRST_WAIT = 0.5
"""Seconds before the first repeat. Each later wait is twice as long."""
LONGEST_WAIT = 60
"""No wait doubles beyond this, and a service that asks for a longer one is not tried again."""
MOST_JITTER = 1.25
"""A wait is lengthened at random by up to this factor, so that clients which failed together do not return together."""
SLOW_SECONDS = 20
"""A search that breaks off after this long has most likely met a proxy's time limit."""
SLOW_REPEATS = 1
"""Each repeat of such a search costs the service as much again, and is likely to end the same way."""


class RetryableError(Exception):
    """A refusal that may pass. It never reaches the user, who gets `final_error` once the retries are spent."""

    def __init__(self, final_error: ServiceError, retry_after: float, proxy_status: int | None = None) -> None:
        super().__init__(final_error, retry_after, proxy_status)
        self.final_error = final_error
        self.retry_after = retry_after
        self.proxy_status = proxy_status
        """The status, unless the refusal is the service's own."""


class Retries:
    """Counts the failures of one call. Use it in a loop that the first success leaves:

    while True:
        with retries.attempt():
            return call()
    """

    def __init__(self, url: str, allowed: int, may_search: bool = False) -> None:
        self._url = url
        self._allowed = allowed
        self._may_search = may_search
        self._failures = 0
        self._slow_failures = 0

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Swallow a failure that may pass, and wait. If no retry is left, raise a `ServiceError` for it."""
        started = time.monotonic()
        try:
            yield
        except RetryableError as busy:
            if busy.proxy_status is not None:
                self._limit_slow_searches(
                    started, f"status {busy.proxy_status}", busy.proxy_status == HTTPStatus.GATEWAY_TIMEOUT
                )
            self._wait_or_raise(busy.final_error, busy.retry_after)
        except httpx.RequestError as broken:
            cause = str(broken).rstrip(".") or type(broken).__name__
            if isinstance(broken, httpx.ReadError | httpx.RemoteProtocolError):
                self._limit_slow_searches(started, cause, is_timeout=False)
            self._wait_or_raise(ServiceError(f"{self._url} cannot be reached ({cause}). Check that it is running."))

    def reset(self) -> None:
        """Forget the failures so far, since the call has got further."""
        self._failures = 0

    def _limit_slow_searches(self, started: float, cause: str, is_timeout: bool) -> None:
        seconds = time.monotonic() - started
        if not self._may_search or not (is_timeout or seconds >= SLOW_SECONDS):
            return
        self._slow_failures += 1
        if self._slow_failures > SLOW_REPEATS or self._failures >= self._allowed:
            raise ServiceError(
                f"A proxy before {self._url} gave up on the request after {seconds:.0f} s ({cause}). Raise its time "
                "limit (proxy_read_timeout in nginx), or select with Client.export, which waits in short calls."
            ) from None

    def _wait_or_raise(self, error: ServiceError, retry_after: float = 0) -> None:
        if self._failures >= self._allowed or retry_after > LONGEST_WAIT:
            raise error from None
        backoff = min(FIRST_WAIT * 2**self._failures, LONGEST_WAIT)
        time.sleep(max(retry_after, backoff) * random.uniform(1, MOST_JITTER))
        self._failures += 1
