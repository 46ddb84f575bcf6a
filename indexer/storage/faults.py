"""Checking every file that a manifest lists against its checksum."""

from pathlib import Path

from sentsift.indexer.bank_files import Fault, FileEntry, file_problem
from sentsift.indexer.index.kinds import INDEX_KINDS
from sentsift.indexer.storage.manifest import Manifest
from sentsift.parallel import in_parallel
from sentsift.progress import progress

SHARD_REMEDY = "To mend a shard, run the index command that built it again."


def file_faults(bank: Path, manifest: Manifest) -> dict[FileEntry, Fault]:
    """The fault of each damaged file, in the manifest's order. The encoder's files are not among them."""
    files = manifest.files
    index = manifest.index_spec
    faults = {}
    with progress("Verifying", sum(file.bytes for file in files), "B") as advance:
        problems = in_parallel(lambda file: file_problem(bank, file), files)
        for file, problem in zip(files, problems, strict=True):
            advance(file.bytes)
            if problem:
                remedy = INDEX_KINDS[index.name].remedy if file in index.shared_files else SHARD_REMEDY
                faults[file] = Fault(problem, remedy)
    return faults
