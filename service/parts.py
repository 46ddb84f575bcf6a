"""What the routes work with."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from sentsift.service.exports.exporter import Exporter
from sentsift.service.exports.jobs import Jobs
from sentsift.service.live import LiveBank
from sentsift.service.models import Models
from sentsift.service.options import Limits
from sentsift.service.queue import Place, Queue


@dataclass(frozen=True)
class Parts:
    bank: LiveBank
    models: Models
    limits: Limits
    queue: Queue
    jobs: Jobs
    exporter: Exporter


async def _parts(http: Request) -> Parts:
    parts: Parts = http.app.state.parts
    return parts


Service = Annotated[Parts, Depends(_parts)]


async def _place(http: Request, parts: Service) -> AsyncIterator[Place]:
    with parts.queue.place(http) as place:
        yield place


Queued = Annotated[Place, Depends(_place)]
