"""Pieces of texts, for a table of tokens to learn from.

A sentence's label says little about any one of its words. The label of a few words, or of one, says much more.
"""

import re
from collections import Counter

WORDS_PER_FRAGMENT = 5
MAX_FRAGMENTS_PER_TEXT = 40
MAX_WORDS = 25_000

_WORD = r"(?:[\u4e00-\u9fff]{1,2}|[^\s\u4e00-\u9fff]+)"
"""Two Chinese characters count as a word."""
_FRAGMENT = re.compile(rf"(?:{_WORD}\s*){{1,{WORDS_PER_FRAGMENT}}}")
_LETTERS = re.compile(r"[\u4e00-\u9fff]{1,2}|[^\W\d_\u4e00-\u9fff]+")


def with_fragments(texts: list[str]) -> list[str]:
    """The texts, the runs of a few words that they consist of, and their commonest words. None comes twice."""
    fragments = [piece.strip() for text in texts for piece in _FRAGMENT.findall(text)[:MAX_FRAGMENTS_PER_TEXT]]
    words = Counter(_LETTERS.findall(" ".join(fragments).lower()))
    return list(dict.fromkeys([*texts, *fragments, *(word for word, _ in words.most_common(MAX_WORDS))]))
