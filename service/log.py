"""The service's log. It must never hold a user's text."""

import logging
import traceback
from pathlib import Path

LOGGED_FRAMES = 8

log = logging.getLogger("sentsift.service")


def log_to_standard_error() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False


def where_raised(error: BaseException) -> str:
    """Name an error's type and the lines that led to it, innermost first.

    Its message is left out, because that may quote a user's text.
    """
    frames = traceback.extract_tb(error.__traceback__)[-LOGGED_FRAMES:]
    places = [f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames)]
    cause = f" ({error.strerror})" if isinstance(error, OSError) else ""
    return f"{type(error).__name__}{cause} at {' < '.join(places)}"
