"""A service's export jobs: starting one once, waiting for it, and downloading it whole."""

import os
import secrets
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from sentsift.clients.connection import Connection, MissingError, error_of
from sentsift.clients.wire import JSON, Export, Progress
from sentsift.corpus.io.write import write_rows
from sentsift.errors import InputError, SentsiftError, ServiceError
from sentsift.files import checksum, write_whole
from sentsift.indexer.storage.summaries import BankInfo
from sentsift.progress import progress
from sentsift.selection.record import Record
from sentsift.selection.request import Request

POLL_SECONDS = 0.02, 0.5


class _SpoiltError(ServiceError):
    pass


def body_of(request: Request) -> bytes:
    """Only what was given, so that an older service understands it."""
    return request.model_dump_json(exclude_unset=True).encode()


def route(export_id: str) -> str:
    if not isinstance(export_id, str) or not export_id.isalnum():
        raise InputError(f"{export_id!r} is not the id of an export. Client.exports() lists them.")
    return f"/v1/exports/{quote(export_id)}"


def export(connection: Connection, request: Request, out: Path, resumable: bool = True) -> Export:
    """Until the file is whole, a hidden note beside it holds the job's key, so that the same call takes the job up.

    A job that nobody will take up is deleted, however the call ends.
    """
    body = body_of(request)
    note = _beside(out, ".export", connection.url.encode() + body)
    resumed = note.exists()
    if not resumed:
        write_whole(note, secrets.token_hex(16).encode())
    headers = {"Content-Type": JSON, "Idempotency-Key": note.read_text()}
    try:
        job = connection.read(Export, "POST", "/v1/exports", content=body, headers=headers)
    except InputError:
        note.unlink()
        raise
    try:
        job = finished(connection, job.id)
        stale = resumed and not _is_of_this_bank(connection, job)
        if job.state == "done" and not stale:
            download(connection, job, out)
        note.unlink()
    except (MissingError, _SpoiltError):
        note.unlink()
        raise
    finally:
        if not (resumable and note.exists()):
            with suppress(SentsiftError):  # it expires anyway
                delete(connection, job.id)
    return export(connection, request, out) if stale else checked(job)


def finished(connection: Connection, export_id: str) -> Export:
    """Wait, with a bar for each stage."""
    shown, wait = Progress(stage="", done=0, total=None), POLL_SECONDS[0]
    with ExitStack() as bar:
        while not (job := connection.read(Export, "GET", route(export_id))).finished:
            now = job.progress or Progress(stage="Queued" if job.state == "queued" else "Starting", done=0, total=None)
            if (now.stage, now.total) != (shown.stage, shown.total) or now.done < shown.done:
                bar.close()
                advance = bar.enter_context(progress(now.stage, now.total, ""))
                shown = now.model_copy(update={"done": 0})
            advance(now.done - shown.done)
            shown, wait = now, min(1.5 * wait, POLL_SECONDS[1])
            time.sleep(wait)
    return job


def checked(job: Export) -> Export:
    if job.error:
        raise error_of(job.error)
    if job.state != "done":
        raise ServiceError(f"The export {job.id} was {job.state}. Start it again.")
    return job


def download(connection: Connection, job: Export, out: Path) -> None:
    """Fetch the rows and their manifest. `out` changes only once both have come whole."""
    part = _beside(out, ".part")
    for _ in range(1 + part.exists()):  # what was there may be of another job
        _fetch_rest(connection, job, part)
        if checksum(part) == job.checksum:
            break
        part.unlink()
    else:
        raise _SpoiltError(f"The export {job.id} does not match its checksum. Start it again.")
    record = connection.read(Record, "GET", f"{route(job.id)}/manifest")
    record.bank.path = connection.url
    if out.suffix.lower() == ".parquet":
        part.replace(out)
    else:
        with pq.ParquetFile(part) as file:
            write_rows(out, file.schema_arrow, (pa.table(batch) for batch in file.iter_batches()))
        part.unlink()
    record.write(out)


def delete(connection: Connection, export_id: str) -> None:
    """One that is not there counts as deleted, since an earlier try may have been."""
    with suppress(MissingError):
        connection.call("DELETE", route(export_id))


def _fetch_rest(connection: Connection, job: Export, part: Path) -> None:
    """A failure counts against the retries only if the download got no further than before."""
    size, attempts = job.bytes or 0, connection.attempts()
    with part.open("ab") as file, progress("Downloading", size, "B") as advance:
        advance(furthest := file.tell())
        while file.tell() < size:
            headers = {"Range": f"bytes={file.tell()}-", "Accept-Encoding": "identity"}
            with attempts.next(), connection.stream("GET", f"{route(job.id)}/download", headers=headers) as response:
                if response.status_code != 206:  # a proxy may ignore the range
                    file.truncate(file.seek(0))
                for chunk in response.iter_bytes():
                    file.write(chunk)
                    if file.tell() > furthest:
                        advance(file.tell() - furthest)
                        furthest, attempts.failures = file.tell(), 0
                break
        file.flush()
        os.fsync(file.fileno())


def _is_of_this_bank(connection: Connection, job: Export) -> bool:
    """Rows may have been added or removed since an earlier call started it."""
    return not job.bank or job.bank.generation == connection.read(BankInfo, "GET", "/v1/bank").generation


def _beside(out: Path, suffix: str, identity: bytes = b"") -> Path:
    out.parent.mkdir(parents=True, exist_ok=True)
    return out.with_name(f".{xxhash.xxh3_64_hexdigest(os.fsencode(out.name) + identity)}{suffix}")
