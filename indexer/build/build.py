"""Building a bank in steps that resume: stage the text, plan the shards, encode each, commit the manifest."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sentsift.corpus.io.sources import Source
from sentsift.corpus.where import Condition
from sentsift.errors import BankError, SentsiftError, listed
from sentsift.files import write_whole
from sentsift.indexer.build.append import cautions, inherited, new_sources
from sentsift.indexer.build.plan import Plan
from sentsift.indexer.cluster import Cluster
from sentsift.indexer.maintain.repair import mend
from sentsift.indexer.options import BuildOptions
from sentsift.indexer.search.placement import STREAMED
from sentsift.indexer.storage.manifest import MANIFEST, Manifest
from sentsift.indexer.storage.store import Store
from sentsift.indexer.storage.summaries import BuildSummary
from sentsift.indexer.storage.workspace import WORK, claim_file, writing


@dataclass(frozen=True)
class Job:
    """An index command, given what the bank already has."""

    bank: Path
    sources: Sequence[Source]
    options: BuildOptions
    earlier: Store | None = None
    is_done: bool = False
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, bank: Path, sources: Sequence[Source], options: BuildOptions) -> "Job":
        if not (bank / MANIFEST).exists():
            return cls(bank, sources, options)
        earlier = Store(bank, Manifest.read(bank), STREAMED)
        if not options.append:
            return cls(bank, sources, options, earlier, is_done=True)
        options, new = inherited(options, earlier), new_sources(earlier, sources)
        return cls(bank, new or sources, options, earlier, not new, tuple(cautions(earlier, sources, options)))

    @property
    def generation(self) -> int:
        return self.earlier.manifest.generation if self.earlier else 0

    def checked(self) -> BuildSummary:
        """For one that is done."""
        assert self.earlier
        return mend(self.earlier, self.sources, self.options).with_warnings(list(self.notes))

    def claim(self) -> list[str]:
        """Say that the folder is this job's, and give what its user should know."""
        return [*self.notes, *_claim(claim_file(self.bank, self.generation), self.sources)]

    def give_up_claim(self) -> None:
        """After an error the user will change the command, so it must not count as an unrelated one."""
        claim_file(self.bank, self.generation).unlink(missing_ok=True)


def check(bank: Path, options: BuildOptions) -> None:
    """Refuse what can be refused before anything is written."""
    for condition in options.where:
        Condition.parse(condition)
    if options.append and not (bank / MANIFEST).exists():
        raise BankError(f"{bank} is not a finished bank, so there is nothing to add to. Leave out --append.")
    if options.scheduler is not None:
        Cluster.at(options.scheduler)


def build(bank: Path, sources: Sequence[Source], options: BuildOptions) -> BuildSummary:
    """Make a bank, add to one, or, given a command that has already finished, check and mend its work."""
    check(bank, options)
    is_new = not bank.exists()
    with writing(bank):
        if (job := Job.of(bank, sources, options)).is_done:
            return job.checked()
        notes = job.claim()
        try:
            plan = Plan.make(bank, job.sources, job.options, job.earlier)
            plan.commit(bank, plan.coding.encode(bank, plan.texts, job.options), job.options, job.earlier)
        except SentsiftError:
            job.give_up_claim()
            # What was read stays, and workers may still be reading.
            if is_new and not (options.scheduler or any(bank.glob(f"{WORK}/*/tally.json"))):
                shutil.rmtree(bank)
            raise
    return plan.summary.with_warnings(notes)


def _claim(path: Path, sources: Sequence[Source]) -> list[str]:
    """Note whose unfinished work the folder holds. Refuse a build that shares no input with it."""
    stamps = {source.path: source.stamp for source in sources}
    before = json.loads(path.read_bytes()) if path.exists() else stamps
    if before.keys().isdisjoint(stamps):
        raise BankError(
            f"{path.parent.parent} holds an unfinished build of other inputs ({listed(before, 3)}). "
            f"Run that command again to finish it, or delete {path.parent} to give it up."
        )
    path.parent.mkdir(exist_ok=True)
    write_whole(path, json.dumps(stamps).encode())
    changed = [s.name for s in sources if s.size is not None and before.get(s.path, s.stamp) != s.stamp]
    return [f"Changed since the interrupted build, and read again: {listed(changed, 5)}."] if changed else []
