"""What a build did and what a bank holds, as the shell, Python and the service report it."""

from typing import Literal

from pydantic import BaseModel

from sentsift.indexer.index.entries import Tuning
from sentsift.indexer.index.kinds import DEFAULT_INDEX, IndexName


class BuildSummary(BaseModel):
    """What became of a build's inputs. `read` equals `kept` plus everything in `dropped`."""

    records: int = 0
    """Lines, objects or table rows in the inputs."""
    read: int = 0
    """Rows that the records gave. A record that was split counts as its sentences."""
    kept: int = 0
    dropped: dict[str, int] = {}
    """How many rows were dropped for each reason."""
    mended: list[str] = []
    """Damaged files that were made again."""
    warnings: list[str] = []

    def with_warnings(self, warnings: list[str]) -> "BuildSummary":
        """A copy with these warnings before its own."""
        return self.model_copy(update={"warnings": warnings + self.warnings})


class StepSummary(BaseModel):
    """What one step of a job array did. The last step gives a `BuildSummary` instead."""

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
    records: bool = False
    """Whether it keeps each input record whole."""
    index: IndexName = DEFAULT_INDEX
    code_bytes: int | None = None
    lists: int | None = None
    tuning: list[Tuning] = []
    gpu_search: Literal["pytorch", "faiss"] = "pytorch"
    """What would search sentence queries with the device cuda, as this machine is set up."""
    sources: list[SourceInfo]
