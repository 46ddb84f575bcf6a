"""What a user and the log are each told of an error."""

import logging
import traceback
from pathlib import Path

from sentsift.clients.wire import Problem
from sentsift.errors import InputError, SentsiftError

log = logging.getLogger("sentsift.service")


def problem_of(error: SentsiftError, bank: Path | None = None) -> Problem:
    """Under the name of its public class, and without the folders above the bank."""
    kind = next(kind for kind in type(error).__mro__ if kind.__module__ == SentsiftError.__module__)
    message = str(error).replace(str(bank), bank.name) if bank and not isinstance(error, InputError) else str(error)
    return Problem(type=kind.__name__, message=message.encode(errors="replace").decode())


def whereabouts(error: BaseException) -> str:
    """An error for the log. Its message is left out, as that may quote a user's text."""
    frames = traceback.extract_tb(error.__traceback__)[::-1][:8]
    places = (f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    cause = f" ({error.strerror})" if isinstance(error, OSError) else ""
    return f"{type(error).__name__}{cause} at {' < '.join(places)}"
