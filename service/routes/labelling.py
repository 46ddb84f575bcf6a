"""The routes of labelling projects. Any of them may be repeated without doing anything twice."""

from typing import Annotated

from fastapi import APIRouter, Path, Response

from sentsift.clients.wire import PROJECT_NAME, FoundAnswer, ProjectsAnswer
from sentsift.labelling.models import Added, Batch, BatchRequest, LabellingStatus, Outline, Plan, Submission, Wanted
from sentsift.service.bodies.requests import read_body
from sentsift.service.bodies.rows import rows_response
from sentsift.service.openapi import JSON_OR_ARROW, error_statuses, json_body
from sentsift.service.operations.projects import found_within_limits
from sentsift.service.routes.parameters import Accept, Place, Service
from sentsift.service.row_stream import RowStream

ProjectName = Annotated[str, Path(pattern=f"^{PROJECT_NAME}$")]

_WITH_BODY = error_statuses(404, 408, 413, 422)

router = APIRouter(prefix="/v1/labelling", tags=["Labelling"], responses=error_statuses(401, 403, 429, 503))


@router.get("")
def list_projects(service: Service) -> ProjectsAnswer:
    """The names of the projects."""
    return ProjectsAnswer(projects=service.projects.names(), can_start=service.projects.are_kept)


@router.put("/{name}", responses=_WITH_BODY, openapi_extra=json_body(Plan))
async def start_project(service: Service, place: Place, name: ProjectName) -> Outline:
    """Start a project from examples or label names."""
    plan = await read_body(Plan, place, service.limits)
    return await place.run(lambda: service.projects.start(name, plan).outline(), large=place.has_large_body)


@router.get("/{name}", responses=error_statuses(404, 422))
def describe_project(service: Service, name: ProjectName) -> Outline:
    """A project's labels and examples."""
    return service.projects.get(name).outline()


@router.post("/{name}/next", responses=_WITH_BODY, openapi_extra=json_body(BatchRequest))
async def next_batch(service: Service, place: Place, name: ProjectName) -> Batch:
    """The rows whose answers would help most."""
    request = await read_body(BatchRequest, place, service.limits)
    return await place.run(lambda: service.projects.get(name).next(request), large=True)


@router.post("/{name}/answers", responses=_WITH_BODY, openapi_extra=json_body(Submission))
async def add_answers(service: Service, place: Place, name: ProjectName) -> Added:
    """Store answers, or none of them if any is wrong. Once this has answered 200, they are on disk."""
    submission = await read_body(Submission, place, service.limits)
    return await place.run(lambda: service.projects.get(name).add(submission))


@router.get("/{name}/status", responses=error_statuses(404, 422))
async def project_status(service: Service, place: Place, name: ProjectName) -> LabellingStatus:
    """How many rows of each label the bank holds, how good the result is, and whether to go on."""
    return await place.run(lambda: service.projects.get(name).status(), large=True)


@router.post(
    "/{name}/found", response_model=FoundAnswer, responses=JSON_OR_ARROW | _WITH_BODY, openapi_extra=json_body(Wanted)
)
async def found_rows(service: Service, place: Place, name: ProjectName, accept: Accept = "") -> Response:
    """All rows that were answered with a label, or are predicted to have one."""
    wanted = await read_body(Wanted, place, service.limits)

    def answer() -> Response:
        found = found_within_limits(service, name, wanted)
        size = sum(found.counts.values())
        return rows_response(RowStream(found.schema, iter(found.tables), size, {"counts": found.counts}), accept)

    return await place.run(answer, large=True)
