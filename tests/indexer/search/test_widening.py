"""Searching an inverted index in waves. The toy bank has 128 lists, so here the first wave is smaller."""

from collections import defaultdict

import numpy as np
import pytest
import toys

from sentsift import Bank
from sentsift.indexer.search import widening
from sentsift.indexer.search.cpu import CpuScanner
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.store import Store
from sentsift.selection.retrieval import staging

EXAMPLES = toys.examples("cook")
REQUESTS = [
    {"size": 200},
    {"size": 1000, "mode": "label-average"},
    {"size": 50, "mode": "all-average"},
    {"size": 300, "mode": "per-sentence", "skip_source": "sail"},
]


@pytest.fixture(autouse=True)
def small_waves_and_regions(monkeypatch):
    monkeypatch.setattr(widening, "FIRST_LISTS", 12)
    monkeypatch.setattr(staging, "FEWEST_CANDIDATES", 1000)


@pytest.mark.parametrize("options", REQUESTS)
def test_it_skips_lists_and_finds_nearly_all_the_rows_of_a_flat_bank(bank, inverted_path, monkeypatch, options):
    lists_by_query = defaultdict(set)
    scan = CpuScanner.scan

    def noting(self, store, scope, rotated, depth, probes):
        for query, lists in zip(rotated, probes, strict=True):
            lists_by_query[bytes(query)].update(lists.tolist())
        return scan(self, store, scope, rotated, depth, probes)

    wanted = toys.ids(bank.select(EXAMPLES, **options))
    monkeypatch.setattr(CpuScanner, "scan", noting)
    found = toys.ids(Bank.open(inverted_path).select(EXAMPLES, **options))
    assert np.isin(wanted, found).mean() >= 0.97
    assert np.mean(list(map(len, lists_by_query.values()))) < 0.75 * 128


def test_it_goes_on_through_lists_that_have_nothing_in_the_scope(bank, inverted_path):
    options = {"size": 100, "mode": "all-average", "skip_source": "cook"}
    found = toys.ids(Bank.open(inverted_path).select(EXAMPLES, **options))
    assert np.isin(toys.ids(bank.select(EXAMPLES, **options)), found).mean() >= 0.97


@pytest.mark.parametrize("depth", [1, 300, 5000, 30_000])
def test_waves_give_what_one_scan_of_their_lists_would(inverted_path, sentence_queries, depth):
    store = Store.open(inverted_path)
    for query in sentence_queries[::20]:
        rotated = store.coder.rotate(query[None])
        (in_waves,), lists = widening.scan_widening(store, Scope(store), rotated, depth)
        (at_once,) = widening.scanner_for(store).scan(store, Scope(store), rotated, depth, lists[None])
        assert sorted(in_waves.ids) == sorted(at_once.ids)


def test_a_wave_that_brings_more_than_was_expected_loses_no_row(
    inverted_path, bank_path, sentence_queries, monkeypatch
):
    store, flat = Store.open(inverted_path), Store.open(bank_path)
    rotated = store.coder.rotate(sentence_queries[:1])
    furthest_first = store.index.ranked_lists(rotated)[:, ::-1]
    monkeypatch.setattr(store.index, "ranked_lists", lambda _: furthest_first)
    monkeypatch.setattr(widening, "LAST_WAVE_SHARE", -1)
    monkeypatch.setattr(widening, "SPARE_WAVE_ROWS", 1)
    (found,), _ = widening.scan_widening(store, Scope(store), rotated, 2000)
    (wanted,), _ = widening.scan_widening(flat, Scope(flat), rotated, 2000)
    assert sorted(found.ids) == sorted(wanted.ids)
