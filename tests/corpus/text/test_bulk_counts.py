import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentsift.corpus.text.bulk_counts import MAX_PLAIN_BYTES, bulk_word_counts
from sentsift.corpus.text.words import word_counts

ASCII = "".join(map(chr, range(128)))
SCRIPTS = "送餐很快，ひらカナ" + "สวัสดีเครับ"
CHANGED_BY_FOLDING = "ﬁ½™㎏Ａ１ßİe\u0301\u00a0\u3000…\ufe0f"
TEXTS = st.one_of(st.text(ASCII), st.text("aZ09 _'@[`{/:"), st.text("ab ." + SCRIPTS + CHANGED_BY_FOLDING), st.text())


def test_counts_worked_out_by_hand():
    texts = ["It's 9 o'clock.", "end", "start", "", "?!", "snake_case", "送餐很快 ok", "½", "café au lait"]
    assert bulk_word_counts(pa.array(texts)).tolist() == [5, 1, 1, 0, 0, 2, 5, 2, 3]


@settings(max_examples=300)
@given(st.lists(TEXTS), st.integers(0, 3))
def test_counts_are_those_of_word_counts(texts, skipped):
    counts = bulk_word_counts(pa.array(texts, pa.string())[skipped:])
    assert counts.tolist() == word_counts(texts[skipped:]).tolist()


@pytest.mark.parametrize("size", [MAX_PLAIN_BYTES, MAX_PLAIN_BYTES + 1, 700_000])
def test_long_texts_are_counted_alike(size):
    texts = ["one", ("a " * size)[:size], "b" * size, "", "two words"] * 3
    assert bulk_word_counts(pa.array(texts)).tolist() == word_counts(texts).tolist()
