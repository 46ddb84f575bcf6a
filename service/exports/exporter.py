"""What a caller can do with export jobs, within the limits on their number and their disk."""

from datetime import UTC, datetime

from sentsift.clients.wire import Export
from sentsift.selection.request import Request
from sentsift.service.errors import BusyError, NotFoundError, OverLimitError, RefusedError
from sentsift.service.exports.job_store import JobStore
from sentsift.service.exports.runner import JobRunner
from sentsift.service.log import log
from sentsift.service.options import Limits

LEAST_ROW_BYTES = 20
"""What a row takes in the manifest alone."""
RETRY_SECONDS = 10
"""How long a refused caller is told to wait, when it is not known when there will be room."""


class Exporter:
    """Starts, lists, cancels and deletes jobs. Threads may share it."""

    def __init__(self, jobs: JobStore, runner: JobRunner, limits: Limits) -> None:
        self._jobs = jobs
        self._runner = runner
        self._limits = limits

    def find_repeat(self, request: Request, idempotency_key: str | None) -> Export | None:
        """Find the job that this request has already started under this key. Another request's key is refused."""
        if idempotency_key is None:
            return None
        request_json = request.model_dump_json().encode()
        with self._jobs.lock:
            job = self._jobs.with_key(idempotency_key)
            if job is None:
                return None
            if not self._jobs.has_request(job.id, request_json):
                raise RefusedError(409, "That Idempotency-Key started an export of another request. Send a new key.")
        return self._with_progress(job)

    def submit(self, request: Request, idempotency_key: str | None, expected_rows: int) -> Export:
        """Queue a job, unless a repeat of this request has just done so."""
        request_json = request.model_dump_json().encode()
        with self._jobs.lock:
            earlier_job = self.find_repeat(request, idempotency_key)
            if earlier_job:
                return earlier_job
            # The request is on the disk twice: in its own file, and in the manifest.
            self.check_room(needed_bytes=2 * len(request_json) + LEAST_ROW_BYTES * expected_rows)
            job = self._jobs.add(request, request_json, idempotency_key)
        self._runner.wake()
        log.info("export=%s queued", job.id)
        return job

    def check_room(self, needed_bytes: int) -> None:
        """Refuse one more job if the queue is full, or if the disk for exports has not this much left."""
        allowance = f"{self._limits.max_export_gb:g} GB"
        if needed_bytes > self._limits.max_export_bytes:
            raise OverLimitError(f"That export would not fit in {allowance}. Ask for fewer rows.", "max_export_gb")

        counts = self._jobs.count_by_state()
        unfinished = counts["queued"] + counts["running"]
        if unfinished >= self._limits.max_export_queue:
            message = f"The queue of exports is full, with {unfinished}. Try again when one has ended, or cancel one."
            raise BusyError(message, "max_export_queue", RETRY_SECONDS)

        if self._jobs.recorded_bytes() + needed_bytes > self._limits.max_export_bytes:
            message = f"Exports have used up their {allowance}. Delete one, or wait until one expires."
            raise BusyError(message, "max_export_gb", self._seconds_to_next_expiry())

    def get(self, job_id: str) -> Export:
        job = self._jobs.get(job_id)
        if job is None:
            raise NotFoundError("There is no such export. It may have expired: GET /v1/exports lists the others.")
        return self._with_progress(job)

    def newest(self, limit: int, offset: int) -> list[Export]:
        return [self._with_progress(job) for job in self._jobs.newest(limit, offset)]

    def cancel(self, job_id: str) -> Export:
        """Stop a job and drop its files. A job that has ended stays as it is."""
        with self._jobs.lock:
            job = self.get(job_id)
            if not job.finished:
                self._runner.kill(job.id)
                self._jobs.mark_cancelled(job)
                log.info("export=%s cancelled", job.id)
            return self.get(job_id)

    def delete(self, job_id: str) -> None:
        with self._jobs.lock:
            job = self.get(job_id)
            self._runner.kill(job.id)
            self._jobs.delete(job.id)

    def _with_progress(self, job: Export) -> Export:
        if job.state != "running":
            return job
        return job.model_copy(update={"progress": self._runner.progress_of(job.id)})

    def _seconds_to_next_expiry(self) -> float:
        oldest = self._jobs.oldest_done()
        if oldest is None or oldest.expires is None:
            return RETRY_SECONDS
        return (oldest.expires - datetime.now(UTC)).total_seconds()
