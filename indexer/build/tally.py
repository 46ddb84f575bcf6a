"""Counting what becomes of every input record, so that a build's summary accounts for all of them."""

from collections import Counter
from collections.abc import Sequence

from pydantic import BaseModel

from sentsift.errors import counted
from sentsift.indexer.storage.summaries import BuildSummary

MAX_LISTED = 5


class ReadTally(BaseModel):
    """What became of the records of one group of sources, before repeats are looked for."""

    rows: list[int] = []
    """For each source, how many rows it gave."""
    records: int = 0
    dropped: Counter[str] = Counter()
    """How many rows were dropped for each reason."""
    damage: list[str] = []
    """Where the first few damaged records are."""
    skipped: list[str] = []
    """For each file that was not read, why not."""


def summarise(tallies: Sequence[ReadTally], kept: int) -> BuildSummary:
    """A build's summary. The rows that were read but are not among the `kept` were repeats."""
    dropped: Counter[str] = Counter()
    for tally in tallies:
        dropped += tally.dropped  # unlike `update`, this leaves out the reasons that dropped nothing
    repeats = sum(sum(tally.rows) for tally in tallies) - kept
    if repeats:
        dropped["repeat"] = repeats

    warnings = []
    skipped = [message for tally in tallies for message in tally.skipped]
    if skipped:
        warnings.append(f"Skipped {counted(len(skipped), 'file')}. {' '.join(skipped[:MAX_LISTED])}")
    if dropped["damaged"]:
        heading = f"Dropped {counted(dropped['damaged'], 'damaged record')}:"
        places = [place for tally in tallies for place in tally.damage]
        warnings.append("\n  ".join([heading, *places[:MAX_LISTED]]))

    records = sum(tally.records for tally in tallies)
    return BuildSummary(records=records, read=kept + dropped.total(), kept=kept, dropped=dropped, warnings=warnings)
