"""Running the queued exports, one at a time and in order, each in a worker process."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from sentsift.clients.addresses import KEY_VARIABLE
from sentsift.clients.wire import Export, Problem, Progress
from sentsift.errors import InputError
from sentsift.service.errors import problem_of
from sentsift.service.exports import worker
from sentsift.service.exports.job_store import JobStore
from sentsift.service.exports.messages import WorkerMessage, WorkerSettings
from sentsift.service.log import log, where_raised
from sentsift.service.offered_models import OfferedModels
from sentsift.service.options import MEBIBYTE, Limits

MAX_BROKEN_ATTEMPTS = 3
"""A job that was under way at this many crashes of the service may be their cause, so it is not tried again."""
EXPIRY_CHECK_SECONDS = 10
SECONDS_AFTER_FAILURE = 1
WORKER_NICENESS = 10
"""How far the worker's priority is below the service's."""
WORKER_ENVIRONMENT = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "MALLOC_MMAP_THRESHOLD_": str(2 * MEBIBYTE),
    "MALLOC_TRIM_THRESHOLD_": str(8 * MEBIBYTE),
}
"""With these, large arrays go back to the system as soon as they are freed."""


@dataclass
class _Attempt:
    """A job whose worker has been started."""

    job: Export
    process: subprocess.Popen[bytes]
    progress: Progress | None = None


class _RequestedModels(BaseModel):
    """All that the runner needs of a stored request, whose examples may be many."""

    teacher: str | None = None
    rerank: str | None = None
    tokenizer: str | None = None


class JobRunner:
    """Runs jobs on one thread, and deletes expired ones on another, for as long as `running` is entered."""

    def __init__(
        self, jobs: JobStore, bank_folder: Path, models: OfferedModels, limits: Limits, scheduler: str | None
    ) -> None:
        self._jobs = jobs
        self._bank_folder = bank_folder
        self._models = models
        self._limits = limits
        self._scheduler = scheduler
        self._stopping = threading.Event()
        self._woken = threading.Event()
        self._attempt: _Attempt | None = None  # changed only under the job store's lock

    @contextmanager
    def running(self) -> Iterator[None]:
        """Start both threads. At the end, a job that is under way goes back into the queue."""
        keep_seconds = 3600 * self._limits.export_hours
        expiry_pause = min(EXPIRY_CHECK_SECONDS, keep_seconds / 4)
        threads = [
            self._start_repeating(self._run_next),
            self._start_repeating(self._jobs.delete_expired, expiry_pause),
        ]
        try:
            yield
        finally:
            with self._jobs.lock:
                self._stopping.set()
                self._woken.set()
                if self._attempt:
                    job_id = self._attempt.job.id
                    self.kill(job_id)
                    self._jobs.put_back(job_id)
            for thread in threads:
                thread.join()

    def wake(self) -> None:
        """Tell the runner that a job has been queued."""
        self._woken.set()

    def progress_of(self, job_id: str) -> Progress | None:
        attempt = self._attempt
        return attempt.progress if attempt and attempt.job.id == job_id else None

    def kill(self, job_id: str) -> None:
        """End this job's worker, if it has one. The caller holds the job store's lock, and records the job's fate."""
        attempt = self._attempt
        if attempt and attempt.job.id == job_id:
            self._attempt = None
            attempt.process.kill()
            attempt.process.wait()

    def _start_repeating(self, task: Callable[[], None], pause_seconds: float = 0) -> threading.Thread:
        def repeat() -> None:
            while not self._stopping.wait(pause_seconds):
                try:
                    task()
                except Exception as error:  # such as a full disk, which may pass
                    log.error("exports failed: %s", where_raised(error))
                    self._stopping.wait(SECONDS_AFTER_FAILURE)

        thread = threading.Thread(target=repeat, daemon=True)
        thread.start()
        return thread

    def _run_next(self) -> None:
        """Run the oldest queued job to its end, or wait until there is one."""
        self._woken.clear()
        with self._jobs.lock:
            if self._stopping.is_set():
                return
            job = self._jobs.oldest_unfinished()
            attempt = self._begin(job) if job else None
            self._attempt = attempt
        if job is None:
            self._woken.wait()
        elif attempt:
            self._see_through(attempt)

    def _begin(self, job: Export) -> _Attempt | None:
        """Start a job's worker, or else mark the job as failed."""
        try:
            broken_attempts = self._jobs.mark_running(job.id)
            if broken_attempts >= MAX_BROKEN_ATTEMPTS:
                message = f"The export broke off {MAX_BROKEN_ATTEMPTS} times. Start it again with fewer rows."
                self._record_outcome(job, _failure(message))
                return None
            process = self._start_worker(job)
        except InputError as error:  # the service was started again, and no longer offers the job's model
            self._record_outcome(job, WorkerMessage(error=problem_of(error)))
            return None
        except (OSError, ValueError) as error:
            self._record_outcome(job, _failure("The export could not be started. Start it again.", where_raised(error)))
            return None
        log.info("export=%s running", job.id)
        return _Attempt(job, process)

    def _start_worker(self, job: Export) -> subprocess.Popen[bytes]:
        request_path = self._jobs.request_path(job.id)
        requested = _RequestedModels.model_validate_json(request_path.read_bytes())
        settings = WorkerSettings(
            teacher=self._models.teachers.spec_of(requested.teacher),
            reranker=self._models.rerankers.spec_of(requested.rerank),
            tokenizer=self._models.tokenizers.spec_of(requested.tokenizer),
            llm=self._models.llm,
            device=self._models.device,
            scheduler=self._scheduler,
        )
        environment = WORKER_ENVIRONMENT | dict(os.environ)
        environment.pop(KEY_VARIABLE, None)
        # -P keeps the working folder off the import path.
        command = [sys.executable, "-P", "-m", worker.__name__]
        paths = [self._bank_folder, request_path, self._jobs.rows_path(job.id)]
        process = subprocess.Popen(
            [*command, *paths, settings.model_dump_json()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
        )
        with suppress(AttributeError, OSError):  # Windows has no such call
            os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + WORKER_NICENESS)
        return process

    def _see_through(self, attempt: _Attempt) -> None:
        with attempt.process:
            outcome = self._follow(attempt)
            attempt.process.kill()
        with self._jobs.lock:
            if self._attempt is attempt:  # otherwise `kill` was called, and its caller has dealt with the job
                self._attempt = None
                self._record_outcome(attempt.job, outcome)

    def _follow(self, attempt: _Attempt) -> WorkerMessage:
        """Read the worker's messages until it has an outcome, dies, or outgrows the disk that is left."""
        assert attempt.process.stdout
        for line in attempt.process.stdout:
            if not line.endswith(b"\n"):  # it died in the middle of a message
                break
            message = WorkerMessage.model_validate_json(line)
            used_bytes = self._jobs.recorded_bytes() + self._jobs.output_bytes(attempt.job.id)
            if used_bytes > self._limits.max_export_bytes:
                return _out_of_room(self._limits)
            if message.progress is None:
                return message
            attempt.progress = message.progress
        return _failure("The export's process was killed, most likely for lack of memory. Ask for fewer rows.")

    def _record_outcome(self, job: Export, outcome: WorkerMessage) -> None:
        if outcome.selected:
            self._jobs.mark_done(job, outcome.selected, outcome.checksum)
            log.info("export=%s done: %d rows", job.id, outcome.selected.summary.rows)
        else:
            assert outcome.error
            self._jobs.mark_failed(job, outcome.error)
            log.warning("export=%s failed: %s", job.id, outcome.log_detail or outcome.error.type)


def _failure(message: str, log_detail: str | None = None) -> WorkerMessage:
    return WorkerMessage(error=Problem(type="ServiceError", message=message), log_detail=log_detail or message)


def _out_of_room(limits: Limits) -> WorkerMessage:
    allowance = f"{limits.max_export_gb:g} GB"
    message = f"The export does not fit in what is left of {allowance}. Delete another, or ask for fewer rows."
    return WorkerMessage(error=Problem(type="InputError", message=message, limit="max_export_gb"))
