"""What `Labelling` asks of a project, whether it lies on this machine or behind a service."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

import pyarrow as pa

from sentsift.labelling.models import Added, Batch, BatchRequest, LabellingStatus, Outline, Submission, Wanted
from sentsift.selection.selector import Selector


class FoundRows(NamedTuple):
    schema: pa.Schema
    tables: Iterable[pa.Table]
    counts: dict[str, int]
    """The rows of each label."""


class ProjectBackend(Protocol):
    """It takes checked data, and is no part of the public interface."""

    name: str
    """What messages call the project."""

    def bank(self) -> Selector: ...

    def outline(self) -> Outline: ...

    def next(self, request: BatchRequest) -> Batch: ...

    def add(self, submission: Submission) -> Added:
        """Once this returns, the answers are on disk."""

    def status(self) -> LabellingStatus: ...

    def found(self, wanted: Wanted) -> FoundRows: ...
