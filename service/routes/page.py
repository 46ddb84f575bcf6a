"""The routes that only the dashboard calls. They change with it, and so are no part of the API."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response

from sentsift.corpus.io.write import write_rows
from sentsift.labelling.exchange.batches import write_batch
from sentsift.labelling.exchange.returns import read_answers
from sentsift.labelling.models import OTHER, Added, BatchRequest, Name, RowId, Submission, Wanted
from sentsift.selection.request import Request
from sentsift.service.bodies.requests import read_body
from sentsift.service.operations.projects import found_within_limits
from sentsift.service.operations.uploads import file_source
from sentsift.service.page.texts import Choices, Texts, read_texts
from sentsift.service.routes.labelling import ProjectName
from sentsift.service.routes.parameters import Place, Service

router = APIRouter(prefix="/page", include_in_schema=False)


@router.post("/texts")
async def read_pasted_or_dropped(service: Service, place: Place, choices: Annotated[Choices, Query()]) -> Texts:
    content = await place.receive_body()
    return await place.run(lambda: read_texts(content, choices, service.limits), large=place.has_large_body)


@router.post("/request")
async def check_request(service: Service, place: Place) -> dict[str, Any]:
    """A saved request, without the fields that have their defaults. A manifest spells out all of those."""
    request = await read_body(Request, place, service.limits)
    fields = request.model_dump(exclude_defaults=True)
    return fields | {"mode": request.mode}


@router.post("/projects/{name}/batch.{suffix}")
async def download_batch(
    service: Service, place: Place, name: ProjectName, suffix: Literal["xlsx", "csv", "jsonl"]
) -> Response:
    request = await read_body(BatchRequest, place, service.limits)

    def write(path: Path) -> None:
        project = service.projects.get(name)
        write_batch(path, project.next(request).rows, [*project.outline().labels, OTHER])

    return await place.run(lambda: _file_response(write, suffix), large=True)


@router.post("/projects/{name}/answers")
async def add_batch(
    service: Service,
    place: Place,
    name: ProjectName,
    file: Name,
    by: Name,
    overrule: bool = False,
    encoding: str | None = None,
) -> Added:
    content = await place.receive_body()

    def add() -> Added:
        answers = read_answers([file_source(file, content)], encoding)
        return service.projects.get(name).add(Submission(answers=tuple(answers), by=by, overrule=overrule))

    return await place.run(add, large=place.has_large_body)


@router.delete("/projects/{name}/answers/{id}", status_code=204)
async def withdraw_answer(service: Service, place: Place, name: ProjectName, id: RowId, by: Name) -> None:
    await place.run(lambda: service.projects.get(name).withdraw(id, by))


@router.post("/projects/{name}/found.{suffix}")
async def download_found(
    service: Service, place: Place, name: ProjectName, suffix: Literal["csv", "jsonl", "parquet"]
) -> Response:
    wanted = await read_body(Wanted, place, service.limits)

    def write(path: Path) -> None:
        found = found_within_limits(service, name, wanted)
        write_rows(path, found.schema, found.tables)

    return await place.run(lambda: _file_response(write, suffix), large=True)


def _file_response(write: Callable[[Path], None], suffix: str) -> Response:
    with TemporaryDirectory() as scratch:
        path = Path(scratch, f"rows.{suffix}")
        write(path)
        return Response(path.read_bytes(), media_type="application/octet-stream")
