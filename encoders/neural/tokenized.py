"""Texts that were tokenized once, from which padded batches are cut."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray

from sentsift.arrays import Ints

TOKENIZED_ROWS = 1 << 14
"""How many texts are handed to a tokenizer at once."""
CHARACTERS_A_TOKEN = 20
"""A text is cut to this many characters for each token that is wanted, so that a huge one is not tokenized whole."""

ModelInputs = dict[str, torch.Tensor]
"""`input_ids` and `attention_mask`, each of shape (texts, tokens)."""


@dataclass(frozen=True)
class TokenizedTexts:
    """The tokens of many texts, stored without padding."""

    ids: NDArray[np.int32]
    """The tokens of all texts, end to end."""
    lengths: Ints
    """How many tokens each text has."""
    padding: int
    """The id of the padding token."""
    device: torch.device

    def inputs(self, rows: Ints) -> ModelInputs:
        """The texts with these numbers as one batch on the device, padded on the right."""
        columns = np.arange(max(1, self.lengths[rows].max()))
        is_token = columns < self.lengths[rows, None]
        positions = self._starts[rows, None] + columns
        ids = np.full(is_token.shape, self.padding, np.int64)
        ids[is_token] = self.ids[positions[is_token]]
        return {"input_ids": self._on_device(ids), "attention_mask": self._on_device(is_token.astype(np.int64))}

    def _on_device(self, array: Ints) -> torch.Tensor:
        return torch.from_numpy(array).to(self.device, non_blocking=True)

    @cached_property
    def _starts(self) -> Ints:
        return np.cumsum(self.lengths) - self.lengths


def mean_of_tokens(states: torch.Tensor, inputs: ModelInputs) -> torch.Tensor:
    """From (texts, tokens, width) to (texts, width), without the padding."""
    is_token = inputs["attention_mask"][:, :, None]
    return (states * is_token).sum(dim=1) / is_token.sum(dim=1)
