"""What a selection takes from a bank: single sentences, or whole documents."""

from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from sentsift.arrays import NO_IDS, Floats, Ints, Mask, first_positions
from sentsift.corpus.io.columns import FIELD_PREFIX
from sentsift.errors import InputError
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.search import Hits, Search, cosines
from sentsift.indexer.storage.documents import Documents
from sentsift.indexer.storage.store import Store
from sentsift.indexer.storage.summaries import BankStamp
from sentsift.parallel import with_checkpoints

RESERVED = {"id", "text", "score", "query_label", "source", "line", "start", "label", "confidence", "probabilities"}
"""The columns of a selection. A kept field with one of these names is exported as input_NAME."""
SENTENCES_A_DOCUMENT = 8


class Ranking(Protocol):
    """The rows of a scope in order of their score, for each of some queries. `counts` has the shape (queries,)."""

    def best(self, counts: Ints) -> list[Hits]:
        """Return each query's best rows. A count as large as the scope gives all that there are."""

    def roughly(self, counts: Ints) -> list[Hits]:
        """Return a cheap estimate of what `best` would give. Its scores are not to be relied on."""


class RowTexts(NamedTuple):
    """What the filters read of some rows."""

    texts: list[str]
    wholes: list[str]
    """All the text that each row would bring. In a record, that is every field."""
    bodies: list[str]
    """What near-duplicates are told by. In a conversation, that is the answers, since many share a long prompt."""
    parts: list[str]
    """The sentences of documents, and the turns and fields of records."""
    part_rows: Ints
    """For each part, the position of its row among those that were asked about."""

    @classmethod
    def without_parts(cls, texts: list[str]) -> "RowTexts":
        return cls(texts, texts, texts, [], NO_IDS)


class Rows:
    """The bank's rows as they are stored. Beside searching them, it is the `Origin` of a selection of them."""

    batch = 2000
    searched_sentences = 1
    """How many sentences are searched for each row that is wanted."""
    are_documents = False
    has_parts = False
    reserved: AbstractSet[str] = RESERVED

    def __init__(self, store: Store) -> None:
        self.store = store

    def search(self, scope: Scope, queries: Floats, exact: bool, sentences: bool) -> Ranking:
        """Start a search for unit `queries` (queries, dimensions).

        `sentences` says that the queries are single sentences and no averages, for which an inverted index has
        been tuned.
        """
        return Search(self.store, scope, queries, exact, sentences)

    def vectors(self, ids: Ints) -> Floats:
        """Return the rows' unit vectors, as (rows, dimensions)."""
        return self.store.vectors(ids)

    def containing(self, ids: Ints) -> Ints:
        """Return the distinct rows that these sentences belong to, in order. Here each sentence is its own row."""
        return ids

    def read(self, ids: Ints) -> RowTexts:
        return RowTexts.without_parts(self.texts(ids))

    # `Origin` says what the remaining methods do.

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

    def sizes(self, ids: Ints) -> Ints:
        return self.store.sizes(ids)

    def lost_text(self, ids: Ints) -> Mask:
        return self.store.removed.contains(ids)

    def provenance(self, ids: Ints) -> dict[str, pa.Array]:
        store = self.store
        distinct_sources, source_of_row = np.unique(store.source_of(ids), return_inverse=True)
        source_names = pa.array([store.sources[source].name for source in distinct_sources], pa.string())
        columns = {"source": source_names.take(source_of_row), "line": store.column("line", ids, pa.int64())}
        if store.manifest.split:
            columns["start"] = store.column("start", ids, pa.int64()).fill_null(0)
        for field in store.manifest.fields:
            name = field
            while name in self.reserved or name in columns:
                name = f"input_{name}"
            columns[name] = store.column(FIELD_PREFIX + field, ids, pa.string())
        return columns


class DocumentRows(Rows):
    """The documents of a split bank, each as one row that has the id of its first sentence."""

    batch = 100
    searched_sentences = SENTENCES_A_DOCUMENT
    are_documents = True
    has_parts = True

    def __init__(self, store: Store) -> None:
        if not store.manifest.split:
            raise InputError("--documents needs a bank that was built with --split. Build it so, or leave this out.")
        super().__init__(store)
        self.documents = Documents(store)

    def search(self, scope: Scope, queries: Floats, exact: bool, sentences: bool) -> Ranking:
        return _DocumentRanking(self, queries, sentence_ranking=super().search(scope, queries, exact, sentences))

    def vectors(self, ids: Ints) -> Floats:
        return self.documents.vectors(ids)

    def containing(self, ids: Ints) -> Ints:
        document_ids, _ = self.documents.spans(ids)
        return document_ids[first_positions(document_ids)]

    def read(self, ids: Ints) -> RowTexts:
        owners, sentence_ids, _ = self.documents.sentences(ids)
        return super().read(ids)._replace(parts=self.store.texts(sentence_ids), part_rows=owners)

    def texts(self, ids: Ints) -> list[str]:
        return self.documents.texts(ids)

    def sizes(self, ids: Ints) -> Ints:
        return self.documents.sizes(ids)

    def lost_text(self, ids: Ints) -> Mask:
        # Once any sentence has been removed, any document may have lost one.
        return np.full(len(ids), len(self.store.removed) > 0)

    def provenance(self, ids: Ints) -> dict[str, pa.Array]:
        columns = super().provenance(ids)
        del columns["start"]  # it says where a sentence begins in its document
        return columns


@dataclass(frozen=True)
class _DocumentRanking:
    """Finds the documents of the best sentences, and ranks them by their own vectors."""

    rows: DocumentRows
    queries: Floats
    sentence_ranking: Ranking

    def best(self, counts: Ints) -> list[Hits]:
        documents = self._documents_of(self.sentence_ranking.best(counts * SENTENCES_A_DOCUMENT))
        scores = cosines(self.queries, documents, self.rows.vectors, self.rows.batch)
        queries = with_checkpoints(range(len(counts)))
        return [Hits.best(documents[query], scores[query], counts[query]) for query in queries]

    def roughly(self, counts: Ints) -> list[Hits]:
        documents = self._documents_of(self.sentence_ranking.roughly(counts * SENTENCES_A_DOCUMENT))
        return [Hits(ids, np.zeros(len(ids), np.float32)) for ids in documents]

    def _documents_of(self, sentence_hits: list[Hits]) -> list[Ints]:
        return [self.rows.containing(hits.ids) for hits in with_checkpoints(sentence_hits)]
