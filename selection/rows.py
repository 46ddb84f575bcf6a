"""What a selection's rows are: sentences, or whole documents."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from sentsift.arrays import NO_IDS, Floats, Ints, Mask, firsts
from sentsift.corpus.io.columns import FIELD_PREFIX
from sentsift.errors import InputError
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.search import Hits, Search, cosines
from sentsift.indexer.storage.documents import Documents
from sentsift.indexer.storage.store import Store
from sentsift.indexer.storage.summaries import BankStamp

RESERVED = {"id", "text", "score", "query_label", "source", "line", "start", "label", "confidence", "probabilities"}
"""A kept field with one of these names is exported as input_NAME."""
SENTENCES_A_DOCUMENT = 8
"""How many sentences are searched for each document that is wanted."""


class Ranking(Protocol):
    def best(self, counts: Ints) -> list[Hits]:
        """Each query's best rows. A count of the whole scope gives all that there are."""

    def roughly(self, counts: Ints) -> list[Hits]:
        """A cheap forecast of `best`."""


class Origin(Protocol):
    """Where a selection's text comes from: a bank's `Rows`, or what a service sent."""

    batch: int

    @property
    def bank(self) -> Path | str:
        """A folder, or a service's URL."""

    def stamp(self) -> BankStamp: ...

    def inputs(self) -> set[str]:
        """The files on this machine that the bank was built from."""

    def has(self, ids: Ints) -> bool:
        """Whether the bank ever had all these rows."""

    def texts(self, ids: Ints) -> list[str]: ...

    def lost_text(self, ids: Ints) -> Mask: ...

    def provenance(self, ids: Ints) -> dict[str, pa.Array]: ...


class Inner(NamedTuple):
    texts: list[str]
    owners: Ints


class Rows:
    """The bank's rows as they are stored."""

    batch = 2000

    def __init__(self, store: Store) -> None:
        self.store = store

    @property
    def bank(self) -> Path:
        return self.store.folder

    def stamp(self) -> BankStamp:
        return self.store.stamp()

    def inputs(self) -> set[str]:
        return {source.path for source in self.store.sources}

    def has(self, ids: Ints) -> bool:
        return bool(ids.max(initial=0) < self.store.manifest.next_id)

    def texts(self, ids: Ints) -> list[str]:
        return self.store.texts(ids)

    def inner_texts(self, ids: Ints) -> Inner:
        """Parts of the rows that must not be excluded texts either."""
        return Inner([], NO_IDS)

    def lost_text(self, ids: Ints) -> Mask:
        """Whether a removal may have changed each row."""
        return self.store.removed.contains(ids)

    def containing(self, ids: Ints) -> Ints:
        """The distinct rows that these sentences belong to, in order."""
        return ids

    def vectors(self, ids: Ints) -> Floats:
        return self.store.vectors(ids)

    def search(self, scope: Scope, queries: Floats, exact: bool, sentences: bool) -> Ranking:
        return Search(self.store, scope, queries, exact, sentences)

    def provenance(self, ids: Ints) -> dict[str, pa.Array]:
        """The columns that lead back to the input, and the kept fields."""
        store = self.store
        sources, places = np.unique(store.source_of(ids), return_inverse=True)
        columns = {
            "source": pa.array([store.sources[source].name for source in sources], pa.string()).take(places),
            "line": store.column("line", ids, pa.int64()),
        }
        if store.manifest.split:
            columns["start"] = store.column("start", ids, pa.int64()).fill_null(0)
        for field in store.manifest.fields:
            name = field
            while name in RESERVED or name in columns:
                name = f"input_{name}"
            columns[name] = store.column(FIELD_PREFIX + field, ids, pa.string())
        return columns


class DocumentRows(Rows):
    batch = 100

    def __init__(self, store: Store) -> None:
        if not store.manifest.split:
            raise InputError("--documents needs a bank that was built with --split. Build it so, or leave this out.")
        super().__init__(store)
        self.documents = Documents(store)

    def texts(self, ids: Ints) -> list[str]:
        return self.documents.texts(ids)

    def inner_texts(self, ids: Ints) -> Inner:
        owners, sentences, _ = self.documents.sentences(ids)
        return Inner(self.store.texts(sentences), owners)

    def lost_text(self, ids: Ints) -> Mask:
        return np.full(len(ids), len(self.store.removed) > 0)

    def containing(self, ids: Ints) -> Ints:
        documents, _ = self.documents.spans(ids)
        return documents[firsts(documents)]

    def vectors(self, ids: Ints) -> Floats:
        return self.documents.vectors(ids)

    def search(self, scope: Scope, queries: Floats, exact: bool, sentences: bool) -> Ranking:
        return _DocumentSearch(self, queries, Search(self.store, scope, queries, exact, sentences))

    def provenance(self, ids: Ints) -> dict[str, pa.Array]:
        return {name: column for name, column in super().provenance(ids).items() if name != "start"}


@dataclass(frozen=True)
class _DocumentSearch:
    """Find the documents of the best sentences, and rank them by their own vectors."""

    rows: DocumentRows
    queries: Floats
    sentences: Search

    def roughly(self, counts: Ints) -> list[Hits]:
        found = [self.rows.containing(hits.ids) for hits in self.sentences.roughly(counts * SENTENCES_A_DOCUMENT)]
        return [Hits(ids, np.zeros(len(ids), np.float32)) for ids in found]

    def best(self, counts: Ints) -> list[Hits]:
        found = [self.rows.containing(hits.ids) for hits in self.sentences.best(counts * SENTENCES_A_DOCUMENT)]
        scores = cosines(self.queries, found, self.rows.vectors, self.rows.batch)
        return list(map(Hits.best, found, scores, counts.tolist()))


def rows_of(store: Store, documents: bool) -> Rows:
    return DocumentRows(store) if documents else Rows(store)
