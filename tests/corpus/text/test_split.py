"""Splitting documents into sentences."""

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from sentsift.corpus.text.normalise import SPACES
from sentsift.corpus.text.split import GAPS, split_sentences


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
