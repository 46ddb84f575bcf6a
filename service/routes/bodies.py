"""From a body to a request within the limits."""

import json
import re
from typing import Any, TypeVar

import pyarrow as pa

from sentsift.clients.wire import JSON, Ids
from sentsift.corpus.text.split import split_sentences
from sentsift.errors import InputError, listed
from sentsift.options import Options
from sentsift.selection.report.model import Subject
from sentsift.selection.request import Request
from sentsift.selection.retrieval import rerank
from sentsift.selection.rows import SENTENCES_A_DOCUMENT
from sentsift.selection.teachers.pseudo_labels import POOL
from sentsift.service.options import Limits
from sentsift.service.problems import RefusedError
from sentsift.service.queue import Place
from sentsift.service.routes.parsing import bounded_object

Body = TypeVar("Body", bound=Options)

PROMPT_BYTES = 32 << 10
"""A smaller body is parsed sooner than it is handed to a thread."""
SMALL_BYTES = 1 << 20
SMALL_ROWS = 10_000
MAX_ITEMS = 20_000
"""In a list that has no limit of its own."""

_LIMITED = {"examples": "max_examples", "exclude": "max_excluded"}
_SURROGATE = re.compile("[\ud800-\udfff]")
_EXAMPLES: dict[type[Options], dict[str, Any]] = {
    Request: {"examples": [{"text": "The film was not good.", "label": "negative"}], "size": 3},
    Subject: {"examples": ["The film was not good."], "size": 100},
    Ids: {"ids": [0]},
}


async def read(kind: type[Body], place: Place, limits: Limits) -> Body:
    body = await place.body()
    if len(body) <= PROMPT_BYTES:
        return _parsed(kind, body, limits)
    return await place.run(lambda: _parsed(kind, body, limits), large=len(body) > SMALL_BYTES)


def described(kind: type[Options]) -> dict[str, Any]:
    """For the OpenAPI description of a route that reads its own body."""
    schema = {"$ref": f"#/components/schemas/{kind.__name__}"}
    return {"requestBody": {"required": True, "content": {JSON: {"schema": schema, "example": _EXAMPLES[kind]}}}}


def is_large(request: Request, place: Place) -> bool:
    """Whether it is likely to take more than a second or two. So no two requests use a teacher at once."""
    rows = (request.size or (request.neighbours or 0) * len(request.examples)) * (
        SENTENCES_A_DOCUMENT if request.documents else 1
    )
    return bool(rows > SMALL_ROWS or request.teacher or request.rerank or request.exact or place.bytes > SMALL_BYTES)


def checked_rows(request: Request, limits: Limits, limit: str, split: bool = False) -> int:
    """The most rows that the request can give, if that is within the limit of this name."""
    rows, most = request.size or (request.neighbours or 0) * _queries(request, split), getattr(limits, limit)
    remedy = "For more, use /v1/exports." if limit == "max_rows" else "Ask for fewer."
    if rows > most:
        raise RefusedError(422, f"That is up to {rows:,} rows, and this gives at most {most:,} rows. {remedy}", limit)
    pool = (request.pool or POOL) if request.teacher else 1
    if rows * pool * ((request.rerank_pool or rerank.POOL) if request.rerank else 1) > POOL * most:
        raise RefusedError(
            422, f"A teacher's or a reranker's pool may hold at most {POOL * most:,} rows here. {remedy}", limit
        )
    return rows


def _queries(request: Request, split: bool) -> int:
    if not (split and request.searches_neighbours):
        return len(request.examples)
    return len(split_sentences(pa.array([example.text for example in request.examples], pa.large_string())).record)


def _parsed(kind: type[Body], body: bytearray, limits: Limits) -> Body:
    def most(field: str) -> int:
        return int(getattr(limits, _LIMITED[field])) if field in _LIMITED else MAX_ITEMS

    def too_many(field: str) -> RefusedError:
        message = f"{listed([field])} has more than {most(field):,} items, which is the limit. Send fewer."
        return RefusedError(422, message, _LIMITED.get(field))

    parsed = kind(**bounded_object(body, most, too_many))
    for field, value in parsed:  # names may be those of files, which need not be Unicode
        if field not in (*_LIMITED, "rows") and _SURROGATE.search(json.dumps(value, ensure_ascii=False, default=dict)):
            raise InputError(f"{field} is not valid unicode. Check how it was encoded.")
    return parsed
