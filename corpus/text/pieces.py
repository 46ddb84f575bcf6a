"""Hashing a text that is too long for one batch a piece at a time, with the same result as if it were hashed whole.

`hashing.py` says how a hash is made. Moving a part of a string n places on multiplies its hash by BASE**n.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sentsift.arrays import Hashes, Ints
from sentsift.corpus.text.hashing import BASE
from sentsift.parallel import with_checkpoints

_MODULUS = 1 << 64


class HashedPiece(NamedTuple):
    """The letters and digits of one piece, hashed as if they began the text."""

    letters: int
    whole: int
    with_gap: Hashes
    """(gaps,) Its hash with each gap left out."""
    gap_letters: Ints
    """(gaps,) How many letters and digits each gap has."""


def pieces_of(text: str, characters: int) -> Iterator[str]:
    """Cut a text into pieces of at most about so many characters, after white space wherever there is any."""
    piece = re.compile(rf".{{1,{characters}}}(?:\Z|\s)|.{{1,{characters}}}", re.DOTALL)
    return (match[0] for match in with_checkpoints(piece.finditer(text)))


def joined_hashes(pieces: Sequence[HashedPiece]) -> Hashes:
    """The hash of the whole text, and after it that of the text with each gap of each piece left out."""
    offsets = np.cumsum([0, *(piece.letters for piece in pieces[:-1])]).tolist()
    shifts = [pow(BASE, offset, _MODULUS) for offset in offsets]
    in_place = [piece.whole * shift for piece, shift in zip(pieces, shifts, strict=True)]
    whole = sum(in_place) % _MODULUS
    inverse = np.uint64(pow(BASE, -1, _MODULUS))

    hashes = [np.array([whole], np.uint64)]
    before = 0
    for piece, shift, own in with_checkpoints(zip(pieces, shifts, in_place, strict=True)):
        after = (whole - before - own) % _MODULUS
        moved_back = np.uint64(after) * inverse ** piece.gap_letters.astype(np.uint64)  # to close the gap
        hashes.append(np.uint64(before) + np.uint64(shift) * piece.with_gap + moved_back)
        before = (before + own) % _MODULUS
    return np.concatenate(hashes)
