from unittest.mock import ANY

import pytest


def test_the_bank_is_described_as_in_the_library(http, bank):
    assert http.get("/v1/bank").json() == bank.info().model_dump()


def test_a_sentence_has_its_source_and_neighbours_from_that_file_alone(http, corpus_texts):
    answer = http.get("/v1/sentences/6001").json()
    assert answer["sentence"] == {"id": 6001, "text": corpus_texts[6001], "source": ANY, "line": 2}
    assert answer["sentence"]["source"].endswith("cook.txt")
    assert answer["before"] == [{"id": 6000, "text": corpus_texts[6000]}]
    assert [row["text"] for row in answer["after"]] == corpus_texts[6002:6004]
    assert http.get("/v1/sentences/23999?context=50").json()["after"] == []


@pytest.mark.parametrize(("row_id", "status"), [(24_000, 404), (-1, 422), (2**64, 422), ("x", 422)])
def test_an_id_that_the_bank_lacks_is_refused(http, row_id, status):
    assert http.get(f"/v1/sentences/{row_id}").status_code == status
