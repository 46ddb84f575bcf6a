"""The service beside clients that hang up. A real uvicorn on 127.0.0.1.

`abandoned` times a small request beside large ones that nobody waits for. `soak` runs many clients, who select, hang up
and export, for 20 minutes or for $SOAK_MINUTES.
"""

import io
import json
import os
import random
import re
import socket
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from statistics import median

import numpy as np
import pyarrow.parquet as pq
from sampling import sampling
from workbench import Workbench, header, row, run_parts, seconds_of

from sentsift import Bank
from service import (
    CLIENTS,
    MODES,
    POLL_SECONDS,
    Body,
    CheckedRequest,
    Service,
    outcome_of,
    serving,
    small_requests,
    with_library_answer,
)

LABELS = 3000
ROUNDS = 5
PATIENCE_SECONDS = [0.5, 2.5, 6, 12]
"""How long the clients wait before they hang up. Each time finds the search in another phase."""

SOAK_MINUTES = 20
SOAK_EXPORT_SIZE = 20_000
HANG_UP_SHARE = 0.1
EXPORTING_CLIENTS = 2
MEMORY_PERIODS = 5


def many_labels(bench: Workbench) -> Body:
    examples = [{"text": row["text"], "label": str(place)} for place, row in enumerate(bench.task("sst2")[:LABELS])]
    return {"examples": examples, "size": 10_000, "mode": "label-average"}


@contextmanager
def sent(service: Service, route: str, body: Body) -> Iterator[None]:
    """Send a request, and hang up when the block ends without having read an answer."""
    content = json.dumps(body).encode()
    head = f"POST /v1/{route} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(content)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", service.http.base_url.port)) as connection:
        connection.sendall(head.encode() + content)
        yield


def wait_until_idle(service: Service) -> None:
    """A request keeps its place in the queue until its work has stopped."""
    while "\nsentsift_queue_requests 0" not in service.http.get("/metrics").text:
        time.sleep(0.05)


def after_hanging_up(service: Service, route: str, large: Body, small: Body, patience: float) -> tuple[float, float]:
    """The seconds of a small request that is sent at once, and the seconds until the large ones have stopped."""
    with ExitStack() as waiting:
        for _ in range(2):
            waiting.enter_context(sent(service, route, large))
        time.sleep(patience)
    with ThreadPoolExecutor(1) as pool:
        stop_seconds = pool.submit(seconds_of, partial(wait_until_idle, service))
        return seconds_of(partial(service.select, small)), stop_seconds.result()


def abandoned(bench: Workbench) -> None:
    large = many_labels(bench)
    small = {"examples": bench.task("sst2")[:20], "size": 10}
    with serving(bench.bank(1)) as service:
        idle = seconds_of(partial(service.select, small), repeats=3 * ROUNDS)
        print(f"Idle, 10 rows take {1000 * idle:.0f} ms.")
        header(f"Two of {LABELS:,} labels", "Left after", "10 rows: median", "Slowest", "Ratio", "All stopped within")
        cases = [("select", patience) for patience in PATIENCE_SECONDS] + [("report", 2.5)]
        for route, patience in cases:
            rounds = [after_hanging_up(service, route, large, small, patience) for _ in range(ROUNDS)]
            latencies, stops = zip(*rounds, strict=True)
            milliseconds = [f"{1000 * seconds:.0f} ms" for seconds in (median(latencies), max(latencies))]
            ratio = f"{median(latencies) / idle:.1f}× idle"
            row(f"`/v1/{route}`", f"{patience:g} s", *milliseconds, ratio, f"{max(stops):.2f} s")


def export_outcome(service: Service, request: CheckedRequest, cancel_after: float | None) -> str:
    """Run an export and check its rows, or cancel it after some seconds. Either way it is deleted."""
    started = service.http.post("/v1/exports", json=request.body)
    if not started.is_success:
        return f"export refused with {started.status_code}"
    job = f"/v1/exports/{started.json()['id']}"
    if cancel_after is None:
        while not service.http.get(job).raise_for_status().json()["finished"]:
            time.sleep(5 * POLL_SECONDS)
        download = service.http.get(f"{job}/download")
        is_right = download.is_success and pq.read_table(io.BytesIO(download.content)).to_pylist() == request.rows
        outcome = f"export {download.status_code}, {'equal to' if is_right else 'not'} the library's"
    else:
        time.sleep(cancel_after)
        outcome = f"export cancelled, {service.http.post(f'{job}/cancel').status_code}"
    service.http.delete(job).raise_for_status()
    return outcome


def run_exporter(service: Service, request: CheckedRequest, deadline: float, seed: int) -> Counter[str]:
    chance = random.Random(seed)
    outcomes: Counter[str] = Counter()
    while time.monotonic() < deadline:
        outcomes[export_outcome(service, request, chance.choice([None, chance.uniform(0, 10)]))] += 1
    return outcomes


def run_selector(
    service: Service, requests: list[CheckedRequest], large: Body, deadline: float, seed: int
) -> Counter[str]:
    chance = random.Random(seed)
    outcomes: Counter[str] = Counter()
    while time.monotonic() < deadline:
        request = chance.choice(requests)
        if chance.random() < HANG_UP_SHARE:
            with sent(service, chance.choice(["select", "report"]), chance.choice([large, request.body])):
                time.sleep(chance.uniform(0, 4))
            outcomes["hung up"] += 1
        else:
            outcomes[outcome_of(service, request)] += 1
    return outcomes


def statuses(service: Service) -> dict[str, int]:
    """The service's own count of its answers, which has those that no client read."""
    counts: Counter[str] = Counter()
    metrics = service.http.get("/metrics").text
    for route, status, count in re.findall(r'sentsift_requests_total\{.*route="(.+)",status="(\d+)"\} (.+)', metrics):
        if route != "/readyz":  # it is 503 while the bank loads
            counts[status] += int(float(count))
    return dict(sorted(counts.items()))


def soak(bench: Workbench) -> None:
    minutes = float(os.environ.get("SOAK_MINUTES", SOAK_MINUTES))
    bank = Bank.open(bench.bank(1))
    requests = [with_library_answer(bank, body) for body in small_requests(bench, MODES)]
    export = with_library_answer(bank, {"examples": bench.examples("trec"), "size": SOAK_EXPORT_SIZE})
    large = many_labels(bench)
    with serving(bench.bank(1)) as service, ThreadPoolExecutor(CLIENTS) as pool:
        deadline = time.monotonic() + 60 * minutes
        clients = [partial(run_exporter, service, export)] * EXPORTING_CLIENTS
        clients += [partial(run_selector, service, requests, large)] * (CLIENTS - EXPORTING_CLIENTS)
        running = [pool.submit(client, deadline, seed) for seed, client in enumerate(clients)]
        with sampling(service.own_megabytes, pause_seconds=1) as megabytes:
            time.sleep(60 * minutes)
        outcomes = sum((client.result() for client in running), Counter())
        wait_until_idle(service)

        header(f"{CLIENTS} clients for {minutes:g} minutes", "Count")
        for outcome, count in sorted(outcomes.items()):
            row(outcome, f"{count:,}")
        print("\nThe service's answers by status:", statuses(service))
        header("Part of the time", "Median memory", "Peak")
        for number, period in enumerate(np.array_split(megabytes, MEMORY_PERIODS), start=1):
            row(f"{number} of {MEMORY_PERIODS}", f"{np.median(period):.0f} MB", f"{period.max():.0f} MB")


if __name__ == "__main__":
    run_parts(__doc__, abandoned, soak)
