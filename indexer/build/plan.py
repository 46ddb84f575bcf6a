"""A build's middle and end: from staged text to a plan, from that to codes, and from those to a new manifest."""

from collections.abc import Sequence
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from sentsift.corpus.io.sources import Source
from sentsift.corpus.text.scripts import is_multilingual
from sentsift.encoders.default import FIT_ROWS, check_readable, default_table
from sentsift.encoders.protocol import Encoder
from sentsift.encoders.static.table import DIMENSIONS
from sentsift.errors import InputError, listed
from sentsift.indexer.build.encode_shards import Coding, sampled_texts, with_tuning
from sentsift.indexer.build.stage import Staged, write_text_shard
from sentsift.indexer.index.quantizer import Coder
from sentsift.indexer.options import BuildOptions
from sentsift.indexer.storage.bank_encoder import carry, encoder_fault, load_carried, named_encoder
from sentsift.indexer.storage.manifest import BuildEntry, EncoderEntry, ShardEntry, TextShard
from sentsift.indexer.storage.store import Store
from sentsift.indexer.storage.summaries import BuildSummary
from sentsift.indexer.storage.workspace import commit, once
from sentsift.parallel import in_parallel
from sentsift.progress import progress


class Plan(BaseModel):
    """What is left of a build once its text is in shards. None of it needs the inputs."""

    coding: Coding
    texts: list[TextShard]
    record: BuildEntry
    summary: BuildSummary

    @classmethod
    def make(cls, bank: Path, sources: Sequence[Source], options: BuildOptions, earlier: Store | None) -> "Plan":
        named = named_encoder(options.encoder, options.device) if options.encoder and not earlier else None
        if not earlier:
            Coder.sized(named[0].dimensions if named else DIMENSIONS, options.code_bytes)  # before the slow part
        staged = Staged(bank, sources, options, earlier)
        summary = BuildSummary.from_tallies([spool.tally for spool in staged.spools], staged.rows)
        if not staged.rows and not earlier:
            causes = ", ".join(f"{reason}: {count:,}" for reason, count in summary.dropped.items())
            names = listed((source.name for source in sources), 5)
            raise InputError(" ".join([f"No row is left of {names} ({causes or 'no text'}).", *summary.warnings]))
        texts = _write_texts(bank, staged, options)
        sampled = partial(sampled_texts, bank, texts)
        sample = sampled(FIT_ROWS)
        entry = earlier.manifest.encoder if earlier else _carry(bank, named, sample, staged.folder, options)
        encoder = load_carried(bank, entry, options.device)
        summary.warnings += check_readable(encoder, sample[:2000]) + _advice(sample, options)
        if earlier:
            coding = Coding.like(bank, earlier.manifest, staged.folder.name)
        else:
            coding = Coding.make(bank, staged.rows, sampled, encoder, entry, options, staged.folder.name)
        record = BuildEntry(
            options=options.recipe(),
            sources=staged.sources,
            removals_before=len(earlier.manifest.removals) if earlier else 0,
            multilingual=reads_as_multilingual(encoder, sample),
        )
        return cls(coding=coding, texts=texts, record=record, summary=summary)

    def commit(self, bank: Path, shards: list[ShardEntry], options: BuildOptions, earlier: Store | None) -> None:
        manifest = earlier.manifest if earlier else self.coding.blank
        manifest = manifest.changed(builds=[*manifest.builds, self.record], shards=[*manifest.shards, *shards])
        commit(bank, with_tuning(bank, manifest, options.scheduler))


def reads_as_multilingual(encoder: Encoder, sample: list[str]) -> bool | None:
    glance = sample[:2000]
    return is_multilingual(list(compress(glance, encoder.reads(glance)))) or None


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


def _advice(sample: list[str], options: BuildOptions) -> list[str]:
    if options.split or not sample or np.median(list(map(len, sample))) < 600:
        return []
    return ["The rows look like whole documents, of which the encoder reads only the start. Consider --split."]
