"""Building a bank in three steps that resume: stage the text, encode each shard, commit the manifest."""

import json
import shutil
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa

from sentsift.corpus.scripts import is_multilingual
from sentsift.corpus.sources import Source
from sentsift.corpus.where import Condition
from sentsift.encoders.default import FIT_ROWS, check_readable, default_table
from sentsift.encoders.protocol import Encoder
from sentsift.errors import BankError, InputError, SentsiftError, listed
from sentsift.files import write_whole
from sentsift.indexer.append import cautions, inherited, new_sources
from sentsift.indexer.carried import carry, encoder_fault, load_carried, named_encoder
from sentsift.indexer.encoding import ShardBuilder
from sentsift.indexer.manifest import MANIFEST, BuildEntry, EncoderEntry, Manifest, ShardEntry, TextShard
from sentsift.indexer.mend import mend
from sentsift.indexer.options import BuildOptions
from sentsift.indexer.report import BuildSummary
from sentsift.indexer.scope import sample_positions
from sentsift.indexer.shard import sound_path
from sentsift.indexer.stage import Staged, write_text_shard
from sentsift.indexer.store import Store
from sentsift.indexer.textfile import TextFile
from sentsift.indexer.workspace import WORK, claim_file, commit, once, scratch, writing
from sentsift.parallel import in_parallel
from sentsift.progress import progress


def build(bank: Path, sources: Sequence[Source], options: BuildOptions) -> BuildSummary:
    """Make a bank, add to one, or, given a command that has already finished, check and mend its work."""
    for condition in options.where:
        Condition.parse(condition)
    if options.append and not (bank / MANIFEST).exists():
        raise BankError(f"{bank} is not a finished bank, so there is nothing to add to. Leave out --append.")
    is_new = not bank.exists()
    with writing(bank):
        earlier, notes = None, []
        if (bank / MANIFEST).exists():
            earlier = Store(bank, Manifest.read(bank))
            if not options.append:
                return mend(earlier, sources, options)
            options, new = inherited(options, earlier), new_sources(earlier, sources)
            notes = cautions(earlier, sources, options)
            if not new:
                return mend(earlier, sources, options).with_warnings(notes)
            sources = new
        claim = claim_file(bank, earlier.manifest.generation if earlier else 0)
        notes += _claim(claim, sources)
        try:
            summary = _add(bank, sources, options, earlier)
        except SentsiftError:
            # The user will change the command, so it must not count as an unrelated one. What was read stays.
            claim.unlink()
            if is_new and not any(bank.glob(f"{WORK}/*/tally.json")):
                shutil.rmtree(bank)
            raise
    return summary.with_warnings(notes)


def _add(bank: Path, sources: Sequence[Source], options: BuildOptions, earlier: Store | None) -> BuildSummary:
    named = named_encoder(options.encoder, options.device) if options.encoder and not earlier else None
    staged = Staged(bank, sources, options, earlier)
    summary = BuildSummary.from_tallies([spool.tally for spool in staged.spools], staged.rows)
    if not staged.rows and not earlier:
        causes = ", ".join(f"{reason}: {count:,}" for reason, count in summary.dropped.items())
        names = listed((source.name for source in sources), 5)
        raise InputError(" ".join([f"No row is left of {names} ({causes or 'no text'}).", *summary.warnings]))
    texts = _write_texts(bank, staged, options)
    sample = _sample(bank, texts)
    entry = earlier.manifest.encoder if earlier else _carry(bank, named, sample, staged.folder, options)
    encoder = load_carried(bank, entry, options.device)
    summary.warnings += check_readable(encoder, glance := sample[:2000]) + _advice(sample, options)
    markers = scratch(bank, staged.folder.name, entry.model_dump())
    shards = _encode(texts, ShardBuilder(bank, encoder, entry, markers), markers, options)

    manifest = earlier.manifest if earlier else Manifest(generation=0, encoder=entry, builds=[], shards=[], removals=[])
    record = BuildEntry(
        options=options.recipe(),
        sources=staged.sources,
        removals_before=len(manifest.removals),
        multilingual=is_multilingual(list(compress(glance, encoder.reads(glance)))) or None,
    )
    commit(bank, manifest.changed(builds=[*manifest.builds, record], shards=[*manifest.shards, *shards]))
    return summary


def _write_texts(bank: Path, staged: Staged, options: BuildOptions) -> list[TextShard]:
    def write(shard: tuple[int, pa.Table]) -> TextShard:
        marker = staged.folder / f"text-{shard[0]}.json"
        text = once(marker, TextShard, lambda: write_text_shard(bank, *shard))
        advance(text.rows)
        return text

    with progress("Compressing", staged.rows) as advance:
        return list(in_parallel(write, staged.shards(), options.workers))


def _carry(
    bank: Path, named: tuple[Encoder, str] | None, sample: list[str], markers: Path, options: BuildOptions
) -> EncoderEntry:
    if named:
        return carry(bank, *named, sample)
    marker = markers / "encoder.json"
    if marker.exists() and encoder_fault(bank, EncoderEntry.model_validate_json(marker.read_bytes())):
        marker.unlink()  # an attempt with other options has replaced it
    return once(
        marker, EncoderEntry, lambda: carry(bank, *default_table(sample, options.device, options.workers), sample)
    )


def _encode(texts: list[TextShard], builder: ShardBuilder, markers: Path, options: BuildOptions) -> list[ShardEntry]:
    def encode(text: TextShard) -> ShardEntry:
        marker = markers / f"index-{text.first_id}.json"
        advance(text.rows if marker.exists() else 0)
        return once(marker, ShardEntry, lambda: builder.build_shard(text, advance))

    with progress("Encoding", sum(text.rows for text in texts)) as advance:
        return list(in_parallel(encode, texts, options.workers))


def _sample(bank: Path, texts: list[TextShard]) -> list[str]:
    """Seeded rows from all the new shards in random order: the same however the rows are sharded."""
    positions = sample_positions(sum(text.rows for text in texts), FIT_ROWS, seed=0)
    sample = np.empty(len(positions), object)
    for text in texts:
        rows = positions - (text.first_id - texts[0].first_id)
        if (here := (rows >= 0) & (rows < text.rows)).any():
            sample[here] = TextFile(sound_path(bank, text.text, thorough=False)).texts(rows[here])
    return list(sample)


def _advice(sample: list[str], options: BuildOptions) -> list[str]:
    if options.split or not sample or np.median(list(map(len, sample))) < 600:
        return []
    return ["The rows look like whole documents, of which the encoder reads only the start. Consider --split."]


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
