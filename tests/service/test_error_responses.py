"""Every error has one format."""

import pytest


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
def test_a_mistake_is_a_422_in_one_format(http, route, body, message):
    answer = http.post(route, content=body, headers={"Content-Type": "application/json"})
    assert (answer.status_code, answer.json()["error"]["type"]) == (422, "InputError")
    assert message in answer.json()["error"]["message"]


def test_other_errors_have_the_same_format(http):
    too_large = (b" " * (1 << 20) for _ in range(65))
    answers = {404: http.get("/nothing"), 405: http.put("/v1/bank"), 413: http.post("/v1/select", content=too_large)}
    for status, answer in answers.items():
        assert answer.status_code == status
        assert answer.json()["error"]["type"] == "HTTPError"
