"""Thai, Lao, Khmer and Burmese, which put no spaces between words.

Finding their words takes a dictionary. So each letter with its vowels and marks counts as one, as a Chinese character
does. A real word has two or three of these clusters.
"""

import unicodedata
from functools import cache

import numpy as np
from numpy.typing import NDArray

from sentsift.arrays import Mask

_BLOCKS = [range(0x0E00, 0x0F00), range(0x1000, 0x10A0), range(0x1780, 0x1800)]
_BEFORE_THEIR_LETTER = "เแโใไເແໂໃໄ\N{MYANMAR SIGN VIRAMA}\N{KHMER SIGN COENG}"
"""Vowels that are written first, and the signs that put the next letter below the last."""
_AFTER_THEIR_LETTER = "ะาๅະາຽ"

_OTHER_SCRIPT = 0
_STARTS = 1
_CONTINUES = 2


def clusters(code_points: NDArray[np.uint32]) -> tuple[Mask, Mask] | None:
    """Whether each character is a letter or mark of these scripts, and whether it starts a cluster. None if none is."""
    if code_points.max(initial=0) < _BLOCKS[0].start:
        return None
    roles = _roles().take(code_points, mode="clip")
    is_unspaced = roles != _OTHER_SCRIPT
    if not is_unspaced.any():
        return None
    starts = roles == _STARTS
    starts[1:] &= ~np.isin(code_points[:-1], list(map(ord, _BEFORE_THEIR_LETTER)))
    return is_unspaced, starts


@cache
def _roles() -> NDArray[np.uint8]:
    """The role of each character up to these scripts' last, and one more entry that stands for all the later ones."""
    roles = np.full(_BLOCKS[-1].stop + 1, _OTHER_SCRIPT, np.uint8)
    for block in _BLOCKS:
        for character in map(chr, block):
            category = unicodedata.category(character)[0]
            if category == "M" or character in _AFTER_THEIR_LETTER:
                roles[ord(character)] = _CONTINUES
            elif category == "L":
                roles[ord(character)] = _STARTS
    return roles
