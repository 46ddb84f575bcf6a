"""The dashboard's files, and the route that reads a file dropped on it."""

import hashlib
import io
from functools import cache
from importlib.resources import files
from pathlib import PurePath
from typing import Annotated, Any

import pyarrow.compute as pc
from fastapi import APIRouter, Header, HTTPException, Query, Response

from sentsift.clients.wire import ExamplesAnswer
from sentsift.corpus.io.sources import Source
from sentsift.corpus.options import ExampleOptions
from sentsift.selection.inputs import example_batches
from sentsift.selection.report.html import PAGE
from sentsift.service.parts import Queued, Service
from sentsift.service.problems import RefusedError, documented
from sentsift.service.routes import bodies

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_FILE = {"requestBody": {"required": True, "content": {"application/octet-stream": {"schema": {"type": "string"}}}}}

Known = Annotated[str, Header(alias="If-None-Match")]

router = APIRouter()


@router.get("/", include_in_schema=False)
async def home(known: Known = "") -> Response:
    return await asset("index.html", known)


@router.get("/static/{name}", include_in_schema=False)
async def asset(name: str, known: Known = "") -> Response:
    if name not in _assets():
        raise HTTPException(404)
    content = _assets()[name]
    tag = f'"{hashlib.sha256(content).hexdigest()[:16]}"'
    headers = {"ETag": tag, "Cache-Control": "no-cache", "Content-Security-Policy": POLICY}
    if known == tag:
        return Response(None, 304, headers)
    return Response(content, headers=headers, media_type=_TYPES[PurePath(name).suffix])


@router.post(
    "/v1/examples", tags=["Bank"], responses=documented(401, 403, 408, 413, 422, 429, 503), openapi_extra=_FILE
)
async def read_examples(
    service: Service,
    place: Queued,
    name: Annotated[str, Query(max_length=255, description="The file's name, whose suffix tells its format.")] = "file",
    text_field: str | None = None,
    label_field: str | None = None,
    encoding: str | None = None,
) -> ExamplesAnswer:
    """The texts and labels of the file that is the body, in any format that `sentsift select` reads."""
    options = ExampleOptions(text_field=text_field or (), label_field=label_field or None, encoding=encoding or None)  # type: ignore[arg-type]
    content, limits = await place.body(), service.limits

    def read() -> ExamplesAnswer:
        rows: list[dict[str, Any]] = []
        size, source = 0, Source(name, "", len(content), open=lambda: io.BytesIO(content))
        for batch in example_batches([source], options, "examples"):
            size += pc.sum(pc.binary_length(batch["text"]), min_count=0).as_py()
            if len(rows) + len(batch) > limits.max_examples or size > limits.max_body_mb << 20:
                most = f"{limits.max_examples:,} texts or {limits.max_body_mb} MiB"
                raise RefusedError(422, f"{name} holds more than {most}, which is the limit. Send a part of it.")
            rows += batch.drop_columns("line").to_pylist()
        return ExamplesAnswer.model_validate({"examples": rows})

    return await place.run(read, large=len(content) > bodies.SMALL_BYTES)


@cache
def _assets() -> dict[str, bytes]:
    folders = PAGE, files("sentsift.service") / "dashboard"
    return {
        file.name: file.read_bytes()
        for folder in folders
        for file in folder.iterdir()
        if PurePath(file.name).suffix in _TYPES
    }
