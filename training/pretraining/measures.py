"""The held-out loss, and how long a step takes."""

import math
import time

import numpy as np
import torch

from sentsift.corpus.text.words import lengths
from sentsift.errors import InputError
from sentsift.progress import progress
from sentsift.training.pretraining.batches import Batches, fixed_batches
from sentsift.training.pretraining.models import Loaded
from sentsift.training.pretraining.options import DETECTING
from sentsift.training.pretraining.recipes import HELD_ROWS
from sentsift.training.pretraining.reports import Loss
from sentsift.training.pretraining.tokens import Tokenized
from sentsift.training.pretraining.trainer import tensors

BATCH_TOKENS = 2048
"""The same on every device, since the masks depend on it."""
MOST_CHARACTERS = 1 << 20


class HeldOut:
    """The masks are drawn once, and so are the replacements of rtd, by the generator as it starts."""

    def __init__(self, texts: list[str], loaded: Loaded) -> None:
        self._loaded, learner = loaded, loaded.learner.eval()
        enough = min(HELD_ROWS, 1 + int(np.searchsorted(np.cumsum(lengths(texts)), MOST_CHARACTERS)))
        texts = [text[:MOST_CHARACTERS] for text in texts[:enough]]
        store = Tokenized([texts], loaded.vocabulary, "lines", loaded.objective == "whole-word").store
        batches = fixed_batches(store, loaded.vocabulary, loaded.objective, BATCH_TOKENS) if store.rows else []
        device = loaded.pretrained.model.device
        self._batches = [[tensor.to(device) for tensor in tensors(batch).values()] for batch in batches]
        self.rows = len(texts)
        if learner.generator is not None:
            torch.manual_seed(0)
            with torch.no_grad():
                self._batches = [list(learner.replaced(*batch)[:4]) for batch in self._batches]
        if not any(batch[2].any() for batch in self._batches):
            raise InputError("The held-out text is too short to measure a loss on. Pass more text, or --eval FILE.")

    def loss(self) -> Loss:
        learner, total, count = self._loaded.learner.eval(), 0.0, 0
        with progress("Scoring held-out text", len(self._batches), " batches") as advance, torch.no_grad():
            for batch in self._batches:
                with self._loaded.pretrained.precision(quick=True):
                    losses = learner.scored(*batch)
                total, count = total + losses.total.item(), count + int(losses.asked)
                advance(1)
        perplexity = None if self._loaded.objective in DETECTING else math.exp(min(total / count, 700))
        return Loss(loss=total / count, perplexity=perplexity)


def seconds_a_step(loaded: Loaded, batches: Batches, accumulated: int) -> float:
    """From the quicker of two passes, and an optimiser's step that changes nothing."""
    learner, device, seconds = loaded.learner.train(), loaded.pretrained.model.device, []
    learner.inherited = 0.5 * bool(learner.teachers)  # a teacher is asked in half of the steps, so this errs high
    idle = torch.optim.AdamW([weights for weights in learner.parameters() if weights.requires_grad], 0, fused=True)
    for number in 0, min(1, len(batches) - 1):
        batch, marks = {name: tensor.to(device) for name, tensor in tensors(batches[number]).items()}, [_now(device)]
        with loaded.pretrained.precision(quick=True):
            loss = learner(**batch).trained
        torch.autograd.backward(loss)
        marks.append(_now(device))
        torch.nn.utils.clip_grad_norm_(learner.parameters(), 1)
        idle.step()
        idle.zero_grad()
        seconds.append(accumulated * (marks[1] - marks[0]) + _now(device) - marks[1])
    return min(seconds)


def _now(device: torch.device) -> float:
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return time.perf_counter()
