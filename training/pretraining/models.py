"""Loading what a pretraining needs."""

from dataclasses import dataclass
from typing import Any

import torch
from transformers import MODEL_FOR_MASKED_LM_MAPPING, AutoModelForCausalLM, AutoModelForMaskedLM

from sentsift.encoders.neural.pretrained import Pretrained, check_model
from sentsift.errors import InputError
from sentsift.training.pretraining.objectives import Learner
from sentsift.training.pretraining.options import DETECTING, Pretraining
from sentsift.training.pretraining.tokens import Vocabulary

CPU_TOKENS, MOST_TOKENS = 2048, 1 << 15


@dataclass(frozen=True)
class Loaded:
    learner: Learner
    pretrained: Pretrained
    vocabulary: Vocabulary
    objective: str
    warnings: list[str]

    @classmethod
    def of(cls, name: str, asked: Pretraining, device: str) -> "Loaded":
        objective = objective_for(name, asked.objective)
        kind = AutoModelForCausalLM if objective == "clm" else AutoModelForMaskedLM
        own = Pretrained.load(kind, name, device, asked.max_tokens)
        vocabulary = Vocabulary(own.tokenizer)
        if vocabulary.mask is None and objective in ("mlm", "whole-word", "rtd"):
            raise InputError(f"{name} has no mask token, which {objective} needs. Use --objective rts or std.")
        generator = teacher = None
        if objective == "rtd":
            layers = max(1, own.model.config.num_hidden_layers // 3)
            generator = Pretrained.load(kind, name, device, num_hidden_layers=layers).model
        if asked.inherit:
            objective_for(asked.inherit, objective)
            teacher = _teacher(Pretrained.load(kind, asked.inherit, device, asked.max_tokens), own, asked.inherit)
        fresh = own.untrained and objective not in DETECTING
        notes = [f"{name} lacks some weights, such as a language model's head, so the first loss is of random ones."]
        return cls(Learner(own.model, objective, generator, teacher), own, vocabulary, objective, notes * bool(fresh))

    def device_tokens(self) -> int:
        """A cautious guess at what fits beside the weights, their gradients and Adam's moments."""
        model, config = self.pretrained.model, self.pretrained.model.config
        if model.device.type == "cpu":
            return CPU_TOKENS
        held = 18 * sum(weights.numel() for weights in self.learner.parameters())
        held += 6 * sum(teacher.num_parameters() for teacher in self.learner.teachers)
        projected = config.vocab_size * (1 if self.objective == "clm" else 0.2) * (1 + 2 * len(self.learner.teachers))
        each = 80 * config.num_hidden_layers * config.hidden_size + 20 * projected
        room = 0.6 * torch.cuda.get_device_properties(model.device).total_memory - held
        return int(max(self.vocabulary.room, min(MOST_TOKENS, room / each)))


def objective_for(name: str, asked: str | None) -> str:
    config = check_model(name)
    if getattr(config, "is_encoder_decoder", False):
        raise InputError(
            f"{name} is a sequence-to-sequence model, which is not pretrained here. Name an encoder or a decoder."
        )
    decodes = type(config) not in MODEL_FOR_MASKED_LM_MAPPING or getattr(config, "is_decoder", False)
    if asked and (asked == "clm") != decodes:
        what, remedy = ("a decoder", "clm") if decodes else ("an encoder", "any but clm")
        raise InputError(f"{name} is {what}, which {asked} does not suit. Use --objective {remedy}, or another model.")
    return asked or ("clm" if decodes else "mlm")


def _teacher(teacher: Pretrained, student: Pretrained, name: str) -> Any:
    sizes = {one.model.config.vocab_size for one in (teacher, student)}
    if len(sizes) > 1 or teacher.tokenizer.get_vocab() != student.tokenizer.get_vocab():
        raise InputError(f"{name} has another vocabulary than the model. Inherit from one with the same tokenizer.")
    if teacher.untrained:
        raise InputError(f"{name} has no trained head for predicting tokens. Inherit from a language model.")
    if teacher.tokenizer.model_max_length < student.tokenizer.model_max_length:
        raise InputError(f"{name} reads only {teacher.tokenizer.model_max_length} tokens. Pass that as --max-tokens.")
    return teacher.model.requires_grad_(False)
