"""Which passages of a test set's items give them away, if another text holds one.

What stands in many items, such as an instruction, gives none away. The rest of an item is its *own* words, which come
in *stretches*. A passage is any *run* of `RUN_WORDS` words in a stretch, or else the longest stretch whole.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sentsift.arrays import NO_HASHES, Hashes, Ints, KeySet, Mask, first_positions, ranges, run_starts, slices_by_weight
from sentsift.corpus.text.hashing import WordSums, mix
from sentsift.corpus.text.letters import END, words_of
from sentsift.corpus.text.pieces import pieces_of
from sentsift.corpus.text.text_bytes import Bytes
from sentsift.corpus.text.words import BATCH_CHARACTERS, lengths
from sentsift.parallel import with_checkpoints

RUN_WORDS = 13
WORKING_RUN_WORDS = 26
"""For a run through lines of equations. With all numbers alike, the solutions of different problems share long runs."""
FEWEST_WORDS = 5
FEWEST_LETTERS = 16
"""A shorter passage is found everywhere by chance."""
MOST_LETTERS = 4095
MANY_ITEMS = 10
"""What this many items share is no item's own. A question that comes once for each of its choices stays below it."""
MANY_OF_FEW_ITEMS = 5
"""In a small test set, so is what half of the items share, if they are at least this many."""
HELD_CHARACTERS = 3_000_000
"""The words of more text than this are not held in memory, but found again for each pass."""


class Passages(NamedTuple):
    """The passages of a batch of items. Each array but the first has the shape (passages,)."""

    letters: Bytes
    starts: Ints
    lengths: Ints
    hashes: Hashes
    items: Ints
    """The place of each passage's item among all that were given."""


def passages_of(items: Sequence[str]) -> Iterator[Passages]:
    """The passages of any number of items, a batch at a time."""
    batches = _Batches(items)
    many = many_of(len(items))
    shared_clauses = _in_many_items(lambda: (batch.clause_hashes() for batch in batches), many)
    shared_runs = _in_many_items(lambda: (batch.run_hashes(batch.own(shared_clauses)) for batch in batches), many)
    for batch in batches:
        yield batch.passages(batch.without_runs(batch.own(shared_clauses), shared_runs))


