"""The tokens that both forms of `static` read."""

from typing import NamedTuple

import model2vec_rs
import numpy as np

from sentsift.arrays import Ints, batches_of_like_length

KIND = "static"
MAX_TOKENS = 512
"""Stored models depend on this."""
ROOM_FOR_LONG_WORDS = 8


class Tokens(NamedTuple):
    """The known tokens of some texts, end to end."""

    ids: Ints
    offsets: Ints
    """(texts + 1,)"""

    @classmethod
    def of(cls, tokenizer: model2vec_rs.Tokenizer, texts: list[str]) -> "Tokens":
        # It first cuts a text to so many tokens of a usual length, which for long words leaves too few.
        ids, offsets = tokenizer.tokenize(texts, ROOM_FOR_LONG_WORDS * MAX_TOKENS)
        tokens = cls(ids.astype(np.int64), offsets.astype(np.int64))
        lengths = tokens.lengths()
        if lengths.max(initial=0) <= MAX_TOKENS:
            return tokens
        places_in_text = np.arange(len(ids)) - np.repeat(tokens.offsets[:-1], lengths)
        return cls(tokens.ids[places_in_text < MAX_TOKENS], np.append(0, np.cumsum(lengths.clip(max=MAX_TOKENS))))

    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def batches(self, rows: Ints, tokens_per_batch: int) -> list[Ints]:
        """Share these rows out among batches of like length."""
        return [rows[places] for places in batches_of_like_length(self.lengths()[rows], tokens_per_batch)]

    def padded(self, rows: Ints) -> tuple[Ints, Ints]:
        """The ids and the mask of these rows, each of the shape (rows, tokens)."""
        starts = self.offsets[rows, None]
        stops = self.offsets[rows + 1, None]
        places = starts + np.arange(max(1, (stops - starts).max()))
        is_token = places < stops
        ids = np.zeros(places.shape, np.int64)
        ids[is_token] = self.ids[places[is_token]]
        return ids, is_token.astype(np.int64)
