"""Work that nobody waits for, or that has taken too long, stops. A cluster with no worker gives endless work."""

import json
import socket
from contextlib import ExitStack, closing, contextmanager

import pytest
import toys
from dask_cluster import Dask

import sentsift

TASK = toys.examples("cook", "sail")
SMALL = {"examples": TASK, "size": 10}
MANY_LABELS = [{"text": text, "label": str(place)} for place, text in enumerate(toys.sentences("cook", 3000, 1))]
LARGE = {"examples": MANY_LABELS, "size": 10_000, "mode": "label-average"}
BEFORE_THE_CLUSTER_IS_GIVEN_UP = 30


@pytest.fixture(scope="module")
def empty_cluster(tmp_path_factory):
    with closing(Dask(tmp_path_factory.mktemp("dask"))) as dask:
        yield dask.address


@contextmanager
def sent(server, route, body):
    content = json.dumps(body).encode()
    head = f"POST /v1/{route} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(content)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", server.http.base_url.port), timeout=60) as connection:
        connection.sendall(head.encode() + content)
        yield connection


def wait_for_queue(server, count):
    gauge = f"\nsentsift_queue_requests {count}.0"
    toys.eventually(lambda: gauge in server.http.get("/metrics").text, BEFORE_THE_CLUSTER_IS_GIVEN_UP)


@pytest.mark.parametrize("route", ["select", "report"])
def test_a_small_request_passes_those_of_many_labels_which_stop_when_their_clients_leave(server, route):
    hang_ups_before = server.log.read_text().count(f"/v1/{route} 499")
    with ExitStack() as waiting:
        for _ in range(2):
            waiting.enter_context(sent(server, route, LARGE))
        wait_for_queue(server, 2)
        assert len(server.http.post("/v1/select", json=SMALL).json()["rows"]) == 10
    wait_for_queue(server, 0)
    toys.eventually(lambda: server.log.read_text().count(f"/v1/{route} 499") == hang_ups_before + 2)


def test_endless_work_ends_with_its_client_or_with_sigterm(bank_path, empty_cluster):
    with toys.serving(bank_path, "--scheduler", empty_cluster) as server:
        with sent(server, "select", SMALL), sent(server, "report", SMALL):
            wait_for_queue(server, 2)
        wait_for_queue(server, 0)

        with sent(server, "select", SMALL) as connection:
            wait_for_queue(server, 1)
            server.process.terminate()
            assert connection.recv(100).startswith(b"HTTP/1.1 503")
            assert server.process.wait(BEFORE_THE_CLUSTER_IS_GIVEN_UP) == 0


def test_the_deadline_ends_work_and_uploads_and_points_to_exports(bank_path, empty_cluster):
    with toys.serving(bank_path, "--scheduler", empty_cluster, "--max-seconds", 0.2) as server:
        for route in "select", "report":
            answer = server.http.post(f"/v1/{route}", json=SMALL)
            status, kind, message = toys.problem(answer)
            assert (status, kind, answer.json()["error"]["limit"]) == (422, "InputError", "max_seconds")
            assert "0.2 s" in message
            assert "/v1/exports" in message
        with socket.create_connection(("127.0.0.1", server.http.base_url.port), timeout=30) as connection:
            connection.sendall(b"POST /v1/select HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
            assert connection.recv(100).startswith(b"HTTP/1.1 422")
        wait_for_queue(server, 0)


def test_there_is_a_deadline_by_default(http):
    assert http.get("/v1/service").json()["limits"]["max_seconds"] == 300


def test_the_client_meets_a_deadline_with_an_export(bank, bank_path):
    with toys.serving(bank_path, "--max-seconds", 1e-6) as server, sentsift.Client(server.url) as client:
        assert client.select(TASK, 50).table == bank.select(TASK, 50).table
        assert server.log.read_text().count("POST /v1/select 422") == 1


def test_a_service_is_ready_only_while_its_cluster_can_search(bank_path, tmp_path):
    with closing(Dask(tmp_path)) as dask:
        dask.hire(1)
        with toys.serving(bank_path, "--scheduler", dask.address) as server:
            toys.eventually(lambda: server.http.get("/readyz").is_success)
            dask.scheduler.kill()
            dask.scheduler.wait()
            status, _, message = toys.problem(server.http.get("/readyz"))
            assert status == 503
            assert "scheduler" in message
            assert server.http.get("/healthz").is_success

            port = dask.address.rpartition(":")[2]
            dask.start("scheduler", "--port", port)
            dask.start("worker", dask.address, "--no-nanny", "--nthreads", "1")
            toys.eventually(lambda: server.http.get("/readyz").is_success)
            assert server.http.post("/v1/select", json=SMALL).is_success
