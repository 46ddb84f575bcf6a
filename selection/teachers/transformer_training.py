"""The training loop that fine-tunes a transformer on hard or soft labels."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from sentsift.arrays import Ints, slices
from sentsift.encoders.neural.pretrained import PretrainedTransformer
from sentsift.encoders.neural.runtime import explaining_out_of_memory, seeded
from sentsift.encoders.neural.tokenized import TokenizedTexts
from sentsift.encoders.options import MULTILINGUAL
from sentsift.errors import InputError
from sentsift.progress import progress
from sentsift.selection.teachers.base import TeacherContext
from sentsift.selection.teachers.classifier import TransformerClassifier
from sentsift.selection.teachers.options import FineTuning
from sentsift.selection.training_data import TrainingData

# A small set is trained for at least this many epochs, kept between the two numbers of steps below.
SMALL_SET_EPOCHS = 20
SMALL_SET_MIN_STEPS = 40
SMALL_SET_MAX_STEPS = 150

RATE_TIMES_WIDTH = 1e-4 * 384
"""The default learning rate is this over the model's width: 1e-4 for MiniLM, and 5e-5 for BERT."""
MAX_DEFAULT_RATE = 1e-3
WARM_UP_SHARE = 0.1
WEIGHT_DECAY = 0.01
MAX_GRADIENT_NORM = 1.0
NEW_HEAD_DEVIATION = 0.02
MAX_UNKNOWN_SHARE = 1 / 3
"""With more unknown tokens than this, the model is taken not to know the texts' script."""
SORTED_BATCHES = 8


class Schedule(NamedTuple):
    steps: int
    seed: int
    sorted_batches: int
    """Up to this many batches are cut from one group of rows that is sorted by length, so that little is padding."""


def fine_tune(name: str, context: TeacherContext, device: str) -> TransformerClassifier:
    """Give the named model a new classification head, and train it on the context's data."""
    data = context.training_data()
    with seeded(context.seed, device):
        classifier = context.start
        if not isinstance(classifier, TransformerClassifier):
            classifier = with_new_head(name, data.labels, context.tuning.max_tokens, device)
        steps = _step_count(int(data.repeats.sum()), context.tuning)
        train_classifier(classifier, data, context.tuning, Schedule(steps, context.seed, SORTED_BATCHES))
    return classifier


def train_classifier(
    classifier: TransformerClassifier, data: TrainingData, options: FineTuning, schedule: Schedule
) -> None:
    """Train a classifier in place, unless it cannot read the texts."""
    tokens = classifier.pretrained.tokens(data.texts)
    unknown_share = np.mean(tokens.ids == classifier.pretrained.tokenizer.unk_token_id)
    if unknown_share > MAX_UNKNOWN_SHARE:
        name = classifier.pretrained.model.name_or_path
        raise InputError(f"{name} does not know the script of these texts. Use a model such as {MULTILINGUAL}.")
    with explaining_out_of_memory():
        _train(classifier, tokens, data, options, schedule)


def with_new_head(name: str, labels: list[str], max_tokens: int, device: str, **config: Any) -> TransformerClassifier:
    """Load a model with an untrained head for these labels. `config` overrules its own configuration."""
    pretrained = PretrainedTransformer.load(
        AutoModelForSequenceClassification,
        name,
        device,
        max_tokens,
        ignore_mismatched_sizes=True,
        problem_type="single_label_classification",
        id2label=dict(enumerate(labels)),
        label2id={label: column for column, label in enumerate(labels)},
        **config,
    )
    pretrained.model.config.started_from = name
    # A classifier's old head may have the right shape, but it stands for other labels.
    body = set(pretrained.model.base_model.modules())
    for layer in pretrained.model.modules():
        if isinstance(layer, torch.nn.Linear) and layer not in body:
            torch.nn.init.normal_(layer.weight, std=NEW_HEAD_DEVIATION)
    return TransformerClassifier(f"fine-tune:{name}", pretrained)


def _train(
    classifier: TransformerClassifier,
    tokens: TokenizedTexts,
    data: TrainingData,
    options: FineTuning,
    schedule: Schedule,
) -> None:
    model = classifier.pretrained.model
    rows = np.repeat(np.arange(len(data)), data.repeats)
    targets = torch.from_numpy(data.targets).float()
    steps = schedule.steps
    batches = islice(_batches(rows, tokens.lengths, options.batch_size, schedule), steps)

    # Few rows hold few words, and updating the whole table of embeddings takes a CPU as long as the rest of a step.
    model.get_input_embeddings().requires_grad_(False)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    peak_rate = options.learning_rate or min(MAX_DEFAULT_RATE, RATE_TIMES_WIDTH / model.config.hidden_size)
    optimiser = torch.optim.AdamW(weights, peak_rate, weight_decay=WEIGHT_DECAY, fused=True)

    model.train()
    with progress("Fine-tuning", steps, " steps") as advance:
        for step, batch in enumerate(batches):
            optimiser.param_groups[0]["lr"] = peak_rate * _share_of_peak_rate(step, steps)
            with classifier.pretrained.precision(quick=True):
                logits = classifier.logits(tokens.inputs(batch))
            batch_targets = targets[batch].to(model.device, non_blocking=True)
            loss = torch.nn.functional.cross_entropy(logits.float(), batch_targets)
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(weights, MAX_GRADIENT_NORM)
            optimiser.step()
            optimiser.zero_grad()
            advance(1)
    model.eval()
    if not all(weight.isfinite().all() for weight in weights):
        raise InputError(f"Training diverged at the learning rate {peak_rate:g}. Pass a lower --learning-rate.")


def _step_count(row_count: int, options: FineTuning) -> int:
    steps_per_epoch = row_count / options.batch_size
    fewest_steps = np.clip(SMALL_SET_EPOCHS * steps_per_epoch, SMALL_SET_MIN_STEPS, SMALL_SET_MAX_STEPS)
    return math.ceil(max(options.epochs * steps_per_epoch, fewest_steps))


def _share_of_peak_rate(step: int, steps: int) -> float:
    """The learning rate rises in a straight line during the warm-up, and then falls in one."""
    warm_up_steps = math.ceil(WARM_UP_SHARE * steps)
    rising = (step + 1) / warm_up_steps
    falling = (steps - step) / (steps - warm_up_steps + 1)
    return min(rising, falling)


def _batches(rows: Ints, lengths: Ints, batch_size: int, schedule: Schedule) -> Iterator[Ints]:
    """Yield full batches of row numbers without end. Each pass over the rows is shuffled anew."""
    random = np.random.default_rng(schedule.seed)
    # Where it can, a group holds at most half of the rows, so that the batches differ from pass to pass.
    batches_per_group = int(np.clip(len(rows) // (2 * batch_size), 1, schedule.sorted_batches))
    group_size = batch_size * batches_per_group
    waiting = rows[:0]
    while True:
        while len(waiting) < group_size:
            waiting = np.concatenate([waiting, random.permutation(rows)])
        group = waiting[:group_size]
        waiting = waiting[group_size:]
        by_length = group[np.argsort(lengths[group], kind="stable")]
        yield from random.permutation([by_length[part] for part in slices(group_size, batch_size)])
