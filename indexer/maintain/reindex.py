"""Giving a bank another index or another encoder. Its text files and its ids stay as they are."""

from pathlib import Path

import xxhash

from sentsift.encoders.default import FIT_ROWS, check_readable, default_table
from sentsift.errors import BankError, InputError
from sentsift.indexer.build.encode_shards import Coding, with_tuning
from sentsift.indexer.build.plan import reads_as_multilingual
from sentsift.indexer.cluster import Cluster
from sentsift.indexer.index.quantizer import Coder
from sentsift.indexer.maintain.remove import vector_sum
from sentsift.indexer.options import ReindexOptions
from sentsift.indexer.search.placement import STREAMED
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.bank_encoder import carry, encoder_fault, load_carried, named_encoder
from sentsift.indexer.storage.idset import IdSet
from sentsift.indexer.storage.manifest import ENCODER, EncoderEntry, Manifest, TextShard
from sentsift.indexer.storage.shard import fault
from sentsift.indexer.storage.store import Store
from sentsift.indexer.storage.workspace import check_no_append, commit, once, scratch, writing


def reindex(bank: Path, options: ReindexOptions) -> list[str]:
    """Until it ends, the bank answers as before. It gives the warnings."""
    if not (options.index or options.code_bytes or options.encoder or options.refit):
        raise InputError("Nothing to change was named. Pass --index, --code-bytes, --encoder or --refit.")
    Manifest.read(bank)  # `writing` would make a folder for a bank that does not exist
    if options.scheduler is not None:
        Cluster.at(options.scheduler)
    with writing(bank):
        old = Store(bank, Manifest.read(bank), STREAMED)
        check_no_append(bank, old.manifest.generation)
        if not old.rows:
            raise BankError(f"Every row of {bank} has been removed. Append some first, or build into a new folder.")
        manifest, job = old.manifest, f"reindex {old.manifest.generation}"

        def sampled(count: int) -> list[str]:
            return old.texts(Scope(old).sample(count, seed=0))

        sample = sampled(FIT_ROWS)
        entry = _new_encoder(bank, sample, options, job) if options.encoder or options.refit else manifest.encoder
        encoder, same = load_carried(bank, entry, options.device), entry == manifest.encoder
        warnings = check_readable(encoder, sample[:2000])
        kept = {"index": manifest.index, "code_bytes": Coder(entry.dimensions, manifest.halved).code_bytes}
        wanted = options.model_copy(update={name: getattr(options, name) or value for name, value in kept.items()})
        texts = [
            shard if same and shard.vectors and not fault(bank, shard.vectors) else TextShard(**dict(shard))
            for shard in manifest.shards
        ]
        coding = Coding.make(bank, old.rows, sampled, encoder, entry, wanted, job)
        shards = coding.encode(bank, texts, options)
        manifest = manifest.changed(encoder=entry, halved=coding.blank.halved, lists=coding.blank.lists, shards=shards)
        if not same:
            manifest = _following_the_encoder(bank, manifest, options.encoder, reads_as_multilingual(encoder, sample))
        commit(bank, with_tuning(bank, manifest, options.scheduler))
    return warnings


def _new_encoder(bank: Path, sample: list[str], options: ReindexOptions, job: str) -> EncoderEntry:
    """It goes into a folder of its own, since the old one is in use until the commit."""
    folder = f"{ENCODER}-{xxhash.xxh3_64_hexdigest(job.encode())[:12]}"
    if options.encoder:
        encoder, name = named_encoder(options.encoder, options.device)
        Coder.sized(encoder.dimensions, options.code_bytes)
        check_readable(encoder, sample[:2000])
        return carry(bank, encoder, name, sample, folder)
    marker = scratch(bank, job) / "encoder.json"
    if marker.exists() and encoder_fault(bank, EncoderEntry.model_validate_json(marker.read_bytes())):
        marker.unlink()  # an attempt with other options has replaced it
    return once(
        marker,
        EncoderEntry,
        lambda: carry(bank, *default_table(sample, options.device, options.workers), sample, folder),
    )


def _following_the_encoder(bank: Path, manifest: Manifest, spec: str | None, multilingual: bool | None) -> Manifest:
    """What else a manifest says that depends on it."""
    whole = Store(bank, manifest.model_copy(update={"removals": []}), STREAMED)
    removals = [
        old if old.purged else old.model_copy(update={"vector_sum": vector_sum(whole, IdSet.from_ranges(old.ranges))})
        for old in manifest.removals
    ]
    builds = [build.model_copy(update={"multilingual": multilingual}) for build in manifest.builds]
    builds[0] = builds[0].model_copy(update={"options": builds[0].options | {"encoder": spec}})
    return manifest.model_copy(update={"removals": removals, "builds": builds})
