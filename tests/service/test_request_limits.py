import pytest

from sentsift import Request
from sentsift.service.request_limits import is_large

MANY_LABELS = [{"text": "The film.", "label": str(label)} for label in range(3000)]
TWO_LABELS = [{"text": "The film.", "label": str(row % 2)} for row in range(3000)]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"examples": MANY_LABELS, "size": 10, "mode": "label-average"}, True),
        ({"examples": MANY_LABELS, "size": 10}, True),
        ({"examples": MANY_LABELS, "size": 10, "mode": "auto"}, True),
        ({"examples": TWO_LABELS, "neighbours": 1}, True),
        ({"examples": MANY_LABELS, "size": 10, "mode": "all-average"}, False),
        ({"examples": TWO_LABELS, "size": 10}, False),
    ],
)
def test_many_queries_make_a_request_large_however_few_its_rows(fields, expected):
    assert is_large(Request(**fields)) == expected
