"""Working out a stage's batches and steps, and how long it will take."""

import math
import time
from dataclasses import dataclass

import torch
from accelerate.utils import broadcast_object_list

from sentsift.errors import InputError
from sentsift.training.pretraining.batches import SPECIAL_TOKENS_PER_ROW, BatchSchedule, TrainingBatches
from sentsift.training.pretraining.learner import TensorBatch
from sentsift.training.pretraining.models import PretrainingModel
from sentsift.training.pretraining.options import PretrainingOptions
from sentsift.training.pretraining.reports import StageReport
from sentsift.training.pretraining.texts import NOTHING_TO_TRAIN_ON, PretrainingStage
from sentsift.training.pretraining.tokens import tokenize


@dataclass(frozen=True)
class StagePlan:
    report: StageReport
    """What is known before training. It has no losses yet."""
    batches: TrainingBatches
    accumulated_batches: int
    """How many batches each process runs for one step of the optimiser."""
    text_digest: str
    blocked_rows: int
    """How many rows are left out because they are held out or excluded, or nearly so."""


def plan_stage(
    stage: PretrainingStage, model: PretrainingModel, options: PretrainingOptions, processes: int
) -> StagePlan:
    """Tokenize a stage's text, and plan its training on this many processes."""
    tokenized = tokenize(
        stage.training_texts(), model.vocabulary, stage.settings.layout, mark_words=model.objective.masks_whole_words
    )
    stored = tokenized.rows
    if stored.rows == 0:
        raise InputError(NOTHING_TO_TRAIN_ON)
    if options.batch_size < processes:
        raise InputError(
            f"--batch-size {options.batch_size} leaves some of the {processes} processes without a row. Raise it."
        )

    rows_per_step = max(processes, min(options.batch_size, stored.rows))
    steps = stage.steps(stored.rows, rows_per_step)
    tokens_per_step = rows_per_step * (stored.size / stored.rows + SPECIAL_TOKENS_PER_ROW)
    tokens_at_once = options.device_tokens or model.tokens_at_once()
    needed_batches = math.ceil(tokens_per_step / processes / tokens_at_once)
    accumulated_batches = min(needed_batches, rows_per_step // processes)  # each batch needs a row
    schedule = BatchSchedule(
        stored,
        steps=steps,
        rows_per_step=rows_per_step,
        batches_per_step=accumulated_batches * processes,
        seed=options.seed,
    )
    batches = TrainingBatches(schedule, model.objective, model.vocabulary)

    own_estimate = steps * _seconds_per_step(model, batches, accumulated_batches)
    # All processes take the first one's estimate, since it decides the steps at which they save together.
    estimated_seconds = broadcast_object_list([own_estimate])[0]
    report = StageReport(
        name=stage.settings.name,
        rows=tokenized.text_count,
        tokens=stored.size,
        steps=steps,
        epochs=steps * rows_per_step / stored.rows,
        estimated_seconds=estimated_seconds,
    )
    blocked_rows = stage.given_rows - tokenized.text_count
    return StagePlan(report, batches, accumulated_batches, tokenized.digest, blocked_rows)


def _seconds_per_step(model: PretrainingModel, batches: TrainingBatches, accumulated_batches: int) -> float:
    """Time two trial steps with a learning rate of zero, and take the quicker, since the first warms up."""
    learner = model.learner.train()
    if learner.teacher is not None:
        learner.teacher_share = 0.5  # the teacher runs in only half of the real steps, so the estimate errs high
    trained_weights = [weights for weights in learner.parameters() if weights.requires_grad]
    optimiser = torch.optim.AdamW(trained_weights, lr=0, fused=True)
    timings = []
    for number in (0, min(1, len(batches) - 1)):
        batch = TensorBatch.of(batches[number], model.device)
        started = _time_when_idle(model.device)
        with model.pretrained.precision(quick=True):
            loss = learner(*batch).optimised
        torch.autograd.backward(loss)
        gradients_done = _time_when_idle(model.device)
        torch.nn.utils.clip_grad_norm_(learner.parameters(), 1)
        optimiser.step()
        optimiser.zero_grad()
        step_done = _time_when_idle(model.device)
        timings.append(accumulated_batches * (gradients_done - started) + (step_done - gradients_done))
    return min(timings)


def _time_when_idle(device: torch.device) -> float:
    """Read the clock once a GPU has finished what it was given."""
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return time.perf_counter()
