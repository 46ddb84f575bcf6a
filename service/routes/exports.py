"""The routes of export jobs."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pyarrow.parquet as pq
from fastapi import APIRouter, Header, Query, Response
from fastapi.responses import FileResponse
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from sentsift.clients.wire import JSON, MAX_ID, PARQUET, Export, ExportsAnswer, PartAnswer
from sentsift.indexer.storage.store import Store
from sentsift.selection.record import SUFFIX
from sentsift.selection.request import Request
from sentsift.selection.select import check
from sentsift.service.exports.jobs import ROWS
from sentsift.service.parts import Parts, Queued, Service
from sentsift.service.problems import RefusedError, documented
from sentsift.service.routes import bodies
from sentsift.service.routes.answers import EITHER, WHOLE_ROWS, Accept, rows_answer

Key = Annotated[
    str | None,
    Header(min_length=1, max_length=255, description="With the same key, a repeated request starts no second job."),
]
Offset = Annotated[int, Query(ge=0, le=MAX_ID)]

router = APIRouter(prefix="/v1/exports", tags=["Exports"], responses=documented(401, 403, 422, 503))


def _file_responses(kind: str) -> dict[int | str, dict[str, Any]]:
    whole = {"description": "The file.", "content": {kind: {}}}
    part = {"description": "What the Range header asks for.", "content": {kind: {}, "multipart/byteranges": {}}}
    return {200: whole, 206: part, **documented(400, 404, 409, 416)}


@router.post("", status_code=202, responses=documented(408, 409, 413, 429), openapi_extra=bodies.described(Request))
async def start_export(service: Service, place: Queued, response: Response, idempotency_key: Key = None) -> Export:
    """Queue a selection whose rows go to a file on the service. The body is that of /v1/select."""
    request = await bodies.read(Request, place, service.limits)

    def submit(store: Store) -> Export:
        service.models.check(request)
        rows = bodies.checked_rows(request, service.limits, "max_export_rows", store.manifest.split)
        service.exporter.check_room(0)
        check(store, request)
        return service.exporter.submit(request, idempotency_key, min(request.size or 0, rows, store.rows))

    job = await place.run(
        lambda: service.exporter.known(request, idempotency_key) or service.bank.use(submit),
        large=place.bytes > bodies.SMALL_BYTES,
    )
    response.headers["Location"] = f"exports/{job.id}"
    return job


@router.get("")
def list_exports(
    service: Service, limit: Annotated[int, Query(ge=1, le=1000)] = 100, offset: Offset = 0
) -> ExportsAnswer:
    """Newest first."""
    return ExportsAnswer(exports=service.exporter.newest(limit, offset))


@router.get("/{id}", responses=documented(404))
def watch_export(service: Service, id: str) -> Export:
    """Its state and progress, and at the end its summary or its error."""
    return service.exporter.get(id)


@router.post("/{id}/cancel", responses=documented(404))
def cancel_export(service: Service, id: str) -> Export:
    """Stop it and drop what it has written. One that has ended stays as it is."""
    return service.exporter.cancel(id)


@router.delete("/{id}", status_code=204, responses=documented(404))
def delete_export(service: Service, id: str) -> None:
    """Stop it if need be, and remove it with its files."""
    service.exporter.delete(id)


@router.head("/{id}/download", include_in_schema=False)
@router.get("/{id}/download", response_class=Response, responses=_file_responses(PARQUET))
def download_export(service: Service, id: str) -> Response:
    """All rows as Parquet. Range requests resume it, or read it in place."""
    return _Download(_file(service, id, ROWS), media_type=PARQUET, filename=f"{id}.parquet")


@router.get("/{id}/manifest", response_class=Response, responses=_file_responses(JSON))
def download_manifest(service: Service, id: str) -> Response:
    """What `sentsift replay` takes."""
    return _Download(_file(service, id, ROWS + SUFFIX), media_type=JSON, filename=f"{id}.parquet{SUFFIX}")


@router.get("/{id}/rows", response_model=PartAnswer, responses=EITHER | documented(404, 409, 429))
async def read_part(
    service: Service,
    place: Queued,
    id: str,
    offset: Offset = 0,
    limit: Annotated[int, Query(ge=1, le=WHOLE_ROWS)] = 1000,
    accept: Accept = "",
) -> Response:
    """The rows, a part at a time."""

    def answer() -> Response:
        try:
            with _file(service, id, ROWS).open("rb") as opened, pq.ParquetFile(opened) as file:
                ends = np.cumsum([0, *(file.metadata.row_group(n).num_rows for n in range(file.num_row_groups))])
                groups = np.flatnonzero((ends[1:] > offset) & (ends[:-1] < offset + limit)).tolist()
                table = file.read_row_groups(groups).slice(offset - ends[groups[0]] if groups else 0, limit)
        except FileNotFoundError:
            raise _gone() from None
        about = {"total": int(ends[-1]), "next_offset": offset + limit if offset + limit < ends[-1] else None}
        return rows_answer(accept, about, table.schema, [table], len(table))

    return await place.run(answer)


def _file(service: Parts, name: str, file: str) -> Path:
    job = service.exporter.get(name)
    if job.state != "done":
        remedy = "Start another" if job.finished else "Wait until its state is done"
        raise RefusedError(409, f"The export has no rows to give: its state is {job.state}. {remedy}.")
    with suppress(FileNotFoundError):
        if (service.jobs.folder(job.id) / ROWS).stat().st_size == job.bytes:
            return service.jobs.folder(job.id) / file
    raise _gone()


def _gone() -> RefusedError:
    return RefusedError.missing("The export's file is gone or cut short. Start the export again.")


class _Download(FileResponse):
    """Refuses in the service's own format."""

    chunk_size = 1 << 20

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def checked(message: Message) -> None:
            if (status := message.get("status", 200)) >= 400:
                size = {
                    name: value for name, value in Headers(raw=message["headers"]).items() if name == "content-range"
                }
                remedy = "Ask for bytes=FIRST-LAST within the file's size."
                raise RefusedError(status, f"That range cannot be given. {remedy}", headers=size)
            await send(message)

        try:
            await super().__call__(scope, receive, checked)
        except (RuntimeError, FileNotFoundError):
            if Path(self.path).exists():
                raise
            raise _gone() from None
