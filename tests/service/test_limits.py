"""The operator's limits hold exactly, and a full service says when to come back."""

import json
import re
import socket
from contextlib import ExitStack, contextmanager

import pytest
import toys

import sentsift

TASK = toys.examples("cook", "sail")
LIMITS = {
    "max_body_mb": 1,
    "max_examples": 20,
    "max_excluded": 5,
    "max_rows": 100,
    "max_export_rows": 500,
    "max_queue": 6,
}


@pytest.fixture(scope="module")
def limited_server(bank_path):
    flags = [f"--{name.replace('_', '-')}={most}" for name, most in LIMITS.items()]
    with toys.serving(bank_path, *flags) as server:
        yield server


@contextmanager
def uploading(server, declared, sent=b""):
    """A request whose body has not all come."""
    with socket.create_connection(("127.0.0.1", server.http.base_url.port), timeout=30) as connection:
        connection.sendall(
            b"POST /v1/select HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % declared + sent
        )
        yield connection


def wait_for_queue(server, count, what="requests"):
    """Wait until the queue holds so many requests, or bytes."""
    gauge = rf"\nsentsift_queue_{what} (.*)"
    toys.eventually(lambda: float(re.search(gauge, server.http.get("/metrics").text)[1]) == count)


def test_the_limits_are_published(limited_server):
    assert limited_server.http.get("/v1/service").json()["limits"].items() > LIMITS.items()


@pytest.mark.parametrize(
    ("route", "within", "beyond", "limit"),
    [
        ("select", {"size": 100}, {"size": 101}, "max_rows"),
        ("select", {"neighbours": 5}, {"neighbours": 6}, "max_rows"),
        ("select", {"size": 1}, {"size": 1, "examples": [*TASK, "cookba"]}, "max_examples"),
        ("select", {"size": 1, "exclude": ["a"] * 5}, {"size": 1, "exclude": ["a"] * 6}, "max_excluded"),
        ("exports", {"size": 500}, {"size": 501}, "max_export_rows"),
    ],
)
def test_a_limit_holds_exactly(limited_server, route, within, beyond, limit):
    assert limited_server.http.post(f"/v1/{route}", json={"examples": TASK, **within}).is_success
    answer = limited_server.http.post(f"/v1/{route}", json={"examples": TASK, **beyond})
    assert toys.problem(answer)[:2] == (422, "InputError")
    assert answer.json()["error"]["limit"] == limit


def test_a_large_body_is_refused_before_it_is_sent(limited_server):
    with uploading(limited_server, (1 << 20) + 1) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    body = json.dumps({"examples": TASK, "size": 1}).encode().ljust(1 << 20)
    assert limited_server.http.post("/v1/select", content=body).is_success
    with sentsift.Client(limited_server.url) as client, pytest.raises(sentsift.InputError, match="over 1 MiB"):
        client.select(["cookba " * 1_000_000], 1)


def test_a_full_queue_says_when_to_return_and_frees_the_places_of_those_who_leave(limited_server):
    with ExitStack() as waiting:
        for _ in range(6):
            waiting.enter_context(uploading(limited_server, 10))
        wait_for_queue(limited_server, 6)
        answer = limited_server.http.post("/v1/select", json={"examples": TASK, "size": 1})
        assert (toys.problem(answer)[0], answer.headers["retry-after"]) == (429, "1")
        assert limited_server.http.get("/healthz").is_success
        with (
            sentsift.Client(limited_server.url, retries=0) as client,
            pytest.raises(sentsift.ServiceError, match="busy"),
        ):
            client.select(TASK, 1)
    wait_for_queue(limited_server, 0)
    assert limited_server.http.post("/v1/select", json={"examples": TASK, "size": 1}).is_success


def test_bodies_are_bounded_together(limited_server):
    body = json.dumps({"examples": TASK, "size": 1}).encode().ljust(1000)
    with ExitStack() as waiting:
        for _ in range(4):
            waiting.enter_context(uploading(limited_server, 1 << 20, b" " * ((1 << 20) - 1)))
        wait_for_queue(limited_server, 4 * ((1 << 20) - 1), "bytes")
        assert limited_server.http.post("/v1/select", content=body).status_code == 429
    wait_for_queue(limited_server, 0)
    assert limited_server.http.post("/v1/select", content=body).is_success


def test_the_client_gets_more_rows_than_one_answer_holds_by_an_export(limited_server, bank):
    with sentsift.Client(limited_server.url) as client:
        remote = client.select(TASK, 300, with_examples=True)
        assert remote.table.equals(bank.select(TASK, 300, with_examples=True).table)
        assert 300 not in [job.size for job in client.exports()]
