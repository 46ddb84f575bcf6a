"""What kind each character is, for finding words."""

import sys
import unicodedata

import numpy as np
from numpy.typing import NDArray

# The order matters: the kinds that words are made of come last, so that `kinds >= LETTER` finds them all.
SPACE = 0
SIGN = 1
"""Punctuation, symbols and emoji."""
LETTER = 2
"""Letters, marks and digits, which join into words."""
IDEOGRAPH = 3
"""A Chinese character or a kana, which is a word by itself."""

_UNCLASSIFIED = 255
# Classifying all of Unicode would slow every start, so each character is entered when it is first seen.
_KINDS = np.full(sys.maxunicode + 1, _UNCLASSIFIED, np.uint8)


def character_kinds(code_points: NDArray[np.uint32]) -> NDArray[np.uint8]:
    """The kind of each character."""
    kinds = _KINDS.take(code_points)
    if kinds.max(initial=0) == _UNCLASSIFIED:
        unseen = np.unique(code_points[kinds == _UNCLASSIFIED])
        _KINDS[unseen] = [_classify(chr(code_point)) for code_point in unseen]
        kinds = _KINDS.take(code_points)
    return kinds


def _classify(character: str) -> int:
    if character.isspace():
        return SPACE
    name = unicodedata.name(character, "")
    is_letter_mark_or_number = unicodedata.category(character)[0] in "LMN"
    # A variation selector is a mark, but it belongs to the emoji before it.
    if not is_letter_mark_or_number or name.startswith("VARIATION SELECTOR"):
        return SIGN
    if name.startswith(("CJK", "HIRAGANA", "KATAKANA")):
        return IDEOGRAPH
    return LETTER
