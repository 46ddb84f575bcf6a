"""A bank changes while requests come."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import toys

from sentsift import Bank, Client

BODY = {"examples": toys.examples("cook", "sail"), "size": 200}


@pytest.fixture
def folder(tmp_path):
    """Where `bank_of` puts a test's first bank."""
    return tmp_path / "bank-0"


def select(server):
    return server.http.post("/v1/select", json=BODY)


def test_each_answer_is_of_the_old_bank_or_the_new_one(bank_of, folder):
    old_bank = bank_of(toys.sentences("cook", 2000) + toys.sentences("farm", 2000))
    appended = threading.Event()

    def select_until_appended(server):
        answers = [select(server).json()]
        while not appended.is_set():
            answers.append(select(server).json())
        return answers

    with toys.serving(folder) as server, ThreadPoolExecutor(3) as pool:
        first = select(server).json()
        callers = [pool.submit(select_until_appended, server) for _ in range(3)]
        try:
            new_bank = Bank.from_texts(toys.sentences("sail", 2000), folder, name="more", append=True)
            last = select(server).json()
        finally:
            appended.set()
        assert first["rows"] == old_bank.select(**BODY).table.to_pylist()
        assert last["rows"] == new_bank.select(**BODY).table.to_pylist()
        assert first["rows"] != last["rows"]
        for caller in callers:
            assert all(answer in (first, last) for answer in caller.result())

        gone = last["rows"][0]["id"]
        new_bank.remove(ids=[gone], purge=True)
        assert select(server).json()["rows"] == new_bank.select(**BODY).table.to_pylist()
        assert server.http.get(f"/v1/sentences/{gone}").status_code == 404
        assert server.http.post("/v1/sentences", json={"ids": [gone]}).json()["rows"][0]["text"] == ""


def test_a_damaged_bank_is_not_ready_until_it_is_mended(bank_of, folder):
    bank_of(toys.sentences("cook", 300))
    shard = next(folder.glob("shards/*.faiss"))
    sound = shard.read_bytes()
    shard.write_bytes(sound[:-1] + bytes([sound[-1] ^ 1]))
    with toys.serving(folder) as server:
        assert toys.problem(select(server))[:2] == (503, "BankError")
        assert server.http.get("/healthz").status_code == 200
        assert server.http.get("/readyz").status_code == 503
        assert f"{shard} does not match" in server.log.read_text()
        assert str(folder.parent) not in server.http.get("/v1/bank").text
        assert "shards" not in server.http.get("/readyz").text

        shard.write_bytes(sound)
        toys.eventually(lambda: server.http.get("/readyz").is_success)
        assert select(server).is_success


@pytest.mark.parametrize("suffix", ["faiss", "arrow"])
def test_a_file_that_was_damaged_while_it_was_served_is_opened_anew_once_it_is_mended(
    folder, tmp_path, encoder, suffix
):
    corpus = tmp_path / "corpus.txt"
    corpus.write_text("\n".join(toys.sentences("cook", 300)))
    Bank.build(corpus, folder, encoder=encoder)
    with toys.serving(folder) as server:
        rows = select(server).json()["rows"]
        path = next(folder.glob(f"shards/*.{suffix}"))
        with path.open("r+b") as file:
            file.seek(path.stat().st_size // 2)
            file.write(bytes(path.stat().st_size // 3))
        Bank.build(corpus, folder, encoder=encoder)
        assert select(server).json()["rows"] == rows


def test_a_file_that_is_written_over_while_it_is_served_stops_the_answers_until_it_is_restored(bank_of, folder):
    bank_of(toys.sentences("cook", 300))
    path = next(folder.glob("shards/*.faiss"))
    sound_copy = folder / "copy"
    sound_copy.write_bytes(path.read_bytes())
    with toys.serving(folder) as server:
        rows = select(server).json()["rows"]
        with path.open("r+b") as file:
            file.seek(-1000, os.SEEK_END)
            file.write(bytes(1000))
        toys.eventually(lambda: select(server).status_code == 503)
        sound_copy.replace(path)
        toys.eventually(lambda: select(server).is_success)
        assert select(server).json()["rows"] == rows


def test_the_old_bank_stands_in_for_a_half_copied_append_but_not_for_a_removal(bank_of, folder):
    bank_of(toys.sentences("cook", 300))
    manifest = folder / "manifest.json"
    with toys.serving(folder) as server:
        assert server.http.get("/v1/bank").json()["rows"] == 300
        bank = Bank.from_texts(toys.sentences("sail", 9), folder, name="more", append=True)
        after_append = manifest.read_bytes()
        bank.remove(ids=[0])
        after_removal = manifest.read_bytes()
        appended_shard = max(folder.glob("shards/*.faiss"))
        appended_shard.unlink()

        manifest.write_bytes(after_append)
        assert server.http.get("/v1/bank").json()["rows"] == 300
        assert "is missing" in server.log.read_text()

        manifest.write_bytes(after_removal)
        toys.eventually(lambda: server.http.get("/v1/bank").status_code == 503)


def test_a_split_and_redacted_bank_is_served_like_the_librarys(bank_of, folder, tmp_path):
    cook = toys.sentences("cook", 4)
    sail = toys.sentences("sail", 3)
    documents = [{"text": " ".join(cook), "year": 1}, {"text": " ".join([sail[0], cook[1], *sail[1:]]), "year": 2}]
    bank = bank_of(documents, split=True, redact=True, keep_field="year")
    task = ["Cookba cookbe ann@example.org. Sailba sailbe."]
    with toys.serving(folder, "--max-rows", 3) as server, Client(server.url) as client:
        found = client.sentence(5, context=3)
        assert (found.sentence.text, found.sentence.line, found.sentence.year) == (sail[1], 2, "2")
        assert [row.text for row in found.before] == [sail[0], cook[1]]
        assert [row.text for row in found.after] == [sail[2]]
        assert "up to 4 rows" in server.http.post("/v1/select", json={"examples": task, "neighbours": 2}).text

        options = {"size": 2, "documents": True, "with_examples": True}
        remote = client.select(task, **options)
        local = bank.select(task, **options)
        assert remote.table == local.table
        assert remote.request == local.request
        assert client.replay(remote.write(tmp_path / "rows.csv")).table == local.table
