"""Running an `index` command that has already finished: it checks the bank, and makes its damaged files again."""

from collections.abc import Sequence
from pathlib import Path

from sentsift.corpus.io.source import Source
from sentsift.errors import BankError, listed
from sentsift.indexer.bank_files import Fault, FileEntry
from sentsift.indexer.build.append import conflicting_index_option
from sentsift.indexer.build.shard_builder import ShardBuilder
from sentsift.indexer.build.stage import StagedRows, rows_digest, with_rows_erased, write_text_shard
from sentsift.indexer.options import LATER_OPTIONS, BuildOptions
from sentsift.indexer.storage.faults import file_faults
from sentsift.indexer.storage.hashfile import hash_file_from_text
from sentsift.indexer.storage.manifest import BuildEntry, Manifest, ShardEntry, TextShard, removed_ids
from sentsift.indexer.storage.shard import Shard
from sentsift.indexer.storage.store import Store
from sentsift.indexer.storage.summaries import BuildSummary
from sentsift.indexer.storage.workspace import claim_file, commit, sweep
from sentsift.parallel import in_parallel
from sentsift.progress import progress

_BUILD_ELSEWHERE = "Name a new folder for --out, or add to this bank with --append."


def repair(store: Store, sources: Sequence[Source], options: BuildOptions) -> BuildSummary:
    """Mend what these inputs allow, and raise if any damage is left.

    A text file is made again from the inputs of the build that added it, and any other from its shard's text.
    """
    bank = store.folder
    manifest = store.manifest
    _check_known_inputs(store, sources)
    faults = file_faults(bank, manifest)
    difference = _difference(store, sources, options)
    if difference and not faults:
        raise BankError(f"{difference}. {_BUILD_ELSEWHERE}")

    shards = {shard.first_id: shard for shard in manifest.shards}
    lost_texts = {shard.first_id for shard in manifest.shards if shard.text in faults}
    for build, inputs in _repeatable_builds(manifest, sources):
        # A later build is staged against the text of the earlier ones, which may have just been mended.
        mended_so_far = manifest.model_copy(update={"shards": list(shards.values())})
        for text in _restage(bank, mended_so_far, build, inputs, lost_texts):
            shards[text.first_id] = shards[text.first_id].model_copy(update={"text": text.text})
            lost_texts.remove(text.first_id)

    for shard in list(shards.values()):
        if shard.hashes in faults and shard.first_id not in lost_texts:
            shards[shard.first_id] = shard.model_copy(update={"hashes": hash_file_from_text(bank, shard)})

    shared_files_are_sound = not any(file in faults for file in manifest.index_spec.shared_files)
    if shared_files_are_sound:
        with_text = [shard for shard in shards.values() if shard.first_id not in lost_texts]
        for shard in _encode_damaged(store, with_text, faults, options.workers):
            shards[shard.first_id] = shard

    if faults:
        commit(bank, manifest.next_generation(shards=list(shards.values())))
    elif not claim_file(bank, manifest.generation).exists():  # an unfinished append keeps its scratch space
        sweep(bank, manifest)

    if lost_texts:
        problems = listed(faults[shards[first_id].text].problem for first_id in sorted(lost_texts))
        raise BankError(f"{problems}. Another index command added those rows: run that one again.")
    if not shared_files_are_sound:
        store.index.load()  # raises, and advises reindex. That needs the text, so the text was mended first.
    return BuildSummary(mended=[file.name for file in faults], warnings=[f"{difference}."] if difference else [])


def check_same_command(store: Store, sources: Sequence[Source], options: BuildOptions) -> None:
    """Refuse a command that did not make this bank."""
    _check_known_inputs(store, sources)
    difference = _difference(store, sources, options)
    if difference:
        raise BankError(f"{difference}. {_BUILD_ELSEWHERE}")


def _check_known_inputs(store: Store, sources: Sequence[Source]) -> None:
    known = {source.name for source in store.sources} | {source.path for source in store.sources}
    if any(source.name not in known and source.path not in known for source in sources):
        raise BankError(f"{store.folder} is already a bank of other inputs. {_BUILD_ELSEWHERE}")


