"""Words, copies and n-grams of many texts at once, as hashes, with no Python object for a word.

Text is folded first: NFKC, and then case. A word is a run of letters, marks and digits, or one Chinese character. In
counts and copies, a cluster of Thai or a script like it is a word too.
Saved models and encoders are indexed by the hashes of n-grams, letter runs and trigrams, so those must not change.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple, SupportsIndex

import numpy as np
import xxhash
from numpy.typing import NDArray

from sentsift.arrays import NO_IDS, Hashes, Ints, Mask, narrowed, ranges, run_starts, slices_by_weight
from sentsift.corpus.text.characters import IDEOGRAPH, LETTER, SIGN, SPACE, character_kinds
from sentsift.corpus.text.hashing import WordSums, leading_bits, mix, part_hashes
from sentsift.corpus.text.pieces import HashedPiece, pieces_of
from sentsift.corpus.text.unspaced import clusters
from sentsift.parallel import with_checkpoints

NEAR_COPY_WORDS = 6
"""A text of fewer words has no near-copies, since one word changes it too much."""
MAX_CLUSTERS_IN_GAP = 5
"""A near-copy in Thai or a script like it may lack this many clusters in a row, which is a long word..."""
NEAR_COPY_CLUSTERS = 12
"""...if this many are left."""
NGRAM_BITS = 20

BATCH_CHARACTERS = 200_000  # small enough for the processor's cache


class CopyKeys(NamedTuple):
    """The hashes by which texts are compared. Copies have the same `whole`, and near-copies share one of `near`."""

    words: Ints
    """(texts,) How many words each text has."""
    whole: Hashes
    """(texts,) The hash of each text's letters and digits, without its spaces and signs."""
    near: Hashes
    """(keys,) For each text that is long enough: its whole hash, and its hash with each word left out."""
    near_text: Ints
    """(keys,) Which text each of those keys belongs to."""
    bare: "CopyKeys | None" = None
    """The keys of those texts that have escapes or a label, once these are taken out. None if no text has any."""
    bare_text: Ints = NO_IDS
    """Which text each of those is."""


