"""Downloading the rows of a finished job, going on from wherever the connection broke."""

import os
from http import HTTPStatus
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from sentsift.clients.connection import Connection
from sentsift.clients.jobs import job_route
from sentsift.clients.wire import Export
from sentsift.errors import ServiceError
from sentsift.files import checksum
from sentsift.progress import progress
from sentsift.selection.export import write_table
from sentsift.selection.record import Record

RECORDS_AT_ONCE = 1000


class ChecksumError(ServiceError):
    """A job's rows came whole, but are not what the service says that it wrote."""


def download_job(connection: Connection, job: Export, out: Path) -> None:
    """Fetch a job's rows and their manifest. `out` changes only once both have come whole."""
    download = hidden_file_beside(out, ".part")
    _fetch_checked(connection, job, download)
    record = connection.read(Record, "GET", f"{job_route(job.id)}/manifest")
    record.bank.path = connection.url
    records = record.request.records
    if out.suffix.lower() == ".parquet" and not records:
        download.replace(out)
    else:
        with pq.ParquetFile(download) as parquet:
            batches = map(pa.table, parquet.iter_batches(RECORDS_AT_ONCE) if records else parquet.iter_batches())
            write_table(out, parquet.schema_arrow, batches, as_records=records)
        download.unlink()
    record.write(out)


def hidden_file_beside(out: Path, suffix: str, identity: bytes = b"") -> Path:
    """Return a path that is the same for the same `out` and `identity`, and make the folder that it is in."""
    out.parent.mkdir(parents=True, exist_ok=True)
    digest = xxhash.xxh3_64_hexdigest(os.fsencode(out.name) + identity)
    return out.with_name(f".{digest}{suffix}")


def _fetch_checked(connection: Connection, job: Export, download: Path) -> None:
    # What an earlier call left may be of another job. If so the checksum fails, and a second try starts from nothing.
    tries = 2 if download.exists() else 1
    for _ in range(tries):
        _fetch_rest(connection, job, download)
        if checksum(download) == job.checksum:
            return
        download.unlink()
    raise ChecksumError(f"The export {job.id} does not match its checksum. Start it again.")


def _fetch_rest(connection: Connection, job: Export, download: Path) -> None:
    """Append the bytes that the file lacks. A failure counts against the retries only if it got no further."""
    size = job.bytes or 0
    route = f"{job_route(job.id)}/download"
    retries = connection.retries()
    with download.open("ab") as file, progress("Downloading", size, "B") as advance:
        furthest = file.tell()
        advance(furthest)
        while file.tell() < size:
            headers = {"Range": f"bytes={file.tell()}-", "Accept-Encoding": "identity"}
            with retries.attempt(), connection.stream("GET", route, headers=headers) as response:
                if response.status_code != HTTPStatus.PARTIAL_CONTENT:  # a proxy may ignore the range, and send it all
                    file.seek(0)
                    file.truncate()
                for chunk in response.iter_bytes():
                    file.write(chunk)
                    if file.tell() > furthest:
                        advance(file.tell() - furthest)
                        furthest = file.tell()
                        retries.reset()
                break  # the answer came to its end, and the checksum will judge it
        file.flush()
        os.fsync(file.fileno())
