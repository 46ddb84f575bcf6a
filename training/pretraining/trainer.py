"""One stage on the transformers Trainer, which `torchrun` and `accelerate launch` spread over devices."""

import copy
import math
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments

from sentsift.encoders.neural.pretrained import has_bfloat16, steady_attention
from sentsift.errors import InputError
from sentsift.progress import Advance, progress
from sentsift.training.pretraining.batches import Batches
from sentsift.training.pretraining.corruption import Batch
from sentsift.training.pretraining.objectives import Learner, Losses
from sentsift.training.pretraining.options import Pretraining

WARM_UP = 0.06
NOTES = 100
"""Points on the curve of the training loss."""
WHOLE = "whole"
"""Written last in a checkpoint."""


def arguments(folder: Path, asked: Pretraining, device: str, steps: int = 1, accumulated: int = 1) -> Any:
    """The paper's optimiser. Each item of the data is a whole batch."""
    return TrainingArguments(
        output_dir=str(folder),
        max_steps=steps,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=accumulated,
        train_sampling_strategy="sequential",
        learning_rate=asked.learning_rate,
        warmup_steps=math.floor(WARM_UP * steps),
        weight_decay=0.01,
        adam_beta2=0.98,
        adam_epsilon=1e-6,
        bf16=has_bfloat16(device),
        use_cpu=device == "cpu",
        seed=asked.seed,
        logging_strategy="no",
        save_strategy="no",
        save_total_limit=2,
        disable_tqdm=True,
        report_to="none",
        remove_unused_columns=False,
        dataloader_pin_memory=device != "cpu",
        ddp_find_unused_parameters=False,
        ddp_broadcast_buffers=False,
        ddp_timeout=6 * 3600,  # the ranks read and tokenize at their own pace
    )


def tensors(batch: Batch) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(array) for name, array in batch._asdict().items()}


def train(learner: Learner, batches: Batches, settings: Any, inherits: bool, save_steps: int) -> dict[int, float]:
    """Go on from the last whole checkpoint, if there is one. Gives the training loss by step."""
    settings._n_gpu = min(settings.n_gpu, 1)  # several GPUs are used by a process each
    learner = copy.copy(learner)  # the same weights; accelerate marks a module, and would not prepare it again
    saved = [path.parent for path in Path(settings.output_dir).glob(f"checkpoint-*/{WHOLE}")]
    latest = max(saved, key=lambda path: int(path.name.rpartition("-")[2]), default=None)
    with progress("Training", settings.max_steps, " steps") as advance, _deferring(settings.world_size == 1) as stop:
        steps = _Steps(learner, advance, inherits, save_steps, stop)
        trainer = _Trainer(learner, settings, lambda items: tensors(items[0]), batches, callbacks=[steps])
        trainer.steps = steps
        trainer.remove_callback(PrinterCallback)
        with steady_attention():
            trainer.train(resume_from_checkpoint=latest and str(latest))
    return {note["step"]: note["own_loss"] for note in trainer.state.log_history if "own_loss" in note}


class _Trainer(Trainer):  # type: ignore[misc]
    steps: "_Steps"

    def compute_loss(self, model: Any, inputs: dict[str, torch.Tensor], *_: Any, **__: Any) -> torch.Tensor:
        losses: Losses = model(**inputs)
        self.steps.sums = self.steps.sums + torch.stack([losses.total, losses.asked])
        return losses.trained

    def save_model(self, output_dir: str, **_: Any) -> None:
        """The Trainer's own way refuses tied weights in a plain module."""
        if self.args.should_save:
            Path(output_dir).mkdir(parents=True, exist_ok=True)
            safetensors.torch.save_model(self.model, f"{output_dir}/model.safetensors")


class _Steps(TrainerCallback):  # type: ignore[misc]
    def __init__(
        self, learner: Learner, advance: Advance, inherits: bool, save_steps: int, stop: threading.Event
    ) -> None:
        self._learner, self._advance, self._inherits = learner, advance, inherits
        self._save_steps, self._stop = save_steps, stop
        self.sums: Any = 0
        """The loss and the tokens since the last note. They stay on the device, so that it is not waited for."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._advance(state.global_step)

    def on_step_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        # The Trainer's own record of the random state does not give a resumed run the same dropout.
        torch.manual_seed(hash((args.seed, state.global_step, args.process_index)))
        self._learner.inherited = self._inherits * max(0, 1 - 2 * state.global_step / state.max_steps)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        step, last = state.global_step, state.global_step == state.max_steps
        if (last or step % -(-state.max_steps // NOTES) == 0) and self.sums[1]:
            if not math.isfinite(loss := float(self.sums[0] / self.sums[1])):
                raise InputError(f"Training diverged at step {step:,}. Pass a lower --learning-rate, and a new --out.")
            state.log_history.append({"step": step, "own_loss": loss})
            self.sums = 0
        control.should_save = self._stop.is_set() or (step % self._save_steps == 0 and not last)
        self._advance(1)

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if args.world_size > 1:
            torch.distributed.barrier()
        if args.should_save:
            Path(args.output_dir, f"checkpoint-{state.global_step}", WHOLE).touch()
        if self._stop.is_set():
            raise KeyboardInterrupt


@contextmanager
def _deferring(wanted: bool) -> Iterator[threading.Event]:
    """The first Ctrl-C waits for the end of the step, and for a checkpoint."""
    stop, usual = threading.Event(), signal.getsignal(signal.SIGINT)
    if not (wanted and threading.current_thread() is threading.main_thread() and usual is signal.default_int_handler):
        yield stop
        return

    def note(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, usual)

    signal.signal(signal.SIGINT, note)
    try:
        yield stop
    finally:
        signal.signal(signal.SIGINT, usual)
