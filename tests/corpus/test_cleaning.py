import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentsift import InputError
from sentsift.corpus.text.clean import mostly_words, redact
from sentsift.corpus.text.normalise import SPACES
from sentsift.corpus.text.split import GAPS, split_sentences
from sentsift.corpus.where import Condition, satisfying


def test_english_and_chinese_sentences():
    documents = ["A title\nDr. Lee came.  She said\nthat it rained.\n\nThe end", "送餐很快。味道好！还会再来吗？"]
    found = split_sentences(pa.array(documents))
    assert found.text.to_pylist() == [
        *["A title", "Dr. Lee came.", "She said\nthat it rained.", "The end"],
        *["送餐很快。", "味道好！", "还会再来吗？"],
    ]
    assert [GAPS[gap] for gap in found.gap[[1, 2, 3, 5]]] == ["\n", " ", "\n\n", ""]


@given(st.lists(st.text() | st.text('Ab. \n\r"。“好!'), min_size=1))
def test_splitting_loses_only_white_space_and_knows_each_place(documents):
    found = split_sentences(pa.array(documents))
    rebuilt = [""] * len(documents)
    for text, record, start in zip(found.text.to_pylist(), found.record, found.start, strict=True):
        assert text
        assert documents[record][start : start + len(text)] == text
        rebuilt[record] += text
    spaces = dict.fromkeys(map(ord, SPACES))
    assert [text.translate(spaces) for text in rebuilt] == [text.translate(spaces) for text in documents]


def test_a_long_document_is_cut_only_between_sentences():
    assert set(split_sentences(pa.array(["Dr. Lee came early. " * 2000])).text.to_pylist()) == {"Dr. Lee came early."}
    assert set(split_sentences(pa.array(["送餐很快，味道好。" * 2000])).text.to_pylist()) == {"送餐很快，味道好。"}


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


@pytest.mark.parametrize("encode", [lambda values: values, pa.Array.dictionary_encode])
@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        (["x=9"], [0]),
        (["x = 9", "x=='b c'"], [0, 2]),
        (["x!=9"], [1, 2, 3]),
        (["x>9"], [1]),
        (["x>=9", "x<10"], [0]),
        (["x>a"], [2]),
        (["x~ c"], [2]),
        (["x="], [3]),
    ],
)
def test_conditions(conditions, expected, encode):
    values = encode(pa.array(["9", "10", "b c", None]))
    assert satisfying(list(map(Condition.parse, conditions)), lambda _: values).nonzero()[0].tolist() == expected


def test_a_condition_needs_an_operator():
    with pytest.raises(InputError, match="FIELD=VALUE"):
        Condition.parse("licence")
