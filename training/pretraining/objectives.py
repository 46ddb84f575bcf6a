"""The pretraining objectives. `corruption.py` has what each does to a batch, and `learner.py` its loss."""

from dataclasses import dataclass
from typing import Literal

ObjectiveName = Literal["mlm", "whole-word", "clm", "rtd", "rts", "std"]


@dataclass(frozen=True)
class Objective:
    name: ObjectiveName
    needs_decoder: bool = False
    """Whether it is for a model that reads from left to right. The others are for encoders."""
    needs_mask_token: bool = False
    masks_whole_words: bool = False
    detects_changes: bool = False
    """Whether a new yes-or-no head says which tokens were changed. In the others, the model predicts tokens."""
    has_generator: bool = False
    """Whether a smaller model, trained alongside, makes those changes."""


OBJECTIVES: dict[ObjectiveName, Objective] = {
    objective.name: objective
    for objective in (
        Objective("mlm", needs_mask_token=True),  # masked language modelling, as in BERT
        Objective("whole-word", needs_mask_token=True, masks_whole_words=True),
        Objective("clm", needs_decoder=True),  # causal language modelling, as in GPT
        Objective("rtd", needs_mask_token=True, detects_changes=True, has_generator=True),  # as in ELECTRA
        Objective("rts", detects_changes=True),  # random token substitution
        Objective("std", detects_changes=True),  # shuffled token detection
    )
}
