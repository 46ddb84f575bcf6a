"""The kinds of encoder that can be saved, and so carried by a bank.

To add a kind:

1. Write a class that follows `Encoder`, with a `load(folder, device)` class method. Its `save` passes
   `own_config(self.kind)` to `write_parts` (both in folders.py), so that its folder is recognised again.
2. Add a line to `KINDS`, under the class's `kind`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal

from sentsift.devices import Device
from sentsift.encoders.folders import all_files, standard_files
from sentsift.encoders.protocol import Encoder


@dataclass(frozen=True)
class EncoderKind:
    """How to load one kind of encoder, and what a bank must know about it without loading it."""

    loader: str
    """Where its `load(folder, device)` is, as "module:name". It is imported on use, since some need SciPy or torch."""
    is_slow: bool = False
    """Whether encoding a row again costs more than storing its vector. A bank then stores the vectors."""
    is_centred: bool = False
    """Whether its vectors lie around the origin. If not, a bank takes out their mean before it makes codes."""
    first_bank_version: int = 2
    """The oldest version of the bank format that can hold it."""
    files: Callable[[Path], list[Path]] = standard_files
    """Lists the files of its folder that a bank's fingerprint covers, in a fixed order."""

    def load(self, folder: Path, device: Device) -> Encoder:
        encoder: Encoder = resolve_name(self.loader)(folder, device)
        return encoder


KINDS = {
    "token-table": EncoderKind("sentsift.encoders.static.table:TokenTable.load", is_centred=True, first_bank_version=1),
    "trigram-table": EncoderKind("sentsift.encoders.static.trigrams:TrigramTable.load"),
    "vampire": EncoderKind("sentsift.encoders.vampire.encoder:Vampire.load"),
    "transformer": EncoderKind("sentsift.encoders.neural.optional:load_transformer", is_slow=True, files=all_files),
}

# The type of a kind's name. pydantic checks it against the table, which a type checker cannot read.
if TYPE_CHECKING:
    Kind = str
else:
    Kind = Literal[tuple(KINDS)]
