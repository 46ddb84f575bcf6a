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
from sentsift.corpus.text.words import in_batches
from sentsift.parallel import with_checkpoints

GLANCED_CHARACTERS = 20_000
"""Of a longer text, only this much is counted."""
END = "\n"
"""The token that closes each text. It is number 0 in every vocabulary."""

# A Chinese character, a kana or a sign.
_TOKEN_BY_ITSELF = r"[\p{Han}\p{Hiragana}\p{Katakana}]|[^\pL\pN\pM\pZ\s]"
# Any white space but one plain space.
_IRREGULAR_SPACE = r"[\pZ\s]{2,}|[^\PZ ]|[^\S ]"


@dataclass(frozen=True)
class Tokens:
    """The tokens of a corpus, text after text. A token is a word in lower case, a Chinese character or a sign."""

    numbers: Ints
    """(tokens,) Each token's place in the vocabulary."""
    vocabulary: pa.Array

    @classmethod
    def of_each(cls, *corpora: Sequence[str]) -> list["Tokens"]:
        """The tokens of each corpus, with one vocabulary for them all, so that their counts can be compared."""
        # Each batch is numbered by itself first, so that no token's text is held more than once for a batch.
        batches = [pa.array([END], pa.large_string()).dictionary_encode()]  # this makes END number 0
        lengths = []
        for corpus in corpora:
            own_batches = [_tokenise(batch).dictionary_encode() for batch in with_checkpoints(in_batches(corpus))]
            batches += own_batches
            lengths.append(sum(map(len, own_batches)))
        encoded = pa.chunked_array(batches).combine_chunks()
        numbers = np.asarray(encoded.indices[1:], np.int64)
        return [cls(own_numbers, encoded.dictionary) for own_numbers in np.split(numbers, np.cumsum(lengths)[:-1])]

    def __len__(self) -> int:
        return len(self.numbers)

    def first(self, count: int) -> "Tokens":
        """The first `count` tokens, with the same vocabulary."""
        return Tokens(self.numbers[:count], self.vocabulary)

    def pairs(self) -> Ints:
        """(tokens,) Each token with the one before it, as one number. END stands before a text's first token."""
        previous = np.append(0, self.numbers)[:-1]
        return np.asarray(previous * len(self.vocabulary) + self.numbers)

    def counts(self) -> Ints:
        """(vocabulary,) How often each token occurs."""
        return np.bincount(self.numbers, minlength=len(self.vocabulary))

    def word_counts(self) -> Ints:
        """(vocabulary,) Like `counts`, with zero for signs and numbers."""
        return np.where(self.are_words(), self.counts(), 0)

    def are_words(self) -> Mask:
        """(vocabulary,) Whether each token has a letter in it."""
        return np.asarray(pc.match_substring_regex(self.vocabulary, r"\pL"))

    def are_content_words(self) -> Mask:
        """(vocabulary,) Whether each token is a word, and not a stop word."""
        are_stop_words = pc.is_in(self.vocabulary, pa.array(STOP_WORDS, pa.large_string()))
        return np.asarray(self.are_words() & ~np.asarray(are_stop_words))


def _tokenise(texts: Sequence[str]) -> pa.Array:
    """All the texts' tokens in one array, with END after each text."""
    text = pc.utf8_slice_codeunits(pa.array(texts, pa.large_string()), 0, GLANCED_CHARACTERS)
    text = pc.utf8_lower(pc.utf8_normalize(text, "NFKC"))
    text = pc.replace_substring_regex(text, _TOKEN_BY_ITSELF, r" \0 ")
    text = pc.replace_substring_regex(text, _IRREGULAR_SPACE, " ")
    separator = pa.scalar(" ", pa.large_string())
    text = pc.binary_join_element_wise(text, pa.scalar(END, pa.large_string()), separator)
    tokens = pc.split_pattern(text, " ").flatten()
    return tokens.filter(pc.not_equal(tokens, ""))
