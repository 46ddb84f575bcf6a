"""What other packages may ask of a bank, whether it lies on this machine or behind a service."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

import pyarrow as pa

from sentsift.devices import Device
from sentsift.errors import warn
from sentsift.indexer.storage.summaries import BankInfo
from sentsift.selection.origin import Origin
from sentsift.selection.record import Record
from sentsift.selection.report.model import Report, Subject
from sentsift.selection.request import Request
from sentsift.selection.result import Selection
from sentsift.selection.summary import Summary

SAMPLE_BYTES = 16 << 20
"""A sample of long rows ends at about this much text."""

TeacherLoader = Callable[[], object]
"""Returns a teacher. That may mean training one, so it is called only once the request has proved usable."""


class Backend(Protocol):
    """The `backend` of a `Bank` or a `Client`. It takes checked data, and is no part of the public interface."""

    @property
    def device(self) -> Device:
        """Where a teacher that is loaded on this machine runs."""

    def info(self) -> BankInfo:
        """Describe the bank's size, encoder and sources."""

    def identity(self) -> str:
        """Return a text that changes whenever the bank does, for naming work that can be resumed."""

    def check_scope(self, request: Request) -> None:
        """Refuse early a request whose sources or conditions the bank does not have."""

    def own_teachers(self) -> list[str]:
        """Name the teachers that run where the bank is, and so need no loading here."""

    def select(self, request: Request, get_teacher: TeacherLoader | None) -> Selection:
        """Answer a request. The summary's notices are left for the caller to show."""

    def select_into_file(self, request: Request, get_teacher: TeacherLoader | None, out: Path) -> Summary:
        """Answer a request, warn of the summary's notices, and write the rows and their manifest."""

    def origin(self, record: Record) -> Origin:
        """Return a place from which the rows of an earlier export can be read."""

    def report(self, subject: Subject) -> Report:
        """Describe a selection of this bank."""

    def sample(self, source: str, size: int) -> list[str]:
        """Return up to `size` texts of a source, in a random order that is the same each time."""

    def source_batches(self, sources: Sequence[str]) -> Iterator[pa.Table]:
        """Return all the text of these sources, or of the bank if none is named, as tables of one column, `text`."""


def warn_and_write(selection: Selection, out: Path, shard_rows: int | None = None) -> Summary:
    """Finish `select_into_file` for a selection that is on this machine."""
    warn(selection.summary.notices())
    selection.write(out, shard_rows=shard_rows)
    return selection.summary
