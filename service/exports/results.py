"""Reading the files of a finished export."""

from pathlib import Path

import numpy as np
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
    """Read up to `limit` rows, starting with row number `offset`."""
    try:
        with rows_file(jobs, job).open("rb") as file, pq.ParquetFile(file) as parquet:
            total = parquet.metadata.num_rows
            table = _read_rows(parquet, offset, limit)
    except FileNotFoundError:
        raise ExportGoneError from None
    end = offset + limit
    next_offset = end if end < total else None
    return RowStream(table.schema, [table], len(table), {"total": total, "next_offset": next_offset})


def _read_rows(parquet: pq.ParquetFile, offset: int, limit: int) -> pa.Table:
    """Read only the row groups that hold the wanted rows."""
    sizes = np.array([parquet.metadata.row_group(group).num_rows for group in range(parquet.num_row_groups)], np.int64)
    ends = np.cumsum(sizes)
    starts = ends - sizes
    groups = np.flatnonzero((ends > offset) & (starts < offset + limit)).tolist()
    table = parquet.read_row_groups(groups)
    if not groups:
        return table
    return table.slice(offset - starts[groups[0]], limit)
