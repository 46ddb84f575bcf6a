"""A model with the loss of its objective."""

from typing import Any, NamedTuple

import torch
from torch.nn import functional

from sentsift.encoders.neural.pretrained import logits_at
from sentsift.training.pretraining.corruption import RATE
from sentsift.training.pretraining.options import DETECTING

DETECTION_WEIGHT = 50
"""Beside the generator's loss, as in ELECTRA."""
TEMPERATURE = 2


class Losses(NamedTuple):
    trained: torch.Tensor
    """What the optimiser lowers."""
    total: torch.Tensor
    """The objective's own, summed over the `asked` tokens."""
    asked: torch.Tensor


class Learner(torch.nn.Module):
    _keys_to_ignore_on_save = None  # the Trainer asks when it resumes

    def __init__(self, model: Any, objective: str, generator: Any = None, teacher: Any = None) -> None:
        super().__init__()
        self.model, self.generator, self.head = model, generator, None
        self.teachers = [] if teacher is None else [teacher]  # in a list, so that it is neither trained nor saved
        self.inherited = 0.0
        """The teacher's share of the loss."""
        if objective in DETECTING:
            model.requires_grad_(False).base_model.requires_grad_(True)
            width = model.config.hidden_size
            last = torch.nn.Linear(width, 1)
            torch.nn.init.constant_(last.bias, torch.tensor(RATE).logit().item())
            self.head = torch.nn.Sequential(torch.nn.Linear(width, width), torch.nn.GELU(), last).to(model.device)

    def forward(
        self, inputs: torch.Tensor, present: torch.Tensor, asked: torch.Tensor, targets: torch.Tensor
    ) -> Losses:
        """A batch in which nothing is asked has a loss of zero."""
        if self.generator is not None:
            *replaced, generating = self.replaced(inputs, present, asked, targets)
            losses = self.scored(*replaced)
            return losses._replace(trained=generating + DETECTION_WEIGHT * losses.trained)
        return self.scored(inputs, present, asked, targets)

    def scored(self, inputs: torch.Tensor, present: torch.Tensor, asked: torch.Tensor, targets: torch.Tensor) -> Losses:
        count = asked.sum()
        if self.head is not None:
            states = self.model.base_model(input_ids=inputs, attention_mask=present.long())[0]
            logits = self.head(states[asked]).float()[:, 0]
            total = functional.binary_cross_entropy_with_logits(logits, targets[asked].float(), reduction="sum")
            return Losses(total / count.clamp(min=1), total.detach(), count)
        logits = logits_at(self.model, inputs, present, asked)
        trained = total = functional.cross_entropy(logits, targets[asked], reduction="sum")
        if self.inherited and self.training:
            with torch.no_grad():
                taught = (logits_at(self.teachers[0], inputs, present, asked) / TEMPERATURE).log_softmax(dim=1)
            gap = functional.kl_div((logits / TEMPERATURE).log_softmax(dim=1), taught, reduction="sum", log_target=True)
            trained = (1 - self.inherited) * total + self.inherited * TEMPERATURE**2 * gap
        return Losses(trained / count.clamp(min=1), total.detach(), count)

    def replaced(
        self, inputs: torch.Tensor, present: torch.Tensor, masked: torch.Tensor, ids: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        """The batch with the generator's samples in place of its masks, and the generator's own loss."""
        logits = logits_at(self.generator, inputs, present, masked)
        loss = functional.cross_entropy(logits, ids[masked], reduction="sum") / masked.sum().clamp(min=1)
        shares = logits.detach().softmax(dim=1).cumsum(dim=1)
        drawn = torch.searchsorted(shares, torch.rand_like(shares[:, :1]) * shares[:, -1:])[:, 0]
        inputs = ids.masked_scatter(masked, drawn)
        return inputs, present, present, (inputs != ids).long(), loss
