"""A bank changes, and a service stops, while requests come."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import toys

from sentsift import Bank, Client

TASK = toys.examples("cook", "sail")
BODY = {"examples": TASK, "size": 200}


def test_each_answer_is_of_the_old_bank_or_the_new_one(bank_of, tmp_path):
    old, folder = bank_of(toys.sentences("cook", 2000) + toys.sentences("farm", 2000)), tmp_path / "bank-0"
    appended = threading.Event()

    def ask(_):
        answers = [server.http.post("/v1/select", json=BODY).json()]
        while not appended.is_set():
            answers.append(server.http.post("/v1/select", json=BODY).json())
        return answers

    with toys.serving(folder) as server, ThreadPoolExecutor(3) as pool:
        first, asking = server.http.post("/v1/select", json=BODY).json(), pool.map(ask, range(3))
        try:
            new = Bank.from_texts(toys.sentences("sail", 2000), folder, name="more", append=True)
            last = server.http.post("/v1/select", json=BODY).json()
        finally:
            appended.set()
        assert [first["rows"], last["rows"]] == [bank.select(**BODY).table.to_pylist() for bank in (old, new)]
        assert first["rows"] != last["rows"]
        assert all(answer in (first, last) for answers in asking for answer in answers)

        gone = last["rows"][0]["id"]
        new.remove(ids=[gone], purge=True)
        assert server.http.post("/v1/select", json=BODY).json()["rows"] == new.select(**BODY).table.to_pylist()
        assert server.http.get(f"/v1/sentences/{gone}").status_code == 404
        assert server.http.post("/v1/sentences", json={"ids": [gone]}).json()["rows"][0]["text"] == ""


def test_a_damaged_bank_is_not_ready_until_it_is_mended(bank_of, tmp_path):
    bank_of(toys.sentences("cook", 300))
    shard = next(tmp_path.glob("bank-0/shards/*.faiss"))
    sound = shard.read_bytes()
    shard.write_bytes(sound[:-1] + bytes([sound[-1] ^ 1]))
    with toys.serving(tmp_path / "bank-0") as server:
        assert toys.problem(server.http.post("/v1/select", json=BODY))[:2] == (503, "BankError")
        assert [server.http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
        assert f"{shard} does not match" in server.log.read_text()
        assert str(tmp_path) not in server.http.get("/v1/bank").text
        assert "shards" not in server.http.get("/readyz").text
        shard.write_bytes(sound)
        toys.eventually(lambda: server.http.get("/readyz").is_success)
        assert server.http.post("/v1/select", json=BODY).is_success


def test_the_old_bank_stands_in_for_a_half_copied_append_but_not_for_a_removal(bank_of, tmp_path):
    bank_of(toys.sentences("cook", 300))
    with toys.serving(folder := tmp_path / "bank-0") as server:
        assert server.http.get("/v1/bank").json()["rows"] == 300
        bank = Bank.from_texts(toys.sentences("sail", 9), folder, name="more", append=True)
        manifest = (folder / "manifest.json").read_bytes()
        bank.remove(ids=[0])
        removal = (folder / "manifest.json").read_bytes()
        max(folder.glob("shards/*.faiss")).unlink()
        (folder / "manifest.json").write_bytes(manifest)
        assert server.http.get("/v1/bank").json()["rows"] == 300
        assert "is missing" in server.log.read_text()
        (folder / "manifest.json").write_bytes(removal)
        toys.eventually(lambda: server.http.get("/v1/bank").status_code == 503)


def test_a_split_and_redacted_bank_is_served_like_the_librarys(bank_of, tmp_path):
    cook, sail = toys.sentences("cook", 4), toys.sentences("sail", 3)
    documents = [{"text": " ".join(cook), "year": 1}, {"text": " ".join([sail[0], cook[1], *sail[1:]]), "year": 2}]
    bank = bank_of(documents, split=True, redact=True, keep_field="year")
    task = ["Cookba cookbe ann@example.org. Sailba sailbe."]
    with toys.serving(tmp_path / "bank-0", "--max-rows", 3) as server, Client(server.url) as client:
        found = client.sentence(5, context=3)
        assert (found.sentence.text, found.sentence.line, found.sentence.year) == (sail[1], 2, "2")
        assert [[row.text for row in side] for side in (found.before, found.after)] == [[sail[0], cook[1]], [sail[2]]]
        assert "up to 4 rows" in server.http.post("/v1/select", json={"examples": task, "neighbours": 2}).text

        options = {"size": 2, "documents": True, "with_examples": True}
        remote, local = client.select(task, **options), bank.select(task, **options)
        assert (remote.table, remote.request) == (local.table, local.request)
        assert client.replay(remote.write(tmp_path / "rows.csv")).table == local.table


def test_sigterm_lets_a_request_finish(bank_path):
    body = json.dumps(BODY).encode()
    with (
        toys.serving(bank_path) as server,
        socket.create_connection(("127.0.0.1", server.http.base_url.port)) as caller,
    ):
        caller.sendall(b"POST /v1/select HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(body))
        toys.eventually(lambda: "sentsift_queue_requests 1" in server.http.get("/metrics").text)
        server.process.terminate()
        toys.eventually(lambda: "stopping" in server.log.read_text())
        caller.sendall(body)
        answer = b"".join(iter(lambda: caller.recv(1 << 16), b""))
        assert len(json.loads(answer.partition(b"\r\n\r\n")[2])["rows"]) == 200
        assert server.process.wait(30) == 0
