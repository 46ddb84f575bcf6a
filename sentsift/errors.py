"""The exception tree, and the wording of messages. Every error names the thing, the cause and the remedy."""

import warnings
from collections.abc import Iterable

MAX_NAME_CHARACTERS = 120
"""In a list within a message, a longer name is cut short."""

_UNIT_SECONDS = {"day": 86_400, "hour": 3600, "minute": 60}


class SentsiftError(Exception):
    """The base of every error that sentsift raises on purpose.

    Its message can be shown to a user as it is. Failures of the operating system, such as a full disk, stay `OSError`.

    Example:
        >>> try:
        ...     sentsift.Bank.open("bank").select("missing.jsonl", size=10)
        ... except sentsift.SentsiftError as error:
        ...     print(error)
        missing.jsonl matches no file. Check the path or the pattern.
    """


class InputError(SentsiftError):
    """A file, an example or an option cannot be used as given.

    Example:
        >>> try:
        ...     sentsift.Bank.open("bank").select("train.jsonl", size=10, text_field="review")
        ... except sentsift.InputError as error:
        ...     print(error)
        train.jsonl has no column "review" (found: text, label). Pass --text-field with the column that holds the text.
    """


class BankError(SentsiftError):
    """A bank is missing, damaged, busy, or not the one that was meant.

    Example:
        >>> try:
        ...     bank = sentsift.Bank.open("new-bank")
        ... except sentsift.BankError:
        ...     bank = sentsift.Bank.build("corpus/cook.txt", "new-bank", encoder="encoder")
        >>> len(bank)
        6000
    """


class EncoderError(SentsiftError):
    """An encoder cannot be loaded, or cannot read the text.

    Example:
        >>> try:
        ...     sentsift.load_encoder("corpus")
        ... except sentsift.EncoderError:
        ...     print("That folder holds no encoder.")
        That folder holds no encoder.
    """


class ServiceError(SentsiftError):
    """A service cannot be reached, wants another key, stays too busy, or failed.

    A request that the service finds wrong raises what a local bank would, such as `InputError`.

    Example:
        >>> try:
        ...     with sentsift.Client(url + "/wrong-path") as client:
        ...         client.info()
        ... except sentsift.ServiceError:
        ...     print("No service answers there.")
        No service answers there.
    """


class SentsiftWarning(UserWarning):
    """The work was done, but something about the result should be known, such as that it has too few rows.

    Example:
        To treat every such warning as an error:

        >>> import warnings
        >>> bank = sentsift.Bank.open("bank")
        >>> with warnings.catch_warnings(action="error", category=sentsift.SentsiftWarning):
        ...     try:
        ...         bank.select("train.jsonl", size=10_000, source="cook.txt")
        ...     except sentsift.SentsiftWarning:
        ...         print("The source has fewer rows than that.")
        The source has fewer rows than that.
    """


def warn(messages: str | Iterable[str], depth: int = 1) -> None:
    """Issue each message as a `SentsiftWarning` that points at the user's code.

    `depth` is 1 when a public function calls this itself, 2 when there is one call in between, and so on.
    """
    if isinstance(messages, str):
        messages = [messages]
    for message in messages:
        warnings.warn(message, SentsiftWarning, stacklevel=2 + depth)


def counted(count: int, noun: str) -> str:
    """Say "1 row" or "2,000 rows"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def cut(text: str, most: int) -> str:
    """Shorten a text to `most` characters, of which the last is then an ellipsis."""
    return text if len(text) <= most else f"{text[: most - 1]}…"


def listed(names: Iterable[object], most: int = 20) -> str:
    """Join names with commas for a message. Past the first `most`, they are only counted."""
    words = [cut(str(name), MAX_NAME_CHARACTERS) for name in names]
    joined = ", ".join(words[:most])
    if len(words) > most:
        return f"{joined} and {len(words) - most:,} more"
    return joined


def duration_in_words(seconds: float) -> str:
    """Say "40 seconds" or "2.5 hours", in the largest unit that fits at least twice."""
    for unit, unit_seconds in _UNIT_SECONDS.items():
        amount = seconds / unit_seconds
        if amount >= 2:
            decimals = 1 if amount < 10 else 0
            return f"{round(amount, decimals):,g} {unit}s"
    return counted(max(1, round(seconds)), "second")
