"""Giving a bank another index or another encoder. Its text files and its ids stay as they are."""

from pathlib import Path

import xxhash

from sentsift.encoders.default import FIT_ROWS
from sentsift.errors import BankError, InputError
from sentsift.indexer.bank_files import NAME_DIGITS, file_problem
from sentsift.indexer.build.choose_encoder import check_encoder, multilingual_flag, save_default_encoder
from sentsift.indexer.build.encode_shards import EncodingPlan
from sentsift.indexer.build.fit_index import BankSample, fit_index, with_tuned_index
from sentsift.indexer.cluster import Cluster
from sentsift.indexer.index.quantizer import Coder
from sentsift.indexer.layout import ENCODER
from sentsift.indexer.maintain.remove import vector_sum
from sentsift.indexer.options import ReindexOptions
from sentsift.indexer.placement import STREAMED
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.bank_encoder import load_bank_encoder, named_encoder, save_bank_encoder
from sentsift.indexer.storage.manifest import EncoderEntry, Manifest, ShardEntry, TextShard, removed_ids
from sentsift.indexer.storage.store import Store
from sentsift.indexer.storage.workspace import check_no_append, commit, scratch_folder, writing


def reindex(bank: Path, options: ReindexOptions) -> list[str]:
    """Encode a bank's own text again, and return any warnings. Until this ends, the bank answers as before."""
    if not (options.index or options.code_bytes or options.encoder or options.refit) and options.keep_vectors is None:
        raise InputError(
            "Nothing to change was named. Pass --index, --code-bytes, --keep-vectors, --encoder or --refit."
        )
    Manifest.read(bank)  # refuses what is not a bank, for which `writing` would make a folder
    if options.scheduler is not None:
        Cluster.at(options.scheduler)
    with writing(bank):
        old = Store(bank, Manifest.read(bank), STREAMED)
        check_no_append(bank, old.manifest.generation)
        if not old.rows:
            raise BankError(f"Every row of {bank} has been removed. Append some first, or build into a new folder.")
        manifest, warnings = _encode_again(old, options)
        commit(bank, with_tuned_index(bank, manifest, options.scheduler))
    return warnings


def _encode_again(old: Store, options: ReindexOptions) -> tuple[Manifest, list[str]]:
    """Write the new files beside the old ones. Return the manifest that names them, and the warnings."""
    bank = old.folder
    job_name = f"reindex {old.manifest.generation}"

    def sample_texts(count: int) -> list[str]:
        return old.texts(Scope(old).sample(count, seed=0))

    sample = sample_texts(FIT_ROWS)
    encoder_entry = old.manifest.encoder
    if options.encoder or options.refit:
        encoder_entry = _save_new_encoder(bank, sample, options, job_name)
    keeps_encoder = encoder_entry == old.manifest.encoder
    encoder = load_bank_encoder(bank, encoder_entry, options.device)
    warnings = check_encoder(encoder, sample)

    old_index = old.manifest.index_spec
    code_bytes = options.code_bytes or Coder(encoder_entry.dimensions, old_index.halved).code_bytes
    bank_sample = BankSample(bank, old.rows, sample_texts, encoder, encoder_entry, job_name)
    index = fit_index(options.index or old_index.name, code_bytes, bank_sample)

    keep_vectors = old.manifest.kept_vectors if options.keep_vectors is None else options.keep_vectors
    blank = Manifest.blank(encoder_entry, index, keep_vectors)

    to_encode = [_reusable_part(bank, shard, keeps_encoder) for shard in old.manifest.shards]
    shards = EncodingPlan.of(bank, blank, job_name).encode(bank, to_encode, options)
    manifest = old.manifest.next_generation(encoder=encoder_entry, shards=shards, kept_vectors=blank.kept_vectors)
    manifest = manifest.with_index(index)
    if not keeps_encoder or manifest.kept_vectors != old.manifest.kept_vectors:  # Kept vectors are rounded.
        manifest = _with_new_removal_sums(bank, manifest)
    if not keeps_encoder:
        manifest = _with_new_encoder_in_builds(manifest, options.encoder, multilingual_flag(encoder, sample))
    return manifest, warnings


def _save_new_encoder(bank: Path, sample: list[str], options: ReindexOptions, job_name: str) -> EncoderEntry:
    """The new encoder goes into a folder of its own, since the old one is in use until the commit."""
    folder = f"{ENCODER}-{xxhash.xxh3_64_hexdigest(job_name.encode())[:NAME_DIGITS]}"
    if not options.encoder:
        return save_default_encoder(bank, sample, options, scratch_folder(bank, job_name), folder)
    chosen = named_encoder(options.encoder, options.device)
    # These two raise for an encoder that will not do, before it is copied into the bank.
    Coder.with_code_bytes(chosen.encoder.dimensions, options.code_bytes)
    check_encoder(chosen.encoder, sample)
    return save_bank_encoder(bank, chosen, sample, folder)


def _reusable_part(bank: Path, shard: ShardEntry, keeps_encoder: bool) -> TextShard:
    """The whole shard if its stored vectors still hold and are sound, and otherwise only its text."""
    if keeps_encoder and shard.vectors and not file_problem(bank, shard.vectors):
        return shard
    return TextShard(
        first_id=shard.first_id, rows=shard.rows, digest=shard.digest, text=shard.text, hashes=shard.hashes
    )


def _with_new_removal_sums(bank: Path, manifest: Manifest) -> Manifest:
    """Sum the vectors of removed rows again with the manifest's encoder. Purged rows have no text, and no sum."""
    with_removed_rows = Store(bank, manifest.model_copy(update={"removals": []}), STREAMED)
    removals = []
    for removal in manifest.removals:
        total = removal.vector_sum if removal.purged else vector_sum(with_removed_rows, removed_ids([removal]))
        removals.append(removal.model_copy(update={"vector_sum": total}))
    return manifest.model_copy(update={"removals": removals})


def _with_new_encoder_in_builds(manifest: Manifest, spec: str | None, multilingual: bool | None) -> Manifest:
    """Record the encoder as if the bank had been built with it, since later commands are compared with the builds."""
    builds = [build.model_copy(update={"multilingual": multilingual}) for build in manifest.builds]
    first_options = builds[0].options | {"encoder": spec}
    builds[0] = builds[0].model_copy(update={"options": first_options})
    return manifest.model_copy(update={"builds": builds})
