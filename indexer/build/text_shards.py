"""Writing the staged rows as text shards. The spools are then deleted, so the codes can take their room on disk."""

from pathlib import Path

from pydantic import BaseModel

from sentsift.indexer.build.job import BuildJob
from sentsift.indexer.build.read_inputs import discard_spools, group_sources, has_any_spool
from sentsift.indexer.build.stage import ShardRows, StagedRows, staging_folder, write_text_shard
from sentsift.indexer.build.tally import summarise
from sentsift.indexer.layout import WORK
from sentsift.indexer.markers import once
from sentsift.indexer.storage.hashfile import write_hash_file
from sentsift.indexer.storage.manifest import SourceEntry, TextShard
from sentsift.indexer.storage.summaries import BuildSummary
from sentsift.parallel import in_parallel
from sentsift.progress import progress

_MARKER = "texts.json"


class WrittenTexts(BaseModel):
    """All that a build still needs of its inputs, once their rows are in text shards."""

    shards: list[TextShard]
    sources: list[SourceEntry]
    summary: BuildSummary


def write_texts(job: BuildJob) -> WrittenTexts:
    """Stage the job's sources and write their text shards, unless an interrupted build has done so."""
    written = once(job_folder(job) / _MARKER, WrittenTexts, lambda: _stage_and_write(job))
    discard_spools(job.bank, group_sources(job.sources), job.options)
    return written


def job_folder(job: BuildJob) -> Path:
    """The scratch folder for the markers of this job's steps."""
    return staging_folder(job.bank, job.sources, job.options, job.existing)


def has_written_texts(job: BuildJob) -> bool:
    return (job_folder(job) / _MARKER).exists()


def holds_inputs(bank: Path) -> bool:
    """Whether an unfinished build has read any input, which a corrected command need not read again."""
    return has_any_spool(bank) or any(bank.glob(f"{WORK}/*/{_MARKER}"))


def _stage_and_write(job: BuildJob) -> WrittenTexts:
    staged = StagedRows(job.bank, job.sources, job.options, job.existing)

    def write_files(shard: ShardRows) -> TextShard:
        text = write_text_shard(job.bank, shard.first_id, shard.rows)
        return text.model_copy(update={"hashes": write_hash_file(job.bank, shard.first_id, shard.hashes)})

    def write(shard: ShardRows) -> TextShard:
        written = once(staged.folder / f"text-{shard.first_id}.json", TextShard, lambda: write_files(shard))
        advance(written.rows)
        return written

    with progress("Compressing", staged.rows) as advance:
        shards = list(in_parallel(write, staged.shards(), job.options.workers))
    staged.close()
    summary = summarise([spool.tally for spool in staged.spools], staged.rows)
    return WrittenTexts(shards=shards, sources=staged.sources, summary=summary)
