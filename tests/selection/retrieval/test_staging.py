"""Blend in a region of the bank. The toy bank is too small to get one, so here regions start smaller."""

from unittest.mock import Mock

import numpy as np
import pytest
import toys

from sentsift import Bank
from sentsift.indexer.placement import Placement
from sentsift.indexer.search import region, search
from sentsift.indexer.search.cpu import CpuScanner
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.store import Store
from sentsift.selection.retrieval import staging

TASK = toys.examples("cook", "sail")


@pytest.fixture
def small_regions(monkeypatch):
    monkeypatch.setattr(staging, "FEWEST_CANDIDATES", 3000)


def shared(first, second):
    return len(set(toys.ids(first)) & set(toys.ids(second))) / len(first)


def test_the_rows_are_nearly_those_of_the_whole_bank_and_of_an_exact_search(bank, request):
    unconfined = bank.select(TASK, 200)
    request.getfixturevalue("small_regions")
    confined = bank.select(TASK, 200)
    assert confined.summary.labels == {"cook": 100, "sail": 100}
    assert shared(confined, unconfined) >= 0.9
    assert shared(confined, bank.select(TASK, 200, exact=True)) >= 0.95


@pytest.mark.usefixtures("small_regions")
def test_the_examples_do_not_scan_the_bank(bank, monkeypatch):
    scanning_queries = set()
    scan = CpuScanner.scan

    def noting(self, store, scope, rotated, depth, probes):
        scanning_queries.update(map(bytes, rotated))
        return scan(self, store, scope, rotated, depth, probes)

    monkeypatch.setattr(CpuScanner, "scan", noting)
    assert len(bank.select(toys.examples("cook", count=50), 200)) == 200
    assert len(scanning_queries) == 1


def test_a_label_far_from_the_others_keeps_its_rows(bank, request):
    def rows_for_farm():
        rows = bank.select([*toys.examples("cook", "sail", count=30), *toys.examples("farm")], 280).table.to_pylist()
        return {row["id"] for row in rows if row["query_label"] == "farm"}

    unconfined = rows_for_farm()
    request.getfixturevalue("small_regions")
    assert len(unconfined) == 40
    assert len(rows_for_farm() & unconfined) >= 32


@pytest.mark.usefixtures("small_regions")
def test_shards_threads_memory_and_the_kind_of_index_change_nothing(bank, bank_path, bank_of, corpus, monkeypatch):
    wanted = bank.select(TASK, 200).table
    assert bank_of(corpus, shard_rows=1700).select(TASK, 200).table == wanted
    assert bank_of(corpus, index="ivf").select(TASK, 200).table == wanted
    assert Bank(Store.open(bank_path, Placement(memory=0))).select(TASK, 200).table == wanted
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert bank.select(TASK, 200).table == wanted


@pytest.mark.usefixtures("small_regions")
def test_a_region_is_copied_from_the_devices_that_hold_the_codes(bank, bank_path, device):
    on_devices = Bank(Store.open(bank_path, Placement((device, "cpu"))))
    assert shared(on_devices.select(TASK, 200), bank.select(TASK, 200)) >= 0.95


@pytest.mark.usefixtures("small_regions")
def test_the_search_widens_when_the_filters_empty_the_region(bank):
    cooking = toys.sentences("cook", 6000)
    selection = bank.select(toys.examples("cook"), 100, exclude=cooking)
    assert len(selection) == 100
    assert not set(toys.texts(selection)) & set(cooking)


@pytest.mark.usefixtures("small_regions")
def test_a_region_has_no_row_from_outside_the_scope(bank_of, corpus):
    bank = bank_of(corpus, shard_rows=5000)
    first = toys.ids(bank.select(TASK, 100, skip_source="sail"))
    bank.remove(ids=first)
    selection = bank.select(TASK, 100, skip_source="sail")
    assert len(selection) == 100
    assert not set(toys.ids(selection)) & set(first)
    assert not any("sail" in source for source in selection.table["source"].to_pylist())


@pytest.mark.filterwarnings("ignore:Only 6,000 of 7,000 rows")
@pytest.mark.parametrize("size", [50, 7000])
def test_a_sparse_scope_gives_the_same_rows_from_its_copy(bank, monkeypatch, size):
    monkeypatch.setattr(staging, "SPARSE_SHARE", 0)
    in_place = bank.select(TASK, size, source="cook")
    monkeypatch.setattr(staging, "SPARSE_SHARE", 0.3)
    copied = bank.select(TASK, size, source="cook")
    assert copied.table == in_place.table
    assert copied.summary == in_place.summary


@pytest.mark.usefixtures("small_regions")
def test_a_region_that_is_packed_in_many_pieces_gives_the_same_rows(bank, monkeypatch):
    wanted = bank.select(TASK, 200).table
    monkeypatch.setattr(region, "PACKED_AT_ONCE", 96)
    assert bank.select(TASK, 200).table == wanted


def test_a_large_region_is_scanned_once_for_an_estimate_and_the_rows_themselves(bank_path, encoder, monkeypatch):
    monkeypatch.setattr(search, "CHEAP_DEPTH_SHARE", 1)
    store = Store.open(bank_path)
    rows = region.Region(store, Scope(store), np.arange(0, store.rows, 2))
    monkeypatch.setattr(rows, "scan", scanning := Mock(wraps=rows.scan))
    ranking = search.Search(store, rows, toys.vectors(encoder, [TASK[0]["text"]]))
    ranking.roughly(np.array([1000]))
    ranking.best(np.array([1000]))
    assert scanning.call_count == 1
