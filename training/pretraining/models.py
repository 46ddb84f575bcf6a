"""Loading the model that is to be pretrained, with any generator or teacher."""

from dataclasses import dataclass
from typing import Any

import torch
from transformers import MODEL_FOR_MASKED_LM_MAPPING, AutoModelForCausalLM, AutoModelForMaskedLM

from sentsift.encoders.neural.loading import check_model
from sentsift.encoders.neural.pretrained import PretrainedTransformer
from sentsift.encoders.neural.vocabulary import Vocabulary
from sentsift.errors import InputError
from sentsift.training.pretraining.learner import Learner
from sentsift.training.pretraining.objectives import OBJECTIVES, Objective, ObjectiveName
from sentsift.training.pretraining.options import PretrainingOptions

CPU_TOKENS = 2048
MAX_GPU_TOKENS = 1 << 15

# A cautious model of how training uses a GPU's memory.
USABLE_MEMORY_SHARE = 0.6
BYTES_PER_TRAINED_WEIGHT = 18
"""The weight, its gradient and Adam's two moments."""
BYTES_PER_TEACHER_WEIGHT = 6
BYTES_PER_HIDDEN_VALUE = 80
"""For each token, layer and hidden dimension."""
BYTES_PER_LOGIT = 20
PROJECTED_SHARE = 0.2
"""In an encoder, only the masked tokens are projected onto the vocabulary."""


@dataclass(frozen=True)
class PretrainingModel:
    learner: Learner
    pretrained: PretrainedTransformer
    """The learner's own model, with its tokenizer."""
    vocabulary: Vocabulary
    objective: Objective
    warnings: list[str]

    @classmethod
    def load(cls, name: str, options: PretrainingOptions, device: str) -> "PretrainingModel":
        objective = choose_objective(name, options.objective)
        model_class = AutoModelForCausalLM if objective.needs_decoder else AutoModelForMaskedLM
        pretrained = PretrainedTransformer.load(model_class, name, device, options.max_tokens)
        vocabulary = Vocabulary(pretrained.tokenizer)
        if objective.needs_mask_token and vocabulary.mask_id is None:
            raise InputError(f"{name} has no mask token, which {objective.name} needs. Use --objective rts or std.")

        generator = None
        if objective.has_generator:  # the first third of the model's layers
            layers = max(1, pretrained.model.config.num_hidden_layers // 3)
            generator = PretrainedTransformer.load(model_class, name, device, num_hidden_layers=layers).model
        teacher = None
        if options.inherit:
            choose_objective(options.inherit, objective.name)  # refuses a teacher that the objective does not suit
            loaded_teacher = PretrainedTransformer.load(model_class, options.inherit, device, options.max_tokens)
            _check_teacher(options.inherit, loaded_teacher, student=pretrained)
            teacher = loaded_teacher.model.requires_grad_(False)

        warnings = []
        if pretrained.untrained and not objective.detects_changes:
            warnings.append(
                f"{name} lacks some weights, such as a language model's head, so the first loss is of random ones."
            )
        learner = Learner(pretrained.model, objective, generator, teacher)
        return cls(learner, pretrained, vocabulary, objective, warnings)

    @property
    def device(self) -> torch.device:
        device: torch.device = self.pretrained.model.device
        return device

    def tokens_at_once(self) -> int:
        """How many tokens a batch may have on this device."""
        if self.device.type == "cpu":
            return CPU_TOKENS
        memory = USABLE_MEMORY_SHARE * torch.cuda.get_device_properties(self.device).total_memory
        fitting = (memory - self._bytes_of_weights()) / self._bytes_per_token()
        return int(max(self.vocabulary.max_text_tokens, min(MAX_GPU_TOKENS, fitting)))

    def _bytes_of_weights(self) -> int:
        total = BYTES_PER_TRAINED_WEIGHT * sum(weights.numel() for weights in self.learner.parameters())
        if self.learner.teacher is not None:
            total += BYTES_PER_TEACHER_WEIGHT * self.learner.teacher.num_parameters()
        return total

    def _bytes_per_token(self) -> float:
        config: Any = self.pretrained.model.config
        logits = config.vocab_size
        if not self.objective.needs_decoder:
            logits *= PROJECTED_SHARE
        if self.learner.teacher is not None:  # the teacher's logits, and their divergence from the model's
            logits *= 3
        hidden_values = config.num_hidden_layers * config.hidden_size
        return float(BYTES_PER_HIDDEN_VALUE * hidden_values + BYTES_PER_LOGIT * logits)


def choose_objective(model_name: str, wanted: ObjectiveName | None) -> Objective:
    """The wanted objective if it suits the model, or else the default for a model of its kind."""
    config = check_model(model_name)
    if getattr(config, "is_encoder_decoder", False):
        raise InputError(
            f"{model_name} is a sequence-to-sequence model, which is not pretrained here. Name an encoder or a decoder."
        )
    is_decoder = type(config) not in MODEL_FOR_MASKED_LM_MAPPING or getattr(config, "is_decoder", False)
    if wanted is None:
        return OBJECTIVES["clm" if is_decoder else "mlm"]
    objective = OBJECTIVES[wanted]
    if objective.needs_decoder != is_decoder:
        kind = "a decoder" if is_decoder else "an encoder"
        suitable = "clm" if is_decoder else "any but clm"
        raise InputError(
            f"{model_name} is {kind}, which {wanted} does not suit. Use --objective {suitable}, or another model."
        )
    return objective


def _check_teacher(name: str, teacher: PretrainedTransformer, student: PretrainedTransformer) -> None:
    same_size = teacher.model.config.vocab_size == student.model.config.vocab_size
    if not same_size or teacher.tokenizer.get_vocab() != student.tokenizer.get_vocab():
        raise InputError(f"{name} has another vocabulary than the model. Inherit from one with the same tokenizer.")
    if teacher.untrained:
        raise InputError(f"{name} has no trained head for predicting tokens. Inherit from a language model.")
    if teacher.tokenizer.model_max_length < student.tokenizer.model_max_length:
        raise InputError(f"{name} reads only {teacher.tokenizer.model_max_length} tokens. Pass that as --max-tokens.")
