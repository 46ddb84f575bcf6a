"""What a build did, and what a bank holds."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from sentsift.errors import counted

if TYPE_CHECKING:
    from sentsift.indexer.build.read_inputs import Tally


class BuildSummary(BaseModel):
    """`read` equals `kept` plus everything in `dropped`."""

    records: int = 0
    """Lines, objects or table rows in the inputs."""
    read: int = 0
    """The same, but a record that was split counts as its sentences."""
    kept: int = 0
    dropped: dict[str, int] = {}
    mended: list[str] = []
    """Damaged files that were made again."""
    warnings: list[str] = []

    def with_warnings(self, warnings: list[str]) -> "BuildSummary":
        return self.model_copy(update={"warnings": warnings + self.warnings})

    @classmethod
    def from_tallies(cls, tallies: Sequence["Tally"], kept: int) -> "BuildSummary":
        dropped = sum((tally.dropped for tally in tallies), Counter[str]())
        dropped += Counter(repeat=sum(sum(tally.rows) for tally in tallies) - kept)
        warnings = []
        if skipped := [message for tally in tallies for message in tally.skipped]:
            warnings.append(f"Skipped {counted(len(skipped), 'file')}. {' '.join(skipped[:5])}")
        if dropped["damaged"]:
            places = [place for tally in tallies for place in tally.damage]
            warnings.append("\n  ".join([f"Dropped {counted(dropped['damaged'], 'damaged record')}:", *places[:5]]))
        records = sum(tally.records for tally in tallies)
        return cls(records=records, read=kept + dropped.total(), kept=kept, dropped=dropped, warnings=warnings)


class StepSummary(BaseModel):
    """What one step of a build did, short of the last."""

    step: str
    rank: int | None = None
    rows: int
    shards: int | None = None
    warnings: list[str] = []


class BankStamp(BaseModel):
    """The bank as it stood when rows were taken from it."""

    generation: int
    fingerprint: str
    rows: int
    removed: int
    redacted: bool


class SourceInfo(BaseModel):
    name: str
    rows: int


class Tuning(BaseModel):
    """How many lists of an inverted index a sentence query reads to find so many neighbours."""

    neighbours: int
    probes: int
    """On average."""
    recall: float
    """Measured with rows of the bank as queries, against a deeper search of all lists."""


class BankInfo(BaseModel):
    rows: int
    """Rows that can be selected."""
    removed: int
    shards: int
    format_version: int
    generation: int
    """Grows by one with every change to the bank."""
    encoder: str
    dimensions: int
    fingerprint: str
    split: bool
    redacted: bool
    fields: list[str]
    index_bytes: int
    """What a search holds in memory."""
    text_bytes: int
    vector_bytes: int = 0
    """A transformer's bank keeps its vectors on disk."""
    multilingual: bool = False
    """Whether much of it is in Chinese or other scripts, which the default models then follow."""
    index: Literal["flat", "ivf"] = "flat"
    code_bytes: int | None = None
    lists: int | None = None
    tuning: list[Tuning] = []
    gpu_search: Literal["pytorch", "faiss"] = "pytorch"
    """What would search sentence queries with the device cuda, as this machine is set up."""
    sources: list[SourceInfo]
