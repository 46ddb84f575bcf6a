"""A proxy on 127.0.0.1 stands between the client and a real service, and spoils some answers."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pyarrow.parquet as pq
import pytest
import toys

from sentsift import Client, ServiceError

TASK = toys.examples("cook", "sail")


class Relay(BaseHTTPRequestHandler):
    def relay(self):
        faults = next((faults for end, faults in self.server.faults.items() if self.path.endswith(end)), [])
        fault = faults.pop(0) if faults else None
        self.server.seen.append((self.command, self.path.rpartition("/")[2], self.headers["Range"]))
        headers = {name: value for name, value in self.headers.items() if (name, fault) != ("Range", "no range")}
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.upstream.request(self.command, self.path, content=body, headers=headers)
        if fault == "lost":
            return
        self.send_response(fault if isinstance(fault, int) else answer.status_code)
        self.send_header("Content-Length", len(answer.content))
        self.end_headers()
        self.wfile.write(
            answer.content[:1000] if fault == "cut" else answer.content[:: -1 if fault == "garbled" else 1]
        )

    do_GET = do_POST = do_DELETE = relay  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def proxy(server, monkeypatch):
    monkeypatch.setattr("sentsift.clients.retries.FIRST_WAIT", 0.001)
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.upstream, proxy.faults, proxy.seen = server.http, {}, []
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        with Client(f"http://127.0.0.1:{proxy.server_port}", retries=2) as proxy.client:
            yield proxy
        proxy.shutdown()


def jobs_started(server):
    return server.log.read_text().count(" queued")


def ranges(proxy):
    return [wanted for _, name, wanted in proxy.seen if name == "download"]


def test_lost_answers_start_one_job_and_a_cut_download_goes_on(proxy, server, bank, tmp_path):
    before, proxy.faults = jobs_started(server), {"exports": ["lost", 502], "download": ["cut"] * 4 + ["no range"]}
    proxy.client.export(TASK, 500, out=tmp_path / "rows.parquet")
    assert pq.read_table(tmp_path / "rows.parquet") == bank.select(TASK, 500).table
    assert jobs_started(server) == before + 1
    assert ranges(proxy) == [f"bytes={1000 * step}-" for step in range(5)]


def test_the_same_call_takes_up_the_job_and_the_download_of_one_that_gave_up(proxy, server, bank, tmp_path):
    out = toys.write_lines(tmp_path / "rows.parquet", ["older"])
    before, proxy.faults = jobs_started(server), {"download": ["cut", "lost", "lost", "garbled"]}
    with pytest.raises(ServiceError, match="cannot be reached"):
        proxy.client.export(TASK, 500, out=out)
    assert out.read_text() == "older\n"
    proxy.client.export(TASK, 500, out=out)
    assert pq.read_table(out) == bank.select(TASK, 500).table
    assert jobs_started(server) == before + 1
    assert ranges(proxy) == ["bytes=0-", *["bytes=1000-"] * 3, "bytes=0-"]
    assert len(list(tmp_path.iterdir())) == 2


def test_a_job_that_is_stale_or_spoilt_is_not_taken_up_again(proxy, bank_of, tmp_path):
    bank, out = bank_of(toys.sentences("cook", 600)), tmp_path / "out/rows.parquet"
    with toys.serving(tmp_path / "bank-0") as server:
        proxy.upstream, proxy.faults = server.http, {"download": ["garbled", "cut", "lost", "lost"]}
        for cause in "checksum", "cannot be reached":
            with pytest.raises(ServiceError, match=cause):
                proxy.client.export(TASK, 500, out=out)
        bank.remove(ids=toys.ids(bank.select(TASK, 500))[:1], purge=True)
        proxy.client.export(TASK, 500, out=out)
        assert pq.read_table(out) == bank.select(TASK, 500).table
        assert (jobs_started(server), proxy.client.exports(), len(list(out.parent.iterdir()))) == (3, [], 2)


@pytest.mark.parametrize(("fault", "calls"), [("lost", 3), ("cut", 3), (503, 3), (500, 1), (404, 1), ("garbled", 1)])
def test_retries_are_bounded_and_only_for_what_may_pass(proxy, fault, calls):
    proxy.faults = {"select": [fault] * 9}
    with pytest.raises(ServiceError, match=r"127\.0\.0\.1"):
        proxy.client.select(TASK, 50)
    assert len(proxy.seen) == calls
