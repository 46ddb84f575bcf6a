"""The state of reading one source: what is wanted from it, and what had to be dropped."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from sentsift.corpus.options import ReadOptions
from sentsift.errors import InputError

MAX_RECORD_BYTES = 16 << 20
NOTED_PLACES = 5


class NotTextError(InputError):
    """The file is empty, or of a kind that holds no text."""


@dataclass
class Reading:
    name: str
    options: ReadOptions
    fields: Sequence[str] = ()
    """Columns wanted beside the text."""
    labels: bool | str = False
    """Whether to look for a label column, or its name."""
    strict: bool = True
    skip_oversized: bool = False
    all_fields: bool = False
    """Whether every column is wanted."""
    dropped: Counter[str] = field(default_factory=Counter)
    damage: list[str] = field(default_factory=list)
    """The place and the cause of the first few damaged records."""

    def damaged(self, lines: Sequence[int], cause: str, remedy: str = "Mend or delete the line") -> None:
        """Count records that cannot be read, or stop at the first if the reading is strict."""
        if not len(lines):
            return
        if self.strict:
            raise InputError(f"{self.name}, line {lines[0]} {cause}. {remedy}.")
        self.dropped["damaged"] += len(lines)
        room = NOTED_PLACES - len(self.damage)
        self.damage += [f"{self.name}, line {line} {cause}. {remedy}." for line in lines[:room]]

    def oversized(self, line: int) -> None:
        if not self.skip_oversized:
            raise InputError(
                f"{self.name}, line {line} is longer than the limit of {MAX_RECORD_BYTES >> 20} MiB. "
                "Break it into shorter records (sentsift index can also drop it: --skip-oversized)."
            )
        self.dropped["oversized"] += 1
