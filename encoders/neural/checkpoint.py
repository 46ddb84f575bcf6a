"""Where a training run stands, so that the same command can take it up again."""

import json
import time
from pathlib import Path
from typing import Any

import torch
import xxhash

from sentsift.errors import InputError
from sentsift.files import replacing
from sentsift.version import VERSION

PAUSE_SECONDS = 20
"""Between two saves. Less work than that is not worth a file."""


class Checkpoint:
    """Holds the steps done, the scores so far, the best weights, and the state of the model and its optimisers."""

    def __init__(self, folder: Path, identity: Any, model: torch.nn.Module, *optimisers: Any) -> None:
        key = xxhash.xxh3_64_hexdigest(json.dumps([VERSION, identity]).encode())
        self._path, self._model, self._parts = folder / f"{key}.pt", model, [model, *optimisers]
        self._saved_at = time.monotonic()
        self.scores: dict[int, float] = {}
        self._best: dict[str, torch.Tensor] = {}
        if not self._path.exists() and any(folder.glob("*.pt")):
            raise InputError(
                f"{folder.parent} holds the checkpoint of a run with other text or options. Run that command again to "
                "finish it, name a new folder, or delete this one."
            )
        if self._path.exists():
            states, self.scores, self._best = torch.load(self._path, "cpu", weights_only=True)
            for part, state in zip(self._parts, states, strict=True):
                part.load_state_dict(state)

    @property
    def step(self) -> int:
        return max(self.scores, default=0)

    @property
    def best_step(self) -> int:
        return max(self.scores, key=self.scores.__getitem__)

    def note(self, step: int, score: float) -> None:
        self.scores[step] = score
        if self.best_step == step:
            self._best = {name: value.to("cpu", copy=True) for name, value in self._model.state_dict().items()}
        if time.monotonic() - self._saved_at >= PAUSE_SECONDS:
            with replacing(self._path) as file:
                torch.save([[part.state_dict() for part in self._parts], self.scores, self._best], file)
            self._saved_at = time.monotonic()

    def restore_best(self) -> None:
        self._model.load_state_dict(self._best)
