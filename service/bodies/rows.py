"""Writing rows as JSON or as an Arrow stream, a batch at a time."""

import io
from collections.abc import Iterator
from itertools import chain

import pyarrow as pa
from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from sentsift.clients.wire import ARROW, ARROW_METADATA, JSON
from sentsift.corpus.io.records import RECORD, parsed_records
from sentsift.service.row_stream import RowStream

MAX_UNSTREAMED_ROWS = 10_000
"""Up to this many rows are all fetched before the answer begins. More are sent as they are fetched."""
MAX_UNSTREAMED_BYTES = 4 << 20
"""So is what follows this much of an answer of long rows."""
CHUNK_ROWS = 4096


def rows_response(rows: RowStream, accept: str) -> Response:
    """Answer in the format that the Accept header prefers, which is JSON unless it names Arrow."""
    if _prefers_arrow(accept):
        media_type = ARROW
        chunks = _arrow_chunks(rows)
    else:
        media_type = JSON
        chunks = _json_chunks(rows)
    headers = {"Vary": "Accept"}
    if rows.size > MAX_UNSTREAMED_ROWS:
        return StreamingResponse(chunks, headers=headers, media_type=media_type)
    fetched = bytearray()
    for chunk in chunks:
        fetched += chunk
        if len(fetched) > MAX_UNSTREAMED_BYTES:
            beginning = iter([bytes(fetched)])  # unlike a list, this lets go of it once it is sent
            return StreamingResponse(chain(beginning, chunks), headers=headers, media_type=media_type)
    return Response(bytes(fetched), headers=headers, media_type=media_type)


def _json_chunks(rows: RowStream) -> Iterator[bytes]:
    """Write one object: "rows" first, and then the other fields, of which there must be at least one."""
    yield b'{"rows":['
    separator = b""
    for batch in _batches(rows):
        objects = batch.to_pylist()
        if rows.has_records:
            for row, record in zip(objects, parsed_records(batch[RECORD]), strict=True):
                row[RECORD] = record
        without_brackets = to_json(objects, inf_nan_mode="null")[1:-1]
        yield separator + without_brackets
        separator = b","
    yield b"]," + to_json(rows.other_fields).removeprefix(b"{")


def _arrow_chunks(rows: RowStream) -> Iterator[bytes]:
    schema = rows.schema.with_metadata({ARROW_METADATA: to_json(rows.other_fields)})
    buffer = io.BytesIO()
    with pa.ipc.new_stream(buffer, schema) as writer:
        for batch in _batches(rows):
            writer.write_batch(batch)
            yield buffer.getvalue()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue()


def _batches(rows: RowStream) -> Iterator[pa.RecordBatch]:
    for table in rows.tables:
        for batch in table.to_batches(CHUNK_ROWS):
            if len(batch) > 0:
                yield batch


def _prefers_arrow(accept: str) -> bool:
    arrow_quality = _quality(accept, ARROW)
    return arrow_quality > 0 and arrow_quality >= _quality(accept, JSON)


def _quality(accept: str, media_type: str) -> float:
    """Give a media type's weight in a header such as "application/json;q=0.5, text/plain", or 0 if it is not named."""
    for entry in accept.lower().replace(" ", "").split(","):
        name, *parameters = entry.split(";")
        if name != media_type:
            continue
        weights = [parameter.removeprefix("q=") for parameter in parameters if parameter.startswith("q=")]
        try:
            return float(weights[0]) if weights else 1
        except ValueError:
            return 1
    return 0
