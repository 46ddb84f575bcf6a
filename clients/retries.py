"""Repeating a call that failed for a reason that may pass."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from sentsift.errors import ServiceError

FIRST_WAIT = 0.5
"""Seconds before the first repeat. Each later wait is twice as long."""
LONGEST_WAIT = 60
"""No wait doubles beyond this, and a service that asks for a longer one is not tried again."""
MOST_JITTER = 1.25
"""A wait is lengthened at random by up to this factor, so that clients which failed together do not return together."""


class RetryableError(Exception):
    """A refusal that may pass. It never reaches the user, who gets `final_error` once the retries are spent."""

    def __init__(self, final_error: ServiceError, retry_after: float) -> None:
        super().__init__(final_error, retry_after)
        self.final_error = final_error
        self.retry_after = retry_after


class Retries:
    """Counts the failures of one call. Use it in a loop that the first success leaves:

    while True:
        with retries.attempt():
            return call()
    """

    def __init__(self, url: str, allowed: int) -> None:
        self._url = url
        self._allowed = allowed
        self._failures = 0

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Swallow a failure that may pass, and wait. If no retry is left, raise a `ServiceError` for it."""
        try:
            yield
        except RetryableError as busy:
            self._wait_or_raise(busy.final_error, busy.retry_after)
        except httpx.RequestError as broken:
            cause = str(broken).rstrip(".") or type(broken).__name__
            self._wait_or_raise(ServiceError(f"{self._url} cannot be reached ({cause}). Check that it is running."))

    def reset(self) -> None:
        """Forget the failures so far, since the call has got further."""
        self._failures = 0

    def _wait_or_raise(self, error: ServiceError, retry_after: float = 0) -> None:
        if self._failures >= self._allowed or retry_after > LONGEST_WAIT:
            raise error from None
        backoff = min(FIRST_WAIT * 2**self._failures, LONGEST_WAIT)
        time.sleep(max(retry_after, backoff) * random.uniform(1, MOST_JITTER))
        self._failures += 1
