"""A corpus of any size as bags of its commonest words, kept on disk."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from sentsift.arrays import Ints
from sentsift.corpus.io.spooled import RaggedRows, SpooledTexts
from sentsift.corpus.text.sample import sampled
from sentsift.corpus.text.tokens import Tokens
from sentsift.encoders.static.bags import bags_from_lengths
from sentsift.encoders.vampire.encoder import UNKNOWN, WordCounter
from sentsift.errors import InputError
from sentsift.progress import progress

VOCABULARY_SAMPLE_ROWS = 300_000
VOCABULARY_SAMPLE_BYTES = 32 << 20
_WORD = r"^([\pL\pM]{3,30}|\p{Han})$"
"""A word of three letters or more, or a Chinese character."""


class CountedCorpus:
    """The rows that have at least one word of the vocabulary, as bags of words.

    The batches are read once, and their text is set aside on disk until a sample of it has given the vocabulary. The
    rows' words then go to a mapped file.
    """

    def __init__(self, batches: Iterable[pa.Table], max_words: int, seed: int) -> None:
        texts = SpooledTexts(batches)
        sample = sampled(texts, VOCABULARY_SAMPLE_ROWS, VOCABULARY_SAMPLE_BYTES, seed)
        words = _commonest_words(sample, max_words)
        self.vocabulary = [UNKNOWN, *words]
        self.counter = WordCounter.from_vocabulary(self.vocabulary)
        self.word_counts = np.zeros(len(self.vocabulary), np.int64)
        self._rows = RaggedRows()
        with progress("Counting words", texts.rows) as advance:
            for batch in texts:
                bags = self.counter.bags(batch["text"].to_pylist())
                self._rows.add(bags.indices, np.diff(bags.indptr))
                self.word_counts += np.bincount(bags.indices, minlength=len(self.vocabulary))
                advance(len(batch))
        if len(words) < 2 or len(self) < 2:
            raise InputError("The corpus needs two rows and two words, other than stop words. Pass more text.")

    def __len__(self) -> int:
        return self._rows.rows

    def bags(self, rows: Ints) -> sparse.csr_array:
        """(rows, vocabulary): the words of these rows."""
        words, lengths = self._rows.take(rows)
        return bags_from_lengths(words, lengths, len(self.vocabulary))


def _commonest_words(sample: list[str], max_words: int) -> list[str]:
    """The commonest first, without stop words."""
    (tokens,) = Tokens.of_each(sample)
    is_word = np.asarray(pc.match_substring_regex(tokens.vocabulary, _WORD))
    counts = np.where(is_word & tokens.are_content_words(), tokens.counts(), 0)
    commonest = np.argsort(-counts, kind="stable")[: min(max_words, np.count_nonzero(counts))]
    return list(tokens.vocabulary.take(commonest).to_pylist())
