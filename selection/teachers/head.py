"""The teacher `head`: logistic regression on MiniLM's sentence vectors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np

from sentsift.arrays import Floats
from sentsift.corpus.text.scripts import is_multilingual
from sentsift.devices import Device, has_pytorch, model_device, need_pytorch
from sentsift.encoders import options
from sentsift.encoders.neural.minilm import MiniLM
from sentsift.selection.labelled import Labelled
from sentsift.selection.teachers.linear import Linear

PENALTY = 1 / 300
"""Times the root of the number of examples, which keeps confidences honest from dozens to thousands of them."""

Embed = Callable[[Sequence[str]], Floats]


@dataclass(frozen=True)
class Head:
    name: ClassVar[str] = "head"
    labels: list[str]
    linear: Linear
    embed: Embed
    multilingual: bool

    @classmethod
    def fit(cls, data: Labelled, embedder: Callable[[bool], Embed], multilingual_bank: bool) -> "Head":
        """`embedder` gives the English model, or if told so the multilingual one."""
        if has_pytorch():
            multilingual = multilingual_bank or is_multilingual(data.texts)
        else:
            multilingual = is_multilingual(data.texts, 0.5)
        embed, penalty = embedder(multilingual), PENALTY * float(np.sqrt(data.repeats.sum()))
        return cls(data.labels, Linear.logistic(embed(data.texts), data, penalty), embed, multilingual)

    def probabilities(self, texts: list[str]) -> Floats:
        return self.linear.probabilities(self.embed(texts))


@cache
def minilm_on(device: Device, multilingual: bool) -> Embed:
    if multilingual:
        need_pytorch("For Chinese and other scripts, head", "name ngram in its place (as in --teacher ngram)")
    elif model_device(device) == "cpu":
        return MiniLM().encode_each
    from sentsift.encoders.neural.torch_minilm import TorchMiniLM

    return TorchMiniLM(options.MULTILINGUAL if multilingual else options.MINILM, model_device(device)).encode
