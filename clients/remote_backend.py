"""The `Backend` of a bank that a service holds."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sentsift.arrays import count_within, slices
from sentsift.clients.connection import Connection, body_of
from sentsift.clients.exports import run_export
from sentsift.clients.failures import MissingError, NeedsExportError
from sentsift.clients.fetched import FetchedRows, contents_of
from sentsift.clients.service_search import ServiceSearch
from sentsift.clients.wire import JSON, MAX_IDS, Ids, SelectionMetadata, SentencesAnswer, ServiceInfo, Wire
from sentsift.devices import Device
from sentsift.errors import InputError, warn
from sentsift.indexer.storage.summaries import BankInfo, BankStamp
from sentsift.progress import progress
from sentsift.selection.backend import SAMPLE_BYTES, TeacherLoader, warn_and_write
from sentsift.selection.contents import SelectionContents
from sentsift.selection.record import Record
from sentsift.selection.replay import wrong_bank
from sentsift.selection.report.model import Report, Subject
from sentsift.selection.request import Request
from sentsift.selection.result import Selection
from sentsift.selection.select import size_of
from sentsift.selection.summary import Summary
from sentsift.selection.task import redacted
from sentsift.selection.teaching import select_with_teacher

MAX_DIRECT_ROWS = 50_000
"""A larger selection goes as an export, which shows its progress and survives a broken connection."""
FIRST_SAMPLE_ROWS = 100


class _SentencesMetadata(Wire):
    """What comes with an Arrow stream of sentences."""

    bank: BankStamp


class RemoteBackend:
    """Answers by calling a service. `Backend` says what each method does."""

    device: Device = "auto"

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def info(self) -> BankInfo:
        return self._connection.read(BankInfo, "GET", "/v1/bank")

    def identity(self) -> str:
        return self._connection.url + self.info().model_dump_json()

    def check_scope(self, request: Request) -> None:
        # This shows only that the service answers. It checks the scope itself, with the first selection.
        self.info()

    def own_teachers(self) -> list[str]:
        return self._connection.read(ServiceInfo, "GET", "/v1/service").teachers

    def select(self, request: Request, get_teacher: TeacherLoader | None) -> Selection:
        if get_teacher is None:
            contents = self._ask(request)
        else:
            search = ServiceSearch(self._ask, request)
            size = size_of(request, search.usable_examples)
            contents = select_with_teacher(search.find, size, request, get_teacher())
        if contents.origin.stamp().redacted:
            contents = replace(contents, request=redacted(request))  # as the bank's own selection would hold it
        return Selection(contents)

    def select_into_file(self, request: Request, get_teacher: TeacherLoader | None, out: Path) -> Summary:
        if get_teacher is None and _is_large(request):
            job = run_export(self._connection, request, out)
            assert job.summary is not None  # the job is done
            warn(job.summary.notices())
            return job.summary
        return warn_and_write(self.select(request, get_teacher), out)

    def origin(self, record: Record) -> FetchedRows:
        documents = record.request.documents
        records = record.request.records
        # An empty selection makes one call too, for the bank's stamp and its columns.
        parts = slices(max(1, len(record.ids)), MAX_IDS)
        tables = []
        with progress("Fetching", len(record.ids)) as advance:
            for part in parts:
                about, table = self._sentences(Ids(ids=record.ids[part], documents=documents, records=records))
                tables.append(table)
                advance(len(table))
        # An append between two calls may have given the bank more columns.
        rows = pa.concat_tables(tables, promote_options="default")
        return FetchedRows(self._connection.url, about.bank, rows, documents and not records)

    def report(self, subject: Subject) -> Report:
        headers = {"Content-Type": JSON}
        return self._connection.read(Report, "POST", "/v1/report", content=body_of(subject), headers=headers)

    def sample(self, source: str, size: int) -> list[str]:
        # A longer sample starts with the shorter one, so a short one tells how many rows are worth fetching.
        count = min(size, FIRST_SAMPLE_ROWS)
        while True:
            query: dict[str, str | int] = {"source": source, "size": count}
            texts = [
                row.text for row in self._connection.read(SentencesAnswer, "GET", "/v1/sentences", params=query).rows
            ]
            sizes = np.asarray(pc.binary_length(pa.array(texts, pa.large_string())), np.int64)
            if len(texts) < count or count == size or sizes.sum() >= SAMPLE_BYTES:
                return texts[: count_within(sizes, SAMPLE_BYTES)]
            count = min(size, 2 * count * SAMPLE_BYTES // int(sizes.sum()))

    def source_batches(self, sources: Sequence[str]) -> Iterator[pa.Table]:
        raise InputError("A service does not hand out whole sources. Name the bank's folder, or pass --domain FILE.")

    def _ask(self, request: Request) -> SelectionContents:
        """Have the service answer a request: at once if it will, and otherwise by way of an export."""
        url = self._connection.url
        if not _is_large(request):
            with suppress(NeedsExportError):
                about, table = self._connection.read_table(SelectionMetadata, "/v1/select", body_of(request))
                return contents_of(url, request, about, table)
        with TemporaryDirectory() as folder:
            path = Path(folder, "rows.parquet")
            job = run_export(self._connection, request, path, resumable=False)
            about = SelectionMetadata.model_validate(job, from_attributes=True)
            return contents_of(url, request, about, pq.read_table(path))

    def _sentences(self, asked: Ids) -> tuple[_SentencesMetadata, pa.Table]:
        try:
            return self._connection.read_table(_SentencesMetadata, "/v1/sentences", asked.model_dump_json().encode())
        except MissingError:
            raise wrong_bank(self._connection.url) from None


def _is_large(request: Request) -> bool:
    return (request.expected_rows or 0) > MAX_DIRECT_ROWS
