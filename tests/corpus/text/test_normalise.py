import re

import pyarrow as pa
import xxhash
from hypothesis import given, settings
from hypothesis import strategies as st

from sentsift.corpus.text.normalise import SPACES, spacing_hashes


@settings(max_examples=300)
@given(st.lists(st.one_of(st.text("ab "), st.text("ab\x00\x7fé好" + SPACES))), st.integers(0, 3))
def test_a_hash_is_that_of_the_text_with_single_spaces(texts, skipped):
    texts = [text.strip(SPACES) for text in texts]
    expected = [xxhash.xxh3_64_intdigest(re.sub(f"[{SPACES}]+", " ", text).encode()) for text in texts]
    assert spacing_hashes(pa.array(texts, pa.string())[skipped:]).tolist() == expected[skipped:]