def _difference(store: Store, sources: Sequence[Source], options: BuildOptions) -> str | None:
    """Say how this command differs from the one that made the bank, or return None if it does not."""
    if options.append:
        return None
    already = f"{store.folder} is already a bank"
    first_build = store.manifest.builds[0]

    stamps = {(source.path, source.stamp) for source in store.sources}
    changed = [source.name for source in sources if (source.path, source.stamp) not in stamps]
    if changed:
        return f"{already}, and {listed(changed, 3)} changed since it was built"

    given_paths = {source.path for source in sources}
    if any(source.path not in given_paths for source in first_build.sources):
        return f"{already}, of more inputs than these"

    conflict = conflicting_index_option(options, store)
    if conflict:
        return f"{already}, with {conflict}, which sentsift reindex can change"

    unset = dict.fromkeys(LATER_OPTIONS, False)
    recipe = unset | options.recipe()
    first_recipe = unset | first_build.options
    other_options = [f"{name}={value}" for name, value in first_recipe.items() if recipe[name] != value]
    if other_options:
        return f"{already}, built with other options ({listed(other_options)})"
    return None


def _repeatable_builds(manifest: Manifest, sources: Sequence[Source]) -> list[tuple[BuildEntry, list[Source]]]:
    """The bank's builds whose inputs are all among these sources, each with its inputs in their first order."""
    given = {source.name: source for source in sources} | {source.path: source for source in sources}
    builds = []
    for build in manifest.builds:
        matched = [given.get(old.path) or given.get(old.name) for old in build.sources]
        inputs = [source for source in matched if source is not None]
        if len(inputs) == len(build.sources):
            builds.append((build, inputs))
    return builds


def _restage(
    bank: Path, manifest: Manifest, build: BuildEntry, inputs: list[Source], lost: set[int]
) -> list[TextShard]:
    """Stage one build's inputs again, and write those of its text shards whose first ids are in `lost`."""
    start_id = build.sources[0].first_id
    stop_id = start_id + sum(source.rows for source in build.sources)
    own_shards = [shard for shard in manifest.shards if start_id <= shard.first_id < stop_id]
    wanted_digests = {shard.first_id: shard.digest for shard in own_shards if shard.first_id in lost}
    if not wanted_digests:
        return []

    staged = StagedRows(bank, inputs, BuildOptions.from_keywords(build.options), _bank_before(bank, manifest, build))
    purged = removed_ids([removal for removal in manifest.removals if removal.purged])
    texts = []
    for first_id, rows, _hashes in staged.shards():
        if first_id in wanted_digests and rows_digest(rows) == wanted_digests[first_id]:
            texts.append(write_text_shard(bank, first_id, with_rows_erased(rows, purged.mask(first_id, len(rows)))))
    if len(texts) < len(wanted_digests):
        sweep(bank, manifest)  # the scratch files may hold text that was purged
        raise BankError(
            f"{bank} cannot be mended: its inputs no longer give the same rows, or repeat one that was purged. "
            "Restore it from a copy, or build into a new folder."
        )
    return texts


def _bank_before(bank: Path, manifest: Manifest, build: BuildEntry) -> Store | None:
    """The bank as it stood when this build ran, since that decided which of its rows were repeats."""
    start_id = build.sources[0].first_id
    if start_id == 0:
        return None
    shards = [shard for shard in manifest.shards if shard.first_id < start_id]
    removals = manifest.removals[: build.removals_before]
    return Store(bank, manifest.model_copy(update={"shards": shards, "removals": removals}))


def _encode_damaged(
    store: Store, shards: list[ShardEntry], faults: dict[FileEntry, Fault], workers: int | None
) -> list[ShardEntry]:
    """Encode again those of the shards whose index or vectors are damaged, and return their new entries."""
    damaged = [shard for shard in shards if shard.index in faults or shard.vectors in faults]
    if not damaged:  # then the encoder need not be loaded
        return []
    builder = ShardBuilder(store.folder, store.encoder, store.manifest)

    def encode(shard: ShardEntry) -> ShardEntry:
        stored_vectors = None if shard.vectors in faults else Shard(store.folder, shard).vectors
        return builder.build_shard(shard, advance, stored_vectors)

    with progress("Encoding", sum(shard.rows for shard in damaged)) as advance:
        return list(in_parallel(encode, damaged, workers))
