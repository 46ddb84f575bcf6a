"""The service against the library, alone, under load and beside an export. A real uvicorn on 127.0.0.1.

Memory is the proportional set size of the service and its export's process together.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import cycle, product
from pathlib import Path
from statistics import median
from typing import NamedTuple

import httpx
import numpy as np
import psutil
from sampling import sampling
from workbench import Workbench, command_line, header, row, seconds_of

from sentsift import Bank, Client

TASKS = ["sst2", "cr", "trec", "ag_news"]
MODES = ["blend", "per-sentence", "label-average", "all-average", "random"]
SMALL_EXAMPLES = 20
SMALL_SIZE = 100
EXPORT_SIZE = 500_000
QUEUED_EXPORTS = 12
"""Enough that one is running all through a measurement."""
POLL_SECONDS = 0.1

LATENCY_ROUNDS = 15
BESIDE_EXPORT_SECONDS = 40
CLIENTS = 32
LOAD_SECONDS = 120
SCHEMA_CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
SCHEMA_EXAMPLES = 100

Body = dict
"""The JSON of a request. Its fields are also keyword arguments of `Bank.select`."""


class Service:
    """A running `sentsift serve`: its routes and its memory."""

    def __init__(self, process_id: int, http: httpx.Client) -> None:
        self._process = psutil.Process(process_id)
        self.http = http
        self.url = str(http.base_url)

    def own_megabytes(self) -> float:
        return megabytes_of([self._process])

    def megabytes_with_exports(self) -> float:
        return megabytes_of([self._process, *self._process.children()])

    def peak_bytes(self) -> int:
        """The most that the service's own process has had resident so far."""
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return 1024 * int(re.search(r"VmHWM:\s+(\d+)", status)[1])

    def select(self, body: Body) -> dict:
        return self.http.post("/v1/select", json=body).raise_for_status().json()

    def health_check_seconds(self) -> float:
        return seconds_of(partial(self.http.get, "/healthz"))

    def export(self, body: Body) -> dict:
        """Run an export to its end, and return its last status."""
        export_id = self._submit_export(body)
        while True:
            status = self._export_status(export_id)
            if status["finished"]:
                return status
            time.sleep(POLL_SECONDS)

    @contextmanager
    def exporting(self, body: Body) -> Iterator[None]:
        """Keep an export running until the block ends."""
        export_ids = [self._submit_export(body) for _ in range(QUEUED_EXPORTS)]
        while not self._export_status(export_ids[0])["progress"]:
            time.sleep(POLL_SECONDS)
        yield
        assert not self._export_status(export_ids[-1])["finished"], "The exports ended too soon."
        for export_id in reversed(export_ids):  # the last first, so that none starts when another is cancelled
            self.http.delete(f"/v1/exports/{export_id}")

    def _submit_export(self, body: Body) -> str:
        return self.http.post("/v1/exports", json=body).raise_for_status().json()["id"]

    def _export_status(self, export_id: str) -> dict:
        return self.http.get(f"/v1/exports/{export_id}").json()


class CheckedRequest(NamedTuple):
    """A request, with the library's answer to it."""

    body: Body
    rows: list[dict]
    summary: dict


def megabytes_of(processes: list[psutil.Process]) -> float:
    total_bytes = 0
    for process in processes:
        with suppress(psutil.Error):  # an export's process may have just ended
            total_bytes += process.memory_full_info().pss
    return total_bytes / 1e6


@contextmanager
def serving(bank: Path, *options: object) -> Iterator[Service]:
    """Serve a bank on a free port until the block ends. The block starts once the service is ready."""
    with tempfile.TemporaryDirectory() as exports_folder:
        command = command_line("serve", bank, "--port", 0, "--exports", exports_folder, *options)
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
            try:
                url = re.search(r"http://\S+", process.stdout.readline())[0]
                limits = httpx.Limits(max_keepalive_connections=2 * CLIENTS)
                with httpx.Client(base_url=url, timeout=300, trust_env=False, limits=limits) as http:
                    while not http.get("/readyz").is_success:
                        time.sleep(POLL_SECONDS)
                    yield Service(process.pid, http)
            finally:
                process.terminate()


def small_requests(bench: Workbench, modes: list[str]) -> list[Body]:
    """A request for each task in each mode."""
    return [
        {"examples": bench.task(task)[:SMALL_EXAMPLES], "size": SMALL_SIZE, "mode": mode}
        for task, mode in product(TASKS, modes)
    ]


def export_request(bench: Workbench, task: str = "sst2", mode: str = "blend") -> Body:
    return {"examples": bench.examples(task), "size": EXPORT_SIZE, "mode": mode}


def median_and_95th(seconds: list[float]) -> list[str]:
    return [f"{1000 * percentile:.0f} ms" for percentile in np.percentile(seconds, [50, 95])]


def report_export(bench: Workbench, service: Service, task: str, mode: str) -> None:
    body = export_request(bench, task, mode)
    idle_megabytes = service.megabytes_with_exports()
    started = time.perf_counter()
    with sampling(service.megabytes_with_exports, pause_seconds=0.02) as megabytes:
        status = service.export(body)
    seconds = time.perf_counter() - started
    assert status["summary"]["rows"] == EXPORT_SIZE
    peak_megabytes = max(megabytes) - idle_megabytes
    kept_megabytes = service.megabytes_with_exports() - idle_megabytes
    row(mode, task, f"{seconds:.0f}", f"{peak_megabytes:.0f} MB", f"{kept_megabytes:+.0f} MB")


