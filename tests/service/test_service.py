"""Against a real uvicorn on 127.0.0.1."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import toys

TASK = toys.examples("cook", "sail")


@pytest.fixture(scope="module")
def client(bank_path):
    with toys.serving(bank_path) as url, httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
        yield client


def test_concurrent_answers_equal_the_librarys(client, bank, corpus_texts):
    modes = ["blend", "per-sentence", "label-average", "all-average", "random"]
    bodies = [{"examples": TASK, "size": 40 + n, "mode": modes[n % 5], "exclude": corpus_texts[::9]} for n in range(32)]
    with ThreadPoolExecutor(32) as pool:
        answers = list(pool.map(lambda body: client.post("/v1/select", json=body).json(), bodies))
    for body, answer in zip(bodies, answers, strict=True):
        selection = bank.select(**body)
        assert answer == {"rows": selection.table.to_pylist(), "summary": selection.summary.model_dump()}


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
    assert "swagger" in client.get("/", follow_redirects=True).text
    description = client.get("/openapi.json").json()
    assert set(description["paths"]) == {"/v1/select", "/v1/bank", "/healthz"}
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
        (b'{"examples": ["cookba"], "size": 600000}', "at most 500,000 rows"),
        (b'{"examples": ["cookba"], "size": 5, "mode": "label-average"}', '"label" field'),
        (b'{"examples": ["cookba"], "size": 5, "self": 1}', "self is not an option"),
        (b"[1]", "JSON object"),
        (b"{", "JSON"),
    ],
)
def test_a_mistake_is_a_422_in_one_format(client, body, message):
    answer = client.post("/v1/select", content=body, headers={"Content-Type": "application/json"})
    assert (answer.status_code, answer.json()["error"]["type"]) == (422, "InputError")
    assert message in answer.json()["error"]["message"]


def test_other_errors_have_the_same_format(client):
    chunks = (b" " * (1 << 20) for _ in range(65))
    answers = [
        client.get("/nothing"),
        client.get("/v1/bank", headers={"Host": "other.example"}),
        client.get("/v1/bank", headers={"Origin": "https://other.example"}),
        client.post("/v1/select", content=chunks),
    ]
    assert [(answer.status_code, answer.json()["error"]["type"]) for answer in answers] == [
        (status, "HTTPError") for status in (404, 403, 403, 413)
    ]


def test_a_taken_port_and_an_open_host_are_refused(client, bank_path):
    assert "--port" in toys.run("serve", bank_path, "--port", client.base_url.port, expect=2).stderr
    assert "--allow-remote" in toys.run("serve", "no-bank", "--host", "0.0.0.0", expect=2).stderr
