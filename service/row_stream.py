"""Rows on their way from an operation to an answer."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pyarrow as pa


@dataclass(frozen=True)
class RowStream:
    """Rows that may not have been fetched yet, and the rest of the answer that they belong to."""

    schema: pa.Schema
    tables: Iterable[pa.Table]
    """The rows, a part at a time. They can be read only once."""
    size: int
    """How many rows there are, or for documents an estimate of their sentences. It decides whether to stream them."""
    other_fields: Mapping[str, object]
    """What stands beside "rows" in the answer."""
    has_records: bool = False
    """Whether the column `record` holds JSON, which an answer in JSON then has as an object."""
