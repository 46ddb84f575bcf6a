"""Building and searching on a real Dask cluster."""

import os
import shutil
import socket
import subprocess
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing
from pkgutil import resolve_name

import pytest
import toys
from dask_cluster import Dask
from distributed import Client
from hypothesis import given
from hypothesis import strategies as st

from sentsift import Bank, BankError, InputError, ServiceError
from sentsift.indexer import cluster
from sentsift.indexer.placement import Placement
from sentsift.indexer.search.dask import shard_homes
from sentsift.indexer.storage.store import Store
from sentsift.parallel import checking
from sentsift.version import VERSION

REQUESTS = [{"size": 1500}, {"size": 3000, "mode": "all-average", "skip_source": "sail"}, {"neighbours": 20}]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with closing(Dask(tmp_path_factory.mktemp("dask"))) as dask:
        yield dask


@pytest.fixture
def dask(running):
    running.hire(2)
    running.run(os.getpid)
    return running


@pytest.fixture(scope="module")
def expected_tables(bank):
    return tables(bank)


def tables(bank):
    return [bank.select(toys.examples("cook", "farm"), **options).table for options in REQUESTS]


def test_workers_build_the_same_bank_even_if_one_is_killed(dask, corpus, encoder, bank_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # which the workers have not
    Bank.build(corpus, "whole", encoder=encoder, shard_rows=5000, scheduler=dask.address)
    assert toys.contents(tmp_path / "whole") == toys.contents(bank_path)
    dask.kill_one_at("sentsift.indexer.build.shard_builder", "write_shard_file")
    Bank.build(corpus, "hit", encoder=encoder, shard_rows=5000, scheduler=dask.address)
    assert dask.killed() == 1
    assert toys.contents(tmp_path / "hit") == toys.contents(bank_path)


def test_workers_select_the_same_rows_even_if_one_is_killed(dask, bank_path, expected_tables):
    store = Store.open(bank_path, Placement(scheduler=dask.address))
    on_workers = Bank(store)
    assert tables(on_workers) == expected_tables
    assert not any(shard.holds_index for shard in store.shards)

    held = "__import__('sys').modules['sentsift.indexer.search.dask']._shards_by_bank[bank]"
    first, second = dask.run(eval, f"[shard.first_id for shard in {held} if shard.holds_index]", {"bank": bank_path})
    assert sorted(first + second) == list(range(0, 24_000, 5000))
    assert {len(first), len(second)} == {2, 3}

    dask.kill_one_at("sentsift.indexer.search.cpu", "scan_parts")
    assert tables(on_workers) == expected_tables
    assert dask.killed() == 1


def test_workers_check_a_file_again_once_it_has_been_written_to(dask, bank, bank_path, tmp_path):
    folder = shutil.copytree(bank_path, tmp_path / "bank")
    on_workers = Bank(Store.open(folder, Placement(scheduler=dask.address)))
    examples = toys.examples("cook")
    on_workers.select(examples, 20)
    path = min(folder.glob("shards/*.faiss"))
    sound = path.read_bytes()
    path.write_bytes(sound[:-1000] + bytes(1000))
    with pytest.raises(BankError, match="does not match its checksum"):
        on_workers.select(examples, 20)
    path.write_bytes(sound)
    assert on_workers.select(examples, 20).table == bank.select(examples, 20).table


def test_workers_send_the_codes_of_a_region_even_if_one_is_killed(dask, bank, bank_path, monkeypatch):
    monkeypatch.setattr("sentsift.selection.retrieval.staging.FEWEST_CANDIDATES", 3000)
    store = Store.open(bank_path, Placement(scheduler=dask.address))
    dask.kill_one_at("sentsift.indexer.index.open_index", "codes_at")
    examples = toys.examples("code", "farm", "sail")  # Every shard has some of these, so every worker is asked.
    assert Bank(store).select(examples, 200).table == bank.select(examples, 200).table
    assert dask.killed() == 1
    assert not any(shard.holds_index for shard in store.shards)


@pytest.mark.usefixtures("quick_tuning")
def test_workers_reindex_and_search_an_inverted_index(dask, bank_path, tmp_path, monkeypatch):
    monkeypatch.setattr("sentsift.indexer.search.widening.FIRST_LISTS", 12)
    monkeypatch.setattr("sentsift.selection.retrieval.staging.FEWEST_CANDIDATES", 3000)
    here = shutil.copytree(bank_path, tmp_path / "here")
    there = shutil.copytree(bank_path, tmp_path / "there")
    Bank.reindex(here, index="ivf")
    Bank.reindex(there, index="ivf", scheduler=dask.address)
    assert toys.contents(here) == toys.contents(there)
    assert tables(Bank.open(there, scheduler=dask.address)) == tables(Bank.open(here))


def test_a_client_is_told_that_the_workers_have_another_release(
    dask, corpus, encoder, bank_path, tmp_path, monkeypatch
):
    monkeypatch.setattr(cluster, "VERSION", "9.0.0")
    refusal = f"A worker has sentsift {VERSION}, and this is 9.0.0. Install the same"
    with pytest.raises(ServiceError, match=refusal):
        tables(Bank.open(bank_path, scheduler=dask.address))
    with pytest.raises(ServiceError, match=refusal):
        Bank.build(corpus, tmp_path / "bank", encoder=encoder, scheduler=dask.address)


def test_a_worker_refuses_a_task_of_the_first_release_before_loading_it(dask, bank_path):
    """This is the call that 0.1.0 sends. Its work names a module that later releases lack."""
    work = b"csentsift.indexer.spread\n_Task\n."
    with Client(dask.address, set_as_default=False) as client:
        future = client.submit(resolve_name("sentsift.indexer.cluster:_run"), "0.1.0", bank_path, work, pure=False)
        with pytest.raises(ServiceError, match=f"A worker has sentsift {VERSION}, and this is 0.1.0"):
            future.result(60)


def test_what_a_worker_finds_wrong_is_an_error_of_the_usual_kind(dask, bank_path, encoder, tmp_path):
    index = min(shutil.copytree(bank_path, tmp_path / "bank").glob("shards/*.faiss"))
    index.write_bytes(index.read_bytes()[::-1])
    with pytest.raises(BankError, match=f"{index.name} does not match its checksum"):
        tables(Bank.open(tmp_path / "bank", scheduler=dask.address))
    (tmp_path / "bad.jsonl").write_text('{"text": "the film"}\n{"text"\n')
    with pytest.raises(InputError, match="bad.jsonl"):
        Bank.build(tmp_path / "bad.jsonl", tmp_path / "new", encoder=encoder, strict=True, scheduler=dask.address)
    assert (tmp_path / "new/.sentsift").exists()  # a worker that is still reading writes into a bank's folder


def test_a_service_searches_and_exports_on_the_workers(dask, bank, bank_path):
    request = {"examples": toys.examples("cook"), "size": 300}
    with toys.serving(bank_path, "--scheduler", dask.address) as server:
        rows = server.http.post("/v1/select", json=request).json()["rows"]
        assert server.ended(server.http.post("/v1/exports", json=request).json())["state"] == "done"
    assert [row["id"] for row in rows] == toys.ids(bank.select(request["examples"], 300))


ENDLESS_SCAN = """
import time
from sentsift import parallel
from sentsift.indexer.search.batch_scan import BatchScan

def endless(scan, parts):
    BatchScan.run = BatchScan.real_run
    try:
        BatchScan.state = "running"
        for _ in range(12_000):
            parallel.checkpoint()
            time.sleep(0.01)
    finally:
        BatchScan.state = "ended"

BatchScan.real_run, BatchScan.run = BatchScan.run, endless
"""


def test_a_cancelled_search_stops_on_the_workers_too(dask, bank_path, expected_tables):
    def states():
        scan = "__import__('sentsift.indexer.search.batch_scan', fromlist=['BatchScan']).BatchScan"
        return dask.run(eval, f"getattr({scan}, 'state', None)", {})

    unwanted = threading.Event()

    def search():
        def check():
            if unwanted.is_set():
                raise CancelledError

        with checking(check), pytest.raises(CancelledError):
            tables(on_workers)

    on_workers = Bank.open(bank_path, scheduler=dask.address)
    dask.run(exec, ENDLESS_SCAN, {})
    with ThreadPoolExecutor(1) as pool:
        searching = pool.submit(search)
        toys.eventually(lambda: states() == ["running"] * 2)
        unwanted.set()
        searching.result()
    toys.eventually(lambda: states() == ["ended"] * 2)
    assert tables(on_workers) == expected_tables


def test_over_tls_and_then_with_no_worker_and_no_scheduler(expected_tables, bank_path, tmp_path, monkeypatch):
    import dask.config

    key = str(tmp_path / "key.pem")
    certificate = str(tmp_path / "certificate.pem")
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=sentsift"]
    subprocess.run(["openssl", *request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    settings = {"CA_FILE": certificate}
    for role in "SCHEDULER", "WORKER", "CLIENT":
        settings |= {f"{role}__CERT": certificate, f"{role}__KEY": key}
    environment = {f"DASK_DISTRIBUTED__COMM__TLS__{name}": value for name, value in settings.items()}
    known = {f"distributed.comm.tls.{name.lower().replace('__', '.')}": value for name, value in settings.items()}
    with dask.config.set(known), closing(Dask(tmp_path, "--protocol", "tls", **environment)) as secure:
        assert secure.address.startswith("tls://127.0.0.1:")
        secure.hire(1)
        on_workers = Bank.open(bank_path, scheduler=secure.address)
        assert tables(on_workers) == expected_tables
        monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 0.5)
        monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
        secure.kill_one_at("sentsift.indexer.search.cpu", "scan_parts")
        with pytest.raises(ServiceError, match="has no workers. Start one"):
            tables(on_workers)
        secure.scheduler.kill()
        secure.scheduler.wait()
        with pytest.raises(ServiceError, match="cannot be used.*Check that its scheduler runs"):
            tables(on_workers)


def test_an_address_that_leads_nowhere_is_refused_before_anything_is_written(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with pytest.raises(InputError, match="Write it as tcp://HOST:PORT"):
        Bank.build(corpus, tmp_path / "bank", scheduler="")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ServiceError, match="Check that its scheduler runs"):
            Bank.build(corpus, tmp_path / "bank", scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
    assert not (tmp_path / "bank").exists()


@given(st.integers(1, 60), st.integers(1, 9))
def test_every_shard_has_one_home_and_no_worker_too_many(shards, workers):
    shares = shard_homes(tuple(map(str, range(shards))), tuple(map(str, range(workers)))).values()
    assert sorted(place for share in shares for place in share) == list(range(shards))
    assert max(map(len, shares)) == -(-shards // workers)
