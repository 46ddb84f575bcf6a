"""A MiniLM through PyTorch: the English one on a GPU, where its ONNX file is of no use, and the multilingual one."""

from collections.abc import Sequence

import torch
from transformers import AutoModel

from sentsift.arrays import Floats, unit
from sentsift.encoders.neural.minilm import MAX_TOKENS
from sentsift.encoders.neural.pretrained import PretrainedTransformer
from sentsift.encoders.neural.tokenized import ModelInputs


class TorchMiniLM:
    """Gives a text the mean of its tokens' last hidden states, scaled to length one."""

    def __init__(self, name: str, device: str) -> None:
        self._pretrained = PretrainedTransformer.load(AutoModel, name, device, MAX_TOKENS)

    def encode(self, texts: Sequence[str]) -> Floats:
        """(texts, dimensions) unit vectors."""
        dimensions = self._pretrained.model.config.hidden_size
        return unit(self._pretrained.run(texts, self._summed_states, dimensions))

    def _summed_states(self, inputs: ModelInputs) -> torch.Tensor:
        states: torch.Tensor = self._pretrained.model(**inputs).last_hidden_state
        is_token = inputs["attention_mask"][:, :, None]
        return (states * is_token).sum(dim=1)
