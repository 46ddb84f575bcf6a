"""A Hugging Face sequence classifier, as a teacher or a student."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy.special import softmax
from transformers import AutoModelForSequenceClassification

from sentsift.arrays import Floats
from sentsift.encoders.neural.pretrained import Inputs, Pretrained
from sentsift.errors import InputError


@dataclass(frozen=True)
class Transformer:
    name: str
    pretrained: Pretrained

    @classmethod
    def load(cls, name: str, device: str) -> "Transformer":
        pretrained = Pretrained.load(AutoModelForSequenceClassification, name, device)
        if pretrained.untrained:
            raise InputError(
                f"{name} is not a trained classifier, so its labels would be random. "
                f"To train it on the examples, name it as fine-tune:{name}."
            )
        config = pretrained.model.config
        if config.num_labels < 2 or config.problem_type in ("regression", "multi_label_classification"):
            raise InputError(f"{name} does not choose one of several labels for a text. Name a classifier that does.")
        return cls(name, pretrained)

    @property
    def labels(self) -> list[str]:
        return [str(label) for _, label in sorted(self.pretrained.model.config.id2label.items())]

    def probabilities(self, texts: list[str]) -> Floats:
        logits = self.pretrained.run(texts, self.logits, len(self.labels))
        return np.asarray(softmax(logits.astype(np.float64), axis=1))

    def logits(self, inputs: Inputs) -> torch.Tensor:
        logits: torch.Tensor = self.pretrained.model(**inputs).logits
        return logits

    def save(self, folder: Path) -> None:
        self.pretrained.save(folder)
