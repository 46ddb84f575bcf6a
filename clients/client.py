"""A service's bank, used like one on this machine."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel

from sentsift.arrays import slices
from sentsift.clients import exports
from sentsift.clients.addresses import KEY_VARIABLE
from sentsift.clients.connection import Connection, MissingError, TooManyRowsError
from sentsift.clients.fetched import Answered, Fetched, taught_here
from sentsift.clients.wire import (
    ARROW,
    ARROW_METADATA,
    JSON,
    MAX_IDS,
    Export,
    ExportsAnswer,
    Ids,
    Selected,
    SentenceAnswer,
    SentencesAnswer,
    ServiceInfo,
    Wire,
)
from sentsift.corpus.io.write import check_destination
from sentsift.devices import Device
from sentsift.errors import InputError, warn
from sentsift.files import StrPath
from sentsift.indexer.storage.summaries import BankInfo, BankStamp
from sentsift.progress import progress
from sentsift.selection.record import Record
from sentsift.selection.replay import wrong_bank
from sentsift.selection.report.model import Report, Subject
from sentsift.selection.request import Request
from sentsift.selection.result import Selection
from sentsift.selection.selector import Selector, requested
from sentsift.selection.summary import Summary

About = TypeVar("About", bound=BaseModel)

EXPORTED_ROWS = 50_000
"""A larger selection goes as an export, which shows its progress and survives a broken connection."""


class _Stamped(Wire):
    bank: BankStamp


class Client(Selector):
    """A connection to `sentsift serve`. The key defaults to SENTSIFT_API_KEY. Threads may share one.

    `timeout` is the seconds to wait for one answer, and `retries` how often a call that failed in passing is repeated.
    """

    def __init__(self, url: str, *, api_key: str | None = None, timeout: float | None = 600, retries: int = 4) -> None:
        self._connection = Connection(url, api_key or os.environ.get(KEY_VARIABLE) or None, timeout, retries)
        self.backend = RemoteBackend(self._connection)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Client of {self._connection.url}>"

    def close(self) -> None:
        self._connection.close()

    def info(self) -> BankInfo:
        return self._connection.read(BankInfo, "GET", "/v1/bank")

    def teachers(self) -> list[str]:
        """The names of the service's own teachers."""
        return self._connection.read(ServiceInfo, "GET", "/v1/service").teachers

    def sentence(self, id: int, context: int = 2) -> SentenceAnswer:
        """A sentence with its source, and up to `context` sentences before and after it."""
        return self._connection.read(SentenceAnswer, "GET", f"/v1/sentences/{int(id)}", params={"context": context})

    def export(
        self,
        examples: Any,
        size: int | None = None,
        *,
        out: StrPath,
        exclude: Any = None,
        teacher: str | None = None,
        **options: Any,
    ) -> Export:
        """Like `select`, but as a job on the service whose rows go to the file `out`, with a manifest beside it.

        After a break or Ctrl-C, the same call takes up the same job and the same download.
        """
        if not isinstance(teacher, str | None):
            raise InputError("An export runs on the service. Name one of its teachers, or use select(...).write(...).")
        check_destination(Path(out))
        job = exports.export(self._connection, requested(examples, size, exclude, teacher, options), Path(out))
        warn(job.summary.notices() if job.summary else [])
        return job

    def exports(self) -> list[Export]:
        """The service's latest thousand jobs, newest first."""
        return self._connection.read(ExportsAnswer, "GET", "/v1/exports", params={"limit": 1000}).exports

    def download(self, id: str, out: StrPath) -> Export:
        """Wait for a job and write its rows to `out`. The job stays on the service."""
        check_destination(Path(out))
        job = exports.checked(exports.finished(self._connection, id))
        exports.download(self._connection, job, Path(out))
        return job

    def cancel(self, id: str) -> Export:
        return self._connection.read(Export, "POST", f"{exports.route(id)}/cancel")

    def delete(self, id: str) -> None:
        exports.delete(self._connection, id)

    def _named_teacher(self, request: Request) -> Callable[[], object] | None:
        """head runs here if the service lacks it. Any other name is the service's to know."""
        return super()._named_teacher(request) if request.teacher == "head" and "head" not in self.teachers() else None


class RemoteBackend:
    device: Device = "auto"

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def info(self) -> BankInfo:
        return self._connection.read(BankInfo, "GET", "/v1/bank")

    def source_batches(self, sources: Sequence[str]) -> Iterator[pa.Table]:
        raise InputError("A service does not hand out whole sources. Name the bank's folder, or pass --domain FILE.")

    def report(self, subject: Subject) -> Report:
        body = exports.body_of(subject)
        return self._connection.read(Report, "POST", "/v1/report", content=body, headers={"Content-Type": JSON})

    def sample(self, source: str, size: int) -> list[str]:
        answer = self._connection.read(SentencesAnswer, "GET", "/v1/sentences", params={"source": source, "size": size})
        return [row.text for row in answer.rows]

    def origin(self, record: Record) -> Fetched:
        url, documents, tables = self._connection.url, record.request.documents, []
        with progress("Fetching", len(record.ids)) as advance:
            for part in slices(max(1, len(record.ids)), MAX_IDS):
                body = Ids(ids=record.ids[part], documents=documents).model_dump_json().encode()
                try:
                    about, table = self._table(_Stamped, "/v1/sentences", body)
                except MissingError:
                    raise wrong_bank(url) from None
                tables.append(table)
                advance(len(table))
        return Fetched(url, about.bank, pa.concat_tables(tables, promote_options="default"), documents)

    def select(self, request: Request, get_teacher: Callable[[], object] | None) -> Selection:
        return taught_here(self._ask, request, get_teacher) if get_teacher else self._ask(request).selection(request)

    def own_teachers(self) -> list[str]:
        return self._connection.read(ServiceInfo, "GET", "/v1/service").teachers

    def select_into_file(self, request: Request, get_teacher: Callable[[], object] | None, out: Path) -> Summary:
        if get_teacher or (request.size or 0) <= EXPORTED_ROWS:
            selection = self.select(request, get_teacher)
            warn(selection.summary.notices())
            selection.write(out)
            return selection.summary
        summary = exports.export(self._connection, request, out).summary
        assert summary
        warn(summary.notices())
        return summary

    def check_scope(self, request: Request) -> None:
        self.info()  # the service checks the rest with the first request

    def identity(self) -> str:
        return self._connection.url + self.info().model_dump_json()

    def _ask(self, request: Request) -> Answered:
        if (request.size or 0) <= EXPORTED_ROWS:
            with suppress(TooManyRowsError):
                about, table = self._table(Selected, "/v1/select", exports.body_of(request))
                return Answered.of(self._connection.url, about, table, request.documents)
        with tempfile.TemporaryDirectory() as folder:
            job = exports.export(self._connection, request, path := Path(folder, "rows.parquet"), resumable=False)
            about = Selected.model_validate(job, from_attributes=True)
            return Answered.of(self._connection.url, about, pq.read_table(path), request.documents)

    def _table(self, kind: type[About], path: str, body: bytes) -> tuple[About, pa.Table]:
        response = self._connection.call("POST", path, content=body, headers={"Content-Type": JSON, "Accept": ARROW})
        try:
            table = pa.ipc.open_stream(response.content).read_all()
            return kind.model_validate_json(table.schema.metadata[ARROW_METADATA]), table
        except (ValueError, OSError, KeyError, TypeError):
            raise self._connection.stranger() from None
