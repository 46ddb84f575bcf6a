"""Checking a request."""

import pytest
from toys import examples, sentences

from sentsift import InputError, Request
from sentsift.selection.request import RequestKeywords

TASK = examples("cook", "sail")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 5, "mode": "label-average"}, '"label" field.*blend, per-sentence, all-average or random'),
        ({"size": 5, "shares": "equal"}, "needs labels"),
        ({}, "either a size"),
        ({"size": 5, "neighbours": 5}, "either a size"),
        ({"size": 0}, "size: .* greater than or equal to 1"),
        ({"size": True}, "size: must be a number"),
        ({"size": 10**9}, "size: .* 20000000"),
        ({"size": 5, "mode": "best"}, "mode: .*'blend'"),
        ({"size": 5, "sise": 1}, "sise is not an option"),
        ({"size": 5, "min_words": 9, "max_words": 3}, "--min-words is above"),
        ({"size": 5, "source": "cok"}, 'No source of the bank matches "cok".*cook.txt'),
        ({"size": 5, "where": "url=x"}, "--keep-field url"),
        ({"size": 5, "documents": True}, "--split"),
    ],
)
def test_a_mistaken_request_is_explained(bank, options, message):
    with pytest.raises(InputError, match=message):
        bank.select(sentences("cook", 3), **options)


def test_a_request_is_the_same_call(bank):
    numbered = [{"text": example["text"], "label": float(place % 2)} for place, example in enumerate(TASK)]
    selection = bank.select(Request(examples=numbered, size=30))
    assert selection.table == bank.select(numbered, 30).table
    assert list(selection.summary.labels) == ["0", "1"]


def test_the_keywords_are_the_fields_that_are_no_parameters_of_select():
    parameters = {"examples", "size", "exclude", "teacher"}
    assert set(RequestKeywords.__annotations__) == set(Request.model_fields) - parameters
