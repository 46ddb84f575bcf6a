"""Every mode, by name. To add one, write a subclass of `base.Mode` in a module of its own, and give it a line here.

The command line reads this module for its help, so it must not import NumPy.
"""

from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict

from sentsift.registry import Registry

if TYPE_CHECKING:
    from sentsift.selection.modes.base import Mode

MODES: "Registry[type[Mode]]" = Registry(
    "mode",
    {
        "blend": "sentsift.selection.modes.blend:Blend",
        "per-sentence": "sentsift.selection.modes.per_sentence:PerSentence",
        "label-average": "sentsift.selection.modes.label_average:LabelAverage",
        "all-average": "sentsift.selection.modes.all_average:AllAverage",
        "random": "sentsift.selection.modes.random_rows:RandomRows",
        "auto": "sentsift.selection.modes.auto:Auto",
    },
)

DEFAULT_MODE = "blend"
DEFAULT_NEIGHBOURS_MODE = "per-sentence"
"""The default where a request asks for neighbours in place of a size."""
BASELINE_MODE = "random"
"""What reports and comparisons measure the other modes against."""
AUTO_MODE = "auto"
SEARCHING_MODES = tuple(name for name in MODES if name not in (BASELINE_MODE, AUTO_MODE))
"""The modes that have queries of their own. The mode auto chooses among these, and `compare` tries them."""

# Pydantic, the command line and OpenAPI read their choices from these types. mypy cannot follow a computed Literal.
if TYPE_CHECKING:
    ModeName = str
    SearchingModeName = str
else:
    ModeName = Literal[tuple(MODES)]
    SearchingModeName = Literal[SEARCHING_MODES]


class ModeInfo(BaseModel):
    """What a form needs to know in order to offer a mode."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    name: str
    description: str
    """A sentence or two for users."""
    needs_labels: bool
    """Whether it refuses examples without labels."""
    has_label_shares: bool
    """Whether it finds rows for each label, and so can give the labels equal shares."""
    is_baseline: bool
    """Whether it takes rows without regard to the examples."""
    chooses_another: bool
    """Whether it only chooses among the other modes."""


def chooses_another(name: str) -> bool:
    """Whether a mode only chooses among the others. This imports no mode, so a client may ask."""
    return name == AUTO_MODE


def describe_modes() -> list[ModeInfo]:
    """Describe every mode, in the table's order. This imports them all."""
    return [
        ModeInfo(
            name=name,
            description=mode.description,
            needs_labels=mode.needs_labels,
            has_label_shares=mode.has_label_shares,
            is_baseline=name == BASELINE_MODE,
            chooses_another=chooses_another(name),
        )
        for name, mode in MODES.items()
    ]


def alternatives(names: list[str]) -> str:
    """Join two or more names of modes for a message, as in "blend, per-sentence or random"."""
    return f"{', '.join(names[:-1])} or {names[-1]}"
