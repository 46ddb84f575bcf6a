"""The paper's recipes: what each trains on, and for how long.

TAPT is task-adaptive pretraining, on the task's own text. DAPT is domain-adaptive pretraining, on a larger corpus.
"""

from dataclasses import dataclass
from typing import Literal

RecipeName = Literal["tapt", "curated-tapt", "dapt", "dapt-tapt", "knn-tapt", "rand-tapt"]
RowLayout = Literal["lines", "blocks"]

PAPER_STEPS = 12_500
PAPER_EPOCHS = 100
DEFAULT_NEIGHBOURS = 50


@dataclass(frozen=True)
class StageSettings:
    """One run of the optimiser over one body of text. It ends at whichever of its two limits comes first."""

    name: str
    max_steps: int | None = PAPER_STEPS
    epochs: float | None = PAPER_EPOCHS
    layout: RowLayout = "lines"


@dataclass(frozen=True)
class PretrainingRecipe:
    """A stage on the domain's text, a stage on the task's text, or the one and then the other."""

    domain_stage: StageSettings | None = None
    task_stage: StageSettings | None = None
    added_rows: Literal["nearest", "random"] | None = None
    """Which rows of a bank join the task's text."""


_DAPT = StageSettings("dapt", layout="blocks")
_TAPT = StageSettings("tapt", max_steps=None)

RECIPES: dict[RecipeName | None, PretrainingRecipe] = {
    None: PretrainingRecipe(task_stage=StageSettings("the files", epochs=3)),
    "tapt": PretrainingRecipe(task_stage=_TAPT),
    "curated-tapt": PretrainingRecipe(task_stage=StageSettings("curated-tapt")),
    "dapt": PretrainingRecipe(domain_stage=_DAPT),
    "dapt-tapt": PretrainingRecipe(domain_stage=_DAPT, task_stage=_TAPT),
    "knn-tapt": PretrainingRecipe(task_stage=StageSettings("knn-tapt"), added_rows="nearest"),
    "rand-tapt": PretrainingRecipe(task_stage=StageSettings("rand-tapt"), added_rows="random"),
}
"""By the value of the option `recipe`, which is None if it is not given."""
