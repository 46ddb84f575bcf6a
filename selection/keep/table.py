"""The keep rules by name. A new rule is a module in this folder and a line in `KEEP_RULES`.

`Request` and the shell's help read this table, so importing it must not import NumPy, and no rule may import `Request`.
"""

from typing import TYPE_CHECKING, Literal

from sentsift.registry import Registry

if TYPE_CHECKING:
    from sentsift.selection.keep.protocol import KeepRule

KEEP_RULES: "Registry[type[KeepRule]]" = Registry(
    "keep rule",
    {
        # Each name is followed by the module and the class that implement it.
        "confident": "sentsift.selection.keep.confident:KeepConfident",
        "uncertain": "sentsift.selection.keep.uncertain:KeepUncertain",
        "all": "sentsift.selection.keep.all:KeepAll",
    },
)

if TYPE_CHECKING:
    KeepRuleName = str
else:
    # pydantic checks a value against this type, and the shell and the OpenAPI pages list its choices.
    KeepRuleName = Literal[*KEEP_RULES]

DEFAULT_KEEP = "confident"
