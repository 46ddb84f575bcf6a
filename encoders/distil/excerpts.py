"""Short excerpts of texts, on which a table is fitted sooner than on the whole texts.

A transformer's time goes by the token, but it gives one vector for a text of any length. So for the same time, many
short texts say more about each token than a few long ones do.
"""

from collections.abc import Sequence
from math import ceil

MAX_WORDS = 14
READ_CHARACTERS = 2000
"""An excerpt comes from the start of a text, about as far as a table reads."""


def excerpts(texts: Sequence[str]) -> list[str]:
    """One run of at most `MAX_WORDS` from each text. The runs are taken in turn from the texts' every part."""
    return [_excerpt(text, turn) for turn, text in enumerate(texts)]


def _excerpt(text: str, turn: int) -> str:
    words = text[:READ_CHARACTERS].split()
    parts = max(1, ceil(len(words) / MAX_WORDS))
    part = turn % parts
    start = len(words) * part // parts
    stop = len(words) * (part + 1) // parts
    return " ".join(words[start:stop])
