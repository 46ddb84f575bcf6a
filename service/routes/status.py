"""The routes that describe the service itself: what it offers, its health and its metrics."""

from fastapi import APIRouter, Response
from fastapi import Request as HTTPRequest
from prometheus_client import CONTENT_TYPE_LATEST

from sentsift.clients.wire import Health, ServiceInfo
from sentsift.errors import SentsiftError
from sentsift.selection.modes.table import DEFAULT_MODE, describe_modes
from sentsift.service.errors import UnavailableError
from sentsift.service.openapi import error_statuses
from sentsift.service.routes.parameters import Service
from sentsift.version import VERSION

router = APIRouter(tags=["Service"], responses=error_statuses(403))


@router.get("/v1/service", responses=error_statuses(401))
async def describe_service(service: Service) -> ServiceInfo:
    """Its version, modes, teachers, models and limits."""
    return ServiceInfo(
        version=VERSION,
        teachers=service.models.teachers.names,
        rerankers=service.models.rerankers.names,
        tokenizers=service.models.tokenizers.names,
        models=service.models.classifiers.names,
        modes=describe_modes(),
        default_mode=DEFAULT_MODE,
        limits=service.limits.model_dump(),
    )


@router.get("/healthz")
async def check_health() -> Health:
    """Answers as long as the process is alive."""
    return Health()


@router.get("/readyz", responses=error_statuses(503))
def check_readiness(service: Service) -> Health:
    """Answers once the bank is loaded, and for as long as it can be read and any cluster has a worker."""
    if service.cluster and not service.cluster.has_workers():
        message = "The cluster does not answer, or has no worker. Check that its scheduler and its workers run."
        raise UnavailableError(message, retry_seconds=5)
    try:
        is_ready = service.bank.is_ready()
    except (SentsiftError, OSError):  # this route needs no key, so it gives no detail
        raise UnavailableError("The bank cannot be read. Run sentsift verify on it.", retry_seconds=1) from None
    if not is_ready:
        raise UnavailableError("The bank is loading. Wait.", retry_seconds=1)
    return Health()


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}} | error_statuses(401))
def read_metrics(http: HTTPRequest) -> Response:
    """For Prometheus."""
    return Response(http.app.state.metrics.as_text(), media_type=CONTENT_TYPE_LATEST)
