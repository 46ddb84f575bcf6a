"""Rows as JSON or as an Arrow stream, a batch at a time."""

import io
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

import pyarrow as pa
from fastapi import Header, Response
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from sentsift.clients.wire import ARROW, ARROW_METADATA, JSON

Accept = Annotated[str, Header(include_in_schema=False)]

EITHER: dict[int | str, dict[str, Any]] = {
    200: {"description": f"JSON, or with Accept: {ARROW} that.", "content": {ARROW: {}}}
}
WHOLE_ROWS = 10_000
"""More rows than these are sent as they are fetched."""
CHUNK_ROWS = 4096


def rows_answer(
    accept: str, about: dict[str, Any], schema: pa.Schema, tables: Iterable[pa.Table], rows: int
) -> Response:
    """`about` holds the fields that stand beside "rows"."""
    arrow = _weight(accept, ARROW) > 0 and _weight(accept, ARROW) >= _weight(accept, JSON)
    batches = (batch for table in tables for batch in table.to_batches(CHUNK_ROWS) if len(batch))
    chunks = _arrow(about, schema, batches) if arrow else _json(about, batches)
    options: dict[str, Any] = {"media_type": ARROW if arrow else JSON, "headers": {"Vary": "Accept"}}
    return Response(b"".join(chunks), **options) if rows <= WHOLE_ROWS else StreamingResponse(chunks, **options)


def _json(about: dict[str, Any], batches: Iterable[pa.RecordBatch]) -> Iterator[bytes]:
    yield b'{"rows":['
    for number, batch in enumerate(batches):
        yield b"," * (number > 0) + to_json(batch.to_pylist())[1:-1]
    yield b"]," + to_json(about)[1:]


def _arrow(about: dict[str, Any], schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Iterator[bytes]:
    sink = io.BytesIO()
    with pa.ipc.new_stream(sink, schema.with_metadata({ARROW_METADATA: to_json(about)})) as writer:
        for batch in batches:
            writer.write_batch(batch)
            yield sink.getvalue()
            sink.truncate(sink.seek(0))
    yield sink.getvalue()


def _weight(accept: str, kind: str) -> float:
    for name, *parameters in (entry.split(";") for entry in accept.lower().replace(" ", "").split(",")):
        if name == kind:
            try:
                return next((float(one[2:]) for one in parameters if one.startswith("q=")), 1)
            except ValueError:
                return 1
    return 0