class FoldedTexts:
    """A batch of folded texts as one array of characters, with a line end after each text."""

    def __init__(self, texts: Sequence[str]) -> None:
        normalised = map(partial(unicodedata.normalize, "NFKC"), texts)
        self._texts = list(map(str.casefold, normalised))
        self._text_ends = np.cumsum(lengths(self._texts) + 1)
        self._code_points = np.frombuffer("\n".join([*self._texts, ""]).encode("utf-32-le"), np.uint32)
        self._kinds = character_kinds(self._code_points)
        # Kinds are ordered SPACE < SIGN < LETTER < IDEOGRAPH, so `>= LETTER` means "is part of a word".
        # Every character of a word starts one, except a letter that follows a letter.
        self._starts_run = self._kinds >= LETTER
        self._starts_run[1:] &= (self._kinds[1:] != LETTER) | (self._kinds[:-1] != LETTER)

        self._starts_word = self._starts_run
        self._is_unspaced: Mask | None = None
        if (found := clusters(self._code_points)) is not None:
            self._is_unspaced, starts_cluster = found
            self._starts_word = self._starts_run | starts_cluster

    def word_counts(self) -> Ints:
        """(texts,) How many words each text has."""
        return self._count_per_text(np.flatnonzero(self._starts_word))

    def copy_keys(self) -> CopyKeys:
        """The keys by which copies and near-copies of these texts are found."""
        word_positions = np.flatnonzero(self._starts_word)
        words = self._count_per_text(word_positions)
        sums = WordSums(*self._letters_and_word_starts())

        # From here on, starts and stops are numbers of words, counted through the whole batch.
        text_stops = np.cumsum(words)
        text_starts = text_stops - words
        whole = sums.hashes(text_starts, text_stops)
        for wordless in np.flatnonzero(words == 0):  # such as "!!!" and "???", which are told apart by their signs
            whole[wordless] = xxhash.xxh3_64_intdigest(self.without_spaces(wordless))

        text_of_word = np.repeat(np.arange(len(words)), words)
        gap_starts, gap_stops = self._gaps(word_positions, words[text_of_word])
        gap_texts = text_of_word[gap_starts]
        shortened = sums.hashes_with_gap(text_starts[gap_texts], text_stops[gap_texts], gap_starts, gap_stops)
        long_texts = np.flatnonzero(words >= NEAR_COPY_WORDS)
        near = np.concatenate([whole[long_texts], shortened])
        return CopyKeys(words, whole, near, near_text=np.concatenate([long_texts, gap_texts]))

    def shingles(self, words: int) -> tuple[Hashes, Ints]:
        """The hash of each run of so many words, and the place of the text that it is in."""
        sums = WordSums(*self._letters_and_word_starts())
        counts = self.word_counts()
        runs = np.maximum(counts - words + 1, 0)
        starts = ranges(np.cumsum(counts) - counts, runs)
        return mix(sums.hashes(starts, starts + words)), np.repeat(np.arange(len(counts)), runs)

    def as_piece(self, text_words: int) -> HashedPiece:
        """The hashes of this batch as a piece of one text, which has so many words in all."""
        word_positions = np.flatnonzero(self._starts_word)
        letters, word_starts = self._letters_and_word_starts()
        sums = WordSums(letters, word_starts)
        first = np.array([0])
        last = np.array([len(word_starts)])
        gap_starts, gap_stops = self._gaps(word_positions, np.full(len(word_starts), text_words))
        bounds = np.append(word_starts, len(letters))
        return HashedPiece(
            letters=len(letters),
            whole=int(sums.hashes(first, last)[0]),
            with_gap=sums.hashes_with_gap(first, last, gap_starts, gap_stops),
            gap_letters=narrowed(bounds[gap_stops] - bounds[gap_starts]),
        )

    def without_spaces(self, place: SupportsIndex) -> bytes:
        """One of the folded texts in UTF-8, with no white space."""
        return "".join(self._texts[place].split()).encode()

    def ngrams(self) -> tuple[NDArray[np.uint32], Ints]:
        """Hash each token, and each token with the one before it, to `NGRAM_BITS` bits.

        A token is a word, a sign or the end of a text. Returns the hashes (tokens, 2) and each text's count of tokens.
        """
        starts_token = self._starts_run | (self._kinds == SIGN)
        starts_token[self._text_ends - 1] = True
        positions = np.flatnonzero(starts_token)
        tokens = mix(part_hashes(self._zero_unless(self._kinds != SPACE), positions))
        return with_pairs(tokens), self._count_per_text(positions)

    def letter_runs(self) -> tuple[NDArray[np.uint32], Ints]:
        """Hash each run of four characters within a word, a word's edge counting as one: "_col", "cold", "old_".

        Returns the hashes (runs,) and each text's count of runs.
        """
        letters = self._zero_unless(self._kinds >= LETTER).astype(np.uint64)
        second_letters = np.flatnonzero((letters[:-1] > 0) & (letters[1:] > 0))
        hashes = np.zeros(len(second_letters), np.uint64)
        for offset in -1, 0, 1, 2:  # the batch ends in a line end, so index -1 is an edge for its first word too
            hashes = mix(hashes + letters[second_letters + offset])
        return leading_bits(hashes, NGRAM_BITS), self._count_per_text(second_letters)

    def trigrams(self, bits: int) -> tuple[NDArray[np.uint32], Ints]:
        """Hash each letter with its two neighbours, a word's edge counting as one. A Chinese character is a word.

        Returns the hashes (letters,), of `bits` bits, and each text's count of letters.
        """
        letters = self._zero_unless(self._kinds == LETTER).astype(np.uint64)
        middles = np.flatnonzero(self._kinds >= LETTER)
        has_neighbours = self._kinds[middles] == LETTER
        hashes = mix(self._code_points[middles].astype(np.uint64))
        for offset in -1, 1:
            hashes = mix(hashes + np.where(has_neighbours, letters[middles + offset], 0))
        return leading_bits(hashes, bits), self._count_per_text(middles)

    def _letters_and_word_starts(self) -> tuple[NDArray[np.uint32], Ints]:
        """The characters of all the words with nothing between them, and where each word starts among those."""
        in_words = np.flatnonzero(self._kinds >= LETTER)
        return self._code_points.take(in_words), np.flatnonzero(self._starts_word.take(in_words))

    def _zero_unless(self, kept: Mask) -> NDArray[np.uint32]:
        """The code points, with zero for each character that is not kept."""
        return self._code_points * kept  # True counts as 1 and False as 0, and the product stays uint32

    def _count_per_text(self, positions: Ints) -> Ints:
        """How many of these positions of characters, which are in order, lie in each text."""
        return np.diff(np.searchsorted(positions, self._text_ends), prepend=0)

    def _gaps(self, word_positions: Ints, text_lengths: Ints) -> tuple[Ints, Ints]:
        """The starts and stops of what a near-copy may lack. `text_lengths` has, for each word, its text's words."""
        starts, stops = self._words_and_groups(word_positions)
        leaves_enough = text_lengths[starts] - (stops - starts) >= NEAR_COPY_WORDS - 1
        all_starts = [starts[leaves_enough]]
        all_stops = [stops[leaves_enough]]
        if self._is_unspaced is not None:
            is_cluster = self._is_unspaced[word_positions]
            stretches = np.cumsum(~self._is_unspaced, dtype=np.int32)[word_positions]
            for length in range(2, MAX_CLUSTERS_IN_GAP + 1):
                starts = np.flatnonzero(is_cluster[: 1 - length] & (stretches[: 1 - length] == stretches[length - 1 :]))
                starts = starts[text_lengths[starts] - length >= NEAR_COPY_CLUSTERS]
                all_starts.append(starts)
                all_stops.append(starts + length)
        return np.concatenate(all_starts), np.concatenate(all_stops)

    def _words_and_groups(self, word_positions: Ints) -> tuple[Ints, Ints]:
        """The starts and stops of each word, and of each group of words with no space in it, as "don't" is."""
        stands_alone: Mask = self._kinds == IDEOGRAPH
        if self._is_unspaced is not None:
            stands_alone |= self._is_unspaced
        separators_so_far = np.cumsum(stands_alone | (self._kinds == SPACE), dtype=np.int32)[word_positions]
        starts_group = run_starts(separators_so_far)
        starts_group[1:] |= stands_alone[word_positions[:-1]]
        group_bounds = np.append(np.flatnonzero(starts_group), len(word_positions))
        long_groups = np.flatnonzero(np.diff(group_bounds) > 1)
        each_word = np.arange(len(word_positions))
        starts = np.concatenate([each_word, group_bounds[long_groups]])
        stops = np.concatenate([each_word + 1, group_bounds[long_groups + 1]])
        return starts, stops


