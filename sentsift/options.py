"""The base of the small frozen models that hold a user's options."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from sentsift.errors import InputError, cut


def several(value: Any) -> Any:
    """For a repeatable option, one name alone is taken too."""
    return (value,) if isinstance(value, str) else value or ()


Names = Annotated[tuple[str, ...], BeforeValidator(several)]


def size_in_bytes(size: int | str) -> int:
    """From "2GB", "1.5 G" or "512MiB". Only in Python is a bare number bytes."""
    if isinstance(size, int) and not isinstance(size, bool) and size >= 0:
        return size
    if not (match := re.fullmatch(r"\s*(\d{1,15}(?:\.\d+)?)\s*(?:([kmgt])(i?)b?|b)\s*", str(size).lower())):
        raise InputError(
            f'--memory "{cut(str(size), 40)}" is no size. Give a number and a unit, such as 2GB or 512MiB.'
        )
    return int(float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " "))


class Options(BaseModel):
    """Checked when made. Each field's docstring is its help in the shell and in the OpenAPI pages."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InputError(describe(error.errors(), known=type(self).model_fields)) from None

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> Self:
        """Made of those among the options that are its own, which are removed."""
        return cls(**{name: options.pop(name) for name in cls.model_fields if name in options})


def describe(problems: Iterable[Mapping[str, Any]], known: Iterable[str] = ()) -> str:
    """Put pydantic's findings into one line that does not repeat the user's text."""

    def sentence(problem: Mapping[str, Any]) -> str:
        place = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden" and len(problem["loc"]) == 1:
            return f"{place} is not an option (options: {', '.join(known)})"
        message = problem["msg"].removeprefix("Value error, ").replace("tuple", "list").replace("Tuple", "List")
        return f"{place}: {message}" if place else str(message)

    found = list(problems)
    # A list whose items all failed is also reported as too short.
    sentences = list(map(sentence, [problem for problem in found if problem["type"] != "too_short"] or found))
    return "; ".join(sentences[:3]) + (f"; and {len(sentences) - 3:,} more" if sentences[3:] else "")
