"""A JSON object whose lists are counted as they are read, so that one too long is refused before it is held."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from sentsift.errors import InputError

_SPACE = re.compile(r"[ \t\r\n]*")
_REMEDY = "Send a JSON object, as /docs shows."


def bounded_object(body: bytearray, most: Callable[[str], int], too_many: Callable[[str], Exception]) -> dict[str, Any]:
    try:
        reader, values = _Reader(body.decode(json.detect_encoding(body), "surrogatepass")), {}
        for _ in reader.members("{}"):
            if not reader.is_at('"'):
                raise reader.error()
            name = reader.value()
            reader.expect(":")
            values[name] = items = [] if reader.is_at("[") else reader.value()
            for _ in reader.members("[]") if items == [] else ():
                if len(items) >= most(name):
                    raise too_many(name)
                items.append(reader.value())
        if not reader.is_over():
            raise reader.error()
    except (ValueError, RecursionError) as error:
        where = f" (line {error.lineno}, column {error.colno})" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"The body is not a JSON object in UTF-8{where}. {_REMEDY}") from None
    return values


class _Reader:
    def __init__(self, text: str) -> None:
        self._text, self._place, self._decode = text, 0, json.JSONDecoder().raw_decode
        self._skip(0)

    def members(self, brackets: str) -> Iterator[None]:
        """Stops before each, for the caller to read it."""
        self.expect(brackets[0])
        if not self.is_at(brackets[1]):
            yield
            while self.is_at(","):
                self._skip(self._place + 1)
                yield
        self.expect(brackets[1])

    def value(self) -> Any:
        value, end = self._decode(self._text, self._place)
        self._skip(end)
        return value

    def is_at(self, sign: str) -> bool:
        return self._text.startswith(sign, self._place)

    def is_over(self) -> bool:
        return self._place == len(self._text)

    def expect(self, sign: str) -> None:
        if not self.is_at(sign):
            raise self.error()
        self._skip(self._place + 1)

    def error(self) -> json.JSONDecodeError:
        return json.JSONDecodeError("", self._text, self._place)

    def _skip(self, start: int) -> None:
        space = _SPACE.match(self._text, start)
        self._place = space.end() if space else start
