"""What is asked of a training run."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field

from sentsift.devices import DEVICE_HELP, Device
from sentsift.options import Options, several
from sentsift.selection.request import Count, Mode, Probability
from sentsift.selection.teachers.options import FineTuning as FineTuning  # BRIDGE

HEAD, NGRAM, FINE_TUNE = "head", "ngram", "fine-tune"

Spec = Annotated[str, Field(min_length=1)]
Retrieving = Literal["blend", "per-sentence", "label-average", "all-average"]

RECIPES: dict[str, dict[str, Any]] = {
    "distillation": {"student": NGRAM, "labels": "soft", "size": 3000, "keep": "all"},
    "self-training": {"student": FINE_TUNE, "labels": "soft", "size": 3000, "keep": "confident", "pool": 2},
    "few-shot": {"student": FINE_TUNE, "labels": "hard", "size": 400, "keep": "confident", "pool": 4},
}
SELECTING = ("shares", "teacher_label", "dedupe", "min_words", "max_words", "source", "skip_source", "where")
"""The fields of a request that a run passes on as they are."""


class Recipe(Options):
    recipe: Literal["distillation", "self-training", "few-shot"] = "distillation"
    """distillation: a small student on soft labels. self-training: a student like the teacher, on its confident rows.
    few-shot: the same with hard labels. It sets the defaults of the options below."""
    student: Spec | None = None
    """ngram, head, or a transformer to fine-tune, by name or folder."""
    teacher: Spec | None = None
    """As in select. By default it is head in distillation and for ngram, and else the student's own model."""
    size: Count | None = None
    """How many rows to select."""
    labels: Literal["soft", "hard"] | None = None
    """Train on the teacher's probabilities, or on its labels alone."""
    keep: Literal["confident", "all"] | None = None
    """Keep the most confident rows of each label from a larger pool, or the nearest rows."""
    pool: Count | None = None
    """How many candidates the teacher labels for each row that is kept."""
    min_confidence: Probability | None = None
    """Leave out rows of which the teacher is less sure."""
    gold: bool = True
    """Train the student on the examples as well as on the selection."""
    rounds: int = Field(1, ge=0, le=100)
    """Each round's student teaches the next. With 0, the student sees only the examples."""
    shots: Count | None = None
    """Use only a seeded sample of this many examples of each label."""
    seed: int = Field(0, ge=0, lt=2**31)
    """For sampling and training."""
    device: Device = Field("auto", description=DEVICE_HELP)

    def with_defaults(self) -> Self:
        """Fill in what the recipe implies. A pool or a least confidence implies keeping the confident rows."""
        defaults = dict(RECIPES[self.recipe])
        if self.pool or self.min_confidence is not None:
            defaults["keep"] = "confident"
        if (self.keep or defaults["keep"]) == "all":
            defaults.pop("pool", None)
        return self.model_copy(update={name: value for name, value in defaults.items() if getattr(self, name) is None})


class SelfTraining(Recipe):
    mode: Mode = "blend"
    """How to search, as in select."""


class Comparing(Recipe):
    mode: Annotated[tuple[Retrieving, ...], BeforeValidator(several)] = ()
    """A mode to set against random text. By default, all four."""
    seeds: int = Field(3, ge=1, le=100)
    """How many times to run, counting up from --seed."""
    folds: int = Field(5, ge=2, le=100)
    """The parts of a cross-validation, which is run when there is no test set."""
