"""A build's plan: its text shards, its encoder and its index. What remains is to encode the shards and commit."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from sentsift.corpus.io.source import Source
from sentsift.encoders.default import FIT_ROWS
from sentsift.encoders.static.table import DIMENSIONS
from sentsift.errors import InputError, listed
from sentsift.indexer.bank_files import FileEntry, checked_path
from sentsift.indexer.build.choose_encoder import check_encoder, multilingual_flag, save_default_encoder
from sentsift.indexer.build.earlier_rows import write_missing_hash_files
from sentsift.indexer.build.encode_shards import EncodingPlan
from sentsift.indexer.build.fit_index import BankSample, fit_index, needs_tuning, with_tuned_index
from sentsift.indexer.build.job import BuildJob
from sentsift.indexer.build.text_shards import job_folder, write_texts
from sentsift.indexer.index.kinds import DEFAULT_INDEX
from sentsift.indexer.index.quantizer import Coder
from sentsift.indexer.options import BuildOptions
from sentsift.indexer.search.scope import sample_positions
from sentsift.indexer.storage.bank_encoder import NamedEncoder, load_bank_encoder, named_encoder, save_bank_encoder
from sentsift.indexer.storage.manifest import BuildEntry, Manifest, TextShard
from sentsift.indexer.storage.summaries import BuildSummary
from sentsift.indexer.storage.textfile import TextFile
from sentsift.indexer.storage.workspace import commit

DOCUMENT_CHARACTERS = 600
"""If the median row is this long, the user is advised to split."""


class BuildPlan(BaseModel):
    """What is left of a build once its text is in shards. None of it needs the inputs. A job array stores it."""

    coding: EncodingPlan
    texts: list[TextShard]
    record: BuildEntry
    """What the manifest will say about this build."""
    summary: BuildSummary
    hash_files: dict[int, FileEntry] = {}
    """Those that an append made for the bank's earlier shards, by the shards' first ids."""

    @classmethod
    def make(cls, job: BuildJob) -> "BuildPlan":
        """Stage the job's sources, write their text shards, and settle the encoder and the index."""
        bank = job.bank
        options = job.options
        existing = job.existing
        chosen_encoder = None if existing else _load_chosen_encoder(options)

        hash_files = write_missing_hash_files(bank, existing.manifest, options.workers) if existing else {}
        written = write_texts(job.with_hash_files(hash_files))
        texts = written.shards
        summary = written.summary
        if not texts and not existing:
            raise _no_rows_error(job.sources, summary)
        markers = job_folder(job)

        sample_texts = partial(_sample_texts, bank, texts)
        sample = sample_texts(FIT_ROWS)
        if existing:
            encoder_entry = existing.manifest.encoder
        elif chosen_encoder:
            encoder_entry = save_bank_encoder(bank, chosen_encoder, sample)
        else:
            encoder_entry = save_default_encoder(bank, sample, options, markers)
        encoder = load_bank_encoder(bank, encoder_entry, options.device)
        summary.warnings += check_encoder(encoder, sample) + _advice_on_splitting(sample, options)

        job_name = markers.name
        if existing:
            blank = Manifest.blank(encoder_entry, existing.manifest.index_spec, existing.manifest.kept_vectors)
        else:
            bank_sample = BankSample(bank, summary.kept, sample_texts, encoder, encoder_entry, job_name)
            index = fit_index(options.index or DEFAULT_INDEX, options.code_bytes, bank_sample)
            blank = Manifest.blank(encoder_entry, index, options.keep_vectors)
        coding = EncodingPlan.of(bank, blank, job_name)
        record = BuildEntry(
            options=options.recipe(),
            sources=written.sources,
            removals_before=len(existing.manifest.removals) if existing else 0,
            multilingual=multilingual_flag(encoder, sample),
        )
        return cls(coding=coding, texts=texts, record=record, summary=summary, hash_files=hash_files)

    def encode_and_commit(self, job: BuildJob) -> None:
        """Encode the shards that are not yet done, and add them all to the bank."""
        shards = self.coding.encode(job.bank, self.texts, job.options)
        before = job.existing.manifest.with_hash_files(self.hash_files) if job.existing else self.coding.blank
        after = before.next_generation(builds=[*before.builds, self.record], shards=[*before.shards, *shards])
        rows_before = job.existing.rows if job.existing else 0
        if needs_tuning(rows_before, rows_before + self.summary.kept):
            after = with_tuned_index(job.bank, after, job.options.scheduler)
        commit(job.bank, after)


def _load_chosen_encoder(options: BuildOptions) -> NamedEncoder | None:
    """The encoder that the user named, if any. A wrong name or --code-bytes fails here, before the slow reading."""
    chosen = named_encoder(options.encoder, options.device) if options.encoder else None
    dimensions = chosen.encoder.dimensions if chosen else DIMENSIONS
    Coder.with_code_bytes(dimensions, options.code_bytes)
    return chosen


def _no_rows_error(sources: Sequence[Source], summary: BuildSummary) -> InputError:
    names = listed((source.name for source in sources), 5)
    causes = ", ".join(f"{reason}: {count:,}" for reason, count in summary.dropped.items())
    return InputError(" ".join([f"No row is left of {names} ({causes or 'no text'}).", *summary.warnings]))


def _sample_texts(bank: Path, shards: Sequence[TextShard], count: int) -> list[str]:
    """Up to `count` of these shards' texts in a seeded random order, which does not depend on the shards' size."""
    positions = sample_positions(sum(shard.rows for shard in shards), count, seed=0)
    sample = np.empty(len(positions), object)
    rows_before = 0
    for shard in shards:
        is_here = (positions >= rows_before) & (positions < rows_before + shard.rows)
        if is_here.any():
            text = TextFile(checked_path(bank, shard.text, size_only=True))
            sample[is_here] = text.texts(positions[is_here] - rows_before)
        rows_before += shard.rows
    return list(sample)


def _advice_on_splitting(sample: list[str], options: BuildOptions) -> list[str]:
    if options.split or not sample or np.median([len(text) for text in sample]) < DOCUMENT_CHARACTERS:
        return []
    return ["The rows look like whole documents, of which the encoder reads only the start. Consider --split."]
