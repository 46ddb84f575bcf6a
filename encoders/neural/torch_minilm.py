"""A MiniLM through PyTorch: the English one on a GPU, where its ONNX file is of no use, and the multilingual one."""

from collections.abc import Sequence

import torch
from transformers import AutoModel

from sentsift.arrays import Floats, unit
from sentsift.encoders.neural.minilm import MAX_TOKENS
from sentsift.encoders.neural.pretrained import Inputs, Pretrained


class TorchMiniLM:
    def __init__(self, name: str, device: str) -> None:
        self._pretrained = Pretrained.load(AutoModel, name, device, MAX_TOKENS)

    def encode(self, texts: Sequence[str]) -> Floats:
        """(texts, dimensions) unit vectors."""
        return unit(self._pretrained.run(texts, self._sums, self._pretrained.model.config.hidden_size))

    def _sums(self, inputs: Inputs) -> torch.Tensor:
        states: torch.Tensor = self._pretrained.model(**inputs).last_hidden_state
        return (states * inputs["attention_mask"][:, :, None]).sum(dim=1)
