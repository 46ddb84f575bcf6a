"""The routes of export jobs."""

from typing import Annotated

from fastapi import APIRouter, Header, Query, Response

from sentsift.clients.wire import JSON, MAX_ID, PARQUET, Export, ExportsAnswer, PartAnswer
from sentsift.corpus.io.source import MANIFEST_SUFFIX
from sentsift.selection.request import Request
from sentsift.service.bodies.downloads import DownloadResponse
from sentsift.service.bodies.requests import read_body
from sentsift.service.bodies.rows import MAX_UNSTREAMED_ROWS, rows_response
from sentsift.service.exports import results
from sentsift.service.openapi import JSON_OR_ARROW, error_statuses, file_statuses, json_body
from sentsift.service.operations import selections
from sentsift.service.routes.parameters import Accept, Place, Service

IdempotencyKey = Annotated[
    str | None,
    Header(min_length=1, max_length=255, description="With the same key, a repeated request starts no second job."),
]
Offset = Annotated[int, Query(ge=0, le=MAX_ID)]

router = APIRouter(prefix="/v1/exports", tags=["Exports"], responses=error_statuses(401, 403, 422, 503))


@router.post("", status_code=202, responses=error_statuses(408, 409, 413, 429), openapi_extra=json_body(Request))
async def start_export(
    service: Service, place: Place, response: Response, idempotency_key: IdempotencyKey = None
) -> Export:
    """Queue a selection whose rows go to a file on the service. The body is that of /v1/select."""
    place.lift_deadline()  # this is where a request that has missed it is sent
    request = await read_body(Request, place, service.limits)
    job = await place.run(
        lambda: selections.start_export(service, request, idempotency_key), large=place.has_large_body
    )
    response.headers["Location"] = f"exports/{job.id}"
    return job


@router.get("")
def list_exports(
    service: Service, limit: Annotated[int, Query(ge=1, le=1000)] = 100, offset: Offset = 0
) -> ExportsAnswer:
    """Newest first."""
    return ExportsAnswer(exports=service.exporter.newest(limit, offset))


@router.get("/{id}", responses=error_statuses(404))
def watch_export(service: Service, id: str) -> Export:
    """Its state and progress, and at the end its summary or its error."""
    return service.exporter.get(id)


@router.post("/{id}/cancel", responses=error_statuses(404))
def cancel_export(service: Service, id: str) -> Export:
    """Stop it and drop what it has written. One that has ended stays as it is."""
    return service.exporter.cancel(id)


@router.delete("/{id}", status_code=204, responses=error_statuses(404))
def delete_export(service: Service, id: str) -> None:
    """Stop it if need be, and remove it with its files."""
    service.exporter.delete(id)


@router.get("/{id}/download", response_class=Response, responses=file_statuses(PARQUET))
def download_export(service: Service, id: str) -> Response:
    """All rows as Parquet. Range requests resume it, or read it in place."""
    path = results.rows_file(service.jobs, service.exporter.get(id))
    return DownloadResponse(path, media_type=PARQUET, filename=f"{id}.parquet")


@router.get("/{id}/manifest", response_class=Response, responses=file_statuses(JSON))
def download_manifest(service: Service, id: str) -> Response:
    """What `sentsift replay` takes."""
    path = results.manifest_file(service.jobs, service.exporter.get(id))
    return DownloadResponse(path, media_type=JSON, filename=f"{id}.parquet{MANIFEST_SUFFIX}")


@router.get("/{id}/rows", response_model=PartAnswer, responses=JSON_OR_ARROW | error_statuses(404, 409, 429))
async def read_part(
    service: Service,
    place: Place,
    id: str,
    offset: Offset = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_UNSTREAMED_ROWS)] = 1000,
    accept: Accept = "",
) -> Response:
    """The rows, a part at a time."""

    def answer() -> Response:
        job = service.exporter.get(id)
        return rows_response(results.read_part(service.jobs, job, offset, limit), accept)

    return await place.run(answer)
