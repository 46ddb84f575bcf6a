"""A proxy on 127.0.0.1 stands between the client and a real service, and spoils some answers."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pyarrow.parquet as pq
import pytest
import toys

from sentsift import Client, ServiceError

TASK = toys.examples("cook", "sail")


class Call(NamedTuple):
    route: str
    range: str | None


class Proxy(ThreadingHTTPServer):
    """Passes calls on to `upstream`, and notes them in `calls`.

    `faults` says, for the last part of a path, what happens to its next answers:

    "lost"      the connection closes with no answer
    "cut"       the body stops after 1,000 bytes
    "garbled"   the body is reversed
    "no range"  the Range header is dropped on the way
    a number    it takes the place of the status
    """

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), Relay)
        self.upstream = upstream
        self.faults = {}
        self.calls = []

    def download_ranges(self):
        return [call.range for call in self.calls if call.route == "download"]


class Relay(BaseHTTPRequestHandler):
    def relay(self):
        route = self.path.rpartition("/")[2]
        self.server.calls.append(Call(route, self.headers["Range"]))
        faults = self.server.faults.get(route)
        fault = faults.pop(0) if faults else None

        if fault == "no range":
            del self.headers["Range"]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.upstream.request(self.command, self.path, content=body, headers=dict(self.headers))
        if fault == "lost":
            return

        self.send_response(fault if isinstance(fault, int) else answer.status_code)
        self.send_header("Content-Length", len(answer.content))
        self.end_headers()
        if fault == "cut":
            self.wfile.write(answer.content[:1000])
        elif fault == "garbled":
            self.wfile.write(answer.content[::-1])
        else:
            self.wfile.write(answer.content)

    do_GET = do_POST = do_DELETE = relay  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def proxy(server):
    with Proxy(server.http) as proxy:
        threading.Thread(target=proxy.serve_forever, kwargs={"poll_interval": 0.01}).start()
        yield proxy
        proxy.shutdown()


@pytest.fixture
def client(proxy, monkeypatch):
    monkeypatch.setattr("sentsift.clients.retries.FIRST_WAIT", 0.001)
    with Client(f"http://127.0.0.1:{proxy.server_port}", retries=2) as client:
        yield client


def jobs_started(server):
    return server.log.read_text().count(" queued")


def test_lost_answers_start_one_job_and_a_cut_download_goes_on(client, proxy, server, bank, tmp_path):
    jobs_before = jobs_started(server)
    proxy.faults = {"exports": ["lost", 502], "download": ["cut", "cut", "cut", "cut", "no range"]}
    client.export(TASK, 500, out=tmp_path / "rows.parquet")
    assert pq.read_table(tmp_path / "rows.parquet") == bank.select(TASK, 500).table
    assert jobs_started(server) == jobs_before + 1
    assert proxy.download_ranges() == ["bytes=0-", "bytes=1000-", "bytes=2000-", "bytes=3000-", "bytes=4000-"]


def test_the_same_call_takes_up_the_job_and_the_download_of_one_that_gave_up(client, proxy, server, bank, tmp_path):
    out = toys.write_lines(tmp_path / "rows.parquet", ["older"])
    jobs_before = jobs_started(server)
    proxy.faults = {"download": ["cut", "lost", "lost", "garbled"]}
    with pytest.raises(ServiceError, match="cannot be reached"):
        client.export(TASK, 500, out=out)
    assert out.read_text() == "older\n"

    client.export(TASK, 500, out=out)
    assert pq.read_table(out) == bank.select(TASK, 500).table
    assert jobs_started(server) == jobs_before + 1
    assert proxy.download_ranges() == ["bytes=0-", "bytes=1000-", "bytes=1000-", "bytes=1000-", "bytes=0-"]
    assert len(list(tmp_path.iterdir())) == 2  # the rows and their manifest, and no hidden file


def test_a_job_that_is_stale_or_spoilt_is_not_taken_up_again(client, proxy, bank_of, tmp_path):
    bank = bank_of(toys.sentences("cook", 600))
    out = tmp_path / "out/rows.parquet"
    with toys.serving(tmp_path / "bank-0") as server:
        proxy.upstream = server.http
        proxy.faults = {"download": ["garbled", "cut", "lost", "lost"]}
        for cause in "checksum", "cannot be reached":
            with pytest.raises(ServiceError, match=cause):
                client.export(TASK, 500, out=out)
        bank.remove(ids=toys.ids(bank.select(TASK, 500))[:1], purge=True)

        client.export(TASK, 500, out=out)
        assert pq.read_table(out) == bank.select(TASK, 500).table
        assert jobs_started(server) == 3
        assert client.exports() == []
        assert len(list(out.parent.iterdir())) == 2


@pytest.mark.parametrize(("fault", "calls"), [("lost", 3), ("cut", 3), (503, 3), (500, 1), (404, 1), ("garbled", 1)])
def test_retries_are_bounded_and_only_for_what_may_pass(client, proxy, fault, calls):
    proxy.faults = {"select": [fault] * 9}
    with pytest.raises(ServiceError, match=r"127\.0\.0\.1"):
        client.select(TASK, 50)
    assert len(proxy.calls) == calls


def test_a_search_that_a_proxy_gives_up_on_is_sent_once_more_at_most(client, proxy):
    proxy.faults = {"select": [504] * 9}
    with pytest.raises(ServiceError, match="proxy.*status 504.*time limit.*export"):
        client.select(TASK, 50)
    assert len(proxy.calls) == 2
    proxy.faults = {"select": [504], "bank": [504, 504]}
    assert len(client.select(TASK, 50)) == 50
    assert client.info().rows == 24_000  # a call that is no search keeps all its retries


@pytest.mark.parametrize("fault", ["lost", 502])
def test_so_is_one_that_breaks_off_in_another_way_after_a_long_wait(client, proxy, monkeypatch, fault):
    monkeypatch.setattr("sentsift.clients.retries.SLOW_SECONDS", 0)
    proxy.faults = {"select": [fault] * 9}
    with pytest.raises(ServiceError, match="proxy.*time limit"):
        client.select(TASK, 50)
    assert len(proxy.calls) == 2


def test_a_proxys_limit_on_bodies_is_named(client, proxy):
    proxy.faults = {"select": [413] * 9}
    with pytest.raises(ServiceError, match=r"proxy.* [\d,]+ bytes as too large.*limit on a body"):
        client.select(TASK, 50)
    assert len(proxy.calls) == 1
