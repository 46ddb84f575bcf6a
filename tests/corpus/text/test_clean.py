"""Redaction, and the filter for lines that are mostly not words."""

import pyarrow as pa
import pytest

from sentsift.corpus.text.clean import mostly_words, redact


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Write to jo.b+x@mail.example.org.", "Write to [EMAIL]."),
        ("邮箱jo@example.com谢谢", "邮箱[EMAIL]谢谢"),
        ("Call (415) 555-0132 or 415.555.0132.", "Call [PHONE] or [PHONE]."),
        ("Call 415 555 0132 or 4155550132", "Call [PHONE] or [PHONE]"),
        ("Call +44 20 7946 0958, or 020 7946 0958", "Call [PHONE], or [PHONE]"),
        ("电话13800138000或010-12345678", "电话[PHONE]或[PHONE]"),
        ("Card 4111 1111 1111 1111, 4111111111111111, 3782-822463-10005", "Card [CARD], [CARD], [CARD]"),
        ("Call 415\xa0555–0132, card 4111 1111\n1111 1111", "Call [PHONE], card [CARD]"),
        ("Years 1998 1999 2000 2002, on 2024-01-02 10:30", None),
        ("It cost 1,234,567,890.12 at pi 3.14159265358979 @ noon", None),
    ],
)
def test_redaction(text, expected):
    assert redact(pa.array(["plain", text])).to_pylist() == ["plain", expected or text]


def test_mostly_words():
    texts = ["Up 5% in 2020, they said.", "12 | 34.5 | 67 | x", "送餐很快。", "=-=-=-="]
    assert mostly_words(pa.array(texts)).tolist() == [True, False, True, False]
