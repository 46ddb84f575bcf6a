"""Texts as words that a person can read, and what can be counted of them.

`words.py` hashes words, which is quicker, but cannot name one afterwards.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Ints, Mask
from sentsift.corpus.text.stopwords import STOP_WORDS

GLANCED_CHARACTERS = 20_000
"""Of a longer text, only this much is counted."""
_ALONE = r"[\p{Han}\p{Hiragana}\p{Katakana}]|[^\pL\pN\pM\pZ\s]"
END = "\n"
"""The token that closes each text."""


@dataclass(frozen=True)
class Tokens:
    """Words in lower case, Chinese characters and signs, text after text, as places in a shared `vocabulary`."""

    numbers: Ints
    vocabulary: pa.Array

    @classmethod
    def of_each(cls, *corpora: Sequence[str]) -> list["Tokens"]:
        parts = [pa.array([END], pa.large_string()), *map(_split, corpora)]
        numbered = pa.concat_arrays(parts).dictionary_encode()
        numbers = np.split(np.asarray(numbered.indices, np.int64), np.cumsum(list(map(len, parts)))[:-1])
        return [cls(own, numbered.dictionary) for own in numbers[1:]]

    def __len__(self) -> int:
        return len(self.numbers)

    def first(self, count: int) -> "Tokens":
        return Tokens(self.numbers[:count], self.vocabulary)

    def pairs(self) -> Ints:
        """Each token with the one before it, as one number. END is number 0, and so also opens a text."""
        return np.asarray(np.append(0, self.numbers)[:-1] * len(self.vocabulary) + self.numbers)

    def counts(self) -> Ints:
        return np.bincount(self.numbers, minlength=len(self.vocabulary))

    def word_counts(self) -> Ints:
        """Like `counts`, with none for signs and numbers."""
        return np.where(self.are_words(), self.counts(), 0)

    def are_words(self) -> Mask:
        return np.asarray(pc.match_substring_regex(self.vocabulary, r"\pL"))

    def are_content_words(self) -> Mask:
        stop_words = pc.is_in(self.vocabulary, pa.array(STOP_WORDS, pa.large_string()))
        return np.asarray(self.are_words() & ~np.asarray(stop_words))


def _split(texts: Sequence[str]) -> pa.Array:
    text = pc.utf8_slice_codeunits(pa.array(texts, pa.large_string()), 0, GLANCED_CHARACTERS)
    text = pc.replace_substring_regex(pc.utf8_lower(pc.utf8_normalize(text, "NFKC")), _ALONE, r" \0 ")
    text = pc.replace_substring_regex(text, r"[\pZ\s]{2,}|[^\PZ ]|[^\S ]", " ")
    closed = pc.binary_join_element_wise(text, *(pa.scalar(part, pa.large_string()) for part in (END, " ")))
    tokens = pc.split_pattern(closed, " ").flatten()
    return tokens.filter(pc.not_equal(tokens, ""))
