"""Against a real uvicorn on 127.0.0.1."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import ANY

import pyarrow as pa
import pytest
import toys
from prometheus_client.parser import text_string_to_metric_families

from sentsift import load_teacher

TASK = toys.examples("cook", "sail")
ARROW = "application/vnd.apache.arrow.stream"


@pytest.fixture
def client(server):
    return server.http


def test_concurrent_answers_equal_the_librarys(client, bank, corpus_texts):
    modes = ["blend", "per-sentence", "label-average", "all-average", "random"]
    bodies = [{"examples": TASK, "size": 40 + n, "mode": modes[n % 5], "exclude": corpus_texts[::9]} for n in range(32)]
    with ThreadPoolExecutor(32) as pool:
        answers = list(pool.map(lambda body: client.post("/v1/select", json=body).json(), bodies))
    for body, answer in zip(bodies, answers, strict=True):
        selection = bank.select(**body)
        assert (answer["rows"], answer["summary"]) == (selection.table.to_pylist(), selection.summary.model_dump())


@pytest.mark.parametrize("size", [30, 12_000])
def test_json_and_arrow_hold_the_same_whether_sent_whole_or_streamed(client, bank, size):
    body = {"examples": TASK, "size": size, "with_examples": True}
    selection, plain = bank.select(**body), client.post("/v1/select", json=body).json()
    answer = client.post("/v1/select", json=body, headers={"Accept": f"application/json;q=0.5, {ARROW}"})
    table = pa.ipc.open_stream(answer.content).read_all()
    assert answer.headers["content-type"] == ARROW
    assert table.equals(selection.table)
    assert plain.pop("rows") == selection.table.to_pylist()
    assert json.loads(table.schema.metadata[b"sentsift"]) == plain
    assert plain["bank"]["rows"] == 24_000


def test_a_listed_teacher_labels_as_in_the_library(client, bank, saved_teacher):
    for name, spec in ("ngram", "ngram"), ("topics", saved_teacher):
        answer = client.post("/v1/select", json={"examples": TASK, "size": 20, "teacher": name, "pool": 3}).json()
        assert answer["rows"] == bank.select(TASK, 20, teacher=load_teacher(spec, TASK), pool=3).table.to_pylist()
        assert answer["summary"]["teacher"] == name
    assert client.get("/v1/service").json()["teachers"] == ["ngram", "topics"]


@pytest.mark.parametrize("route", ["/v1/select", "/v1/exports"])
def test_a_request_names_no_model_or_file_that_was_not_listed(client, saved_teacher, route):
    for name in "head", str(saved_teacher), f"fine-tune:{saved_teacher}":
        status, _, message = toys.problem(client.post(route, json={"examples": TASK, "size": 5, "teacher": name}))
        assert status == 422
        assert "Its teachers are: ngram, topics" in message
    for field in "examples", "exclude":
        assert client.post(route, json={"examples": TASK, "size": 5, field: __file__}).status_code == 422


def test_a_sentence_has_its_source_and_neighbours_from_that_file_alone(client, corpus_texts):
    answer = client.get("/v1/sentences/6001").json()
    assert answer["sentence"] == {"id": 6001, "text": corpus_texts[6001], "source": ANY, "line": 2}
    assert answer["sentence"]["source"].endswith("cook.txt")
    assert answer["before"] == [{"id": 6000, "text": corpus_texts[6000]}]
    assert [row["text"] for row in answer["after"]] == corpus_texts[6002:6004]
    assert client.get("/v1/sentences/23999?context=50").json()["after"] == []
    assert [client.get(f"/v1/sentences/{row}").status_code for row in (24_000, -1, 2**64, "x")] == [404, 422, 422, 422]


def test_rows_labels_and_nulls_are_read_as_the_library_reads_them(client, bank):
    task = [{"Text": "cookba", "Label": "1.0"}, {"Text": "cookbe", "Label": 1}]
    body = {"examples": task, "size": 3, "mode": None, "exclude": bank.select(task, 3).table.to_pylist()}
    assert client.post("/v1/select", json=body).json()["rows"] == bank.select(**body).table.to_pylist()


def test_a_shortfall_is_an_answer(client):
    answer = client.post("/v1/select", json={"examples": ["cookba"], "size": 5, "min_words": 99}).json()
    assert answer["rows"] == []
    assert "24,000 too short or too long" in answer["summary"]["shortfall"]


def test_the_bank_health_and_openapi_pages(client, bank):
    assert client.get("/v1/bank").json() == bank.info().model_dump()
    assert client.get("/healthz").json() == {"status": "ok"}
    assert "swagger" in client.get("/docs").text
    description = client.get("/openapi.json").json()
    assert {"/v1/select", "/v1/exports", "/v1/sentences/{id}", "/readyz"} < set(description["paths"])
    assert description["components"]["schemas"]["Request"]["properties"]["size"]["description"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b'{"examples": [], "size": 5}', "examples"),
        (b'{"examples": [{"label": "x"}], "size": 5}', "examples.0.text"),
        (b'{"examples": [{"text": ""}], "size": 5}', "No example can be used"),
        (b'{"examples": [{"text": "\\ud800"}], "size": 5}', "unicode"),
        (b'{"examples": ["cookba"], "size": 5, "source": "\\ud800"}', "source"),
        (b'{"examples": ["cookba"], "size": 5, "where": "\\ud800"}', "where"),
        (b'{"examples": "train.jsonl", "size": 5}', "examples"),
        (b'{"examples": ["cookba"], "size": NaN}', "size"),
        (b'{"examples": ["cookba"], "size": 6000000}', "000 rows, and this gives at most"),
        (b'{"examples": ["cookba"], "size": 5, "teacher": "ngram", "teacher_label": "\\ud800"}', "teacher_label"),
        pytest.param(b'{"source": [%s1]}' % (b"1," * 20_000), "more than 20,000", id="long"),
        (b'{"examples": ["cookba"], "size": 5, "mode": "label-average"}', '"label" field'),
        (b'{"examples": ["cookba"], "size": 5, "self": 1}', "self is not an option"),
        (b"[1]", "JSON object"),
        (b"{", "line 1, column 2"),
        (b"\xff", "UTF-8"),
        pytest.param(b"[" * 100_000, "JSON", id="deep"),
        (b'{"examples": ["cookba"], "size": 5, "teacher": "ngram", "pool": 10000000}', "pool"),
    ],
)
@pytest.mark.parametrize("route", ["/v1/select", "/v1/exports"])
def test_a_mistake_is_a_422_in_one_format(client, route, body, message):
    answer = client.post(route, content=body, headers={"Content-Type": "application/json"})
    assert (answer.status_code, answer.json()["error"]["type"]) == (422, "InputError")
    assert message in answer.json()["error"]["message"]


def test_other_errors_have_the_same_format(client):
    chunks = (b" " * (1 << 20) for _ in range(65))
    answers = [client.get("/nothing"), client.put("/v1/bank"), client.post("/v1/select", content=chunks)]
    assert [(answer.status_code, answer.json()["error"]["type"]) for answer in answers] == [
        (status, "HTTPError") for status in (404, 405, 413)
    ]


def test_a_taken_port_and_an_unusable_teacher_stop_the_start(client, bank_path, tmp_path):
    assert "--port" in toys.run("serve", bank_path, "--port", client.base_url.port, expect=2).stderr
    assert "NAME=SPEC" in toys.run("serve", bank_path, "--teacher", "a=ngram", "--teacher", "a=head", expect=2).stderr
    assert str(tmp_path) in toys.run("serve", bank_path, "--teacher", f"a={tmp_path}", expect=2).stderr


def test_the_log_and_the_metrics_name_requests_and_hold_no_text(server):
    def counted():
        families = text_string_to_metric_families(server.http.get("/metrics").text)
        labels = {"method": "POST", "route": "/v1/select", "status": "422"}
        return sum(
            one.value for family in families for one in family.samples if one.labels == labels and "total" in one.name
        )

    before, secret = counted(), "hushhush"
    body = {"examples": [{"text": secret, "label": secret}], "size": 1, secret: secret}
    answers = [
        server.http.post(f"/v1/select?{secret}", json=body, headers={"X-Request-ID": "mine-1"}),
        server.http.get(f"/v1/exports/{secret}", headers={"X-Request-ID": f"{secret} and more"}),
        server.http.get(f"/{secret}"),
    ]
    toys.eventually(lambda: all(answer.headers["x-request-id"] in server.log.read_text() for answer in answers))
    assert "request=mine-1 POST /v1/select 422" in server.log.read_text()
    assert "GET /v1/exports/{id} 404" in server.log.read_text()
    assert secret not in server.log.read_text() + server.http.get("/metrics").text
    assert counted() == before + 1
    assert "sentsift_bank_rows 24000" in server.http.get("/metrics").text


def test_schemathesis_finds_no_failure_and_no_answer_outside_the_schema(bank_path, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    with toys.serving(bank_path, "--api-key", "k", "--max-export-queue", 2) as server:
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{server.url}/openapi.json",
            "--checks",
            checks,
        ]
        command += ["-H", "Authorization: Bearer k", "--seed", "0", "-n", "10", "--phases", "examples,fuzzing"]
        done = subprocess.run(
            command, cwd=tmp_path, capture_output=True, encoding="utf-8", env=os.environ | {"NO_PROXY": "*"}
        )
        assert done.returncode == 0, done.stdout
        assert "POST /v1/select 200" in server.log.read_text()
