import pytest
import toys

import sentsift

TEXTS = [*toys.sentences("cook", 2, "new"), " ", *toys.sentences("sail", 2, "new")]


@pytest.mark.parametrize("top", [None, 1])
def test_an_offered_model_labels_as_in_the_library(server, saved_teacher, top):
    wanted = sentsift.predict(saved_teacher, TEXTS, top=top).drop_columns(["text", "input_label", "line"])
    answer = server.http.post("/v1/predict", json={"texts": TEXTS, "model": "sorter", "top": top}).json()
    assert answer == {"rows": wanted.to_pylist(), "labels": ["cook", "sail"]}
    assert [row["label"] for row in answer["rows"]] == ["cook", "cook", None, "sail", "sail"]
    with sentsift.Client(server.url) as client:
        assert client.predict(TEXTS, top=top).to_pylist() == wanted.to_pylist()


def test_a_request_names_no_model_that_was_not_offered(server, saved_teacher):
    assert server.http.get("/v1/service").json()["models"] == ["sorter"]
    for name in [str(saved_teacher), "topics"]:
        status, _, message = toys.problem(server.http.post("/v1/predict", json={"texts": TEXTS, "model": name}))
        assert status == 422
        assert "Its models are: sorter" in message


@pytest.mark.parametrize("body", [{"texts": []}, {"texts": "one"}, {"texts": ["a"], "top": 0}, {"texts": [None]}])
def test_a_body_that_is_wrong_is_refused(server, body):
    assert toys.problem(server.http.post("/v1/predict", json=body))[:2] == (422, "InputError")
