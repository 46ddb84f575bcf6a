"""The exception tree. Every message names the thing, the cause and the remedy."""

import warnings
from collections.abc import Iterable


class SentsiftError(Exception):
    """The base of every error that sentsift raises on purpose."""


class InputError(SentsiftError):
    """A file, an example or an option cannot be used as given."""


class BankError(SentsiftError):
    """A bank is missing, damaged, busy, or not the one that was meant."""


class EncoderError(SentsiftError):
    """An encoder cannot be loaded, or cannot read the text."""


class ServiceError(SentsiftError):
    """A service cannot be reached, wants another key, stays too busy, or failed."""


class SentsiftWarning(UserWarning):
    """The work was done, but something about the result should be known."""


def warn(messages: str | Iterable[str], depth: int = 1) -> None:
    """Issue warnings that point at the caller of a public method, which is `depth` calls up."""
    if isinstance(messages, str):
        messages = [messages]
    for message in messages:
        warnings.warn(message, SentsiftWarning, stacklevel=2 + depth)


def counted(count: int, noun: str) -> str:
    """Say "1 row" or "2,000 rows"."""
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def listed(names: Iterable[object], most: int = 20) -> str:
    """Join names for a message, cutting long names and long lists short."""
    words = [cut(str(name), 120) for name in names]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def duration_in_words(seconds: float) -> str:
    """Say "40 seconds" or "2.5 hours"."""
    for unit, length in ("day", 86_400), ("hour", 3600), ("minute", 60):
        if seconds >= 2 * length:
            return f"{round(seconds / length, 1 if seconds < 10 * length else None):,g} {unit}s"
    return counted(max(1, round(seconds)), "second")


lasting = duration_in_words  # BRIDGE
