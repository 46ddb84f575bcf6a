"""The forms in which a row, or a part of one, may be a copy of a test set's item."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sentsift.arrays import NO_IDS, Hashes, Ints, KeyOwners, Mask, first_positions
from sentsift.corpus.text.copies import copy_keys
from sentsift.corpus.text.escapes import bare_forms
from sentsift.corpus.text.line_parts import cells_of
from sentsift.corpus.text.passages import FEWEST_WORDS, many_of
from sentsift.corpus.text.split import sentences_of
from sentsift.corpus.text.words import CopyKeys, lengths, word_counts

MIN_SENTENCE_WORDS = 4
"""A shorter sentence of a longer item, such as "Thanks.", blocks no row, unless the bank is split."""
MIN_PART_WORDS = 3
"""A shorter item, such as "#### 5", blocks no document or record that has it as a line or a turn."""
MIN_PART_SENTENCE_WORDS = 8
"""Nor does a shorter sentence of a longer item."""
SPARE_CHARACTERS = 100


class Forms(NamedTuple):
    texts: list[str]
    items: Ints
    """For each text, the place of the item that it is from."""

    @classmethod
    def of(cls, items: Sequence[str]) -> "Forms":
        """The items, those that have escapes without them, and the cells of those that are rows of a table."""
        bare, bare_items = bare_forms(items)  # Escapes change where sentences end, and what is redacted.
        cells, cell_items = cells_of(pa.array(items, pa.large_string()))
        return cls([*items, *bare, *cells], np.concatenate([np.arange(len(items)), bare_items, cell_items]))

    def where(self, is_kept: Mask) -> "Forms":
        return Forms(list(compress(self.texts, is_kept)), self.items[is_kept])

    def joined(self, other: "Forms") -> "Forms":
        return Forms(self.texts + other.texts, np.concatenate([self.items, other.items]))

    def all_sentences(self, fewest_words: int) -> "Forms":
        """The sentences of those texts that have several, if they have so many words."""
        texts, owners = sentences_of(self.texts)
        sentences = Forms(texts, self.items[owners]).where(np.bincount(owners)[owners] > 1)
        return sentences.where(word_counts(sentences.texts) >= fewest_words) if fewest_words else sentences

    def sentences(self, fewest_words: int) -> "Forms":
        """The same, but for those that many items share, as an instruction is."""
        sentences = self.all_sentences(fewest_words)
        # The items themselves come first among the texts. One that is given many times counts once.
        item_numbers = _numbered(self.texts[: int(self.items.max(initial=-1)) + 1])
        return sentences.where(~_in_many(sentences.texts, item_numbers[sentences.items], len(item_numbers)))


class TracedCopies:
    """Says of which items some texts are copies. `near` are recognised in near-copies too, and `exact` are not."""

    def __init__(self, near: Forms, exact: Forms) -> None:
        forms = near.joined(exact)
        keys = _Keys.of(copy_keys(forms.texts))
        is_wanted = keys.near_texts < len(near.texts)
        self._whole = KeyOwners(keys.whole, forms.items[keys.whole_texts])
        self._near = KeyOwners(keys.near[is_wanted], forms.items[keys.near_texts[is_wanted]])
        self._longest = 2 * int(lengths(forms.texts).max(initial=0))
        """No longer text is looked at. A copy may have more spaces and signs, but hardly as many again."""

    @classmethod
    def for_rows(cls, forms: Forms, is_wanted: Mask) -> "TracedCopies":
        """What a `Blocklist` blocks: those of the forms that are wanted, and the sentences of all."""
        return cls(forms.where(is_wanted).joined(forms.sentences(MIN_SENTENCE_WORDS)), exact=Forms([], NO_IDS))

    @classmethod
    def for_parts(cls, forms: Forms, is_wanted: Mask | bool = True) -> "TracedCopies":
        """What bars a whole document or record as one of its sentences, turns or fields."""
        words = word_counts(forms.texts)
        is_stock = (words < FEWEST_WORDS) & _in_many(forms.texts, forms.items, len(forms.texts))  # "None of the above"
        wholes = forms.where(is_wanted & (words >= MIN_PART_WORDS) & ~is_stock)
        return cls(wholes, exact=forms.sentences(MIN_PART_SENTENCE_WORDS))

    @property
    def key_bytes(self) -> int:
        return 16 * (len(self._whole) + len(self._near))

    def of(self, texts: Sequence[str]) -> tuple[Ints, Ints]:
        """Pairs, some of which may come twice: the place of a text, and an item that it is a copy of."""
        places = np.flatnonzero(lengths(texts) <= self._longest + SPARE_CHARACTERS) if self._longest else NO_IDS
        keys = _Keys.of(copy_keys([texts[place] for place in places]))
        copies, items = self._whole.of(keys.whole)
        near_copies, near_items = self._near.of(keys.near)
        found = np.concatenate([keys.whole_texts[copies], keys.near_texts[near_copies]])
        return places[found], np.concatenate([items, near_items])


class _Keys(NamedTuple):
    """`CopyKeys` with those of the bare forms among the others, and the place of the text for each key."""

    whole: Hashes
    whole_texts: Ints
    near: Hashes
    near_texts: Ints

    @classmethod
    def of(cls, keys: CopyKeys) -> "_Keys":
        places = np.arange(len(keys.whole))
        if keys.bare is None:
            return cls(keys.whole, places, keys.near, keys.near_text)
        return cls(
            whole=np.concatenate([keys.whole, keys.bare.whole]),
            whole_texts=np.concatenate([places, keys.bare_text]),
            near=np.concatenate([keys.near, keys.bare.near]),
            near_texts=np.concatenate([keys.near_text, keys.bare_text[keys.bare.near_text]]),
        )


def _in_many(texts: list[str], owners: Ints, owner_count: int) -> Mask:
    """Whether each text is one that many different owners have."""
    numbers = _numbered(texts)
    once_an_owner = first_positions(numbers * (int(owners.max(initial=0)) + 1) + owners)
    return np.asarray(np.bincount(numbers[once_an_owner])[numbers] >= many_of(owner_count))


def _numbered(texts: list[str]) -> Ints:
    """A number for each text, which equal texts share."""
    return np.asarray(pa.array(texts, pa.large_string()).dictionary_encode().indices, np.int64)
