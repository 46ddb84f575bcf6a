"""Training one stage with the Hugging Face Trainer, which `torchrun` and `accelerate launch` spread over devices."""

import copy
import math
import threading
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments

from sentsift.encoders.neural.runtime import has_bfloat16, steady_attention
from sentsift.errors import InputError
from sentsift.progress import Advance, progress
from sentsift.training.pretraining.batches import TrainingBatches
from sentsift.training.pretraining.corruption import CorruptedBatch
from sentsift.training.pretraining.interrupts import deferred_interrupt
from sentsift.training.pretraining.learner import BatchLoss, Learner, TensorBatch
from sentsift.training.pretraining.options import PretrainingOptions

WARM_UP_SHARE = 0.06
CURVE_POINTS = 100
"""The training loss is recorded at most this many times in a stage."""
WEIGHTS_FILE = "model.safetensors"
COMPLETE_MARKER = "whole"
"""The file that is written last in a checkpoint."""
LOSS_KEY = "own_loss"
"""Our entries in the Trainer's log, which it saves with each checkpoint, have this key."""


def training_arguments(
    folder: Path, options: PretrainingOptions, device: str, steps: int = 1, accumulated_batches: int = 1
) -> Any:
    """The Trainer's settings, with the paper's optimiser. Making them also joins a launcher's other processes."""
    return TrainingArguments(
        output_dir=str(folder),
        max_steps=steps,
        per_device_train_batch_size=1,  # each item of the data set is a whole batch already
        gradient_accumulation_steps=accumulated_batches,
        train_sampling_strategy="sequential",
        learning_rate=options.learning_rate,
        warmup_steps=math.floor(WARM_UP_SHARE * steps),
        weight_decay=0.01,
        adam_beta2=0.98,
        adam_epsilon=1e-6,
        bf16=has_bfloat16(device),
        use_cpu=device == "cpu",
        seed=options.seed,
        logging_strategy="no",  # StepCallback logs and saves
        save_strategy="no",
        save_total_limit=2,
        disable_tqdm=True,
        report_to="none",
        remove_unused_columns=False,
        dataloader_pin_memory=device != "cpu",
        ddp_find_unused_parameters=False,
        ddp_broadcast_buffers=False,
        ddp_timeout=6 * 3600,  # each process reads and tokenizes at its own pace
    )


def train(learner: Learner, batches: TrainingBatches, arguments: Any, checkpoint_steps: int) -> dict[int, float]:
    """Train, going on from the last complete checkpoint if there is one. Returns the training loss by step."""
    arguments._n_gpu = min(arguments.n_gpu, 1)  # several GPUs take a process each, and never DataParallel
    # accelerate marks a module as prepared, and would skip it in the next stage. The copy shares its weights.
    learner = copy.copy(learner)
    is_only_process = arguments.world_size == 1
    with (
        progress("Training", arguments.max_steps, " steps") as advance,
        deferred_interrupt(enabled=is_only_process) as interrupted,
    ):
        callback = StepCallback(learner, advance, checkpoint_steps, interrupted)
        trainer = _LearnerTrainer(learner, arguments, batches, callback)
        with steady_attention():
            trainer.train(resume_from_checkpoint=_latest_checkpoint(Path(arguments.output_dir)))
    return {entry["step"]: entry[LOSS_KEY] for entry in trainer.state.log_history if LOSS_KEY in entry}


def _latest_checkpoint(folder: Path) -> str | None:
    complete = [marker.parent for marker in folder.glob(f"checkpoint-*/{COMPLETE_MARKER}")]
    if not complete:
        return None
    return str(max(complete, key=lambda path: int(path.name.removeprefix("checkpoint-"))))


class StepCallback(TrainerCallback):  # type: ignore[misc]
    """What happens around each step: seeding, recording the loss, moving the progress bar, and saving."""

    def __init__(self, learner: Learner, advance: Advance, checkpoint_steps: int, interrupted: threading.Event) -> None:
        self._learner = learner
        self._advance = advance
        self._checkpoint_steps = checkpoint_steps
        self._interrupted = interrupted
        # Sums since the last point of the curve. They become tensors on the device, so that no step waits for it.
        self._loss_sum: torch.Tensor | int = 0
        self._scored_tokens: torch.Tensor | int = 0

    def add_loss(self, loss: BatchLoss) -> None:
        self._loss_sum = self._loss_sum + loss.objective_sum
        self._scored_tokens = self._scored_tokens + loss.scored_tokens

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._advance(state.global_step)

    def on_step_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        # The Trainer's own record of the random state does not give a resumed run the same dropout.
        torch.manual_seed(hash((args.seed, state.global_step, args.process_index)))
        if self._learner.teacher is not None:  # its share falls from all to nothing over the first half of the stage
            self._learner.teacher_share = max(0, 1 - 2 * state.global_step / state.max_steps)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        step = state.global_step
        is_last = step == state.max_steps
        steps_per_point = math.ceil(state.max_steps / CURVE_POINTS)
        if is_last or step % steps_per_point == 0:
            self._record_loss(state)
        checkpoint_is_due = step % self._checkpoint_steps == 0 and not is_last
        control.should_save = checkpoint_is_due or self._interrupted.is_set()
        self._advance(1)

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if args.world_size > 1:  # each process writes a part of the checkpoint
            torch.distributed.barrier()
        if args.should_save:
            Path(args.output_dir, f"checkpoint-{state.global_step}", COMPLETE_MARKER).touch()
        if self._interrupted.is_set():
            raise KeyboardInterrupt

    def _record_loss(self, state: Any) -> None:
        if self._scored_tokens == 0:
            return
        step = state.global_step
        loss = float(self._loss_sum / self._scored_tokens)
        if not math.isfinite(loss):
            raise InputError(f"Training diverged at step {step:,}. Pass a lower --learning-rate, and a new --out.")
        state.log_history.append({"step": step, LOSS_KEY: loss})
        self._loss_sum = 0
        self._scored_tokens = 0


class _LearnerTrainer(Trainer):  # type: ignore[misc]
    """A Trainer for a `Learner`, which is a plain module and computes its own loss."""

    def __init__(self, learner: Learner, arguments: Any, batches: TrainingBatches, callback: StepCallback) -> None:
        super().__init__(learner, arguments, data_collator=_collate, train_dataset=batches, callbacks=[callback])
        self.remove_callback(PrinterCallback)
        self._step_callback = callback

    def compute_loss(self, model: Any, inputs: dict[str, torch.Tensor], *_: Any, **__: Any) -> torch.Tensor:
        loss: BatchLoss = model(**inputs)
        self._step_callback.add_loss(loss)
        return loss.optimised

    def save_model(self, output_dir: str, **_: Any) -> None:
        """Save the weights ourselves, since the Trainer refuses tied weights in a plain module."""
        if self.args.should_save:
            Path(output_dir).mkdir(parents=True, exist_ok=True)
            safetensors.torch.save_model(self.model, f"{output_dir}/{WEIGHTS_FILE}")


def _collate(items: list[CorruptedBatch]) -> dict[str, torch.Tensor]:
    (batch,) = items
    return TensorBatch.of(batch)._asdict()