def with_pairs(tokens: Hashes) -> NDArray[np.uint32]:
    """(tokens, 2) The short hash of each token of a batch, and that of its pair with the one before it."""
    # The batch's last token is an end, so rolling puts one before the first text too.
    pairs = mix(np.roll(tokens, 1) * np.uint64(3) + tokens + np.uint64(1))
    return leading_bits(np.stack([tokens, pairs], axis=1), NGRAM_BITS)


def word_counts(texts: Sequence[str]) -> Ints:
    """How many words each of any number of texts has."""
    counts = [NO_IDS]
    for batch, long_text in batches_and_long_texts(texts):
        counts.append(FoldedTexts(batch).word_counts())
        if long_text is not None:
            counts.append(np.array([words_of_long_text(long_text)]))
    return np.concatenate(counts)


def words_of_long_text(text: str) -> int:
    return sum(int(piece.word_counts()[0]) for piece in folded_pieces(text))


def folded_pieces(text: str) -> Iterator[FoldedTexts]:
    return (FoldedTexts([piece]) for piece in pieces_of(text, BATCH_CHARACTERS))


def batches_and_long_texts(texts: Sequence[str]) -> Iterator[tuple[Sequence[str], str | None]]:
    """Each batch, and apart from it any text that is longer than a batch should be. Such a text ends its batch."""
    for batch in with_checkpoints(in_batches(texts)):
        if len(batch[-1]) > BATCH_CHARACTERS:
            yield batch[:-1], batch[-1]
        else:
            yield batch, None


def in_batches(texts: Sequence[str]) -> list[Sequence[str]]:
    """Cut texts into batches of the size that `FoldedTexts` is fastest on."""
    return [texts[part] for part in slices_by_weight(lengths(texts) + 1, BATCH_CHARACTERS)]


def lengths(texts: Sequence[str]) -> Ints:
    """How many characters each text has."""
    return np.fromiter(map(len, texts), np.int64, len(texts))
