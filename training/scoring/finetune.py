"""Training a ranker on labelled questions."""

import math

import numpy as np
import torch

from sentsift.arrays import Ints, slices_by_weight
from sentsift.encoders.neural.runtime import BATCH_TOKENS
from sentsift.encoders.neural.templates import Passage
from sentsift.errors import InputError
from sentsift.progress import progress
from sentsift.training.scoring.options import ScoringOptions
from sentsift.training.scoring.rankers import Ranker, score_choices

WARM_UP_SHARE = 0.06
WEIGHT_DECAY = 0.01
MAX_GRADIENT_NORM = 1.0
MAX_TOKENS_AT_ONCE = 1 << 13
"""A batch that costs more is cut into parts, whose gradients are accumulated."""


def fine_tune(ranker: Ranker, questions: list[list[Passage]], labels: list[int], options: ScoringOptions) -> None:
    """Train the ranker's model in place, except for its input embeddings."""
    model = ranker.pretrained.model
    costs = np.array([ranker.cost(question) for question in questions])
    tokens_at_once = min(2 * BATCH_TOKENS[model.device.type], MAX_TOKENS_AT_ONCE)
    batches = _shuffled_batches(len(questions), options)

    model.get_input_embeddings().requires_grad_(False)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, options.learning_rate, weight_decay=WEIGHT_DECAY, fused=True)
    model.train()
    with progress("Fine-tuning", len(batches), " steps") as advance:
        for step, batch in enumerate(batches):
            optimiser.param_groups[0]["lr"] = options.learning_rate * _share_of_peak_rate(step, len(batches))
            for part in slices_by_weight(costs[batch], tokens_at_once):
                rows = batch[part]
                loss = _summed_loss(ranker, [questions[row] for row in rows], [labels[row] for row in rows])
                torch.autograd.backward(loss / len(batch))
            gradient_norm = torch.nn.utils.clip_grad_norm_(weights, MAX_GRADIENT_NORM)
            if not gradient_norm.isfinite():
                raise InputError("Training diverged. Pass a lower --learning-rate.")
            optimiser.step()
            optimiser.zero_grad()
            advance(1)
    model.eval()


def _shuffled_batches(question_count: int, options: ScoringOptions) -> Ints:
    """The numbers of the questions in each step, as a (steps, batch size) array."""
    batch_size = min(options.batch_size, question_count)
    steps = math.ceil(options.epochs * question_count / batch_size)
    random = np.random.default_rng(options.seed)
    shuffles = math.ceil(options.epochs) + 1  # the extra one fills the last batch
    order = np.concatenate([random.permutation(question_count) for _ in range(shuffles)])
    return order[: steps * batch_size].reshape(steps, batch_size)


def _share_of_peak_rate(step: int, steps: int) -> float:
    """The learning rate rises linearly during the warm-up, and then falls linearly."""
    warm_up_steps = math.ceil(WARM_UP_SHARE * steps)
    rising = (step + 1) / warm_up_steps
    falling = (steps - step) / (steps - warm_up_steps + 1)
    return min(rising, falling)


def _summed_loss(ranker: Ranker, questions: list[list[Passage]], labels: list[int]) -> torch.Tensor:
    with ranker.pretrained.precision(quick=True):
        scores = score_choices(ranker, questions)
    losses = [ranker.loss(choice_scores, label) for choice_scores, label in zip(scores, labels, strict=True)]
    return torch.stack(losses).sum()
