"""The routes. They parse, call and answer."""

from typing import Any

from fastapi import FastAPI, Response
from pydantic_core import to_json

from sentsift.clients.wire import ErrorAnswer, Health, SelectAnswer
from sentsift.errors import InputError
from sentsift.indexer.report import BankInfo
from sentsift.indexer.store import Store
from sentsift.progress import showing_progress
from sentsift.selection.request import Request
from sentsift.selection.select import select
from sentsift.service.guards import LimitBody, LocalOnly, answer_errors
from sentsift.version import VERSION

MAX_ROWS = 500_000

_ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorAnswer, "description": description}
    for status, description in [
        (400, "The body cannot be decoded."),
        (403, "The Host or Origin header names another machine."),
        (413, "The body is too large."),
        (422, "The request cannot be used as given."),
        (503, "The bank is damaged, or was purged since the service started."),
    ]
}


def create_app(store: Store, local_only: bool = True) -> FastAPI:
    app = FastAPI(title="sentsift", version=VERSION, summary="Select sentences that look like your task.")
    answer_errors(app)
    app.add_middleware(LimitBody)
    if local_only:
        app.add_middleware(LocalOnly)

    # Not async, so that FastAPI runs it off the event loop.
    @app.post("/v1/select", response_model=SelectAnswer, responses=_ERRORS)
    def select_rows(request: Request) -> Response:
        """Return exactly `size` rows that look like the examples, or say why there are fewer."""
        if (request.size or (request.neighbours or 0) * len(request.examples)) > MAX_ROWS:
            raise InputError(f"One answer holds at most {MAX_ROWS:,} rows. For more, use sentsift select.")
        if request.teacher:
            raise InputError("This service has no teachers. Leave teacher out, or use sentsift select.")
        with showing_progress(False):
            selection = select(store, request)
            body = to_json({"rows": selection.table.to_pylist(), "summary": selection.summary})
        return Response(body, media_type="application/json")

    @app.get("/v1/bank")
    def describe_bank() -> BankInfo:
        """The bank's size, encoder and sources."""
        return store.info()

    @app.get("/healthz")
    async def check_health() -> Health:
        """Answers as long as the process is alive."""
        return Health()

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return Response(status_code=307, headers={"Location": "docs"})

    return app
