"""Where the text of a selection comes from."""

from pathlib import Path
from typing import Protocol

import pyarrow as pa

from sentsift.arrays import Ints, Mask
from sentsift.indexer.storage.summaries import BankStamp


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

    def lost_text(self, ids: Ints) -> Mask:
        """Mark the rows whose text a removal may have changed."""

    def provenance(self, ids: Ints) -> dict[str, pa.Array]:
        """Return the columns that lead back to the input (source, line and perhaps start), and the kept fields."""
