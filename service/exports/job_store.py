"""The job store: a SQLite file, and a folder for each export. docs/format.md describes it."""

import json
import re
import secrets
import shutil
import sqlite3
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, get_args

import xxhash

from sentsift.clients.wire import Export, Problem, SelectionMetadata, State
from sentsift.errors import ServiceError
from sentsift.files import write_whole
from sentsift.selection.request import Request

REQUEST_FILE = "request.json"
ROWS_FILE = "rows.parquet"

JOBS_TABLE = """
CREATE TABLE jobs (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    key TEXT UNIQUE,
    digest TEXT NOT NULL,
    state TEXT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    finished REAL,
    disk INTEGER NOT NULL,
    details TEXT NOT NULL
);
"""
_DETAIL_FIELDS = {"mode", "size", "created", "summary", "bank", "bytes", "checksum", "error"}
"""The fields of an `Export` that have no column of their own, and are kept as JSON in `details`."""

_ID_BYTES = 8
_ID_PATTERN = re.compile("[0-9a-f]{16}")


class JobStore:
    """The jobs of one service, as `job_folder.open_job_store` opens them.

    Threads may share it. To make several calls with no other thread's in between, hold `lock`.
    """

    def __init__(self, folder: Path, database: sqlite3.Connection, keep_hours: float) -> None:
        self._folder = folder
        self._database = database
        self._keep_time = timedelta(hours=keep_hours)
        self.lock = threading.RLock()

    def request_path(self, job_id: str) -> Path:
        return self._job_folder(job_id) / REQUEST_FILE

    def rows_path(self, job_id: str) -> Path:
        return self._job_folder(job_id) / ROWS_FILE

    def get(self, job_id: str) -> Export | None:
        return self._find_one("WHERE id = ?", job_id)

    def with_key(self, idempotency_key: str) -> Export | None:
        return self._find_one("WHERE key = ?", idempotency_key)

    def has_request(self, job_id: str, request_json: bytes) -> bool:
        """Tell whether a job was started with exactly this request."""
        return bool(self._execute("SELECT 1 FROM jobs WHERE id = ? AND digest = ?", job_id, _digest(request_json)))

    def newest(self, limit: int, offset: int) -> list[Export]:
        return self._find("ORDER BY number DESC LIMIT ? OFFSET ?", limit, offset)

    def oldest_unfinished(self) -> Export | None:
        return self._find_one("WHERE finished IS NULL ORDER BY number")

    def oldest_done(self) -> Export | None:
        return self._find_one("WHERE state = 'done' ORDER BY finished")

    def count_by_state(self) -> dict[str, int]:
        counts = dict.fromkeys(get_args(State), 0)
        counts.update(self._execute("SELECT state, count(*) FROM jobs GROUP BY state"))
        return counts

    def recorded_bytes(self) -> int:
        """Sum the disk that all jobs take, without what a running job has written so far."""
        [(total,)] = self._execute("SELECT total(disk) FROM jobs")
        return int(total)

    def output_bytes(self, job_id: str) -> int:
        """Measure a job's rows and manifest, whether they are whole or not."""
        total = 0
        for path in self._output_files(job_id):
            with suppress(FileNotFoundError):  # a running job renames its files once they are whole
                total += path.stat().st_size
        return total

    def add(self, request: Request, request_json: bytes, idempotency_key: str | None) -> Export:
        """Store a new job, in the state "queued". `request_json` is the request as it goes into the job's folder."""
        job_id = secrets.token_hex(_ID_BYTES)
        job = Export(id=job_id, state="queued", created=datetime.now(UTC), mode=request.mode, size=request.size)
        folder = self._job_folder(job.id)
        try:
            folder.mkdir(mode=0o700)
            write_whole(self.request_path(job.id), request_json)
            self._execute(
                "INSERT INTO jobs (id, key, digest, state, disk, details) VALUES (?, ?, ?, ?, ?, ?)",
                job.id,
                idempotency_key,
                _digest(request_json),
                job.state,
                len(request_json),
                job.model_dump_json(include=_DETAIL_FIELDS),
            )
        except OSError as error:
            shutil.rmtree(folder, ignore_errors=True)
            raise _unusable(error.strerror) from None
        except ServiceError:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        return job

    def mark_running(self, job_id: str) -> int:
        """Begin an attempt, with no file left of an earlier one. Returns how many earlier attempts broke off."""
        self._delete_output(job_id)
        self._execute("UPDATE jobs SET state = 'running', attempts = attempts + 1 WHERE id = ?", job_id)
        [(attempts,)] = self._execute("SELECT attempts FROM jobs WHERE id = ?", job_id)
        return int(attempts) - 1

    def put_back(self, job_id: str) -> None:
        """Queue a running job again because the service was asked to stop. That does not count as an attempt."""
        self._execute(
            "UPDATE jobs SET state = 'queued', attempts = attempts - 1 WHERE id = ? AND state = 'running'", job_id
        )
        self._delete_output(job_id)

    def mark_done(self, job: Export, selected: SelectionMetadata, checksum: str | None) -> None:
        size = self.rows_path(job.id).stat().st_size
        outcome = {"summary": selected.summary, "bank": selected.bank, "bytes": size, "checksum": checksum}
        self._finish(job.model_copy(update=outcome), "done")

    def mark_failed(self, job: Export, problem: Problem) -> None:
        self._delete_output(job.id)  # first, since a full disk may be the cause, and the record needs room
        self._finish(job.model_copy(update={"error": problem}), "failed")

    def mark_cancelled(self, job: Export) -> None:
        self._delete_output(job.id)
        self._finish(job, "cancelled")

    def delete(self, job_id: str) -> None:
        self._execute("DELETE FROM jobs WHERE id = ?", job_id)
        shutil.rmtree(self._job_folder(job_id), ignore_errors=True)

    def delete_expired(self) -> None:
        with self.lock:
            cutoff = time.time() - self._keep_time.total_seconds()
            for (job_id,) in self._execute("SELECT id FROM jobs WHERE finished <= ?", cutoff):
                self.delete(job_id)

    def recover(self) -> None:
        """Put right what a killed service may have left: running jobs, requests of ended ones, and stray folders."""
        self._execute("UPDATE jobs SET state = 'queued' WHERE state = 'running'")
        finished_at = dict(self._execute("SELECT id, finished FROM jobs"))
        for path in self._folder.iterdir():
            if finished_at.get(path.name):
                self.request_path(path.name).unlink(missing_ok=True)
            elif path.name not in finished_at and _ID_PATTERN.fullmatch(path.name):
                shutil.rmtree(path, ignore_errors=True)

    def _finish(self, job: Export, state: State) -> None:
        self._execute(
            "UPDATE jobs SET state = ?, finished = ?, disk = ?, details = ? WHERE id = ?",
            state,
            time.time(),
            self.output_bytes(job.id),
            job.model_dump_json(include=_DETAIL_FIELDS),
            job.id,
        )
        self.request_path(job.id).unlink(missing_ok=True)

    def _job_folder(self, job_id: str) -> Path:
        return self._folder / job_id

    def _output_files(self, job_id: str) -> list[Path]:
        return [path for path in self._job_folder(job_id).glob("*") if path.name != REQUEST_FILE]

    def _delete_output(self, job_id: str) -> None:
        for path in self._output_files(job_id):
            path.unlink()

    def _find_one(self, clauses: str, *values: object) -> Export | None:
        jobs = self._find(f"{clauses} LIMIT 1", *values)
        return jobs[0] if jobs else None

    def _find(self, clauses: str, *values: object) -> list[Export]:
        rows = self._execute(f"SELECT id, state, finished, details FROM jobs {clauses}", *values)
        return [self._job_from_row(*row) for row in rows]

    def _job_from_row(self, job_id: str, state: State, finished_seconds: float | None, details: str) -> Export:
        finished = datetime.fromtimestamp(finished_seconds, UTC) if finished_seconds else None
        expires = finished + self._keep_time if finished else None
        return Export(id=job_id, state=state, finished=finished, expires=expires, **json.loads(details))

    def _execute(self, statement: str, *values: object) -> list[Any]:
        try:
            with self.lock:
                return self._database.execute(statement, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise _unusable(error) from None


def _digest(request_json: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(request_json)


def _unusable(cause: object) -> ServiceError:
    return ServiceError(f"The service cannot keep its exports ({cause}). Its operator must check their disk.")
