"""The app: its guards, its routes and its description."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic.json_schema import models_json_schema

from sentsift.clients.wire import Health, Ids, ServiceInfo
from sentsift.errors import SentsiftError
from sentsift.selection.report.model import Subject
from sentsift.selection.request import Request as Selecting
from sentsift.service.access import OPEN, Access
from sentsift.service.options import Serving
from sentsift.service.parts import Parts, Service
from sentsift.service.problems import RefusedError, answer_errors, documented
from sentsift.service.routes import bank as bank_routes
from sentsift.service.routes import exports as export_routes
from sentsift.service.routes import page as page_routes
from sentsift.service.watch import Metrics, Watch
from sentsift.version import VERSION

router = APIRouter(tags=["Service"], responses=documented(403))


@router.get("/v1/service", responses=documented(401))
async def describe_service(service: Service) -> ServiceInfo:
    """Its version, teachers and limits."""
    teachers, rerankers = list(service.models.teachers), list(service.models.rerankers)
    return ServiceInfo(version=VERSION, teachers=teachers, rerankers=rerankers, limits=service.limits.model_dump())


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz")
async def check_health() -> Health:
    """Answers as long as the process is alive."""
    return Health()


@router.head("/readyz", include_in_schema=False)
@router.get("/readyz", responses=documented(503))
def check_readiness(service: Service) -> Health:
    """Answers once the bank is loaded, and for as long as it can be read."""
    try:
        if service.bank.is_ready():
            return Health()
        cause = "The bank is loading. Wait."
    except (SentsiftError, OSError):
        cause = "The bank cannot be read. Run sentsift verify on it."
    raise RefusedError(503, cause, headers={"Retry-After": "1"})


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}} | documented(401))
def read_metrics(http: Request) -> Response:
    """For Prometheus."""
    return Response(generate_latest(http.app.state.metrics.registry), media_type=CONTENT_TYPE_LATEST)


def create_app(parts: Parts, serving: Serving) -> FastAPI:
    app = FastAPI(
        title="sentsift",
        version=VERSION,
        summary="Select sentences that look like your task.",
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.parts, app.state.metrics = parts, Metrics(parts)
    answer_errors(app, parts.bank.latest.folder)
    app.add_middleware(Access, serving)
    app.add_middleware(Watch, app.state.metrics)
    for routes in bank_routes.router, export_routes.router, page_routes.router, router:
        app.include_router(routes)
    app.openapi = cache(partial(_completed, app.openapi, serving.api_key is not None))  # type: ignore[method-assign]
    return app


def _completed(describe: Callable[[], dict[str, Any]], keyed: bool) -> dict[str, Any]:
    """Add what FastAPI does not see: the bodies that routes read for themselves, and the key."""
    description = describe()
    models = [(Selecting, "validation"), (Ids, "validation"), (Subject, "validation")]
    _, bodies = models_json_schema(models, ref_template="#/components/schemas/{model}")  # type: ignore[arg-type]
    description["components"]["schemas"] = bodies["$defs"] | description["components"]["schemas"]
    if keyed:
        description["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        for path in set(description["paths"]) - OPEN:
            for operation in description["paths"][path].values():
                operation["security"] = [{"key": []}]
    return description
