"""Finding the texts that hold a passage of a test set.

A text is searched at every letter, so its spaces do not matter. A passage's first 16 letters are its *anchor*. Only
where a text has an anchor are its next letters hashed, once for each length that a passage with that anchor has.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sentsift.arrays import NO_IDS, Hashes, Ints, KeyOwners, KeySet, Mask, slices
from sentsift.corpus.text.hashing import BASE, mix, span_hashes
from sentsift.corpus.text.letters import END, letters_of
from sentsift.corpus.text.passages import FEWEST_LETTERS, MOST_LETTERS, passages_of
from sentsift.corpus.text.text_bytes import Bytes
from sentsift.corpus.text.words import in_batches
from sentsift.parallel import with_checkpoints

_WINDOW_LETTERS = 1 << 16  # small enough for the processor's cache
_LENGTH_BITS = np.uint64(MOST_LETTERS)


class Quotation(NamedTuple):
    """The first place at which a text holds a passage of an item."""

    text: int
    item: int
    letters: bytes
    """The text's letters from there on."""
    length: int
    """How many of them the passage has."""


class _Found(NamedTuple):
    """Places in some letters where a passage stands. Each array has the shape (places,)."""

    starts: Ints
    lengths: Ints
    hashes: Hashes


class Containment:
    """Recognises texts that quote one of some items. With `names_items` it can also say which, for more memory."""

    def __init__(self, items: Sequence[str], names_items: bool = False) -> None:
        # A bytearray grows in place, where joining arrays would hold every key twice.
        anchors = bytearray()
        hashes = bytearray()
        owners = [NO_IDS]
        for passages in passages_of(items):
            anchors += (_anchors(passages.letters, passages.starts) | passages.lengths.astype(np.uint64)).data
            hashes += passages.hashes.data
            if names_items:
                owners.append(passages.items)
        self._owners = KeyOwners(np.frombuffer(hashes, np.uint64), np.concatenate(owners)) if names_items else None
        self._hashes = KeySet(np.frombuffer(hashes, np.uint64), in_place=True)
        self._anchors_with_lengths = KeySet(np.frombuffer(anchors, np.uint64), in_place=True)

    @property
    def key_bytes(self) -> int:
        return 8 * (len(self._hashes) + len(self._anchors_with_lengths))

    def is_quoted_in(self, texts: Sequence[str]) -> Mask:
        """Whether each text holds a passage."""
        holds = np.zeros(len(texts), bool)
        for first_text, letters in self._letter_batches(texts):
            starts = np.concatenate([NO_IDS, *(found.starts for found in self._search(letters))])
            if len(starts):
                holds[first_text + np.searchsorted(np.flatnonzero(letters == END), starts)] = True
        return holds

    def quotations(self, texts: Sequence[str]) -> list[Quotation]:
        """One for each pair of a text and an item that it quotes."""
        assert self._owners is not None
        by_pair: dict[tuple[int, int], Quotation] = {}
        for first_text, letters in self._letter_batches(texts):
            ends = np.flatnonzero(letters == END)
            for found in self._search(letters):
                places, items = self._owners.of(found.hashes)
                in_batch = np.searchsorted(ends, found.starts[places])
                _, firsts = np.unique(np.stack([in_batch, items]), axis=1, return_index=True)
                for place, text, item in zip(places[firsts], in_batch[firsts], items[firsts].tolist(), strict=True):
                    start = found.starts[place]
                    rest = letters[start : min(ends[text], start + MOST_LETTERS)].tobytes()
                    quotation = Quotation(first_text + int(text), item, rest, int(found.lengths[place]))
                    by_pair.setdefault((quotation.text, item), quotation)
        return list(by_pair.values())

    def _letter_batches(self, texts: Sequence[str]) -> Iterator[tuple[int, Bytes]]:
        if len(self._hashes) == 0:
            return
        first_text = 0
        for batch in in_batches(texts):
            yield first_text, letters_of(batch)
            first_text += len(batch)

    def _search(self, letters: Bytes) -> Iterator[_Found]:
        for window in with_checkpoints(slices(len(letters) - FEWEST_LETTERS + 1, _WINDOW_LETTERS)):
            nearby = letters[window.start : window.stop + MOST_LETTERS]
            anchors = _anchors(nearby, slice(window.stop - window.start))
            starts, keys = self._anchors_with_lengths.starting_like(anchors, _LENGTH_BITS)
            lengths = (keys & _LENGTH_BITS).astype(np.int64)
            hashes = mix(span_hashes(nearby, starts, np.minimum(starts + lengths, len(nearby))))
            is_passage = self._hashes.contains(hashes) & (starts + lengths <= len(nearby))
            if is_passage.any():
                yield _Found(window.start + starts[is_passage], lengths[is_passage], hashes[is_passage])


def _anchors(letters: Bytes, starts: Ints | slice) -> Hashes:
    """A hash of the 16 letters at each start, whose `_LENGTH_BITS` are zero."""
    if len(letters) < FEWEST_LETTERS:
        return np.empty(0, np.uint64)
    # Eight letters are read as one number, at every place.
    eights: Hashes = np.ndarray(len(letters) - 7, "<u8", letters, strides=(1,))
    anchors: Hashes = eights[:-8][starts] * np.uint64(BASE)
    anchors ^= anchors >> np.uint64(29)
    anchors += eights[8:][starts]
    anchors *= np.uint64(BASE)
    anchors &= ~_LENGTH_BITS
    return anchors
