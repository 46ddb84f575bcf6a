"""Where the training of an encoder stands, so that the same command can take it up again."""

import json
import time
from collections.abc import Sequence
from pathlib import Path

import torch
import xxhash

from sentsift.encoders.folders import CHECKPOINT_SUFFIX, has_checkpoint
from sentsift.errors import InputError
from sentsift.files import replacing
from sentsift.version import TRAINING_VERSION

SECONDS_BETWEEN_SAVES = 20
"""Less work than this is not worth writing a file for."""


class Checkpoint:
    """The scores of a run so far, its best weights, and the state of its model and optimisers.

    If `work_folder` holds a checkpoint of the same run, the model and the optimisers are restored from it.

    Args:
        work_folder: Where the checkpoint is kept, inside the encoder's folder.
        identity: Everything that the run depends on, as JSON data. It tells this run's checkpoint from another's.
        model: The model that is being trained.
        optimisers: Its optimisers.
    """

    def __init__(
        self, work_folder: Path, identity: object, model: torch.nn.Module, optimisers: Sequence[torch.optim.Optimizer]
    ) -> None:
        key = xxhash.xxh3_64_hexdigest(json.dumps([TRAINING_VERSION, identity]).encode())
        self._path = work_folder / f"{key}{CHECKPOINT_SUFFIX}"
        self._model = model
        self._stateful: list[torch.nn.Module | torch.optim.Optimizer] = [model, *optimisers]
        self._saved_at = time.monotonic()
        self._best_weights: dict[str, torch.Tensor] = {}
        self.scores: dict[int, float] = {}
        """The score at each step that was evaluated. Higher is better."""
        if self._path.exists():
            self._load()
        elif has_checkpoint(work_folder):
            raise InputError(
                f"{work_folder.parent} holds the checkpoint of a run with other text or options. Run that command "
                "again to finish it, name a new folder, or delete this one."
            )

    @property
    def step(self) -> int:
        """The last step that was scored, after which a resumed run goes on."""
        return max(self.scores, default=0)

    @property
    def best_step(self) -> int:
        return max(self.scores, key=lambda step: self.scores[step])

    def record(self, step: int, score: float) -> None:
        """Note the model's score after a step, keep its weights if they are the best, and save if it is time to."""
        self.scores[step] = score
        if self.best_step == step:
            weights = self._model.state_dict()
            self._best_weights = {name: tensor.to("cpu", copy=True) for name, tensor in weights.items()}
        if time.monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES:
            self._save()

    def restore_best(self) -> None:
        """Give the model the weights with which it scored best."""
        self._model.load_state_dict(self._best_weights)

    def _save(self) -> None:
        states = [part.state_dict() for part in self._stateful]
        with replacing(self._path) as file:
            torch.save([states, self.scores, self._best_weights], file)
        self._saved_at = time.monotonic()

    def _load(self) -> None:
        states, self.scores, self._best_weights = torch.load(self._path, "cpu", weights_only=True)
        for part, state in zip(self._stateful, states, strict=True):
            part.load_state_dict(state)
