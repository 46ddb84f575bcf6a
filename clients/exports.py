"""An export from start to end: one job on the service, however often the call is broken off and made again."""

import secrets
from contextlib import suppress
from pathlib import Path

from sentsift.clients.connection import Connection, body_of
from sentsift.clients.downloads import ChecksumError, download_job, hidden_file_beside
from sentsift.clients.failures import MissingError
from sentsift.clients.jobs import check_done, delete_job, wait_for_job
from sentsift.clients.wire import JSON, Export
from sentsift.errors import InputError, SentsiftError
from sentsift.files import write_whole
from sentsift.indexer.storage.summaries import BankInfo
from sentsift.selection.request import Request

KEY_BYTES = 16


def run_export(connection: Connection, request: Request, out: Path, resumable: bool = True) -> Export:
    """Start a job, wait for it, write its rows to `out`, and delete it.

    Until `out` is whole, a hidden file beside it holds the job's idempotency key. If the call is broken off, the same
    call finds that key and so takes up the same job. A job that nobody will take up is deleted however the call ends:
    one whose key is gone, or any that is not `resumable`.
    """
    body = body_of(request)
    key_file = hidden_file_beside(out, ".export", identity=connection.url.encode() + body)
    resumed = key_file.exists()
    if not resumed:
        write_whole(key_file, secrets.token_hex(KEY_BYTES).encode())

    job = _start(connection, body, key_file)
    try:
        job = wait_for_job(connection, job.id)
        stale = resumed and _bank_has_changed(connection, job)
        if job.state == "done" and not stale:
            download_job(connection, job, out)
        key_file.unlink()
    except (MissingError, ChecksumError):
        key_file.unlink()  # taking this job up again would fail again
        raise
    finally:
        will_be_taken_up = resumable and key_file.exists()
        if not will_be_taken_up:
            with suppress(SentsiftError):  # it expires anyway
                delete_job(connection, job.id)

    if stale:
        return run_export(connection, request, out)
    check_done(job)
    return job


def _start(connection: Connection, body: bytes, key_file: Path) -> Export:
    """Start a job. If the key has started one already, the service returns that one."""
    headers = {"Content-Type": JSON, "Idempotency-Key": key_file.read_text()}
    try:
        return connection.read(Export, "POST", "/v1/exports", content=body, headers=headers)
    except InputError:
        key_file.unlink()  # the request was refused, so there is no job to take up
        raise


def _bank_has_changed(connection: Connection, job: Export) -> bool:
    """Say whether rows have been added or removed since the job read the bank."""
    if job.bank is None:
        return False
    return job.bank.generation != connection.read(BankInfo, "GET", "/v1/bank").generation
