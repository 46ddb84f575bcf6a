"""Merging the hits of several queries, and allocating them to labels."""

import numpy as np

from sentsift.arrays import NO_IDS
from sentsift.indexer.search.search import Hits
from sentsift.selection.modes.queries import Queries
from sentsift.selection.retrieval.merged_hits import MergedHits


def test_the_worked_example_of_the_module():
    queries = Queries.of(np.eye(3), groups=np.array([0, 1, 1]))
    hits = [
        Hits(np.array([7, 3, 5]), np.float32([0.9, 0.8, 0.7])),
        Hits(np.array([3, 9]), np.float32([0.9, 0.7])),
        Hits(np.array([4, 7]), np.float32([0.8, 0.6])),
    ]
    quotas = np.array([2, 2])
    merged = MergedHits.merge(hits, queries, quotas, picked_ids=NO_IDS)
    assert merged.entry_labels.tolist() == [0, 1, 1, 0, 0, 1, 1]
    assert merged.distinct_ids[merged.entry_rows].tolist() == [7, 3, 4, 3, 5, 9, 7]

    allocation = merged.allocate(quotas)
    assert allocation.entries.tolist() == [0, 1, 2, 4]
    assert allocation.full_at.tolist() == [2.5, 1]
    assert merged.picks(allocation).ids.tolist() == [7, 3, 4, 5]
    assert merged.distinct_ids[~merged.offered_before_full(allocation)].tolist() == [9]
