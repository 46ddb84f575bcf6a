"""Request ids, the log and the metrics. Of a request, they hold only its method and its route's pattern."""

import asyncio
import re
import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass
from http import HTTPMethod

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.metrics_core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sentsift.service.access import PROBES
from sentsift.service.failures import log, whereabouts
from sentsift.service.parts import Parts
from sentsift.service.problems import RefusedError
from sentsift.service.queue import PATIENCE

SECONDS = 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300


class Metrics(Collector):
    def __init__(self, parts: Parts) -> None:
        self._parts, self.registry = parts, CollectorRegistry()
        labels = ["method", "route"]
        self.requests = Counter("sentsift_requests", "Requests answered", [*labels, "status"], registry=self.registry)
        self.seconds = Histogram(
            "sentsift_request_seconds", "Time to the end of an answer", labels, buckets=SECONDS, registry=self.registry
        )
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        parts, bank = self._parts, self._parts.bank.latest
        yield GaugeMetricFamily("sentsift_queue_requests", "Requests that run or wait", parts.queue.length)
        yield GaugeMetricFamily("sentsift_queue_bytes", "Their bodies", parts.queue.bytes)
        yield GaugeMetricFamily("sentsift_bank_rows", "Rows that can be selected", bank.rows)
        yield GaugeMetricFamily("sentsift_bank_generation", "Changes to the bank", bank.manifest.generation)
        yield GaugeMetricFamily("sentsift_export_bytes", "Disk taken by exports", parts.jobs.disk())
        exports = GaugeMetricFamily("sentsift_exports", "Exports that are kept", labels=["state"])
        for state, count in parts.jobs.counts().items():
            exports.add_metric([state], count)
        yield exports


@dataclass
class Watch:
    app: ASGIApp
    metrics: Metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        given, started, status = Headers(scope=scope).get("x-request-id", ""), time.perf_counter(), 0
        name = given if re.fullmatch(r"[0-9A-Za-z._-]{1,64}", given) else secrets.token_hex(8)

        async def marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update({"X-Request-ID": name, "X-Content-Type-Options": "nosniff"})
            async with asyncio.timeout(PATIENCE):  # or a client that stops reading would keep its place for ever
                await send(message)

        try:
            await self.app(scope, receive, marked)
        except asyncio.CancelledError:  # by uvicorn, at the end of its grace
            if not status:
                await RefusedError.stopping().response(scope, receive, marked)
        except Exception as error:
            log.error("request=%s failed: %s", name, whereabouts(error))
            if not status:
                failure = RefusedError(500, f"The service failed. Its log says where, under request={name}.")
                await failure.response(scope, receive, marked)
        finally:
            self._record(name, scope, status, time.perf_counter() - started)

    def _record(self, name: str, scope: Scope, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        route = getattr(scope.get("route"), "path", "other")
        self.metrics.requests.labels(method, route, status).inc()
        self.metrics.seconds.labels(method, route).observe(seconds)
        if status != 200 or route not in {*PROBES, "/metrics"}:
            log.info("request=%s %s %s %d %.0f ms", name, method, route, status, 1000 * seconds)
