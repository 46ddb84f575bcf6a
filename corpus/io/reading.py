"""The state of reading one source: what is wanted from it, and what had to be dropped."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from sentsift.errors import InputError, counted

MAX_RECORD_BYTES = 16 << 20
NOTED_PLACES = 5
"""How many damaged records are described. The rest are only counted."""

# Why a row that came with labels has none. Each completes a warning.
SEVERAL_LABELS = "they have several, and a text can have only one class. Keep one label for each"
NOT_ACCEPTED = "they were rejected or ignored"
DISPUTED = "as many people gave one answer as another"


class NotTextError(InputError):
    """The file is empty, or of a kind that holds no text."""


class ReadSettings(Protocol):
    """The fields of `ReadOptions` that readers use. That model takes its choices from the formats, so is above them."""

    @property
    def text_field(self) -> tuple[str, ...]: ...
    @property
    def format(self) -> str | None: ...
    @property
    def encoding(self) -> str | None: ...
    @property
    def no_header(self) -> bool: ...
    @property
    def turns(self) -> tuple[str, ...]: ...


@dataclass
class Reading:
    """One pass over one source. The caller says what it wants, and the reader records here what it dropped."""

    name: str
    """What messages call the source."""
    options: ReadSettings
    fields: Sequence[str] = ()
    """The columns that are wanted beside the text."""
    labels: bool | str = False
    """The name of the label column, or True to look for one of the usual names, or False to read no labels."""
    strict: bool = True
    """Whether a damaged record is an error. If not, it is dropped and counted."""
    skip_oversized: bool = False
    """Whether a record over `MAX_RECORD_BYTES` is dropped and counted. If not, it is an error."""
    all_fields: bool = False
    """Whether every column is wanted."""
    keeps_others: bool = False
    """Whether the columns other than the text and the label are wanted, with their own types and spacing."""
    with_whole_lines: bool = False
    """Whether a format that takes labels off its lines also gives the lines as they stand, as records of their own."""
    with_turns: bool = False
    """Whether conversations are also wanted turn by turn, in the column `turns`."""
    as_items: bool = False
    """Whether the rows are a test set's, of which every field that asks something gives turns (see items.py)."""
    with_records: bool = False
    """Whether each record is also wanted whole, in the column `record`."""
    needs_text: bool = True
    """If not, no column need hold a text, and `text` may be empty. Lines of JSON are then given unchecked."""
    folder_label: str | None = None
    """The label of the rows if the source has no column of the name in `labels`. It is empty for no label."""
    class_names: Sequence[str] = ()
    """If the source stores its labels as numbers and names them, the name for each number."""
    features: bytes | None = None
    """If the source is a table that `datasets` wrote, that library's description of its columns."""
    above_header: Sequence[Sequence[str]] = ()
    """The cells of the rows that were passed over as a table's title."""
    unlabelled: Counter[str] = field(default_factory=Counter)
    """How many rows lost their labels for each of the reasons above."""
    doubts: list[str] = field(default_factory=list)
    """Warnings that the source may be of another kind than it was taken for."""
    dropped: Counter[str] = field(default_factory=Counter)
    """How many records were left out for each reason: blank, header, damaged or oversized."""
    damage: list[str] = field(default_factory=list)
    """A message with the place and the cause for each of the first few damaged records."""

    def warnings(self) -> list[str]:
        """What the user should know of the labels, once the source has been read."""
        losses = [
            f"No label on {counted(count, 'row')} of {self.name}: {reason}."
            for reason, count in self.unlabelled.items()
            if count > 0
        ]
        return [*self.doubts, *losses]

    def damaged(self, lines: Sequence[int], cause: str, remedy: str = "Mend or delete the line") -> None:
        """Count the records on these lines as unreadable, or stop at the first if the reading is strict."""
        if len(lines) == 0:
            return
        messages = [f"{self.name}, line {line} {cause}. {remedy}." for line in lines[:NOTED_PLACES]]
        if self.strict:
            raise InputError(messages[0])
        self.dropped["damaged"] += len(lines)
        self.damage = (self.damage + messages)[:NOTED_PLACES]

    def oversized(self, line: int) -> None:
        """Count the record on this line as too long, or stop if such records are not to be skipped."""
        if not self.skip_oversized:
            raise InputError(
                f"{self.name}, line {line} is longer than the limit of {MAX_RECORD_BYTES >> 20} MiB. "
                "Break it into shorter records (sentsift index can also drop it: --skip-oversized)."
            )
        self.dropped["oversized"] += 1
