"""Finding damaged files, and making them again."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from sentsift.corpus.io.sources import Source
from sentsift.errors import BankError, listed
from sentsift.indexer.build.append import other_index
from sentsift.indexer.build.shard_builder import ShardBuilder
from sentsift.indexer.build.stage import Staged, digest, write_text_shard
from sentsift.indexer.index.ivf import REMEDY
from sentsift.indexer.maintain.remove import erased
from sentsift.indexer.options import BuildOptions
from sentsift.indexer.storage.bank_encoder import encoder_fault
from sentsift.indexer.storage.idset import IdSet
from sentsift.indexer.storage.manifest import BuildEntry, File, Manifest, ShardEntry, TextShard
from sentsift.indexer.storage.shard import Shard, fault
from sentsift.indexer.storage.store import Store
from sentsift.indexer.storage.summaries import BuildSummary
from sentsift.indexer.storage.workspace import claim_file, commit, sweep
from sentsift.parallel import in_parallel
from sentsift.progress import progress

ELSEWHERE = "Name a new folder for --out, or add to this bank with --append."


def verify(bank: Path) -> list[str]:
    """Check every checksum, and say what is wrong with each file that fails."""
    manifest = Manifest.read(bank)
    return list(filter(None, [encoder_fault(bank, manifest.encoder), *_faults(bank, manifest).values()]))


def mend(store: Store, sources: Sequence[Source], options: BuildOptions) -> BuildSummary:
    """Answer an index command that has already finished: make again those of its files that are damaged."""
    bank, manifest = store.folder, store.manifest
    builds = _builds_of(store, sources)
    faults = _faults(bank, manifest)
    difference = _difference(store, sources, options)
    if difference and not faults:
        raise BankError(f"{difference}. {ELSEWHERE}")
    lists_fault = faults.get(manifest.lists.centroids) if manifest.lists else None
    shards = {shard.first_id: shard for shard in manifest.shards}
    lost = {shard.first_id for shard in manifest.shards if shard.text in faults}
    for build, inputs in builds:
        current = Store(bank, manifest.model_copy(update={"shards": list(shards.values())}))
        for text in _restaged(current, build, inputs, lost):
            shards[text.first_id] = shards[text.first_id].model_copy(update={"text": text.text})
            lost.remove(text.first_id)
    stale = [
        shard
        for shard in shards.values()
        if {shard.index, shard.vectors} & faults.keys() and shard.first_id not in lost and not lists_fault
    ]
    builder = cache(lambda: ShardBuilder(bank, store.encoder, manifest))

    def rebuilt(shard: ShardEntry) -> ShardEntry:
        return builder().build_shard(shard, advance, None if shard.vectors in faults else Shard(bank, shard).vectors)

    with progress("Encoding", sum(shard.rows for shard in stale)) as advance:
        for shard in in_parallel(rebuilt, stale, options.workers):
            shards[shard.first_id] = shard
    if faults:
        commit(bank, manifest.changed(shards=list(shards.values())))
    elif not claim_file(bank, manifest.generation).exists():
        sweep(bank, manifest)
    if lost:
        problems = listed(faults[shards[first_id].text] for first_id in sorted(lost))
        raise BankError(f"{problems}. Another index command added those rows: run that one again.")
    if lists_fault:  # only now, since reindex needs the text
        raise BankError(f"{lists_fault}. {REMEDY}")
    return BuildSummary(mended=[file.name for file in faults], warnings=[f"{difference}."] if difference else [])


def check_same(store: Store, sources: Sequence[Source], options: BuildOptions) -> None:
    """Refuse a command that did not make this bank."""
    _builds_of(store, sources)
    if difference := _difference(store, sources, options):
        raise BankError(f"{difference}. {ELSEWHERE}")


def _faults(bank: Path, manifest: Manifest) -> dict[File, str]:
    files, faults = manifest.files, {}
    with progress("Verifying", sum(file.bytes for file in files), "B") as advance:
        for file, problem in zip(files, in_parallel(lambda file: fault(bank, file), files), strict=True):
            advance(file.bytes)
            if problem:
                faults[file] = problem
    return faults


def _builds_of(store: Store, sources: Sequence[Source]) -> list[tuple[BuildEntry, list[Source]]]:
    """The builds whose inputs are all among these, each with its inputs. Any other input is refused."""
    known = {key for source in store.sources for key in (source.name, source.path)}
    if any(source.name not in known and source.path not in known for source in sources):
        raise BankError(f"{store.folder} is already a bank of other inputs. {ELSEWHERE}")
    given = {source.name: source for source in sources} | {source.path: source for source in sources}
    found = [
        (build, [source for old in build.sources if (source := given.get(old.path) or given.get(old.name))])
        for build in store.manifest.builds
    ]
    return [(build, inputs) for build, inputs in found if len(inputs) == len(build.sources)]


def _difference(store: Store, sources: Sequence[Source], options: BuildOptions) -> str | None:
    """How this command differs from those that made the bank, if it does."""
    if options.append:
        return None
    first = store.manifest.builds[0]
    stamps = {(source.path, source.stamp) for source in store.sources}
    if changed := [source.name for source in sources if (source.path, source.stamp) not in stamps]:
        return f"{store.folder} is already a bank, and {listed(changed, 3)} changed since it was built"
    if not {source.path for source in first.sources} <= {source.path for source in sources}:
        return f"{store.folder} is already a bank, of more inputs than these"
    if other := other_index(options, store):
        return f"{store.folder} is already a bank, with {other}, which sentsift reindex can change"
    recipe = options.recipe()
    if others := [f"{name}={value}" for name, value in first.options.items() if recipe[name] != value]:
        return f"{store.folder} is already a bank, built with other options ({listed(others)})"
    return None


def _restaged(store: Store, build: BuildEntry, sources: list[Source], lost: set[int]) -> list[TextShard]:
    """Stage a build's inputs again, on the bank as it then stood, and write only the lost shards."""
    bank, manifest, first_id = store.folder, store.manifest, build.sources[0].first_id
    stop = first_id + sum(source.rows for source in build.sources)
    wanted = {
        shard.first_id: shard
        for shard in manifest.shards
        if shard.first_id in lost and first_id <= shard.first_id < stop
    }
    if not wanted:
        return []
    then = {
        "shards": [shard for shard in manifest.shards if shard.first_id < first_id],
        "removals": manifest.removals[: build.removals_before],
    }
    earlier = Store(bank, manifest.model_copy(update=then)) if first_id else None
    purged = IdSet.from_ranges(pair for removal in manifest.removals if removal.purged for pair in removal.ranges)
    texts = [
        write_text_shard(bank, start, erased(rows, purged.mask(start, len(rows))))
        for start, rows in Staged(bank, sources, BuildOptions(**build.options), earlier).shards()
        if start in wanted and digest(rows) == wanted[start].digest
    ]
    if len(texts) < len(wanted):
        sweep(bank, manifest)  # the scratch files may hold purged text
        raise BankError(
            f"{bank} cannot be mended: its inputs no longer give the same rows, or repeat one that was purged. "
            "Restore it from a copy, or build into a new folder."
        )
    return texts
