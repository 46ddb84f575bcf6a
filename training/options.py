"""The options of `train`, `self-train` and `compare`. The shell's help imports this module, so it stays light."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal, Self, TypedDict

from pydantic import BeforeValidator, Field

from sentsift.corpus.options import SplitKeywords
from sentsift.devices import DEVICE_HELP, Device, has_pytorch
from sentsift.errors import InputError, listed
from sentsift.files import StrPath
from sentsift.options import Options, one_or_many
from sentsift.selection.keep.table import DEFAULT_KEEP, KEEP_RULES, KeepRuleName
from sentsift.selection.modes.table import DEFAULT_MODE, ModeName, SearchingModeName
from sentsift.selection.request import Count, Probability
from sentsift.selection.teachers.options import FineTuningKeywords, LlmKeywords

ModelName = Annotated[str, Field(min_length=1)]
PaperRecipeName = Literal["distillation", "self-training", "few-shot"]
RecipeName = Literal[PaperRecipeName, "train"]
LabelKind = Literal["soft", "hard"]

DEFAULT_TEACHER = "head"
TRAIN_RECIPE = "train"
TRAIN_TEACHER = "committee"
PAPER_OPTIONS = ("labels", "keep", "pool", "min_confidence", "gold", "rounds")
"""The options of the papers' recipes, which `train` settles by itself."""


def default_student(has_pytorch: bool) -> str:
    """The student of `train`."""
    return "compact" if has_pytorch else "head"


@dataclass(frozen=True)
class RecipeDefaults:
    """The values that a recipe gives to the options that the user left out."""

    student: str
    labels: LabelKind
    size: int
    keep: str
    pool: int | None = None


RECIPES: dict[PaperRecipeName, RecipeDefaults] = {
    "distillation": RecipeDefaults(student="ngram", labels="soft", size=3000, keep="all"),
    "self-training": RecipeDefaults(student="fine-tune", labels="soft", size=3000, keep="confident", pool=2),
    "few-shot": RecipeDefaults(student="fine-tune", labels="hard", size=400, keep="confident", pool=4),
}

REQUEST_OPTIONS = ("shares", "teacher_label", "dedupe", "min_words", "max_words", "source", "skip_source", "where")
"""The fields of a `Request` that a run takes as options, and passes on unchanged."""


class RecipeOptions(Options):
    """The options that `self-train` and `compare` share."""

    recipe: RecipeName = "distillation"
    """distillation: a small student on soft labels. self-training: a student like the teacher, on its confident rows.
    few-shot: the same with hard labels. train: what sentsift train does. It sets the defaults of the options below."""
    student: ModelName | None = None
    """ngram, head, static, compact, or a transformer to fine-tune, by name or folder."""
    teacher: ModelName | None = None
    """As in select. By default it is head in distillation and for ngram, and else the student's own model."""
    size: Count | None = None
    """How many rows to select."""
    labels: LabelKind | None = None
    """Train on the teacher's probabilities, or on its labels alone."""
    keep: KeepRuleName | None = None
    """Keep the most confident rows of each label from a larger pool, or the nearest rows."""
    pool: Count | None = None
    """How many candidates the teacher labels for each row that is kept."""
    min_confidence: Probability | None = None
    """Leave out rows of which the teacher is less sure."""
    gold: bool = True
    """Train the student on the examples as well as on the selection."""
    rounds: int = Field(default=1, ge=0, le=100)
    """Each round's student teaches the next. With 0, the student sees only the examples."""
    shots: Count | None = None
    """Use only a seeded sample of this many examples of each label."""
    seed: int = Field(default=0, ge=0, lt=2**31)
    """For sampling and training."""
    device: Device = Field(default="auto", description=DEVICE_HELP)

    def with_defaults(self) -> Self:
        """Fill in what the recipe implies. A pool or a least confidence implies keeping the confident rows."""
        if self.recipe == "train":
            return self._with_defaults_of_train()
        defaults = asdict(RECIPES[self.recipe])
        if self.pool or self.min_confidence is not None:
            defaults["keep"] = DEFAULT_KEEP
        keep_rule = KEEP_RULES[self.keep or defaults["keep"]]
        if not keep_rule.chooses:
            defaults["pool"] = None
        left_out = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        return self.model_copy(update=left_out)

    def _with_defaults_of_train(self) -> Self:
        misplaced = [f"--{name.replace('_', '-')}" for name in PAPER_OPTIONS if name in self.model_fields_set]
        if misplaced:
            raise InputError(f"train settles {listed(misplaced)} by itself. Leave that out, or use self-train.")
        models = {"teacher": self.teacher or TRAIN_TEACHER, "student": self.student or default_student(has_pytorch())}
        return self.model_copy(update={"keep": "all", **models})


class TrainOptions(RecipeOptions):
    recipe: Literal["train"] = "train"
    student: ModelName | None = None
    """compact (the default), static for speed, head (the default without PyTorch), or a transformer to fine-tune."""
    teacher: ModelName | None = None
    """As in select. By default it is committee."""
    size: Count | None = None
    """How many rows to select. By default, about 100,000 words' worth."""
    mode: ModeName = DEFAULT_MODE
    """How to search, as in select."""


class SelfTrainingOptions(RecipeOptions):
    recipe: PaperRecipeName = "distillation"
    """distillation: a small student on soft labels. self-training: a student like the teacher, on its confident rows.
    few-shot: the same with hard labels. It sets the defaults of the options below."""
    mode: ModeName = DEFAULT_MODE
    """How to search, as in select."""


class ComparisonOptions(RecipeOptions):
    mode: Annotated[tuple[SearchingModeName, ...], BeforeValidator(one_or_many)] = ()
    """A mode to set against random text. By default, all of them, or with --recipe train only blend."""
    seeds: int = Field(default=3, ge=1, le=100)
    """How many times to run, counting up from --seed."""
    folds: int = Field(default=5, ge=2, le=100)
    """The parts of a cross-validation, which is run when there is no test set."""


class RequestOptionKeywords(TypedDict, total=False):
    """`REQUEST_OPTIONS` and the texts to exclude, as keyword arguments."""

    shares: Literal["examples", "equal"]
    teacher_label: str | Sequence[str]
    dedupe: Literal["near-copies", "copies", "off"]
    min_words: int | None
    max_words: int | None
    source: str | Sequence[str]
    skip_source: str | Sequence[str]
    where: str | Sequence[str]
    exclude: Any


class RunKeywords(SplitKeywords, FineTuningKeywords, LlmKeywords, RequestOptionKeywords, total=False):
    """What every run takes, with the options for reading, fine-tuning and selecting, as keyword arguments."""

    label_names: Any
    student: StrPath | None
    teacher: Any
    size: int | None
    shots: int | None
    seed: int
    device: Device


class TrainKeywords(RunKeywords, total=False):
    """Every option of `train`."""

    mode: str


class RecipeKeywords(RunKeywords, total=False):
    """The other fields of `RecipeOptions`."""

    recipe: RecipeName
    labels: LabelKind | None
    keep: str | None
    pool: int | None
    min_confidence: float | None
    gold: bool
    rounds: int


class SelfTrainingKeywords(RecipeKeywords, total=False):
    """Every option of `self_train`."""

    mode: str


class StudentComparisonKeywords(RecipeKeywords, total=False):
    """The options of `compare` when it compares students."""

    mode: str | Sequence[str]
    seeds: int
    folds: int
