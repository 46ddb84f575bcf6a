"""The two ways to rank a question's choices, and their training."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Protocol

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from sentsift.arrays import slices_by_weight
from sentsift.encoders.neural.pretrained import BATCH_TOKENS, Pretrained
from sentsift.errors import InputError
from sentsift.progress import progress
from sentsift.training.scoring.options import Scoring
from sentsift.training.scoring.questions import Joined
from sentsift.training.scoring.scorer import Scorer

WARM_UP = 0.06


class Ranker(Protocol):
    pretrained: Pretrained

    def scores(self, texts: Sequence[Joined]) -> torch.Tensor: ...

    def cost(self, texts: Sequence[Joined]) -> int:
        """The tokens that scoring them takes."""

    def loss(self, scores: torch.Tensor, label: int) -> torch.Tensor: ...


class Masking:
    def __init__(self, name: str, device: str, asked: Scoring, averaged: bool) -> None:
        self.scorer, self._asked, self._averaged = Scorer(name, device), asked, averaged
        self.pretrained = self.scorer.pretrained

    def scores(self, texts: Sequence[Joined]) -> torch.Tensor:
        return self.scorer.scores(self.scorer.copies(texts, self._asked.ngrams), self._averaged)

    def cost(self, texts: Sequence[Joined]) -> int:
        return self.scorer.copies(texts, self._asked.ngrams).cost

    def loss(self, scores: torch.Tensor, label: int) -> torch.Tensor:
        """The margin ranking loss."""
        gaps = (self._asked.margin - scores[label] + scores).relu()
        return (gaps.sum() - gaps[label]) / len(scores)


class Classifying:
    """A new head gives each joined text one number, and a softmax chooses."""

    def __init__(self, name: str, device: str) -> None:
        self.pretrained = Pretrained.load(AutoModelForSequenceClassification, name, device, num_labels=1)

    def scores(self, texts: Sequence[Joined]) -> torch.Tensor:
        tokens = self.pretrained.tokens([one.text for one in texts])
        logits: torch.Tensor = self.pretrained.model(**tokens.inputs(np.arange(len(texts)))).logits
        return logits[:, 0].float()

    def cost(self, texts: Sequence[Joined]) -> int:
        return int(self.pretrained.tokens([one.text for one in texts]).lengths.sum())

    def loss(self, scores: torch.Tensor, label: int) -> torch.Tensor:
        return -scores.log_softmax(dim=0)[label]


def ranked(ranker: Ranker, questions: Sequence[list[Joined]]) -> Sequence[torch.Tensor]:
    """Each question's scores."""
    return ranker.scores(list(chain.from_iterable(questions))).split_with_sizes(list(map(len, questions)))


def train(ranker: Ranker, questions: list[list[Joined]], labels: list[int], asked: Scoring) -> None:
    model, size = ranker.pretrained.model, min(asked.batch_size, len(questions))
    costs, steps = np.array(list(map(ranker.cost, questions))), math.ceil(asked.epochs * len(questions) / size)
    random, warm = np.random.default_rng(asked.seed), math.ceil(WARM_UP * steps)
    order = np.concatenate([random.permutation(len(questions)) for _ in range(math.ceil(asked.epochs) + 1)])
    model.get_input_embeddings().requires_grad_(False)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, asked.learning_rate, weight_decay=0.01, fused=True)
    model.train()
    with progress("Fine-tuning", steps, " steps") as advance:
        for step in range(steps):
            batch = order[step * size :][:size]
            optimiser.param_groups[0]["lr"] = asked.learning_rate * min(
                (step + 1) / warm, (steps - step) / (steps - warm + 1)
            )
            for part in slices_by_weight(costs[batch], min(2 * BATCH_TOKENS[model.device.type], 1 << 13)):
                with ranker.pretrained.precision(quick=True):
                    found = ranked(ranker, [questions[row] for row in batch[part]])
                losses = [ranker.loss(scores, labels[row]) for scores, row in zip(found, batch[part], strict=True)]
                torch.autograd.backward(torch.stack(losses).sum() / size)
            if not torch.nn.utils.clip_grad_norm_(weights, 1.0).isfinite():
                raise InputError("Training diverged. Pass a lower --learning-rate.")
            optimiser.step()
            optimiser.zero_grad()
            advance(1)
    model.eval()
