"""The teacher `head`: logistic regression on MiniLM's sentence vectors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np
import pyarrow as pa

from sentsift.arrays import Floats
from sentsift.corpus.scripts import not_latin
from sentsift.devices import Device, model_device
from sentsift.encoders.minilm import MiniLM
from sentsift.errors import InputError
from sentsift.selection.labelled import Labelled
from sentsift.selection.linear import Linear

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PENALTY = 1 / 300
"""Times the root of the number of examples, which keeps confidences honest from dozens to thousands of them."""

Embed = Callable[[Sequence[str]], Floats]


@dataclass(frozen=True)
class Head:
    name: ClassVar[str] = "head"
    labels: list[str]
    linear: Linear
    embed: Embed

    @classmethod
    def fit(cls, data: Labelled, embed: Embed) -> "Head":
        if not_latin(pa.array(data.texts, pa.large_string())).mean() > 0.5:
            raise InputError(
                "head reads English, and most of these texts are in another script. "
                f"In its place name ngram (as in --teacher ngram) or fine-tune:{MULTILINGUAL}."
            )
        penalty = PENALTY * float(np.sqrt(data.repeats.sum()))
        return cls(data.labels, Linear.logistic(embed(data.texts), data, penalty), embed)

    def probabilities(self, texts: list[str]) -> Floats:
        return self.linear.probabilities(self.embed(texts))


@cache
def minilm_on(device: Device) -> Embed:
    if model_device(device) == "cpu":
        return MiniLM().encode_each
    from sentsift.encoders.minilm_cuda import TorchMiniLM

    return TorchMiniLM("cuda").encode
