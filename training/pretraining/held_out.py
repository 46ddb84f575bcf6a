"""The loss on text that is not trained on."""

import math

import numpy as np
import torch

from sentsift.corpus.text.words import lengths
from sentsift.errors import InputError
from sentsift.progress import progress
from sentsift.training.pretraining.batches import fixed_batches
from sentsift.training.pretraining.learner import TensorBatch
from sentsift.training.pretraining.models import PretrainingModel
from sentsift.training.pretraining.reports import Loss
from sentsift.training.pretraining.texts import MAX_HELD_OUT_ROWS
from sentsift.training.pretraining.tokens import tokenize

HELD_OUT_BATCH_TOKENS = 2048
"""The same on every device, since the masks depend on how the rows are batched."""
MAX_HELD_OUT_CHARACTERS = 1 << 20
MAX_EXPONENT = 700
"""`math.exp` overflows a little above this."""


class HeldOutSet:
    """Held-out text that is corrupted once, so that every measurement asks the model the same questions."""

    def __init__(self, texts: list[str], model: PretrainingModel) -> None:
        texts = _within_limits(texts)
        self.rows = len(texts)
        self._model = model
        self._batches = _corrupted_batches(texts, model)
        if not any(batch.scored.any() for batch in self._batches):
            raise InputError("The held-out text is too short to measure a loss on. Pass more text, or --eval FILE.")

    def loss(self) -> Loss:
        """The loss of the model as it now stands."""
        learner = self._model.learner.eval()
        total = 0.0
        scored_tokens = 0
        with progress("Scoring held-out text", len(self._batches), " batches") as advance, torch.no_grad():
            for batch in self._batches:
                with self._model.pretrained.precision(quick=True):
                    loss = learner.model_loss(batch)
                total += loss.objective_sum.item()
                scored_tokens += int(loss.scored_tokens)
                advance(1)
        mean = total / scored_tokens
        if self._model.objective.detects_changes:
            return Loss(loss=mean, perplexity=None)
        return Loss(loss=mean, perplexity=math.exp(min(mean, MAX_EXPONENT)))


def _within_limits(texts: list[str]) -> list[str]:
    """The first texts, up to the limit on rows or the one that reaches the limit on characters."""
    texts_below_limit = int(np.searchsorted(np.cumsum(lengths(texts)), MAX_HELD_OUT_CHARACTERS))
    count = min(MAX_HELD_OUT_ROWS, texts_below_limit + 1)
    return [text[:MAX_HELD_OUT_CHARACTERS] for text in texts[:count]]


def _corrupted_batches(texts: list[str], model: PretrainingModel) -> list[TensorBatch]:
    tokenized = tokenize([texts], model.vocabulary, "lines", mark_words=model.objective.masks_whole_words)
    corrupted = fixed_batches(tokenized.rows, model.objective, model.vocabulary, HELD_OUT_BATCH_TOKENS)
    batches = [TensorBatch.of(batch, model.device) for batch in corrupted]
    if not model.objective.has_generator:
        return batches
    # The generator learns too, so its replacements are drawn now, before it does.
    learner = model.learner.eval()
    torch.manual_seed(0)
    with torch.no_grad():
        return [learner.replace_masked_tokens(batch)[0] for batch in batches]
