"""/v1/select gives what the library gives."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import pyarrow as pa
import pytest
import toys

TASK = toys.examples("cook", "sail")
ARROW = "application/vnd.apache.arrow.stream"


def test_concurrent_answers_equal_the_librarys(http, bank, corpus_texts):
    modes = cycle(["blend", "per-sentence", "label-average", "all-average", "random"])
    excluded = corpus_texts[::9]
    bodies = [{"examples": TASK, "size": size, "mode": next(modes), "exclude": excluded} for size in range(40, 72)]
    with ThreadPoolExecutor(len(bodies)) as pool:
        answers = list(pool.map(lambda body: http.post("/v1/select", json=body).json(), bodies))
    for body, answer in zip(bodies, answers, strict=True):
        selection = bank.select(**body)
        assert answer["rows"] == selection.table.to_pylist()
        assert answer["summary"] == selection.summary.model_dump()


@pytest.mark.parametrize("size", [30, 12_000])
def test_json_and_arrow_hold_the_same_whether_sent_whole_or_streamed(http, bank, size):
    body = {"examples": TASK, "size": size, "with_examples": True}
    wanted = bank.select(**body).table

    json_answer = http.post("/v1/select", json=body).json()
    assert json_answer.pop("rows") == wanted.to_pylist()
    assert json_answer["bank"]["rows"] == 24_000

    arrow_answer = http.post("/v1/select", json=body, headers={"Accept": f"application/json;q=0.5, {ARROW}"})
    table = pa.ipc.open_stream(arrow_answer.content).read_all()
    assert arrow_answer.headers["content-type"] == ARROW
    assert table.equals(wanted)
    assert json.loads(table.schema.metadata[b"sentsift"]) == json_answer


def test_rows_labels_and_nulls_are_read_as_the_library_reads_them(http, bank):
    task = [{"Text": "cookba", "Label": "1.0"}, {"Text": "cookbe", "Label": 1}]
    body = {"examples": task, "size": 3, "mode": None, "exclude": bank.select(task, 3).table.to_pylist()}
    assert http.post("/v1/select", json=body).json()["rows"] == bank.select(**body).table.to_pylist()


def test_a_shortfall_is_an_answer(http):
    answer = http.post("/v1/select", json={"examples": ["cookba"], "size": 5, "min_words": 99}).json()
    assert answer["rows"] == []
    assert "24,000 too short or too long" in answer["summary"]["shortfall"]
