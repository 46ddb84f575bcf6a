"""A few thousand rows that stand for the whole bank, so that a round's work does not grow with it.

They are each query's nearest rows, an ever thinner sample of the next nearest, and a sample of all the rest. A row's
*weight* is how many of the bank's it stands for.
"""

from dataclasses import dataclass

import numpy as np

from sentsift.arrays import NO_IDS, Floats, Ints, Mask, first_positions
from sentsift.corpus.text.copies import copy_keys
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.search import Search
from sentsift.labelling.learning.features import Features
from sentsift.labelling.learning.knowledge import Knowledge
from sentsift.parallel import in_parallel
from sentsift.selection.origin import batches_of
from sentsift.selection.retrieval.blocklist import RowBlocklist
from sentsift.selection.rows import Rows, RowTexts

NEAREST_ROWS = 8000
"""For all queries together."""
MOST_NEAREST_ROWS = 400
"""For one query."""
DEPTH_FACTOR = 20
"""A query's list is sampled to this many times the depth to which it is taken whole."""
SAMPLED_ROWS = 2000


@dataclass(frozen=True)
class Frame:
    """Rows that have no answer, and are not excluded."""

    ids: Ints
    weights: Floats
    similarities: Floats
    """(rows, known rows)"""
    scores: Floats
    """(rows, labels + 1)"""

    @classmethod
    def of(cls, knowledge: Knowledge, excluded: RowBlocklist | None, salt: int, least_rows: int = 0) -> "Frame":
        """The same `salt` gives the same samples. There are about `least_rows` or more, if the bank has them."""
        ids, weights = _weighted_rows(knowledge, np.random.default_rng([knowledge.seed, salt]), least_rows)
        is_open = ~np.isin(ids, knowledge.evidence.ids)
        ids = ids[is_open]
        similarities = np.empty((len(ids), len(knowledge.labels)), np.float32)
        is_allowed = np.empty(len(ids), bool)

        def fill(part: slice) -> None:
            similarities[part], is_allowed[part] = compare(knowledge, excluded, ids[part])

        list(in_parallel(fill, batches_of(Rows(knowledge.store), ids, rows=1000)))
        if not is_allowed.all():
            similarities = similarities[is_allowed]
        scores = similarities @ knowledge.classifier.coefficients
        return cls(ids[is_allowed], weights[is_open][is_allowed], similarities, scores)


def compare(knowledge: Knowledge, excluded: RowBlocklist | None, ids: Ints) -> tuple[Floats, Mask]:
    """Some rows' similarities to the known rows, and whether each is allowed."""
    texts = knowledge.store.texts(ids)
    similarities = knowledge.landmarks.similarities(Features.of_rows(knowledge.store, ids, texts))
    if excluded is None:
        return similarities, np.ones(len(ids), bool)
    return similarities, ~excluded.blocks(RowTexts.without_parts(texts), copy_keys(texts))


def _weighted_rows(knowledge: Knowledge, chance: np.random.Generator, least_rows: int) -> tuple[Ints, Floats]:
    """Distinct ids in rising order, and their weights."""
    scope = Scope(knowledge.store)
    queries, _ = knowledge.queries()
    # The nearest rows are the first to be asked about, so the lists go deeper as the answers grow.
    nearest = min(MOST_NEAREST_ROWS, NEAREST_ROWS // len(queries))
    nearest += (len(knowledge.evidence.ids) + least_rows) // knowledge.evidence.label_count // 2
    hits = Search(knowledge.store, scope, queries).roughly(np.full(len(queries), DEPTH_FACTOR * nearest))

    ranks = np.concatenate([NO_IDS, *(np.arange(1, len(found.ids) + 1) for found in hits)])
    by_rank = np.argsort(ranks, kind="stable")
    listed = np.concatenate([NO_IDS, *(found.ids for found in hits)])[by_rank]
    firsts = first_positions(listed)
    listed = listed[firsts]
    sampled_share = min(1, SAMPLED_ROWS / max(1, scope.rows))
    shares = np.clip(nearest / ranks[by_rank][firsts], sampled_share, 1)
    is_taken = chance.random(len(listed)) < shares

    rest = np.setdiff1d(scope.sample(SAMPLED_ROWS, int(chance.integers(2**32))), listed)
    ids = np.concatenate([listed[is_taken], rest])
    weights = 1 / np.concatenate([shares[is_taken], np.full(len(rest), sampled_share)])
    order = np.argsort(ids)
    return ids[order], weights[order]
