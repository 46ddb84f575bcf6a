"""What an `index` command has to do, given what its folder already holds."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sentsift.corpus.io.source import Source
from sentsift.corpus.where import Condition
from sentsift.errors import BankError, listed
from sentsift.files import write_whole
from sentsift.indexer.bank_files import FileEntry
from sentsift.indexer.build.append import append_warnings, inherited_options, new_sources
from sentsift.indexer.build.repair import repair
from sentsift.indexer.cluster import Cluster
from sentsift.indexer.layout import MANIFEST, WORK
from sentsift.indexer.options import BuildOptions
from sentsift.indexer.placement import STREAMED
from sentsift.indexer.storage.manifest import Manifest
from sentsift.indexer.storage.store import Store
from sentsift.indexer.storage.summaries import BuildSummary
from sentsift.indexer.storage.workspace import claim_file


def check_options(bank: Path, options: BuildOptions) -> None:
    """Refuse what can be refused before anything is written."""
    for condition in options.where:
        Condition.parse(condition)
    if options.append and not (bank / MANIFEST).exists():
        raise BankError(f"{bank} is not a finished bank, so there is nothing to add to. Leave out --append.")
    if options.scheduler is not None:
        Cluster.at(options.scheduler)


@dataclass(frozen=True)
class BuildJob:
    bank: Path
    sources: Sequence[Source]
    """For an append that has something to add, only the sources that are new."""
    options: BuildOptions
    existing: Store | None = None
    """The finished bank that is in the folder, if there is one."""
    is_finished: bool = False
    """Whether there is nothing to add to that bank."""
    warnings: Sequence[str] = ()

    @classmethod
    def of(cls, bank: Path, sources: Sequence[Source], options: BuildOptions) -> "BuildJob":
        if not (bank / MANIFEST).exists():
            return cls(bank, sources, options)
        existing = Store(bank, Manifest.read(bank), STREAMED)
        sources = _with_older_stamps(sources, existing)
        if not options.append:
            return cls(bank, sources, options, existing, is_finished=True)
        append_options = inherited_options(options, existing)
        warnings = append_warnings(existing, sources, append_options)
        to_add = new_sources(existing, sources)
        if not to_add:
            return cls(bank, sources, append_options, existing, is_finished=True, warnings=warnings)
        return cls(bank, to_add, append_options, existing, warnings=warnings)

    def check_and_repair(self) -> BuildSummary:
        """Answer a job that `is_finished`."""
        assert self.existing is not None
        return repair(self.existing, self.sources, self.options).with_warnings(list(self.warnings))

    def with_hash_files(self, files: Mapping[int, FileEntry]) -> "BuildJob":
        """The same job, on a bank whose shards have been given these hash files."""
        if self.existing is None or not files:
            return self
        return replace(self, existing=Store(self.bank, self.existing.manifest.with_hash_files(files), STREAMED))

    def claim_folder(self) -> list[str]:
        """Record that the folder's unfinished work is this job's, and return all the job's warnings so far.

        If the folder holds the unfinished work of a job that has no input in common with this one, this raises.
        """
        stamps = {source.path: source.stamp for source in self.sources}
        earlier_stamps = json.loads(self._claim_file.read_bytes()) if self._claim_file.exists() else stamps
        if earlier_stamps.keys().isdisjoint(stamps):
            raise BankError(
                f"{self.bank} holds an unfinished build of other inputs ({listed(earlier_stamps, 3)}). "
                f"Run that command again to finish it, or delete {self.bank / WORK} to give it up."
            )
        self._claim_file.parent.mkdir(exist_ok=True)
        write_whole(self._claim_file, json.dumps(stamps).encode())

        warnings = list(self.warnings)
        # A stream has no size, and is always read again.
        resumed = [source for source in self.sources if source.size is not None and source.path in earlier_stamps]
        changed = [source.name for source in resumed if source.stamp != earlier_stamps[source.path]]
        if changed:
            warnings.append(f"Changed since the interrupted build, and read again: {listed(changed, 5)}.")
        return warnings

    def give_up_claim(self) -> None:
        """Call this after an error. The user will change the command, which must then not be refused as another."""
        self._claim_file.unlink(missing_ok=True)

    @property
    def _claim_file(self) -> Path:
        generation = self.existing.manifest.generation if self.existing else 0
        return claim_file(self.bank, generation)


def _with_older_stamps(sources: Sequence[Source], store: Store) -> list[Source]:
    """Release 0.1 stamped some remote files with their size alone. One that still has that size counts as unchanged."""
    known = {(old.path, old.stamp) for old in store.sources}
    return [
        replace(source, stamp=str(source.size)) if (source.path, str(source.size)) in known else source
        for source in sources
    ]
