"""Reading a request's JSON body into a model, within the operator's limits.

Routes use this in place of FastAPI's own reading, which would hold a body of any size and parse it on the event loop.
"""

import json
import re
from functools import partial
from typing import TypeVar

from sentsift.errors import InputError, listed
from sentsift.options import Options
from sentsift.service.bodies.bounded_json import ListTooLongError, parse_object
from sentsift.service.errors import OverLimitError
from sentsift.service.options import Limits
from sentsift.service.queue.request_queue import QueuePlace

Model = TypeVar("Model", bound=Options)

INLINE_BYTES = 32 * 1024
"""A body up to this size is parsed on the event loop, which is quicker than handing it to a thread."""
MAX_ITEMS = 20_000
"""The length of a list that has no limit of its own."""

_LIMIT_OF_FIELD = {"examples": "max_examples", "exclude": "max_excluded", "texts": "max_examples"}
_BULK_FIELDS = {"examples", "exclude", "rows"}
"""Their models refuse invalid Unicode themselves, and they are too long to search again."""
_SURROGATE = re.compile("[\ud800-\udfff]")


async def read_body(model: type[Model], place: QueuePlace, limits: Limits) -> Model:
    body = await place.receive_body()
    if len(body) <= INLINE_BYTES:
        return _parse(model, body, limits)
    return await place.run(partial(_parse, model, body, limits), large=place.has_large_body)


def _parse(model: type[Model], body: bytearray, limits: Limits) -> Model:
    try:
        fields = parse_object(body, partial(_max_items, limits))
    except ListTooLongError as error:
        most = _max_items(limits, error.field)
        message = f"{listed([error.field])} has more than {most:,} items, which is the limit. Send fewer."
        raise OverLimitError(message, _LIMIT_OF_FIELD.get(error.field)) from None
    parsed = model(**fields)
    _check_unicode(parsed)
    return parsed


def _max_items(limits: Limits, field: str) -> int:
    if field in _LIMIT_OF_FIELD:
        return int(getattr(limits, _LIMIT_OF_FIELD[field]))
    return MAX_ITEMS


def _check_unicode(parsed: Options) -> None:
    """Refuse lone surrogates, which no answer could hold.

    The models allow them in names, because in the library those may be names of files, which need not be Unicode.
    """
    for field, value in parsed:
        if field in _BULK_FIELDS:
            continue
        if _SURROGATE.search(json.dumps(value, ensure_ascii=False, default=dict)):
            raise InputError(f"{field} is not valid unicode. Check how it was encoded.")
