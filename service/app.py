"""Putting the FastAPI app together from its middleware and its routes."""

from functools import cache, partial

from fastapi import APIRouter, FastAPI
from fastapi.routing import APIRoute

from sentsift.service.context import ServiceContext
from sentsift.service.error_responses import add_error_handlers
from sentsift.service.middleware.access import AccessCheck
from sentsift.service.middleware.metrics import Metrics
from sentsift.service.middleware.request_log import RequestLog
from sentsift.service.openapi import complete_description
from sentsift.service.options import ServingOptions
from sentsift.service.routes import (
    dashboard,
    docs,
    examples,
    exports,
    labelling,
    page,
    predictions,
    selections,
    sentences,
    status,
)
from sentsift.version import VERSION

ROUTERS = (
    selections.router,
    sentences.router,
    predictions.router,
    exports.router,
    labelling.router,
    examples.router,
    docs.router,  # before the dashboard, whose route takes all the rest of /static
    dashboard.router,
    page.router,
    status.router,
)


def create_app(service: ServiceContext, options: ServingOptions) -> FastAPI:
    app = FastAPI(
        title="sentsift",
        version=VERSION,
        summary="Select sentences that look like your task.",
        redirect_slashes=False,
        servers=[{"url": "."}],  # relative to the description, so that it holds behind any prefix that a proxy strips
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    metrics = Metrics(service)
    app.state.service = service
    app.state.metrics = metrics

    add_error_handlers(app, service.bank.folder)
    app.add_middleware(AccessCheck, options)
    app.add_middleware(RequestLog, metrics)  # the last one added is outermost, so it also logs who was turned away
    for router in ROUTERS:
        app.include_router(router)
        app.include_router(_head_routes(router))

    describe = partial(complete_description, app.openapi, has_key=options.api_key is not None)
    app.openapi = cache(describe)  # type: ignore[method-assign]
    return app


def _head_routes(router: APIRouter) -> APIRouter:
    """A HEAD route for each GET route, which FastAPI does not add. uvicorn leaves the body out."""
    heads = APIRouter(include_in_schema=False)
    for route in router.routes:
        if isinstance(route, APIRoute) and route.methods == {"GET"}:
            heads.add_api_route(route.path, route.endpoint, methods=["HEAD"], response_model=route.response_model)
    return heads
