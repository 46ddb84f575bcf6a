"""Batches, samples and exclusions are bounded in bytes. The tests count what is allocated, as any machine would."""

import json
import random
import re
import tracemalloc

import numpy as np
import pyarrow as pa
import pytest
import toys

import sentsift
from sentsift import Bank

TASK = toys.examples("cook", "sail")
ROWS = 600
TEXT_BYTES = ROWS * 20_000


def peak_of(work):
    """The most bytes that Python and NumPy held at once for some work."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "2")


@pytest.fixture(scope="module")
def long_texts():
    chance = random.Random(0)
    return [" ".join(chance.choices(toys.WORDS[toys.TOPICS[row % 4]], k=2857)) for row in range(ROWS)]


@pytest.fixture(scope="module")
def long_path(tmp_path_factory, long_texts, encoder):
    path = tmp_path_factory.mktemp("long") / "bank"
    with pytest.warns(sentsift.SentsiftWarning, match="--split"):
        Bank.from_texts(long_texts, path, encoder=encoder)
    return path


def test_a_small_selection_of_long_rows_takes_a_small_multiple_of_a_batch(long_path):
    assert peak_of(lambda: Bank.open(long_path, memory="1GB").select(TASK, 10)) < 80e6


def test_long_rows_come_in_small_tables_and_replay_whole(long_path, long_texts, tmp_path):
    selection = Bank.open(long_path).select(TASK, ROWS, mode="all-average", dedupe="off")
    tables = list(selection.batches())
    assert max(table.nbytes for table in tables) < TEXT_BYTES / 2
    assert pa.concat_tables(tables).sort_by("id")["text"].to_pylist() == long_texts
    assert sentsift.Selection.replay(selection.write(tmp_path / "rows.parquet")).table == selection.table


def test_a_teacher_is_given_few_long_rows_at_once(long_path):
    sizes = []

    def teacher(texts):
        sizes.append(sum(map(len, texts)))
        return toys.topic_teacher(texts)

    selection = Bank.open(long_path).select(TASK, 100, mode="label-average", dedupe="off", teacher=teacher)
    assert max(sizes) < sum(sizes) / 3
    expected = np.array(["cook", "sail"])[toys.topic_teacher(toys.texts(selection)).argmax(axis=1)]
    assert selection.table["label"].to_pylist() == expected.tolist()


def test_a_report_reads_an_even_part_of_long_rows(long_path, command, tmp_path, monkeypatch):
    monkeypatch.setattr("sentsift.selection.report.sides.READ_BYTES", 50 * 20_000)
    Bank.open(long_path).select(TASK[:6], 300, mode="label-average", dedupe="off").write(tmp_path / "rows.parquet")
    command("report", tmp_path / "rows.parquet", "--memory", "1GB", "--out", tmp_path / "report.json")
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["rows_read"], report["summary"]["rows"]) == (50, 300)
    best, worst = report["samples"][0]["top"][0], report["samples"][0]["tail"][-1]
    assert best["text"].startswith("cook")
    assert not worst["text"].startswith("cook")  # only 150 rows are of that topic


def test_a_service_streams_long_rows_and_gives_the_librarys(long_path):
    body = {"examples": TASK, "size": ROWS, "mode": "all-average", "dedupe": "off"}
    bank = Bank.open(long_path)
    expected = bank.select(**body).table.to_pylist()
    with toys.serving(long_path, "--memory", "1GB") as server:
        answer = server.http.post("/v1/select", json=body)
        assert "content-length" not in answer.headers
        assert answer.json()["rows"] == expected
        job = server.ended(server.http.post("/v1/exports", json=body).json())
        part = server.http.get(f"/v1/exports/{job['id']}/rows", params={"offset": 150, "limit": 400}).json()
        assert (part["rows"], part["next_offset"]) == (expected[150:550], 550)


def test_a_sample_of_a_source_ends_at_the_same_bytes_here_and_on_a_service(server, bank, monkeypatch):
    whole = bank.backend.sample("cook", 6000)
    size = sum(map(len, whole[:1234]))
    monkeypatch.setattr("sentsift.selection.local_backend.SAMPLE_BYTES", size)
    monkeypatch.setattr("sentsift.clients.remote_backend.SAMPLE_BYTES", size)
    with sentsift.Client(server.url) as client:
        assert client.backend.sample("cook", 6000) == bank.backend.sample("cook", 6000) == whole[:1234]


def test_a_huge_example_takes_a_small_multiple_of_its_size_and_still_bars_its_sentences(bank):
    sentences = toys.sentences("cook", 60_000)  # the first 6,000 are in the bank
    example = " ".join(sentences)
    bank.select(TASK, 10)  # what the bank keeps for any request does not count
    selections = []
    assert peak_of(lambda: selections.append(bank.select([example], 10))) < 40e6 + 8 * len(example)
    assert selections[0].summary.removed["examples"] > 0
    assert set(toys.texts(selections[0])).isdisjoint(sentences)


@pytest.fixture(scope="module")
def many_excluded():
    return toys.sentences("cook", 100_000)[3000:]  # this leaves 3,000 of the bank's rows on that topic


def test_exclusions_take_little_more_than_their_keys(bank, many_excluded):
    request = sentsift.Request(examples=toys.examples("cook"), size=100, exclude=many_excluded)
    bank.select(TASK, 10)
    selections = []
    assert peak_of(lambda: selections.append(bank.select(request))) < 50e6
    assert set(toys.texts(selections[0])).isdisjoint(many_excluded)


def test_exclusions_that_do_not_fit_are_refused_with_a_budget_that_does(bank, bank_path, many_excluded, tmp_path):
    request = sentsift.Request(examples=toys.examples("cook"), size=100, exclude=many_excluded)
    tight = Bank.open(bank_path, memory="510MB")
    with pytest.raises(sentsift.InputError, match=r"97,000 texts takes about \d+ MB.* 0.51 GB") as refusal:
        tight.select(request)
    advised = re.search(r"Pass --memory (\S+),", str(refusal.value))[1]
    selection = Bank.open(bank_path, memory=advised).select(request)
    assert selection.table == bank.select(request).table
    with pytest.raises(sentsift.InputError, match="97,000 texts"):
        tight.report(selection)
    assert len(tight.select(TASK, 10, exclude=many_excluded[:1000])) == 10


def test_exclusions_take_their_room_from_the_codes(bank_path, many_excluded, monkeypatch):
    monkeypatch.setattr("sentsift.selection.exclusion_room.MIN_PROCESS_BYTES", 1_000_000_000)
    monkeypatch.setattr("sentsift.selection.exclusion_room._bytes_to_exclude", lambda *_: 9_000_000)
    excluded = many_excluded[:20_000]

    def shards_held(selection):
        return sum(shard.holds_index for shard in selection.contents.origin.store.shards)

    memory = 1_000_000_000 + 5 * 600_000 + 9_000_000  # for the program, five open shards and either codes or exclusions
    bank = Bank.open(bank_path, memory=memory)
    assert shards_held(bank.select(TASK, 10, exclude=excluded)) == 0
    assert shards_held(bank.select(TASK, 10)) == 5
    with pytest.raises(sentsift.InputError, match="Pass --memory 1.1GB"):
        bank.select(TASK, 10, exclude=excluded)
