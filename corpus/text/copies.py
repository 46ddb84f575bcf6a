"""Finding the copies and near-copies among any number of texts, by the keys that `words.py` gives a batch."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import xxhash

from sentsift.arrays import NO_HASHES, NO_IDS, KeySet, Mask, slices_by_weight
from sentsift.corpus.text.escapes import bare_forms
from sentsift.corpus.text.pieces import joined_hashes
from sentsift.corpus.text.words import (
    NEAR_COPY_WORDS,
    CopyKeys,
    FoldedTexts,
    batches_and_long_texts,
    folded_pieces,
    in_batches,
    lengths,
    words_of_long_text,
)
from sentsift.parallel import with_checkpoints

_GROUP_CHARACTERS = 1_000_000


class Copies:
    """Recognises the copies and near-copies of some texts, whichever of the two sides has escapes."""

    def __init__(self, texts: Sequence[str]) -> None:
        # A bytearray grows in place, where joining arrays would hold every key twice.
        whole = bytearray()
        near = bytearray()
        for group in with_checkpoints(slices_by_weight(lengths(texts) + 1, _GROUP_CHARACTERS)):
            forms = self._forms(texts[group])
            bare = chain.from_iterable(bare_forms(batch)[0] for batch in in_batches(forms))
            for keys in _batches_of_keys(list(dict.fromkeys([*forms, *bare]))):
                whole += keys.whole.data
                near += keys.near.data
        self._whole = KeySet(np.frombuffer(whole, np.uint64), in_place=True)
        self._near = KeySet(np.frombuffer(near, np.uint64), in_place=True)

    @property
    def key_bytes(self) -> int:
        return 8 * (len(self._whole) + len(self._near))

    def _forms(self, texts: Sequence[str]) -> Sequence[str]:
        """What is to be recognised of some of the texts. A subclass may add to it."""
        return texts

    def blocks(self, keys: CopyKeys) -> Mask:
        """Whether each of the texts that have these keys is a copy or a near-copy of one of ours."""
        blocked = self._whole.contains(keys.whole)
        blocked[keys.near_text[self._near.contains(keys.near)]] = True
        if keys.bare is not None:
            blocked[keys.bare_text[self.blocks(keys.bare)]] = True
        return blocked


def copy_keys(texts: Sequence[str]) -> CopyKeys:
    """The keys of any number of texts."""
    keys = _keys_as_written(texts)
    bare, bare_text = bare_forms(texts)
    return keys._replace(bare=_keys_as_written(bare), bare_text=bare_text) if bare else keys


def _keys_as_written(texts: Sequence[str]) -> CopyKeys:
    parts = [CopyKeys(NO_IDS, NO_HASHES, NO_HASHES, NO_IDS)]
    texts_before = 0
    for keys in _batches_of_keys(texts):
        parts.append(keys._replace(near_text=keys.near_text + texts_before))
        texts_before += len(keys.words)
    return CopyKeys(
        words=np.concatenate([part.words for part in parts]),
        whole=np.concatenate([part.whole for part in parts]),
        near=np.concatenate([part.near for part in parts]),
        near_text=np.concatenate([part.near_text for part in parts]),
    )


def _batches_of_keys(texts: Sequence[str]) -> Iterator[CopyKeys]:
    for batch, long_text in batches_and_long_texts(texts):
        yield FoldedTexts(batch).copy_keys()
        if long_text is not None:
            yield _keys_of_long_text(long_text)


def _keys_of_long_text(text: str) -> CopyKeys:
    words = words_of_long_text(text)
    if words == 0:
        signs = b"".join(piece.without_spaces(0) for piece in folded_pieces(text))
        hashes = np.array([xxhash.xxh3_64_intdigest(signs)], np.uint64)
    else:
        hashes = joined_hashes([piece.as_piece(words) for piece in folded_pieces(text)])
    near = hashes if words >= NEAR_COPY_WORDS else NO_HASHES
    return CopyKeys(np.array([words]), hashes[:1], near, near_text=np.zeros(len(near), np.int64))
