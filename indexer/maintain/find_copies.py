"""Finding the rows that a removal names by their text. This reads the whole bank."""

from collections.abc import Sequence

import numpy as np

from sentsift.arrays import NO_IDS, Ints, KeySet, ranges
from sentsift.corpus.io.records import parsed_records
from sentsift.corpus.io.turns import SPOKEN_ROLES, spoken_text, turns_of
from sentsift.corpus.text.copies import copy_keys
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.documents import Documents
from sentsift.indexer.storage.store import Store
from sentsift.parallel import in_parallel
from sentsift.progress import progress


def find_copies(store: Store, texts: Sequence[str]) -> Ints:
    """The ids of the rows that are copies of these texts.

    In a bank of records, it is the first row of each record that is a copy, or has one as a turn or a sentence.
    """
    if not texts:
        return NO_IDS
    wanted = KeySet(copy_keys(texts).whole)
    documents = Documents(store)

    def copies_among(ids: Ints) -> Ints:
        compared, owners = (
            _parts_of_records(store, documents, ids) if store.manifest.records else (store.texts(ids), ids)
        )
        advance(len(ids))
        return owners[wanted.contains(copy_keys(compared).whole)]

    scope = Scope(store)
    with progress("Looking for the texts", scope.rows) as advance:
        return np.concatenate([NO_IDS, *in_parallel(copies_among, scope.batches())])


def rows_of_whole_records(store: Store, ids: Ints) -> Ints:
    """All rows of the records that these rows are from. A record holds all its sentences, so it goes with any."""
    if not (store.manifest.records and store.manifest.split):
        return ids
    return ranges(*Documents(store).spans(ids))


def _parts_of_records(store: Store, documents: Documents, ids: Ints) -> tuple[list[str], Ints]:
    """The texts by which the records that start among these rows can be named, and the first row for each."""
    if store.manifest.split:
        ids = ids[documents.spans(ids)[0] == ids]
        sentences = documents.sentences(ids)
        texts = [*documents.texts(ids), *store.texts(sentences.ids)]
        owners = [*ids, *ids[sentences.documents]]
    else:
        texts = store.texts(ids)
        owners = list(ids)
    for row_id, record in zip(ids, parsed_records(store.records(ids)), strict=True):
        if turns := turns_of(record):
            texts += [spoken_text(turns, SPOKEN_ROLES), *(turn.text for turn in turns)]
            owners += [row_id] * (1 + len(turns))
    return texts, np.array(owners, np.int64)
