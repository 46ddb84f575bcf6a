"""Where the text of a selection comes from, and reading it in amounts that are bounded in bytes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import pyarrow as pa

from sentsift.arrays import Ints, Mask, bounded_slices, count_within, slices
from sentsift.indexer.storage.shard import BATCH_BYTES
from sentsift.indexer.storage.summaries import BankStamp
from sentsift.parallel import with_checkpoints


class Origin(Protocol):
    """Rows that can be read by id: a bank's own `Rows`, or the `FetchedRows` that a service sent."""

    batch: int
    """How many rows it is best to read at once."""

    @property
    def bank(self) -> Path | str:
        """The bank's folder, or its service's URL."""

    def stamp(self) -> BankStamp:
        """Describe the bank as it stood when these rows were taken from it."""

    def inputs(self) -> set[str]:
        """Return the files on this machine that the bank was built from, which an export must not overwrite."""

    def has(self, ids: Ints) -> bool:
        """Say whether the bank ever had all these rows, even if some have been removed since."""

    def texts(self, ids: Ints) -> list[str]:
        """Return the text of each row."""

    def sizes(self, ids: Ints) -> Ints:
        """Return about how many bytes of text each row has, without reading it."""

    def lost_text(self, ids: Ints) -> Mask:
        """Mark the rows whose text a removal may have changed."""

    def provenance(self, ids: Ints) -> dict[str, pa.Array]:
        """Return the columns that lead back to the input (source, line and perhaps start), and the kept fields."""


def batches_of(origin: Origin, ids: Ints, rows: int | None = None, size: int = BATCH_BYTES) -> Iterator[slice]:
    """Cut ids into parts of at most `rows`, by default the origin's batch, and about `size` bytes of text."""
    return with_checkpoints(bounded_slices(len(ids), rows or origin.batch, lambda part: origin.sizes(ids[part]), size))


def leading_ids(origin: Origin, ids: Ints, size: int) -> Ints:
    """The first of the ids, as far as their texts make about `size` bytes."""
    for part in with_checkpoints(slices(len(ids), origin.batch)):
        sizes = origin.sizes(ids[part])
        if sizes.sum() >= size:
            return ids[: part.start + count_within(sizes, size)]
        size -= int(sizes.sum())
    return ids
