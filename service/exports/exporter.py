"""Running export jobs, one at a time and in order, within the limits on their number and their disk."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from sentsift.clients.addresses import KEY_VARIABLE
from sentsift.clients.wire import Export, Problem, Progress
from sentsift.errors import InputError
from sentsift.selection.request import Request
from sentsift.service.exports import worker
from sentsift.service.exports.jobs import REQUEST, ROWS, Jobs
from sentsift.service.exports.worker import Order, Report
from sentsift.service.failures import log, problem_of, whereabouts
from sentsift.service.models import Models
from sentsift.service.options import Limits
from sentsift.service.problems import RefusedError

ATTEMPTS = 3
"""A job that was under way at this many crashes of the service may be their cause."""
LEAST_ROW_BYTES = 20
"""What a row takes in the manifest alone."""
SWEEP_SECONDS = 10


class Exporter:
    def __init__(self, jobs: Jobs, bank: Path, models: Models, limits: Limits, scheduler: str | None) -> None:
        self._jobs, self._bank, self._models, self._limits = jobs, bank, models, limits
        self._scheduler = scheduler
        self._cap = round(limits.max_export_gb * 1e9)
        self._stopping, self._woken = threading.Event(), threading.Event()
        # These three are of the running job, and change under the store's lock.
        self._running: str | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._progress: Progress | None = None

    @contextmanager
    def working(self) -> Iterator[None]:
        sweep = min(SWEEP_SECONDS, 3600 * self._limits.export_hours / 4)
        tasks = [(self._run_next, 0), (self._jobs.expire, sweep)]
        threads = [threading.Thread(target=self._repeat, args=task, daemon=True) for task in tasks]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            with self._jobs.lock:
                self._stopping.set()
                self._woken.set()
                if job := self._running:
                    self._halt(job)
                    self._jobs.put_back(job)
            for thread in threads:
                thread.join()

    def known(self, request: Request, key: str | None) -> Export | None:
        """The job that this request has already started."""
        if not (found := self._jobs.under(key, _stored(request))):
            return None
        if not found[1]:
            raise RefusedError(409, "That Idempotency-Key started an export of another request. Send a new key.")
        return self._with_progress(found[0])

    def submit(self, request: Request, key: str | None, rows: int) -> Export:
        stored = _stored(request)
        with self._jobs.lock:
            if job := self.known(request, key):
                return job
            self.check_room(2 * len(stored) + LEAST_ROW_BYTES * rows)
            job = self._jobs.add(stored, key, mode=request.mode, size=request.size)
        self._woken.set()
        log.info("export=%s queued", job.id)
        return job

    def check_room(self, needed: int) -> None:
        counts, cap = self._jobs.counts(), f"{self._limits.max_export_gb:g} GB"
        if needed > self._cap:
            raise RefusedError(422, f"That export would not fit in {cap}. Ask for fewer rows.", "max_export_gb")
        if (waiting := counts["queued"] + counts["running"]) >= self._limits.max_export_queue:
            message = f"The queue of exports is full, with {waiting}. Try again when one has ended, or cancel one."
            raise RefusedError.busy(message, "max_export_queue", 10)
        if self._jobs.disk() + needed > self._cap:
            oldest = self._jobs.next_to_expire()
            wait = (oldest.expires - datetime.now(UTC)).total_seconds() if oldest and oldest.expires else 10
            message = f"Exports have used up their {cap}. Delete one, or wait until one expires."
            raise RefusedError.busy(message, "max_export_gb", wait)

    def get(self, name: str) -> Export:
        if not (job := self._jobs.get(name)):
            raise RefusedError.missing(
                "There is no such export. It may have expired: GET /v1/exports lists the others."
            )
        return self._with_progress(job)

    def newest(self, limit: int, offset: int) -> list[Export]:
        return list(map(self._with_progress, self._jobs.newest(limit, offset)))

    def cancel(self, name: str) -> Export:
        """A job that has ended stays as it is."""
        with self._jobs.lock:
            if not (job := self.get(name)).finished:
                self._halt(name)
                self._jobs.end(job, "cancelled")
                log.info("export=%s cancelled", name)
            return self.get(name)

    def delete(self, name: str) -> None:
        with self._jobs.lock:
            self._halt(self.get(name).id)
            self._jobs.delete(name)

    def _with_progress(self, job: Export) -> Export:
        return job.model_copy(update={"progress": self._progress}) if job.state == "running" else job

    def _halt(self, name: str) -> None:
        if self._running == name and self._process:
            self._running = None
            self._process.kill()
            self._process.wait()

    def _repeat(self, task: Callable[[], None], pause: float) -> None:
        while not self._stopping.wait(pause):
            try:
                task()
            except Exception as error:  # such as a full disk, which may pass
                log.error("exports failed: %s", whereabouts(error))
                self._stopping.wait(1)

    def _run_next(self) -> None:
        self._woken.clear()
        with self._jobs.lock:
            if self._stopping.is_set():
                return
            job = self._jobs.waiting()
            process = job and self._start(job)
        if not job:
            self._woken.wait()
        elif process:
            with process:
                report = self._follow(job, process)
                process.kill()
            with self._jobs.lock:
                if self._running == job.id:
                    self._running = None
                    self._end(job, report)

    def _start(self, job: Export) -> subprocess.Popen[bytes] | None:
        folder = self._jobs.folder(job.id)
        try:
            if self._jobs.start(job.id) >= ATTEMPTS:
                self._end(job, _failure(f"The export broke off {ATTEMPTS} times. Start it again with fewer rows."))
                return None
            asked, models = json.loads((folder / REQUEST).read_bytes()), self._models
            teacher, reranker = models.teachers.spec(asked["teacher"]), models.rerankers.spec(asked.get("rerank"))
            order = Order(
                teacher=teacher, reranker=reranker, device=models.device, scheduler=self._scheduler
            ).model_dump_json()
            del asked
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", worker.__name__, self._bank, folder / REQUEST, folder / ROWS, order],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=worker.ENVIRONMENT | {name: value for name, value in os.environ.items() if name != KEY_VARIABLE},
            )
        except InputError as error:  # its model is no longer listed
            self._end(job, Report(error=problem_of(error)))
            return None
        except (OSError, ValueError) as error:
            self._end(job, _failure("The export could not be started. Start it again.", whereabouts(error)))
            return None
        with suppress(AttributeError, OSError):  # not on Windows
            os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + worker.NICENESS)
        self._running, self._process, self._progress = job.id, process, None
        log.info("export=%s running", job.id)
        return process

    def _follow(self, job: Export, process: subprocess.Popen[bytes]) -> Report:
        assert process.stdout
        for line in process.stdout:
            if not line.endswith(b"\n"):
                break
            report = Report.model_validate_json(line)
            if self._jobs.disk() + self._jobs.written(job.id) > self._cap:
                cap = f"{self._limits.max_export_gb:g} GB"
                message = f"The export does not fit in what is left of {cap}. Delete another, or ask for fewer rows."
                return Report(error=Problem(type="InputError", message=message, limit="max_export_gb"))
            if not report.progress:
                return report
            self._progress = report.progress
        return _failure("The export's process was killed, most likely for lack of memory. Ask for fewer rows.")

    def _end(self, job: Export, report: Report) -> None:
        if report.selected:
            rows = self._jobs.folder(job.id) / ROWS
            self._jobs.end(job, "done", **dict(report.selected), bytes=rows.stat().st_size, checksum=report.checksum)
            log.info("export=%s done: %d rows", job.id, report.selected.summary.rows)
        else:
            self._jobs.end(job, "failed", error=report.error)
            log.warning("export=%s failed: %s", job.id, report.trace or (report.error and report.error.type))


def _stored(request: Request) -> bytes:
    return request.model_dump_json().encode()


def _failure(message: str, trace: str | None = None) -> Report:
    return Report(error=Problem(type="ServiceError", message=message), trace=trace or message)
