"""The routes that select rows, and report on them."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from sentsift.clients.wire import SelectAnswer
from sentsift.indexer.storage.store import Store
from sentsift.selection.report.model import Report, Subject
from sentsift.selection.request import Request
from sentsift.service.bodies.requests import read_body
from sentsift.service.bodies.rows import rows_response
from sentsift.service.openapi import JSON_OR_ARROW, error_statuses, json_body
from sentsift.service.operations import selections
from sentsift.service.request_limits import has_many_queries, is_large
from sentsift.service.routes.parameters import Accept, Place, Service

Explain = Annotated[bool, Query(description="Also say which example, or which average, found each row.")]

router = APIRouter(prefix="/v1", tags=["Bank"], responses=error_statuses(401, 403, 429, 503))


@router.post(
    "/select",
    response_model=SelectAnswer,
    responses=JSON_OR_ARROW | error_statuses(408, 413, 422),
    openapi_extra=json_body(Request),
)
async def select_rows(service: Service, place: Place, explain: Explain = False, accept: Accept = "") -> Response:
    """Exactly `size` rows that look like the examples, or fewer and the reason."""
    request = await read_body(Request, place, service.limits)
    selections.check_before_queueing(service, request)

    def answer(store: Store) -> Response:
        return rows_response(selections.select_rows(service, store, request, explain), accept)

    return await place.run(lambda: service.bank.use(answer), large=is_large(request) or place.has_large_body)


@router.post("/report", responses=error_statuses(408, 413, 422), openapi_extra=json_body(Subject))
async def report_on_rows(service: Service, place: Place) -> Report:
    """What a request's selection is like, beside a random one."""
    subject = await read_body(Subject, place, service.limits)

    def answer(store: Store) -> Report:
        return selections.report(service, store, subject)

    must_select = subject.summary is None
    # A report on rows that were sent searches too, to measure their fit.
    large = (is_large(subject) or place.has_large_body) if must_select else has_many_queries(subject)
    return await place.run(lambda: service.bank.use(answer), large=large)
