"""The job store: a SQLite file, and a folder for each export. docs/format.md describes it."""

import json
import os
import re
import secrets
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any, get_args

import xxhash
from filelock import FileLock, Timeout

from sentsift.clients.wire import Export, State
from sentsift.errors import InputError, ServiceError
from sentsift.files import cache_folder, write_whole

VERSION = 1
APPLICATION_ID = int.from_bytes(b"sift")
DATABASE = "jobs.sqlite"
REQUEST, ROWS = "request.json", "rows.parquet"

_SCHEMA = f"""
BEGIN;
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
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
COMMIT;
"""
_DETAILS = {"mode", "size", "created", "summary", "bank", "bytes", "checksum", "error"}


class Jobs:
    """Threads may share it. `lock` makes several calls one."""

    def __init__(self, folder: Path, database: sqlite3.Connection, hours: float) -> None:
        self._folder, self._database, self._kept = folder, database, timedelta(hours=hours)
        self.lock = threading.RLock()

    def folder(self, job: str) -> Path:
        return self._folder / job

    def add(self, request: bytes, key: str | None, **details: Any) -> Export:
        job = Export(id=secrets.token_hex(8), state="queued", created=datetime.now(UTC), **details)
        try:
            self.folder(job.id).mkdir(mode=0o700)
            write_whole(self.folder(job.id) / REQUEST, request)
            self._run(
                "INSERT INTO jobs (id, key, digest, state, disk, details) VALUES (?, ?, ?, ?, ?, ?)",
                *(job.id, key, _digest(request), job.state, len(request), job.model_dump_json(include=_DETAILS)),
            )
        except (OSError, ServiceError) as error:
            shutil.rmtree(self.folder(job.id), ignore_errors=True)
            raise _unusable(error.strerror) if isinstance(error, OSError) else error from None
        return job

    def get(self, job: str) -> Export | None:
        return next(iter(self._find("id = ?", job)), None)

    def under(self, key: str | None, request: bytes) -> tuple[Export, bool] | None:
        """The job with this idempotency key, and whether it has this request."""
        with self.lock:
            found = self._find("key = ?", key)
            return (found[0], bool(self._find("key = ? AND digest = ?", key, _digest(request)))) if found else None

    def newest(self, limit: int, offset: int) -> list[Export]:
        return self._find("1 ORDER BY number DESC LIMIT ? OFFSET ?", limit, offset)

    def waiting(self) -> Export | None:
        """The oldest that has not ended."""
        return next(iter(self._find("finished IS NULL ORDER BY number LIMIT 1")), None)

    def next_to_expire(self) -> Export | None:
        return next(iter(self._find("state = 'done' ORDER BY finished LIMIT 1")), None)

    def counts(self) -> dict[str, int]:
        return dict.fromkeys(get_args(State), 0) | dict(self._run("SELECT state, count(*) FROM jobs GROUP BY state"))

    def disk(self) -> int:
        """Without what a running job has written so far."""
        return int(self._run("SELECT total(disk) FROM jobs")[0][0])

    def start(self, job: str) -> int:
        """Mark it as running, with nothing left of an earlier attempt. Gives the count of attempts that broke off."""
        self._clear(job)
        self._run("UPDATE jobs SET state = 'running', attempts = attempts + 1 WHERE id = ?", job)
        return int(self._run("SELECT attempts - 1 FROM jobs WHERE id = ?", job)[0][0])

    def put_back(self, job: str) -> None:
        """A stop that was asked for is no failed attempt."""
        self._run("UPDATE jobs SET state = 'queued', attempts = attempts - 1 WHERE id = ? AND state = 'running'", job)
        self._clear(job)

    def end(self, job: Export, state: State, **details: Any) -> None:
        """Room is made before a failure is recorded, since a full disk may be its cause."""
        if state != "done":
            self._clear(job.id)
        self._run(
            "UPDATE jobs SET state = ?, finished = ?, disk = ?, details = ? WHERE id = ?",
            *(
                state,
                time.time(),
                self.written(job.id),
                job.model_copy(update=details).model_dump_json(include=_DETAILS),
            ),
            job.id,
        )
        (self.folder(job.id) / REQUEST).unlink(missing_ok=True)

    def written(self, job: str) -> int:
        """The bytes of its rows and manifest, whole or not."""
        total = 0
        for path in self.folder(job).glob("*"):
            with suppress(FileNotFoundError):
                total += path.stat().st_size * (path.name != REQUEST)
        return total

    def delete(self, job: str) -> None:
        self._run("DELETE FROM jobs WHERE id = ?", job)
        shutil.rmtree(self.folder(job), ignore_errors=True)

    def expire(self) -> None:
        with self.lock:
            for (job,) in self._run(
                "SELECT id FROM jobs WHERE finished <= ?", time.time() - self._kept.total_seconds()
            ):
                self.delete(job)

    def recover(self) -> None:
        """Put right what a kill may have left."""
        self._run("UPDATE jobs SET state = 'queued' WHERE state = 'running'")
        ended = dict(self._run("SELECT id, finished FROM jobs"))
        for path in self._folder.iterdir():
            if ended.get(path.name):
                (path / REQUEST).unlink(missing_ok=True)
            elif path.name not in ended and re.fullmatch("[0-9a-f]{16}", path.name):
                shutil.rmtree(path, ignore_errors=True)

    def _clear(self, job: str) -> None:
        for path in self.folder(job).glob("*"):
            if path.name != REQUEST:
                path.unlink()

    def _find(self, condition: str, *values: Any) -> list[Export]:
        found = []
        for job, state, seconds, details in self._run(
            f"SELECT id, state, finished, details FROM jobs WHERE {condition}", *values
        ):
            finished = seconds and datetime.fromtimestamp(seconds, UTC)
            times = {"finished": finished, "expires": finished and finished + self._kept}
            found.append(Export.model_validate({"id": job, "state": state, **times, **json.loads(details)}))
        return found

    def _run(self, statement: str, *values: Any) -> list[Any]:
        try:
            with self.lock:
                return self._database.execute(statement, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise _unusable(error) from None


@contextmanager
def open_jobs(folder: Path | None, bank: Path, hours: float) -> Iterator[Jobs]:
    """One service at a time has a folder. With none named, it takes the first free one of those for this bank."""
    with ExitStack() as stack:
        stem = cache_folder() / "exports" / xxhash.xxh3_64_hexdigest(os.fsencode(bank.resolve()))
        for path in [folder] if folder else (stem / str(number) for number in count(1)):
            try:
                jobs = Jobs(path.absolute(), _connected(path, stack), hours)
                break
            except Timeout:
                continue
            except (OSError, sqlite3.DatabaseError) as error:
                cause = getattr(error, "strerror", None) or error
                raise InputError(
                    f"Exports cannot be kept in {path} ({cause}). Name another --exports folder."
                ) from None
        else:
            raise InputError(f"Another service keeps its exports in {folder}. Name another --exports folder.")
        jobs.recover()
        jobs.expire()
        yield jobs


def _connected(folder: Path, stack: ExitStack) -> sqlite3.Connection:
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    if not (folder / DATABASE).exists() and {path.name for path in folder.iterdir()} - {".lock", "lost+found"}:
        raise InputError(f"{folder} holds other files. Name a new or empty folder for --exports.")
    stack.enter_context(FileLock(folder / ".lock", timeout=0))
    database = sqlite3.connect(folder / DATABASE, isolation_level=None, check_same_thread=False)
    stack.callback(database.close)
    database.execute("PRAGMA secure_delete = ON")  # a summary holds labels
    owner, version = (database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version"))
    if not database.execute("SELECT 1 FROM sqlite_master").fetchall():
        database.executescript(_SCHEMA)
    elif owner != APPLICATION_ID:
        raise InputError(f"{folder / DATABASE} is another program's. Name another --exports folder.")
    elif version > VERSION:
        raise InputError(f"{folder} has format version {version}, which is newer than this sentsift. Upgrade sentsift.")
    return database


def _digest(request: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(request)


def _unusable(cause: object) -> ServiceError:
    return ServiceError(f"The service cannot keep its exports ({cause}). Its operator must check their disk.")
