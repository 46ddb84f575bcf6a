"""Reading a JSON object while counting the items of its lists, so that a list that is too long is never held."""

# No library does this and reads all that `json.loads` does. pydantic-core (jiter), msgspec and orjson build a whole
# list before its length can be checked: 16 MiB of "{}," takes them about 400 MB, and this module 2 MB. ijson streams,
# but is hardly faster, and refuses NaN (Python's spelling of a missing label) and integers beyond 64 bits. None of the
# four keeps a lone surrogate, which the name of a row's source may hold. So this module walks the outer object and its
# lists, and leaves every value in them to the standard library.

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from sentsift.errors import InputError
from sentsift.parallel import with_checkpoints

_WHITESPACE = re.compile(r"[ \t\r\n]*")


class ListTooLongError(Exception):
    def __init__(self, field: str) -> None:
        super().__init__(field)
        self.field = field


def parse_object(body: bytearray, max_items: Callable[[str], int]) -> dict[str, Any]:
    """Parse a JSON object. `max_items` says, for a field's name, how long a list in that field may be.

    Raises:
        ListTooLongError: At the first item too many, before the rest is read.
        InputError: If the body is not a JSON object.
    """
    try:
        text = body.decode(json.detect_encoding(body), "surrogatepass")
        return _read_object(_Cursor(text), max_items)
    except json.JSONDecodeError as error:
        raise _not_an_object(f" (line {error.lineno}, column {error.colno})") from None
    except (ValueError, RecursionError):
        raise _not_an_object() from None


def _not_an_object(position: str = "") -> InputError:
    return InputError(f"The body is not a JSON object in UTF-8{position}. Send a JSON object, as /docs shows.")


def _read_object(cursor: "_Cursor", max_items: Callable[[str], int]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for _ in with_checkpoints(cursor.each_member("{", "}")):
        if not cursor.is_at('"'):
            raise cursor.syntax_error()
        name = cursor.read_value()
        cursor.expect(":")
        if cursor.is_at("["):
            fields[name] = _read_list(cursor, name, max_items(name))
        else:
            fields[name] = cursor.read_value()
    if not cursor.is_at_end():
        raise cursor.syntax_error()
    return fields


def _read_list(cursor: "_Cursor", field: str, max_items: int) -> list[Any]:
    items: list[Any] = []
    for _ in with_checkpoints(cursor.each_member("[", "]")):
        if len(items) >= max_items:
            raise ListTooLongError(field)
        items.append(cursor.read_value())
    return items


class _Cursor:
    """A position in a JSON text. It never rests on whitespace."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._decoder = json.JSONDecoder()
        self._position = 0
        self._move_to(0)

    def each_member(self, opening: str, closing: str) -> Iterator[None]:
        """Walk through an object or a list, stopping before each member so that the caller can read it."""
        self.expect(opening)
        if not self.is_at(closing):
            yield
            while self.is_at(","):
                self._move_to(self._position + 1)
                yield
        self.expect(closing)

    def read_value(self) -> Any:
        value, end = self._decoder.raw_decode(self._text, self._position)
        self._move_to(end)
        return value

    def expect(self, character: str) -> None:
        """Step over a character that must come next."""
        if not self.is_at(character):
            raise self.syntax_error()
        self._move_to(self._position + 1)

    def is_at(self, character: str) -> bool:
        return self._text.startswith(character, self._position)

    def is_at_end(self) -> bool:
        return self._position == len(self._text)

    def syntax_error(self) -> json.JSONDecodeError:
        return json.JSONDecodeError("", self._text, self._position)

    def _move_to(self, position: int) -> None:
        whitespace = _WHITESPACE.match(self._text, position)
        self._position = whitespace.end() if whitespace else position
