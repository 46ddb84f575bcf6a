"""The service against the library, alone, under load and beside an export. A real uvicorn on 127.0.0.1.

Memory is the proportional set size of the service and its export's process together.
"""

import json
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import cycle, product
from pathlib import Path
from statistics import median

import httpx
import numpy as np
import psutil
from workbench import SENTSIFT, Workbench, header, row, timed

from sentsift import Bank, Client

TASKS = ["sst2", "cr", "trec", "ag_news"]
MODES = ["blend", "per-sentence", "label-average", "all-average", "random"]
CLIENTS, LOAD_SECONDS = 32, 120
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


class Service:
    def __init__(self, process, http):
        self.process, self.http, self.url = psutil.Process(process.pid), http, str(http.base_url)

    def megabytes(self, exports=True):
        total = 0
        for process in [self.process, *(self.process.children() if exports else [])]:
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
        return total / 1e6

    def select(self, body):
        return self.http.post("/v1/select", json=body).raise_for_status().json()

    def export(self, body):
        return self.http.post("/v1/exports", json=body).raise_for_status().json()["id"]

    def job(self, name):
        return self.http.get(f"/v1/exports/{name}").json()

    @contextmanager
    def exporting(self, body):
        """Enough exports that one is running all the time."""
        names = [self.export(body) for _ in range(12)]
        while not self.job(names[0])["progress"]:
            time.sleep(0.1)
        yield
        assert not self.job(names[-1])["finished"], "The exports ended too soon."
        for name in reversed(names):
            self.http.delete(f"/v1/exports/{name}")


@contextmanager
def serving(bank):
    with tempfile.TemporaryDirectory() as folder:
        command = [SENTSIFT, "serve", bank, "--port", "0", "--exports", folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
            url = re.search(r"http://\S+", process.stdout.readline())[0]
            limits = httpx.Limits(max_keepalive_connections=2 * CLIENTS)
            try:
                with httpx.Client(base_url=url, timeout=300, trust_env=False, limits=limits) as http:
                    while not http.get("/readyz").is_success:
                        time.sleep(0.1)
                    yield Service(process, http)
            finally:
                process.terminate()


@contextmanager
def sampling(measure, pause):
    samples, done = [], threading.Event()

    def sample():
        while not done.wait(pause):
            samples.append(measure())

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(sample)
        try:
            yield samples
        finally:
            done.set()
    running.result()


def export_memory(service, small, tasks):
    header("Export of 500,000 rows", "Task", "Seconds", "Peak memory above idle", "After it")
    for body in small:
        service.select(body)
    for mode, task in [*product(MODES[:1], TASKS), *product(MODES[1:4], ["trec"])]:
        idle, started = service.megabytes(), time.perf_counter()
        with sampling(service.megabytes, 0.02) as samples:
            name = service.export({"examples": tasks[TASKS.index(task)][:200], "size": 500_000, "mode": mode})
            while not (job := service.job(name))["finished"]:
                time.sleep(0.1)
        assert job["summary"]["rows"] == 500_000
        seconds = time.perf_counter() - started
        row(mode, task, f"{seconds:.0f}", f"{max(samples) - idle:.0f} MB", f"{service.megabytes() - idle:+.0f} MB")


def latency(service, bank, small, large):
    """The ways of asking take turns, so that a drift of the machine touches all alike."""
    blends = [body for body in small if body["mode"] == "blend"]
    with Client(service.url) as client:
        ways = {"Library": lambda body: bank.select(**body).table, "HTTP, JSON": service.select}
        ways["Client"] = lambda body: client.select(**body).table
        seconds = {name: [] for name in ways}
        for body, (name, ask) in product(blends * 15, ways.items()):
            seconds[name].append(timed(lambda: ask(body))[0])  # noqa: B023
    header("20 examples, 100 rows", "Median", "95th percentile", "Ratio")
    for name, times in seconds.items():
        row(name, *_spread(times), f"{median(times) / median(seconds['Library']):.2f}× the library")
    busy, health, end = [], [], time.monotonic() + 40
    with service.exporting(large):
        for body in cycle(blends):
            busy.append(timed(lambda: service.select(body))[0])  # noqa: B023
            health.append(timed(lambda: service.http.get("/healthz"))[0])
            time.sleep(0.1)  # so that the export passes through all its stages
            if time.monotonic() > end:
                break
    row("HTTP, beside an export", *_spread(busy), f"{median(busy) / median(seconds['HTTP, JSON']):.2f}× idle")
    row("/healthz, beside an export", *_spread(health), "")


def load(service, bank, small, large):
    selections = [bank.select(**body) for body in small]
    wanted = [(one.table.to_pylist(), one.summary.model_dump()) for one in selections]
    end = time.monotonic() + LOAD_SECONDS

    def ask(number):
        outcomes = Counter()
        while time.monotonic() < end:
            number = (number + 1) % len(small)
            answer = service.http.post("/v1/select", content=json.dumps(small[number]))
            found = answer.json()
            equal = answer.is_success and (found["rows"], found["summary"]) == wanted[number]
            outcomes[f"{answer.status_code}, {'equal to' if equal else 'not'} the library's"] += 1
        return outcomes

    with (
        service.exporting(large),
        sampling(lambda: service.megabytes(exports=False), 1) as memory,
        sampling(lambda: timed(lambda: service.http.get("/healthz"))[0], 0.2) as health,
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        outcomes = sum(pool.map(ask, range(CLIENTS)), Counter())
    print(f"\n{CLIENTS} clients for {LOAD_SECONDS} s beside an export: {dict(outcomes)}")
    print("The service's memory, by quarter:", ", ".join(f"{part.mean():.0f} MB" for part in np.array_split(memory, 4)))
    print("/healthz, median and 95th percentile:", ", ".join(_spread(health)), flush=True)


def schema(service):
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{service.url}/openapi.json"]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*command, "--checks", CHECKS, "--seed", "0", "--max-examples", "100"], cwd=folder, check=True)


def _spread(seconds):
    return [f"{1000 * value:.0f} ms" for value in np.percentile(seconds, [50, 95])]


def main():
    parts = {"memory": "only the exports' memory", "latency": "only small requests", "load": "only the 32 clients"}
    bench = Workbench(__doc__, **parts, schema="only Schemathesis")
    chosen = [name for name in [*parts, "schema"] if getattr(bench.args, name)] or [*parts, "schema"]
    bank, tasks = Bank.open(bench.bank(1)), [bench.task(task) for task in TASKS]
    small = [{"examples": task[:20], "size": 100, "mode": mode} for task, mode in product(tasks, MODES)]
    large = {"examples": tasks[0][:200], "size": 500_000}
    with serving(bench.bank(1)) as service:
        if "memory" in chosen:
            export_memory(service, small, tasks)
        if "latency" in chosen:
            latency(service, bank, small, large)
        if "load" in chosen:
            load(service, bank, small, large)
        if "schema" in chosen:
            schema(service)


if __name__ == "__main__":
    main()