def many_of(items: int) -> int:
    """In how many of so many items a text must stand to count as an instruction."""
    return min(MANY_ITEMS, max(MANY_OF_FEW_ITEMS, items // 2))


class _Occurrences(NamedTuple):
    hashes: Hashes
    items: Hashes
    """The hash of the item in which each stands, so that an item's copies count once."""


class _Batch:
    """The words of some texts. In the methods, a mask `is_own` has the shape (words,)."""

    def __init__(self, texts: Sequence[str], items: Ints) -> None:
        self._words = words_of(texts)
        self._items = items
        self._sums = WordSums(self._words.letters, self._words.starts)
        self._offsets = np.append(self._words.starts, len(self._words.letters))
        self._is_end: Mask = self._words.letters[self._words.starts] == END
        self._text_stops = np.flatnonzero(self._is_end)
        self._text_starts = np.append(0, self._text_stops[:-1] + 1)
        self._text_of_word = np.cumsum(self._is_end) - self._is_end
        self._text_hashes = self._hashes(self._text_starts, self._text_stops)
        self._clause_bounds = np.append(np.flatnonzero(self._words.starts_clause), len(self._is_end))

    def clause_hashes(self) -> _Occurrences:
        starts = self._clause_bounds[:-1]
        is_clause = ~self._is_end[starts]
        return _Occurrences(
            self._all_clause_hashes[is_clause], self._text_hashes[self._text_of_word[starts[is_clause]]]
        )

    def own(self, shared_clauses: KeySet) -> Mask:
        is_shared = np.repeat(shared_clauses.contains(self._all_clause_hashes), np.diff(self._clause_bounds))
        return self._unless_none_is_left(~is_shared & ~self._is_end)

    def run_hashes(self, is_own: Mask) -> _Occurrences:
        firsts, stops = self._runs(is_own)
        return _Occurrences(self._hashes(firsts, stops), self._text_hashes[self._text_of_word[firsts]])

    def without_runs(self, is_own: Mask, shared_runs: KeySet) -> Mask:
        if len(shared_runs) == 0:
            return is_own
        firsts, stops = self._runs(is_own)
        is_shared = shared_runs.contains(self._hashes(firsts, stops))
        is_own = is_own.copy()
        is_own[ranges(firsts[is_shared], (stops - firsts)[is_shared])] = False
        return self._unless_none_is_left(is_own)

    def passages(self, is_own: Mask) -> Passages:
        run_firsts, run_stops = self._runs(is_own)
        has_run = np.bincount(self._text_of_word[run_firsts], minlength=len(self._items)) > 0
        whole_firsts, whole_stops = self._longest_stretches(is_own & ~has_run[self._text_of_word])
        firsts = np.concatenate([run_firsts, whole_firsts])
        stops = np.concatenate([run_stops, whole_stops])
        is_usable = self._is_telling(firsts, stops) & (self._offsets[stops] - self._offsets[firsts] <= MOST_LETTERS)
        firsts = firsts[is_usable]
        stops = stops[is_usable]
        return Passages(
            letters=self._words.letters,
            starts=self._offsets[firsts],
            lengths=self._offsets[stops] - self._offsets[firsts],
            hashes=self._hashes(firsts, stops),
            items=self._items[self._text_of_word[firsts]],
        )

    def _runs(self, is_own: Mask) -> tuple[Ints, Ints]:
        """The first word of each run, and the word after its last."""
        is_working = self._words.is_working & is_own
        plain = _starts_of_runs(is_own & ~is_working, RUN_WORDS)
        has_working = np.bincount(self._text_of_word[is_working], minlength=len(self._items)) > 0
        working = _starts_of_runs(is_own & has_working[self._text_of_word], WORKING_RUN_WORDS)
        return np.concatenate([plain, working]), np.concatenate([plain + RUN_WORDS, working + WORKING_RUN_WORDS])

    def _longest_stretches(self, is_own: Mask) -> tuple[Ints, Ints]:
        """That of each text which has any. One that says too little takes in the words around it."""
        firsts, stops = _stretches(is_own)
        longest_first = np.argsort(firsts - stops, kind="stable")
        longest = longest_first[first_positions(self._text_of_word[firsts[longest_first]])]
        firsts = firsts[longest]
        stops = stops[longest]
        texts = self._text_of_word[firsts]
        margins = np.where(self._is_telling(firsts, stops), 0, RUN_WORDS)
        return np.maximum(firsts - margins, self._text_starts[texts]), np.minimum(
            stops + margins, self._text_stops[texts]
        )

    def _is_telling(self, firsts: Ints, stops: Ints) -> Mask:
        is_telling: Mask = self._offsets[stops] - self._offsets[firsts] >= FEWEST_LETTERS
        return is_telling & (stops - firsts >= FEWEST_WORDS)

    def _unless_none_is_left(self, is_own: Mask) -> Mask:
        """A text that is all shared with others, as one of many variants of a question is, keeps all its words."""
        has_own = np.bincount(self._text_of_word[is_own], minlength=len(self._items)) > 0
        return np.where(has_own[self._text_of_word], is_own, ~self._is_end)

    @cached_property
    def _all_clause_hashes(self) -> Hashes:
        return self._hashes(self._clause_bounds[:-1], self._clause_bounds[1:])

    def _hashes(self, firsts: Ints, stops: Ints) -> Hashes:
        return mix(self._sums.hashes(firsts, stops))


class _Batches:
    """The items' batches, which can be gone through several times. A very long item is cut into pieces."""

    def __init__(self, items: Sequence[str]) -> None:
        self._items = items
        self._lengths = lengths(items)
        self._held = list(self._made()) if self._lengths.sum() <= HELD_CHARACTERS else None

    def __iter__(self) -> Iterator[_Batch]:
        return with_checkpoints(self._made() if self._held is None else self._held)

    def _made(self) -> Iterator[_Batch]:
        for part in with_checkpoints(slices_by_weight(self._lengths + 1, BATCH_CHARACTERS)):
            last = part.stop - 1
            pieces = pieces_of(self._items[last], BATCH_CHARACTERS)
            yield _Batch([*self._items[part.start : last], next(pieces, "")], np.arange(part.start, part.stop))
            for piece in pieces:
                yield _Batch([piece], np.array([last]))


def _in_many_items(occurrences: Callable[[], Iterable[_Occurrences]], many: int) -> KeySet:
    """The hashes that occur in at least `many` different items."""
    candidates = KeySet(_frequent(np.concatenate([NO_HASHES, *(batch.hashes for batch in occurrences())]), many))
    if len(candidates) == 0:
        return candidates
    pairs = np.hstack([np.stack(batch)[:, candidates.contains(batch.hashes)] for batch in occurrences()])
    hashes, items = pairs
    once_an_item = first_positions((mix(hashes) + items).view(np.int64))
    return KeySet(_frequent(hashes[once_an_item], many))


def _frequent(hashes: Hashes, count: int) -> Hashes:
    """Those that come at least `count` times, each once. The array is sorted in place."""
    hashes.sort()
    later = hashes[count - 1 :]
    frequent: Hashes = later[later == hashes[: len(later)]]
    return frequent[run_starts(frequent)]


def _stretches(is_own: Mask) -> tuple[Ints, Ints]:
    """The first word of each stretch, and the word after its last."""
    edges = np.flatnonzero(np.diff(is_own, prepend=False, append=False))
    return edges[::2], edges[1::2]


def _starts_of_runs(is_own: Mask, words: int) -> Ints:
    firsts, stops = _stretches(is_own)
    return ranges(firsts, np.maximum(stops - firsts - words + 1, 0))
