"""Fine-tuning a transformer on hard or soft labels."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from sentsift.arrays import Ints, slices
from sentsift.encoders.neural.pretrained import Pretrained, Tokens, enough_memory, seeded
from sentsift.encoders.options import MULTILINGUAL
from sentsift.errors import InputError
from sentsift.progress import progress
from sentsift.selection.labelled import Labelled
from sentsift.selection.teachers.classifier import Transformer
from sentsift.training.options import FineTuning

FEW_ROWS_EPOCHS = 20
FEW_ROWS_STEPS = 40, 150
"""Few rows get that many epochs at least, within these bounds on the steps."""
WARM_UP = 0.1
WIDTH_RATE = 1e-4 * 384
"""The learning rate times the model's width: 1e-4 for MiniLM, and 5e-5 for BERT."""
SORTED_BATCHES = 8
"""This many batches are cut from one run of rows sorted by length, so that little is padding."""


def fine_tune(name: str, data: Labelled, options: FineTuning, device: str, seed: int) -> Transformer:
    with seeded(seed, device):
        student = _with_new_head(name, data.labels, options.max_tokens, device)
        tokens = student.pretrained.tokens(data.texts)
        if np.mean(tokens.ids == student.pretrained.tokenizer.unk_token_id) > 1 / 3:
            raise InputError(f"{name} does not know the script of these texts. Use a model such as {MULTILINGUAL}.")
        with enough_memory():
            _train(student, tokens, data, options, seed)
    return student


def _with_new_head(name: str, labels: list[str], max_tokens: int, device: str) -> Transformer:
    naming = {"id2label": dict(enumerate(labels)), "label2id": {label: place for place, label in enumerate(labels)}}
    options = {"ignore_mismatched_sizes": True, "problem_type": "single_label_classification", **naming}
    pretrained = Pretrained.load(AutoModelForSequenceClassification, name, device, max_tokens, **options)
    # A classifier's old head may fit in shape, but stands for other labels.
    body = set(pretrained.model.base_model.modules())
    for layer in pretrained.model.modules():
        if isinstance(layer, torch.nn.Linear) and layer not in body:
            torch.nn.init.normal_(layer.weight, std=0.02)
    return Transformer(f"fine-tune:{name}", pretrained)


def _train(student: Transformer, tokens: Tokens, data: Labelled, options: FineTuning, seed: int) -> None:
    model, rows = student.pretrained.model, np.repeat(np.arange(len(data)), data.repeats)
    epoch = len(rows) / options.batch_size
    steps = math.ceil(max(options.epochs * epoch, np.clip(FEW_ROWS_EPOCHS * epoch, *FEW_ROWS_STEPS)))
    rate = options.learning_rate or min(1e-3, WIDTH_RATE / model.config.hidden_size)
    # Few rows hold few words, and updating the whole table takes a CPU as long as the rest of a step.
    model.get_input_embeddings().requires_grad_(False)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, rate, weight_decay=0.01, fused=True)
    warm = math.ceil(WARM_UP * steps)
    targets = torch.from_numpy(data.targets).float()

    model.train()
    with progress("Fine-tuning", steps, " steps") as advance:
        for step, batch in enumerate(islice(_batches(rows, tokens.lengths, options.batch_size, seed), steps)):
            optimiser.param_groups[0]["lr"] = rate * min((step + 1) / warm, (steps - step) / (steps - warm + 1))
            with student.pretrained.precision(quick=True):
                logits = student.logits(tokens.inputs(batch))
            loss = torch.nn.functional.cross_entropy(logits.float(), targets[batch].to(model.device, non_blocking=True))
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            advance(1)
    model.eval()
    if not all(weight.isfinite().all() for weight in weights):
        raise InputError(f"Training diverged at the learning rate {rate:g}. Pass a lower --learning-rate.")


def _batches(rows: Ints, lengths: Ints, size: int, seed: int) -> Iterator[Ints]:
    """Endless full batches. Each pass over the rows is shuffled anew."""
    random, waiting = np.random.default_rng(seed), rows[:0]
    run = size * int(np.clip(len(rows) // (2 * size), 1, SORTED_BATCHES))
    while True:
        while len(waiting) < run:
            waiting = np.concatenate([waiting, random.permutation(rows)])
        taken, waiting = waiting[:run], waiting[run:]
        taken = taken[np.argsort(lengths[taken], kind="stable")]
        yield from random.permutation([taken[part] for part in slices(run, size)])
