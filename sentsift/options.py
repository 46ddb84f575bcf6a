"""The base of the small frozen models that hold a user's options."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from sentsift.errors import InputError, cut

MAX_DESCRIBED_PROBLEMS = 3

_SIZE = re.compile(r"\s*(?P<number>\d{1,15}(?:\.\d+)?)\s*(?:(?P<prefix>[kmgt])(?P<binary>i?)b?|b)\s*")
_PREFIX_POWERS = {None: 0, "k": 1, "m": 2, "g": 3, "t": 4}


class Options(BaseModel):
    """A group of options, which are checked when the model is made.

    Each field's docstring is its help in the shell and in the OpenAPI pages.

    Type checkers do not use the `__init__` below. They derive one for each subclass from its fields, and so catch a
    misspelt option. A public subclass that accepts more than its fields' types, such as a list for a tuple, declares
    its own `__init__` under `TYPE_CHECKING`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InputError(describe(error.errors(), known=type(self).model_fields)) from None

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, object]) -> Self:
        """Make the model from a public function's keywords. One that is not a field is an `InputError`."""
        return cls(**keywords)

    @classmethod
    def split_from(cls, keywords: Mapping[str, object]) -> tuple[Self, dict[str, Any]]:
        """Make the model from the keywords that are its fields, and return it with the remaining keywords."""
        own = {name: value for name, value in keywords.items() if name in cls.model_fields}
        remaining = {name: value for name, value in keywords.items() if name not in own}
        return cls(**own), remaining


def one_or_many(value: Any) -> Any:
    """Let a repeatable option take one string alone, or None for no value, as well as a list."""
    if isinstance(value, str):
        return (value,)
    return value or ()


Names = Annotated[tuple[str, ...], BeforeValidator(one_or_many)]
"""The type of a field that holds a repeatable option."""


def size_in_bytes(size: int | str) -> int:
    """Parse a size such as "2GB", "1.5 G" or "512MiB". An `int` is a number of bytes, but a string needs a unit."""
    if isinstance(size, int) and not isinstance(size, bool) and size >= 0:
        return size
    match = _SIZE.fullmatch(str(size).lower())
    if match is None:
        raise InputError(
            f'--memory "{cut(str(size), 40)}" is no size. Give a number and a unit, such as 2GB or 512MiB.'
        )
    base = 1024 if match["binary"] else 1000
    return int(float(match["number"]) * base ** _PREFIX_POWERS[match["prefix"]])


def describe(problems: Iterable[Mapping[str, Any]], known: Iterable[str] = ()) -> str:
    """Put pydantic's errors into one line that does not repeat the user's text.

    `known` are the options to list when one is not recognised.
    """
    all_problems = list(problems)
    # A list whose items all failed is also reported as too short, which would only mislead.
    causes = [problem for problem in all_problems if problem["type"] != "too_short"] or all_problems
    sentences = [_describe_one(problem, known) for problem in causes[:MAX_DESCRIBED_PROBLEMS]]
    if len(causes) > MAX_DESCRIBED_PROBLEMS:
        sentences.append(f"and {len(causes) - MAX_DESCRIBED_PROBLEMS:,} more")
    return "; ".join(sentences)


def _describe_one(problem: Mapping[str, Any], known: Iterable[str]) -> str:
    place = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden" and len(problem["loc"]) == 1:
        return f"{place} is not an option (options: {', '.join(known)})"
    message: str = problem["msg"].removeprefix("Value error, ")
    # The models hold tuples so as to be frozen, but what users write are lists.
    message = message.replace("tuple", "list").replace("Tuple", "List")
    return f"{place}: {message}" if place else message
