"""MiniLM through PyTorch, for a GPU. On a CPU the 8-bit ONNX model is faster."""

from collections.abc import Sequence

import torch
from transformers import AutoModel

from sentsift.arrays import Floats, unit
from sentsift.encoders.minilm import DIMENSIONS, MAX_TOKENS
from sentsift.encoders.pretrained import Inputs, Pretrained

REPOSITORY = "sentence-transformers/all-MiniLM-L6-v2"


class TorchMiniLM:
    def __init__(self, device: str) -> None:
        self._pretrained = Pretrained.load(AutoModel, REPOSITORY, device, MAX_TOKENS)

    def encode(self, texts: Sequence[str]) -> Floats:
        """(texts, 384) unit vectors."""
        return unit(self._pretrained.run(texts, self._sums, DIMENSIONS))

    def _sums(self, inputs: Inputs) -> torch.Tensor:
        states: torch.Tensor = self._pretrained.model(**inputs).last_hidden_state
        return (states * inputs["attention_mask"][:, :, None]).sum(dim=1)
