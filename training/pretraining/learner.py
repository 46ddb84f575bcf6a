"""A model together with the loss of its objective."""

from typing import Any, NamedTuple

import torch
from torch.nn import functional

from sentsift.encoders.neural.pretrained import logits_at
from sentsift.training.pretraining.corruption import CORRUPTED_SHARE, CorruptedBatch
from sentsift.training.pretraining.objectives import Objective

DETECTION_WEIGHT = 50
"""The weight of the model's loss beside the generator's, as in ELECTRA."""
DISTILLATION_TEMPERATURE = 2


class TensorBatch(NamedTuple):
    """A `CorruptedBatch` as tensors."""

    ids: torch.Tensor
    present: torch.Tensor
    scored: torch.Tensor
    targets: torch.Tensor

    @classmethod
    def of(cls, batch: CorruptedBatch, device: torch.device | str = "cpu") -> "TensorBatch":
        return cls(*(torch.from_numpy(array).to(device) for array in batch))


class BatchLoss(NamedTuple):
    """Each field is a tensor of one number."""

    optimised: torch.Tensor
    """What the optimiser lowers: a mean over the scored tokens, with any generator's or teacher's term."""
    objective_sum: torch.Tensor
    """The objective's own loss, summed over the scored tokens. This is the one that is reported."""
    scored_tokens: torch.Tensor


class Learner(torch.nn.Module):
    """The module that the Trainer trains and checkpoints.

    Attributes:
        model: The language model that is being adapted.
        generator: The smaller language model that replaces tokens, if the objective has one.
        head: The yes-or-no head of an objective that detects changes.
        teacher_share: The share of the loss that comes from imitating the teacher, which the training loop sets.
    """

    _keys_to_ignore_on_save = None  # the Trainer reads this when it resumes

    def __init__(self, model: Any, objective: Objective, generator: Any = None, teacher: Any = None) -> None:
        super().__init__()
        self.model = model
        self.generator = generator
        self.head: torch.nn.Module | None = None
        self.teacher_share = 0.0
        self._untracked = {"teacher": teacher}  # PyTorch neither trains nor saves a module that is kept in a dict
        if objective.detects_changes:
            model.requires_grad_(False)  # its own head for masked tokens goes unused
            model.base_model.requires_grad_(True)
            self.head = _detection_head(model.config.hidden_size).to(model.device)

    @property
    def teacher(self) -> Any:
        """The language model to distil from, or None."""
        return self._untracked["teacher"]

    def forward(
        self, ids: torch.Tensor, present: torch.Tensor, scored: torch.Tensor, targets: torch.Tensor
    ) -> BatchLoss:
        """The loss on the fields of a `TensorBatch`. It is zero if no token is scored."""
        batch = TensorBatch(ids, present, scored, targets)
        if self.generator is None:
            return self.model_loss(batch)
        replaced, generator_loss = self.replace_masked_tokens(batch)
        loss = self.model_loss(replaced)
        return loss._replace(optimised=generator_loss + DETECTION_WEIGHT * loss.optimised)

    def model_loss(self, batch: TensorBatch) -> BatchLoss:
        """The loss on a batch to which any generator has already been applied."""
        if self.head is None:
            return self._prediction_loss(batch)
        states = self.model.base_model(input_ids=batch.ids, attention_mask=batch.present.long())[0]
        logits = self.head(states[batch.scored]).float()[:, 0]
        was_changed = batch.targets[batch.scored].float()
        total = functional.binary_cross_entropy_with_logits(logits, was_changed, reduction="sum")
        return BatchLoss(_per_scored_token(total, batch), total.detach(), batch.scored.sum())

    def replace_masked_tokens(self, masked: TensorBatch) -> tuple[TensorBatch, torch.Tensor]:
        """Fill the masks with the generator's samples. Returns the batch for the model, and the generator's loss."""
        original_ids = masked.targets
        logits = logits_at(self.generator, masked.ids, masked.present, masked.scored)
        total = functional.cross_entropy(logits, original_ids[masked.scored], reduction="sum")
        ids = original_ids.masked_scatter(masked.scored, _sample_tokens(logits.detach()))
        replaced = TensorBatch(ids, masked.present, scored=masked.present, targets=(ids != original_ids).long())
        return replaced, _per_scored_token(total, masked)

    def _prediction_loss(self, batch: TensorBatch) -> BatchLoss:
        logits = logits_at(self.model, batch.ids, batch.present, batch.scored)
        total = functional.cross_entropy(logits, batch.targets[batch.scored], reduction="sum")
        optimised = total
        if self.training and self.teacher_share > 0:
            divergence = self._divergence_from_teacher(logits, batch)
            # The square of the temperature makes up for the smaller gradients of softened probabilities.
            optimised = (1 - self.teacher_share) * total + self.teacher_share * DISTILLATION_TEMPERATURE**2 * divergence
        return BatchLoss(_per_scored_token(optimised, batch), total.detach(), batch.scored.sum())

    def _divergence_from_teacher(self, logits: torch.Tensor, batch: TensorBatch) -> torch.Tensor:
        with torch.no_grad():
            teacher_logits = logits_at(self.teacher, batch.ids, batch.present, batch.scored)
        return functional.kl_div(_softened(logits), _softened(teacher_logits), reduction="sum", log_target=True)


def _detection_head(width: int) -> torch.nn.Module:
    output = torch.nn.Linear(width, 1)
    # It starts out by answering with the true share of changed tokens.
    torch.nn.init.constant_(output.bias, torch.tensor(CORRUPTED_SHARE).logit().item())
    return torch.nn.Sequential(torch.nn.Linear(width, width), torch.nn.GELU(), output)


def _per_scored_token(total: torch.Tensor, batch: TensorBatch) -> torch.Tensor:
    return total / batch.scored.sum().clamp(min=1)


def _softened(logits: torch.Tensor) -> torch.Tensor:
    return (logits / DISTILLATION_TEMPERATURE).log_softmax(dim=1)


def _sample_tokens(logits: torch.Tensor) -> torch.Tensor:
    """Draw one token from each row of (tokens, vocabulary) logits."""
    cumulative = logits.softmax(dim=1).cumsum(dim=1)
    thresholds = torch.rand_like(cumulative[:, :1]) * cumulative[:, -1:]
    return torch.searchsorted(cumulative, thresholds)[:, 0]
