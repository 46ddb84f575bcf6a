"""Sentence vectors kept in memory, so that the models of one run encode each text only once."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from sentsift.arrays import Floats

Embed = Callable[[Sequence[str]], Floats]
"""From texts to their vectors, of shape (texts, dimensions)."""


class VectorCache:
    def __init__(self) -> None:
        self._vectors_by_model: dict[str, dict[str, Floats]] = defaultdict(dict)

    def cached(self, model: str, embed: Embed) -> Embed:
        """Wrap `embed`, so that it is given only the texts that this model has not encoded yet."""
        return partial(_embed_with_cache, embed, self._vectors_by_model[model])


def _embed_with_cache(embed: Embed, known: dict[str, Floats], texts: Sequence[str]) -> Floats:
    if not texts:
        return embed([])
    new_texts = [text for text in dict.fromkeys(texts) if text not in known]
    known.update(zip(new_texts, embed(new_texts), strict=True))
    return np.array([known[text] for text in texts], np.float32)
