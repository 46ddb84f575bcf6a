from pathlib import Path

import numpy as np
import pytest
import toys

from sentsift.arrays import unit
from sentsift.indexer.search import batch_scan, cpu
from sentsift.indexer.search.floor_scan import scan_above_floors
from sentsift.indexer.search.scope import Scope, sample_positions
from sentsift.indexer.search.search import Search
from sentsift.indexer.storage.store import Store


@pytest.fixture(scope="module")
def store(bank_path):
    return Store.open(bank_path)


@pytest.fixture(scope="module")
def vectors(encoder, corpus_texts):
    return toys.vectors(encoder, corpus_texts)


@pytest.fixture(scope="module")
def queries(encoder):
    return toys.vectors(encoder, (example["text"] for example in toys.examples(*toys.TOPICS)))


@pytest.fixture
def encoded(store, monkeypatch):
    """The ids of the rows whose vectors the store is asked for."""
    asked = []
    vectors_of = store.vectors

    def recording(ids):
        asked.extend(ids)
        return vectors_of(ids)

    monkeypatch.setattr(store, "vectors", recording)
    return asked


def recall(hits, scores, k):
    return np.mean([np.isin(np.argsort(-row)[:k], found.ids).mean() for row, found in zip(scores, hits, strict=True)])


def test_sentence_queries_find_the_true_neighbours_with_true_scores(store, vectors, queries):
    hits = Search(store, Scope(store), queries).best(np.full(len(queries), 50))
    scores = queries @ vectors.T
    assert recall(hits, scores, 50) >= 0.97
    assert all(found.scores == pytest.approx(row[found.ids], abs=1e-5) for row, found in zip(scores, hits, strict=True))


def test_recall_holds_when_all_the_best_rows_are_in_one_shard(store, vectors, queries, monkeypatch):
    monkeypatch.setattr(batch_scan, "MIN_SHARD_DEPTH", 1)
    query = unit(queries[20:30].mean(axis=0) - vectors.mean(axis=0))[None]
    hits = Search(store, Scope(store), query).best(np.array([1000]))
    assert hits[0].ids.max() < 6000
    assert recall(hits, query @ vectors.T, 1000) >= 0.99


def test_an_exact_search_misses_nothing(store, vectors, queries):
    hits = Search(store, Scope(store), queries, exact=True).best(np.full(len(queries), 200))
    for row, found in zip(queries @ vectors.T, hits, strict=True):
        assert found.scores == pytest.approx(np.sort(row)[:-201:-1], abs=1e-6)


def test_an_exact_search_encodes_the_bank_once_for_unlike_counts(store, vectors, queries, encoded):
    counts = [3, 200, 4000]
    hits = Search(store, Scope(store), queries[:3], exact=True).roughly(np.array(counts))
    assert sorted(encoded) == list(range(store.rows))
    for row, found, count in zip(queries[:3] @ vectors.T, hits, counts, strict=True):
        assert found.scores == pytest.approx(np.sort(row)[::-1][:count], abs=1e-5)


@pytest.mark.parametrize("depth", [1, 7, 300, 5000, 30_000])
def test_a_scan_is_the_same_however_shallowly_shards_are_first_asked(store, queries, depth, monkeypatch):
    def scanned():
        tops = cpu.CpuScanner().scan(store, Scope(store), store.coder.rotate(queries[:5]), depth, probes=None)
        return [sorted(top.ids) for top in tops]

    monkeypatch.setattr(batch_scan, "MIN_SHARD_DEPTH", 10**6)
    whole = scanned()
    monkeypatch.setattr(batch_scan, "MIN_SHARD_DEPTH", 1)
    monkeypatch.setattr(batch_scan, "SHARE_SLACK", 1)
    assert scanned() == whole
    assert max(map(len, whole)) > 0.9 * min(depth, store.rows) - 1


@pytest.mark.parametrize("depth", [1, 7, 300, 5000, 30_000])
@pytest.mark.parametrize("has_lists", [False, True])
@pytest.mark.parametrize("skipped", [[], ["cook"]])
def test_queries_get_the_same_rows_alone_as_in_a_batch(bank_path, inverted_path, queries, depth, has_lists, skipped):
    store = Store.open(inverted_path if has_lists else bank_path)
    parts = Scope(store, skipped=skipped).parts
    rotated = store.coder.rotate(queries[:4])
    probes = None
    if has_lists:
        probes = store.index.ranked_lists(rotated)[:, :30]
        probes[1, 5:] = probes[2] = -1

    def contents(tops):
        return [(top.floor, dict(zip(top.ids.tolist(), top.scores.tolist(), strict=True))) for top in tops]

    wanted = contents(batch_scan.BatchScan(store.index, rotated, depth, probes, threads=1).run(parts))
    for threads in 1, 3:
        assert contents(scan_above_floors(store.index, parts, rotated, depth, probes, threads)) == wanted


def test_a_zero_query_gets_rows_that_score_zero(store, queries):
    zero, other = Search(store, Scope(store), np.stack([0 * queries[0], queries[0]])).best(np.array([5, 5]))
    assert zero.scores.tolist() == [0] * 5
    assert other.scores.min() > 0


def test_going_deeper_encodes_no_row_twice(store, queries, encoded):
    search = Search(store, Scope(store), queries[:1])
    assert [len(search.best(np.array([count]))[0].ids) for count in (10, 1000, 5000)] == [10, 1000, 5000]
    assert len(encoded) == len(set(encoded))


def test_the_mean_is_that_of_the_rows(store, vectors):
    assert store.mean == pytest.approx(vectors.mean(axis=0), abs=1e-6)


def test_a_scope_is_honoured_by_the_scan(store, queries):
    hits = Search(store, Scope(store, ["farm"]), queries[:1]).best(np.array([10**6]))
    assert sorted(hits[0].ids) == list(range(12_000, 18_000))
    assert Path(store.sources[2].name).name == "farm.txt"


def test_a_longer_sample_starts_with_the_shorter():
    whole = sample_positions(20_000, 10**9, seed=3)
    assert sorted(whole) == list(range(20_000))
    assert all(np.array_equal(sample_positions(20_000, count, 3), whole[:count]) for count in (1, 3000, 5001, 9000))
    assert len(sample_positions(10**12, 10, 0)) == 10
