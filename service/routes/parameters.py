"""The parameters that several routes take. FastAPI fills in each one by its annotation."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Header
from fastapi import Request as HTTPRequest

from sentsift.service.context import ServiceContext
from sentsift.service.queue.request_queue import QueuePlace


async def _service(http: HTTPRequest) -> ServiceContext:
    service: ServiceContext = http.app.state.service
    return service


Service = Annotated[ServiceContext, Depends(_service)]


async def _place(http: HTTPRequest, service: Service) -> AsyncIterator[QueuePlace]:
    with service.queue.take_place(http) as place:
        yield place


Place = Annotated[QueuePlace, Depends(_place)]
"""A route that takes this counts against the queue's limit, and is refused when the queue is full."""

Accept = Annotated[str, Header(include_in_schema=False)]
