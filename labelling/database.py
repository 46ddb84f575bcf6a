"""A project's SQLite file. docs/format.md describes it.

It holds no text of the bank, only ids, so a purge of the bank leaves none behind.
"""

import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from sentsift.errors import InputError, SentsiftError
from sentsift.files import write_whole
from sentsift.labelling.models import Plan
from sentsift.selection.record import BankPlace

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"sifl")
DATABASE_FILE = "project.sqlite"
WAIT_SECONDS = 60

_TABLES = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE project (bank TEXT NOT NULL, plan TEXT NOT NULL, started TEXT NOT NULL);
CREATE TABLE questions (
    number INTEGER PRIMARY KEY, id INTEGER NOT NULL UNIQUE, checksum INTEGER, reason TEXT NOT NULL,
    suggestion TEXT NOT NULL, confidence REAL NOT NULL, batch TEXT NOT NULL, asked TEXT NOT NULL
);
CREATE TABLE answers (
    number INTEGER PRIMARY KEY, id INTEGER NOT NULL, label TEXT NOT NULL, who TEXT NOT NULL,
    is_model INTEGER NOT NULL, given TEXT NOT NULL
);
"""


class StoredQuestion(NamedTuple):
    id: int
    checksum: int | None
    """Of the row's text. It is erased once the row has been removed."""
    reason: str
    suggestion: str
    confidence: float
    batch: str


class StoredAnswer(NamedTuple):
    id: int
    label: str
    who: str
    is_model: bool


class Tables:
    """The database, within one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def plan(self) -> Plan:
        [(plan,)] = self._connection.execute("SELECT plan FROM project")
        return Plan.model_validate_json(plan)

    def bank_place(self) -> BankPlace:
        [(place,)] = self._connection.execute("SELECT bank FROM project")
        return BankPlace.model_validate_json(place)

    def questions(self) -> list[StoredQuestion]:
        query = "SELECT id, checksum, reason, suggestion, confidence, batch FROM questions ORDER BY number"
        return list(map(StoredQuestion._make, self._connection.execute(query)))

    def answers(self) -> list[StoredAnswer]:
        """All that were given and not withdrawn, in that order."""
        query = "SELECT id, label, who, is_model FROM answers ORDER BY number"
        return list(map(StoredAnswer._make, self._connection.execute(query)))

    def add_questions(self, questions: Sequence[StoredQuestion]) -> None:
        rows = [(*question, _now()) for question in questions]
        self._connection.executemany("INSERT INTO questions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", rows)

    def add_answers(self, answers: Sequence[StoredAnswer]) -> None:
        rows = [(*answer, _now()) for answer in answers]
        self._connection.executemany("INSERT INTO answers VALUES (NULL, ?, ?, ?, ?, ?)", rows)

    def delete_answers(self, row_id: int, who: str) -> None:
        self._connection.execute("DELETE FROM answers WHERE id = ? AND who = ? AND NOT is_model", (row_id, who))

    def erase_checksums(self, ids: Iterable[int]) -> None:
        self._connection.executemany("UPDATE questions SET checksum = NULL WHERE id = ?", zip(ids))


class Database:
    """Threads and processes may share one. `name` is what messages call the project."""

    def __init__(self, folder: Path, name: str) -> None:
        self._path = folder.absolute() / DATABASE_FILE
        self._name = name
        if not self._path.is_file():
            raise InputError(f"{name} is no labelling project. Name one that was made by: sentsift label start")

    @staticmethod
    def create(folder: Path, plan: Plan, bank: BankPlace) -> None:
        """The file appears only once it is whole."""
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.executescript(_TABLES)
            row = bank.model_dump_json(), plan.model_dump_json(), _now()
            connection.execute("INSERT INTO project VALUES (?, ?, ?)", row)
            connection.commit()
            write_whole(folder / DATABASE_FILE, connection.serialize())

    @contextmanager
    def transaction(self, writes: bool = False) -> Iterator[Tables]:
        """Writers take turns. What they wrote is on disk when the block has ended, and an error undoes all of it."""
        try:
            with closing(sqlite3.connect(self._path, WAIT_SECONDS, isolation_level=None)) as connection:
                connection.executescript("PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON;")
                connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                self._check_format(connection)
                yield Tables(connection)
                connection.execute("COMMIT")
        except sqlite3.OperationalError as error:
            raise SentsiftError(
                f"{self._name} cannot be used now ({error}), and nothing in it was changed. "
                "Check the disk's free space and the folder's permissions, and try again."
            ) from None
        except sqlite3.DatabaseError as error:
            raise SentsiftError(f"{self._name} is damaged ({error}). Restore its {DATABASE_FILE}.") from None

    def _check_format(self, connection: sqlite3.Connection) -> None:
        [(application,)] = connection.execute("PRAGMA application_id")
        [(version,)] = connection.execute("PRAGMA user_version")
        if application != APPLICATION_ID:
            raise sqlite3.DatabaseError("it is not a project's database")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self._name} has format version {version}, which is newer than this sentsift reads "
                f"({FORMAT_VERSION}). Upgrade sentsift."
            )


def new_batch_key() -> str:
    return secrets.token_hex(8)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
