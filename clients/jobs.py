"""One export job on a service: its route, waiting for it, and deleting it."""

import time
from contextlib import ExitStack, suppress
from urllib.parse import quote

from sentsift.clients.connection import Connection
from sentsift.clients.failures import MissingError, error_of
from sentsift.clients.wire import Export, Progress
from sentsift.errors import InputError, ServiceError
from sentsift.progress import progress

# A short job is noticed soon, and a long one is not asked about too often.
FIRST_POLL_SECONDS = 0.02
LONGEST_POLL_SECONDS = 0.5
POLL_GROWTH = 1.5


def job_route(job_id: str) -> str:
    """Return the path of a job. An id that could lead to any other path is refused."""
    if not isinstance(job_id, str) or not job_id.isalnum():
        raise InputError(f"{job_id!r} is not the id of an export. Client.exports() lists them.")
    return f"/v1/exports/{quote(job_id)}"


def wait_for_job(connection: Connection, job_id: str) -> Export:
    """Wait until a job is done, has failed or is cancelled, showing a bar for each of its stages."""
    shown: Progress | None = None
    pause = FIRST_POLL_SECONDS
    with ExitStack() as bar:
        while True:
            job = connection.read(Export, "GET", job_route(job_id))
            if job.finished:
                return job
            current = _progress_of(job)
            if shown is None or _is_new_stage(current, shown):
                bar.close()
                advance = bar.enter_context(progress(current.stage, current.total, ""))
                advance(current.done)
            else:
                advance(current.done - shown.done)
            shown = current
            pause = min(POLL_GROWTH * pause, LONGEST_POLL_SECONDS)
            time.sleep(pause)


def check_done(job: Export) -> None:
    """Raise the error of a finished job that failed or was cancelled."""
    if job.error:
        raise error_of(job.error)
    if job.state != "done":
        raise ServiceError(f"The export {job.id} was {job.state}. Start it again.")


def delete_job(connection: Connection, job_id: str) -> None:
    """Delete a job. One that is not there counts as deleted, since an earlier attempt may have got through."""
    with suppress(MissingError):
        connection.call("DELETE", job_route(job_id))


def _progress_of(job: Export) -> Progress:
    if job.progress:
        return job.progress
    return Progress(stage="Queued" if job.state == "queued" else "Starting", done=0, total=None)


def _is_new_stage(current: Progress, shown: Progress) -> bool:
    """A stage may come again under the same name and total, and then its count starts afresh."""
    return current.stage != shown.stage or current.total != shown.total or current.done < shown.done