def report_memory(bench: Workbench, service: Service) -> None:
    header(f"Export of {EXPORT_SIZE:,} rows", "Task", "Seconds", "Peak memory above idle", "After it")
    for body in small_requests(bench, MODES):
        service.select(body)  # warms the service up, so that what it keeps for any request counts as idle
    for task in TASKS:
        report_export(bench, service, task, "blend")
    for mode in "per-sentence", "label-average", "all-average":
        report_export(bench, service, "trec", mode)


def idle_latencies(service: Service, bank: Bank, bodies: list[Body]) -> dict[str, list[float]]:
    """The seconds of each request, by the way it was made. They take turns, so that a drift touches all alike."""
    with Client(service.url) as client:
        ways = {
            "Library": lambda body: bank.select(**body).table,
            "HTTP, JSON": service.select,
            "Client": lambda body: client.select(**body).table,
        }
        latencies = {name: [] for name in ways}
        for body in bodies * LATENCY_ROUNDS:
            for name, select in ways.items():
                latencies[name].append(seconds_of(partial(select, body)))
    return latencies


def latencies_beside_export(service: Service, bodies: list[Body], export: Body) -> tuple[list[float], list[float]]:
    """The seconds of each request, and those of each health check."""
    select_latencies = []
    health_latencies = []
    deadline = time.monotonic() + BESIDE_EXPORT_SECONDS
    with service.exporting(export):
        for body in cycle(bodies):
            select_latencies.append(seconds_of(partial(service.select, body)))
            health_latencies.append(service.health_check_seconds())
            time.sleep(0.1)  # so that the export passes through all its stages
            if time.monotonic() > deadline:
                break
    return select_latencies, health_latencies


def report_latency(bench: Workbench, service: Service, bank: Bank) -> None:
    bodies = small_requests(bench, ["blend"])
    idle = idle_latencies(service, bank, bodies)
    header(f"{SMALL_EXAMPLES} examples, {SMALL_SIZE} rows", "Median", "95th percentile", "Ratio")
    for name, latencies in idle.items():
        over_library = median(latencies) / median(idle["Library"])
        row(name, *median_and_95th(latencies), f"{over_library:.2f}× the library")

    select_latencies, health_latencies = latencies_beside_export(service, bodies, export_request(bench))
    over_idle = median(select_latencies) / median(idle["HTTP, JSON"])
    row("HTTP, beside an export", *median_and_95th(select_latencies), f"{over_idle:.2f}× idle")
    row("/healthz, beside an export", *median_and_95th(health_latencies), "")


def with_library_answer(bank: Bank, body: Body) -> CheckedRequest:
    selection = bank.select(**body)
    return CheckedRequest(body, selection.table.to_pylist(), selection.summary.model_dump())


def outcome_of(service: Service, request: CheckedRequest) -> str:
    """Send a request, and say what its status was and whether the answer was right."""
    response = service.http.post("/v1/select", content=json.dumps(request.body))
    answer = response.json()
    if response.is_success and answer["rows"] == request.rows and answer["summary"] == request.summary:
        return f"{response.status_code}, equal to the library's"
    return f"{response.status_code}, not the library's"


def run_client(service: Service, requests: list[CheckedRequest], deadline: float, client_number: int) -> Counter[str]:
    """Go round the requests until the deadline, and count the outcomes. Each client starts at another request."""
    outcomes: Counter[str] = Counter()
    position = client_number
    while time.monotonic() < deadline:
        position = (position + 1) % len(requests)
        outcomes[outcome_of(service, requests[position])] += 1
    return outcomes


def report_load(bench: Workbench, service: Service, bank: Bank) -> None:
    requests = [with_library_answer(bank, body) for body in small_requests(bench, MODES)]
    export = export_request(bench)
    deadline = time.monotonic() + LOAD_SECONDS
    with (
        service.exporting(export),
        sampling(service.own_megabytes, pause_seconds=1) as megabytes,
        sampling(service.health_check_seconds, pause_seconds=0.2) as health_latencies,
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        outcomes_by_client = pool.map(partial(run_client, service, requests, deadline), range(CLIENTS))
        outcomes = sum(outcomes_by_client, Counter())
    quarters = [f"{quarter.mean():.0f} MB" for quarter in np.array_split(megabytes, 4)]
    print(f"\n{CLIENTS} clients for {LOAD_SECONDS} s beside an export: {dict(outcomes)}")
    print("The service's memory, by quarter:", ", ".join(quarters))
    print("/healthz, median and 95th percentile:", ", ".join(median_and_95th(health_latencies)), flush=True)


def check_schema(service: Service) -> None:
    """Let Schemathesis make up requests from the OpenAPI schema, and check that the answers keep to it."""
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{service.url}/openapi.json"]
    command += ["--checks", SCHEMA_CHECKS, "--seed", "0", "--max-examples", str(SCHEMA_EXAMPLES)]
    with tempfile.TemporaryDirectory() as folder:  # it leaves files where it runs
        subprocess.run(command, cwd=folder, check=True)


def main() -> None:
    flags = {
        "memory": "only the exports' memory",
        "latency": "only small requests",
        "load": f"only the {CLIENTS} clients",
        "schema": "only Schemathesis",
    }
    bench = Workbench(__doc__, **flags)
    parts = bench.chosen_parts(flags)
    bank = Bank.open(bench.bank(1))
    with serving(bench.bank(1)) as service:
        if "memory" in parts:
            report_memory(bench, service)
        if "latency" in parts:
            report_latency(bench, service, bank)
        if "load" in parts:
            report_load(bench, service, bank)
        if "schema" in parts:
            check_schema(service)


if __name__ == "__main__":
    main()
