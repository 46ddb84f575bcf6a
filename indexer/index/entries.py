"""What a manifest says about a bank's index, as plain data."""

from dataclasses import dataclass

from pydantic import BaseModel, Field

from sentsift.indexer.bank_files import Entry, FileEntry


class Tuning(BaseModel):
    """How many lists of an inverted index a sentence query reads to find so many neighbours."""

    neighbours: int
    probes: int
    """On average."""
    recall: float
    """Measured with rows of the bank as queries, against a deeper search of all lists."""


class ProbeRule(Entry, Tuning):
    """Decides which lists a query reads when it wants a certain number of neighbours."""

    weights: list[float]
    """A query reads a list if these, times the list's features (see `ListCentroids.features`), sum to 0 or more."""


class ListsEntry(Entry):
    """The lists of an inverted index, which all shards share."""

    count: int
    centroids: FileEntry
    rules: list[ProbeRule] = Field(default_factory=list)
    """By rising number of neighbours. A bank that is too small to tune has none."""


@dataclass(frozen=True)
class IndexSpec:
    """All that is needed to build or search the shards of one bank. `Manifest.index_spec` gives it."""

    name: str
    """The kind's name in `INDEX_KINDS`."""
    dimensions: int
    """Of the encoder's vectors."""
    halved: bool
    """Whether a code has one bit for each dimension, in place of two."""
    lists: ListsEntry | None = None

    @property
    def shared_files(self) -> list[FileEntry]:
        """The index's files that belong to no one shard."""
        return [self.lists.centroids] if self.lists else []
