"""A request may name only the models that the operator offers."""

import pytest
import toys

from sentsift import load_teacher

TASK = toys.examples("cook", "sail")


def test_an_offered_teacher_labels_as_in_the_library(http, bank, saved_teacher):
    assert http.get("/v1/service").json()["teachers"] == ["ngram", "topics"]
    for name, spec in {"ngram": "ngram", "topics": saved_teacher}.items():
        answer = http.post("/v1/select", json={"examples": TASK, "size": 20, "teacher": name, "pool": 3}).json()
        wanted = bank.select(TASK, 20, teacher=load_teacher(spec, TASK), pool=3)
        assert answer["rows"] == wanted.table.to_pylist()
        assert answer["summary"]["teacher"] == name


@pytest.mark.parametrize("route", ["/v1/select", "/v1/exports", "/v1/report"])
def test_a_request_names_no_model_or_file_that_was_not_offered(http, saved_teacher, encoder, route):
    body = {"examples": TASK, "size": 5}
    for name in ["head", str(saved_teacher), f"fine-tune:{saved_teacher}"]:
        status, _, message = toys.problem(http.post(route, json=body | {"teacher": name}))
        assert status == 422
        assert "Its teachers are: ngram, topics" in message

    status, _, message = toys.problem(http.post(route, json=body | {"rerank": encoder}))
    assert status == 422
    assert "has no reranker" in message

    for field in ["examples", "exclude"]:
        assert http.post(route, json=body | {field: __file__}).status_code == 422


def test_an_unusable_teacher_stops_the_start(refused_start, bank_path, tmp_path):
    assert "NAME=SPEC" in refused_start(bank_path, "--teacher", "a=ngram", "--teacher", "a=head")
    assert str(tmp_path) in refused_start(bank_path, "--teacher", f"a={tmp_path}")
