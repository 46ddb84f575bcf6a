"""The metrics that Prometheus reads from /metrics."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.metrics_core import GaugeMetricFamily
from prometheus_client.registry import Collector

from sentsift.service.context import ServiceContext

BUCKET_SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)


class Metrics:
    """One service's metrics: its requests, its process, and the state of its queue, bank and exports."""

    def __init__(self, service: ServiceContext) -> None:
        self._registry = CollectorRegistry()
        self._requests = Counter(
            "sentsift_requests", "Requests answered", ["method", "route", "status"], registry=self._registry
        )
        self._seconds = Histogram(
            "sentsift_request_seconds",
            "Time to the end of an answer",
            ["method", "route"],
            buckets=BUCKET_SECONDS,
            registry=self._registry,
        )
        ProcessCollector(registry=self._registry)
        self._registry.register(_StateCollector(service))

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)

    def as_text(self) -> bytes:
        return generate_latest(self._registry)


class _StateCollector(Collector):
    """The gauges, which are read afresh at each scrape."""

    def __init__(self, service: ServiceContext) -> None:
        self._service = service

    def collect(self) -> Iterator[GaugeMetricFamily]:
        queue = self._service.queue
        yield GaugeMetricFamily("sentsift_queue_requests", "Requests that run or wait", queue.length)
        yield GaugeMetricFamily("sentsift_queue_bytes", "Their bodies", queue.body_bytes)

        store = self._service.bank.latest
        yield GaugeMetricFamily("sentsift_bank_rows", "Rows that can be selected", store.rows)
        yield GaugeMetricFamily("sentsift_bank_generation", "Changes to the bank", store.manifest.generation)

        jobs = self._service.jobs
        yield GaugeMetricFamily("sentsift_export_bytes", "Disk taken by exports", jobs.recorded_bytes())
        exports = GaugeMetricFamily("sentsift_exports", "Exports that are kept", labels=["state"])
        for state, count in jobs.count_by_state().items():
            exports.add_metric([state], count)
        yield exports
