"""Choosing, locking and opening the folder in which a service keeps its exports."""

import itertools
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import xxhash
from filelock import FileLock, Timeout

from sentsift.errors import InputError
from sentsift.files import cache_folder
from sentsift.service.exports.job_store import JOBS_TABLE, JobStore

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"sift")
DATABASE_FILE = "jobs.sqlite"
LOCK_FILE = ".lock"

_IN_AN_EMPTY_FOLDER = {LOCK_FILE, "lost+found"}
_CREATE_DATABASE = f"""
BEGIN;
{JOBS_TABLE}
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


@contextmanager
def open_job_store(named_folder: Path | None, bank_folder: Path, keep_hours: float) -> Iterator[JobStore]:
    """Open the store in the named folder, or else in the first of this bank's default folders that is free.

    One service at a time has a folder.
    """
    folders = [named_folder] if named_folder else _default_folders(bank_folder)
    with ExitStack() as resources:
        jobs = _open_first_free(folders, keep_hours, resources)
        if jobs is None:
            raise InputError(f"Another service keeps its exports in {named_folder}. Name another --exports folder.")
        jobs.recover()
        jobs.delete_expired()
        yield jobs


def _default_folders(bank_folder: Path) -> Iterator[Path]:
    """Name folders in the cache without end, so that any number of services can serve one bank."""
    bank_hash = xxhash.xxh3_64_hexdigest(os.fsencode(bank_folder.resolve()))
    for number in itertools.count(1):
        yield cache_folder() / "exports" / bank_hash / str(number)


def _open_first_free(folders: Iterable[Path], keep_hours: float, resources: ExitStack) -> JobStore | None:
    for folder in folders:
        try:
            _lock(folder, resources)
            database = _connect(folder, resources)
        except Timeout:  # another service holds the lock
            continue
        except (OSError, sqlite3.DatabaseError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"Exports cannot be kept in {folder} ({cause}). Name another --exports folder.") from None
        return JobStore(folder.absolute(), database, keep_hours)
    return None


def _lock(folder: Path, resources: ExitStack) -> None:
    """Make the folder if need be, and lock it. One with other files is refused, since recovery deletes strays."""
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    names = {path.name for path in folder.iterdir()}
    if DATABASE_FILE not in names and names - _IN_AN_EMPTY_FOLDER:
        raise InputError(f"{folder} holds other files. Name a new or empty folder for --exports.")
    resources.enter_context(FileLock(folder / LOCK_FILE, timeout=0))


def _connect(folder: Path, resources: ExitStack) -> sqlite3.Connection:
    """Open the folder's database, making it if it is new, and checking that this release can use it if it is not."""
    path = folder / DATABASE_FILE
    database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    resources.callback(database.close)
    database.execute("PRAGMA secure_delete = ON")  # a job's summary holds a user's labels

    (application_id,) = database.execute("PRAGMA application_id").fetchone()
    (version,) = database.execute("PRAGMA user_version").fetchone()
    is_new = not database.execute("SELECT 1 FROM sqlite_master").fetchall()
    if is_new:
        database.executescript(_CREATE_DATABASE)
    elif application_id != APPLICATION_ID:
        raise InputError(f"{path} is another program's. Name another --exports folder.")
    elif version > FORMAT_VERSION:
        raise InputError(f"{folder} has format version {version}, which is newer than this sentsift. Upgrade sentsift.")
    return database
