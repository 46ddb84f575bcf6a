"""Reading the files of a finished export."""

import os
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from sentsift.clients.wire import Export
from sentsift.selection.record import manifest_beside
from sentsift.service.errors import NotFoundError, RefusedError
from sentsift.service.exports.job_store import JobStore
from sentsift.service.row_stream import RowStream


class ExportGoneError(NotFoundError):
    def __init__(self) -> None:
        super().__init__("The export's file is gone or cut short. Start the export again.")


def rows_file(jobs: JobStore, job: Export) -> Path:
    """Give the path of a job's Parquet file, having checked that the job is done and the file has its full size."""
    if job.state != "done":
        remedy = "Start another" if job.finished else "Wait until its state is done"
        raise RefusedError(409, f"The export has no rows to give: its state is {job.state}. {remedy}.")
    path = jobs.rows_path(job.id)
    try:
        size = path.stat().st_size
    except FileNotFoundError:
        raise ExportGoneError from None
    if size != job.bytes:
        raise ExportGoneError
    return path


def manifest_file(jobs: JobStore, job: Export) -> Path:
    """Give the path of a job's manifest, after the same checks as for its rows."""
    return manifest_beside(rows_file(jobs, job))


def read_part(jobs: JobStore, job: Export, offset: int, limit: int) -> RowStream:
    """Give up to `limit` rows, starting with row number `offset`."""
    try:
        # It is closed when the rows have been read or dropped, and can be read even if the export is deleted first.
        parquet = pq.ParquetFile(pa.OSFile(os.fsencode(rows_file(jobs, job))))
    except FileNotFoundError:
        raise ExportGoneError from None
    total = parquet.metadata.num_rows
    end = min(offset + limit, total)
    other_fields = {"total": total, "next_offset": end if end < total else None}
    return RowStream(parquet.schema_arrow, _tables(parquet, offset, end), max(0, end - offset), other_fields)


def _tables(parquet: pq.ParquetFile, start: int, stop: int) -> Iterator[pa.Table]:
    """Read only the row groups that hold the wanted rows, and one at a time."""
    group_start = 0
    for group in range(parquet.num_row_groups):
        group_stop = group_start + parquet.metadata.row_group(group).num_rows
        if group_start < stop and start < group_stop:
            yield parquet.read_row_group(group)[max(0, start - group_start) : stop - group_start]
        group_start = group_stop
