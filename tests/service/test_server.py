"""Starting and stopping."""

import json
import socket

import toys


def test_a_taken_port_stops_the_start(refused_start, http, bank_path, tmp_path):
    assert "--port" in refused_start(bank_path, "--port", http.base_url.port, "--exports", tmp_path)


def test_sigterm_lets_a_request_finish(bank_path):
    body = json.dumps({"examples": toys.examples("cook", "sail"), "size": 200}).encode()
    with (
        toys.serving(bank_path) as server,
        socket.create_connection(("127.0.0.1", server.http.base_url.port)) as caller,
    ):
        toys.eventually(lambda: server.http.get("/readyz").is_success)
        caller.sendall(b"POST /v1/select HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(body))
        toys.eventually(lambda: "sentsift_queue_requests 1" in server.http.get("/metrics").text)
        server.process.terminate()
        toys.eventually(lambda: "stopping" in server.log.read_text())

        caller.sendall(body)
        with caller.makefile("rb") as answer:
            _, _, answer_body = answer.read().partition(b"\r\n\r\n")
        assert len(json.loads(answer_body)["rows"]) == 200
        assert server.process.wait(30) == 0
