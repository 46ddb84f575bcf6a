"""Text as rows of tokens in a temporary file.

For masking whole words, a token that continues the word before it is stored as `~id`, which is negative.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import xxhash

from sentsift.arrays import Ints, slices_by_weight
from sentsift.corpus.io.spooled import RaggedRows
from sentsift.corpus.text.words import lengths
from sentsift.encoders.neural.vocabulary import Vocabulary, word_starts
from sentsift.errors import InputError
from sentsift.progress import progress
from sentsift.training.pretraining.recipes import RowLayout

CHARACTERS_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class TokenizedCorpus:
    rows: RaggedRows
    """Each fits the model, once its opening and closing tokens are added."""
    text_count: int
    digest: str
    """A hash of the tokens, by which a resumed run knows that its text is the same."""


def tokenize(
    batches: Iterable[list[str]], vocabulary: Vocabulary, layout: RowLayout, *, mark_words: bool
) -> TokenizedCorpus:
    """Tokenize batches of texts into rows.

    In the layout "lines" each text is a row, or several if it is too long. In "blocks" the texts are joined by the
    model's separator, and cut into rows of the greatest length.
    """
    rows = RaggedRows()
    writer = _BlockWriter(rows, vocabulary) if layout == "blocks" else _LineWriter(rows, vocabulary)
    digest = xxhash.xxh3_64()
    text_count = 0
    unknown_count = 0
    with progress("Tokenizing", None) as advance:
        for texts in _of_bounded_size(batches):
            tokens, counts = _encode(texts, vocabulary, mark_words)
            writer.add(tokens, counts)
            digest.update(tokens.tobytes() + counts.tobytes())
            unknown_count += int(np.count_nonzero(token_ids(tokens) == vocabulary.unknown_id))
            text_count += len(texts)
            advance(len(texts))
    writer.finish()
    if unknown_count > rows.size / 3:
        raise InputError("The model does not know the script of this text. Name a multilingual --model.")
    return TokenizedCorpus(rows, text_count, digest.hexdigest())


def token_ids(tokens: Ints) -> Ints:
    """Stored tokens as the model's ids, without the marks of words."""
    return np.maximum(tokens, ~tokens)


def _of_bounded_size(batches: Iterable[list[str]]) -> Iterator[list[str]]:
    for batch in batches:
        for part in slices_by_weight(lengths(batch), CHARACTERS_AT_ONCE):
            yield batch[part]


def _encode(texts: list[str], vocabulary: Vocabulary, mark_words: bool) -> tuple[Ints, Ints]:
    """The tokens of all the texts, end to end, and how many each text has."""
    tokenizer = vocabulary.tokenizer
    # The fast call leaves out the offsets, which only finding words needs.
    encode = tokenizer.encode_batch if mark_words else tokenizer.encode_batch_fast
    encodings = encode(texts, add_special_tokens=False)
    tokens = np.fromiter(chain.from_iterable(encoding.ids for encoding in encodings), np.int64)
    counts = np.fromiter(map(len, encodings), np.int64, len(encodings))
    if mark_words:
        starts_word = np.concatenate([np.empty(0, bool), *map(word_starts, encodings, texts)])
        tokens = np.where(starts_word, tokens, ~tokens)
    return tokens, counts


class _LineWriter:
    def __init__(self, rows: RaggedRows, vocabulary: Vocabulary) -> None:
        self._rows = rows
        self._row_length = vocabulary.max_text_tokens

    def add(self, tokens: Ints, counts: Ints) -> None:
        """Each text fills whole rows, and then one with the rest of its tokens."""
        counts = counts[counts > 0]
        full_rows, last_row_lengths = np.divmod(counts - 1, self._row_length)
        last_row_lengths += 1
        rows_per_text = full_rows + 1
        row_lengths = np.full(rows_per_text.sum(), self._row_length)
        row_lengths[np.cumsum(rows_per_text) - 1] = last_row_lengths
        self._rows.add(tokens, row_lengths)

    def finish(self) -> None:
        """Nothing is ever left over."""


class _BlockWriter:
    def __init__(self, rows: RaggedRows, vocabulary: Vocabulary) -> None:
        self._rows = rows
        self._row_length = vocabulary.max_text_tokens
        self._separator_id = vocabulary.separator_id
        self._left_over: Ints = np.empty(0, np.int64)

    def add(self, tokens: Ints, counts: Ints) -> None:
        """Put a separator after each text, and write as many whole blocks as there are."""
        separated = np.insert(tokens, np.cumsum(counts), self._separator_id)
        waiting = np.append(self._left_over, separated)
        block_count = len(waiting) // self._row_length
        end = block_count * self._row_length
        self._rows.add(waiting[:end], np.full(block_count, self._row_length))
        self._left_over = waiting[end:]

    def finish(self) -> None:
        """Write the last, shorter block, without the separator after the last text."""
        last_block = self._left_over[:-1]
        self._rows.add(last_block, np.array([len(last_block)]))
