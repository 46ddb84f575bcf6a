"""A Hugging Face sequence classifier, as a teacher or a student."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import softmax
from transformers import AutoModelForSequenceClassification

from sentsift.arrays import Floats
from sentsift.encoders.neural.pretrained import PretrainedTransformer
from sentsift.encoders.neural.tokenized import ModelInputs
from sentsift.errors import InputError


@dataclass(frozen=True)
class TransformerClassifier:
    name: str
    pretrained: PretrainedTransformer

    @classmethod
    def load(cls, name: str, device: str) -> "TransformerClassifier":
        """Load a model by its folder or name. It is refused unless it was trained to give each text one label."""
        pretrained = PretrainedTransformer.load(AutoModelForSequenceClassification, name, device)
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
        label_by_column = self.pretrained.model.config.id2label
        return [str(label_by_column[column]) for column in sorted(label_by_column)]

    @property
    def size_bytes(self) -> int:
        return sum(weights.nbytes for weights in self.pretrained.model.parameters())

    def probabilities(self, texts: list[str]) -> Floats:
        logits = self.pretrained.run(texts, self.logits, len(self.labels))
        return np.asarray(softmax(logits.astype(np.float64), axis=1))

    def skip_unread_tokens(self) -> None:
        """Of its last layer, a BERT classifier reads only the first token. Leaving out the others saves an eighth."""
        model = self.pretrained.model
        if model.config.model_type == "bert":
            after_attention = model.base_model.encoder.layer[-1].attention.output
            after_attention.register_forward_pre_hook(lambda _, inputs: tuple(states[:, :1] for states in inputs))

    def logits(self, inputs: ModelInputs) -> torch.Tensor:
        """The model's output for one batch of tokens, of shape (texts, labels)."""
        logits: torch.Tensor = self.pretrained.model(**inputs).logits
        return logits
