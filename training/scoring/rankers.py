"""The two ways to rank a question's choices: by masking words, or with a new classifier head."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from sentsift.encoders.neural.masked_scorer import MaskedScorer
from sentsift.encoders.neural.pretrained import PretrainedTransformer
from sentsift.encoders.neural.templates import Passage
from sentsift.training.scoring.options import ScoringOptions


class Ranker(Protocol):
    """A model that gives each passage a score. A question's best choice is the one whose passage scores highest."""

    pretrained: PretrainedTransformer
    batches_per_part: int
    """How many of the device's batches to hand to `scores` at once."""

    def scores(self, passages: Sequence[Passage]) -> torch.Tensor:
        """The score of each passage, as a (passages,) tensor."""

    def cost(self, passages: Sequence[Passage]) -> int:
        """How many tokens the model has to read to score the passages."""

    def loss(self, scores: torch.Tensor, label: int) -> torch.Tensor:
        """The training loss for one question, from its (choices,) scores and the index of the right choice."""


class MaskingRanker:
    """Scores a passage by how well a masked language model predicts its words."""

    batches_per_part = 16  # the scorer sorts what it is given by length, and cuts its own batches

    def __init__(self, name: str, device: str, options: ScoringOptions) -> None:
        self._scorer = MaskedScorer(name, device)
        self._options = options
        self.pretrained = self._scorer.pretrained

    def scores(self, passages: Sequence[Passage]) -> torch.Tensor:
        # The choices differ in length, whereas the premise is the same in each passage of a question.
        averaged = self._options.scored_part == "hypothesis"
        return self._scorer.scores(passages, ngrams=self._options.ngrams, averaged=averaged)

    def cost(self, passages: Sequence[Passage]) -> int:
        copies = self._scorer.masked_copies(passages, self._options.ngrams)
        return int(copies.lengths.sum())

    def loss(self, scores: torch.Tensor, label: int) -> torch.Tensor:
        """The margin ranking loss: how far the right choice falls short of beating each other one by the margin."""
        shortfalls = (self._options.margin - scores[label] + scores).relu()
        return (shortfalls.sum() - shortfalls[label]) / len(scores)


class ClassifierRanker:
    """The usual baseline: a new head gives each passage one number, and is trained through a softmax over them."""

    batches_per_part = 1

    def __init__(self, name: str, device: str) -> None:
        self.pretrained = PretrainedTransformer.load(AutoModelForSequenceClassification, name, device, num_labels=1)

    def scores(self, passages: Sequence[Passage]) -> torch.Tensor:
        tokens = self.pretrained.tokens([passage.text for passage in passages])
        inputs = tokens.inputs(np.arange(len(passages)))
        logits: torch.Tensor = self.pretrained.model(**inputs).logits
        return logits[:, 0].float()

    def cost(self, passages: Sequence[Passage]) -> int:
        tokens = self.pretrained.tokens([passage.text for passage in passages])
        return int(tokens.lengths.sum())

    def loss(self, scores: torch.Tensor, label: int) -> torch.Tensor:
        return -scores.log_softmax(dim=0)[label]


def score_choices(ranker: Ranker, questions: Sequence[list[Passage]]) -> Sequence[torch.Tensor]:
    """A (choices,) tensor of scores for each question, which is given as the passages of its choices."""
    passages = [passage for question in questions for passage in question]
    return ranker.scores(passages).split_with_sizes([len(question) for question in questions])
