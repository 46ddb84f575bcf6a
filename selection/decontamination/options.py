"""The options of `decontaminate`, and what it reports."""

from pydantic import BaseModel, Field

from sentsift.corpus.options import ExclusionKeywords, ExclusionOptions


class DecontaminationOptions(ExclusionOptions):
    """How to read the files, and where the work runs."""

    strict: bool = False
    """Stop at the first damaged record, in place of counting it and leaving it out."""
    workers: int | None = Field(None, ge=1, le=1024)
    """How many cores to use. By default, all."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers then check the records."""


class DecontaminationKeywords(ExclusionKeywords, total=False):
    """The fields of `DecontaminationOptions`, as a public function takes them."""

    strict: bool
    workers: int | None
    scheduler: str | None


class BenchmarkSummary(BaseModel):
    name: str
    items: int
    found: int
    """How many of its items are in at least one record."""
    share: float
    """`found` over `items`."""
    records: int
    """How many records hold one of its items."""


class DecontaminationSummary(BaseModel):
    """`records` is the sum of `kept`, `removed` and `damaged`."""

    records: int
    kept: int
    removed: int
    damaged: int
    benchmarks: list[BenchmarkSummary]
    warnings: list[str]
