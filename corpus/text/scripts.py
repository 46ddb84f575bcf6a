"""Which texts are in a script that an English vocabulary cannot read. A tokenizer would drop them silently."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Ints, Mask

GLANCE = 300
"""How many of a text's first characters tell its script."""
MULTILINGUAL_SHARE = 0.05
"""A corpus with a greater share of texts in other scripts needs a multilingual model."""
LATIN_LETTERS_PER_CHARACTER = 3
"""A word takes about three times as many Latin letters as Chinese characters."""
ENGLISH_SHARE = 0.4
"""In English, at least this share of texts has one of the words below, which other languages lack."""

_ENGLISH_WORD = r"(?:^|\PL)(?:the|and|that|this|with|you|it|what|how|my|not|from|have|they|but)(?:\PL|$)"


def not_latin(texts: pa.Array) -> Mask:
    """Whether each text is mostly in a script other than Latin."""
    is_ascii = np.array(pc.string_is_ascii(texts), bool)
    starts = pc.utf8_slice_codeunits(texts.filter(~is_ascii), 0, GLANCE)
    other_letters = _length_without(starts, r"[\PL\p{Latin}]+")
    latin_letters = _length_without(starts, r"\P{Latin}+")
    is_other_script = np.zeros(len(texts), bool)
    is_other_script[~is_ascii] = LATIN_LETTERS_PER_CHARACTER * other_letters > latin_letters
    return is_other_script


def is_multilingual(texts: Sequence[str], share: float = MULTILINGUAL_SHARE) -> bool:
    """Whether enough of the texts are in other scripts that an English model will not do."""
    return bool(not_latin(pa.array(texts, pa.large_string())).sum() > share * len(texts))


def needs_multilingual(texts: Sequence[str], bank_is_multilingual: bool) -> bool:
    """Whether a task needs a multilingual model. Letters do not tell German from English, so the bank has a say."""
    return is_multilingual(texts) or (bank_is_multilingual and not _looks_english(texts))


def _looks_english(texts: Sequence[str]) -> bool:
    starts = pc.utf8_slice_codeunits(pa.array(texts, pa.large_string()), 0, GLANCE)
    is_english = pc.match_substring_regex(starts, _ENGLISH_WORD, ignore_case=True)
    return bool(pc.sum(is_english, min_count=0).as_py() >= ENGLISH_SHARE * len(texts))


def _length_without(texts: pa.Array, pattern: str) -> Ints:
    return np.asarray(pc.utf8_length(pc.replace_substring_regex(texts, pattern, "")))
