"""The `index` command as one process runs it."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from sentsift.corpus.io.source import Source
from sentsift.errors import SentsiftError
from sentsift.indexer.build.job import BuildJob, check_options
from sentsift.indexer.build.plan import BuildPlan
from sentsift.indexer.build.text_shards import holds_inputs
from sentsift.indexer.options import BuildOptions
from sentsift.indexer.storage.summaries import BuildSummary
from sentsift.indexer.storage.workspace import writing


def build(bank: Path, sources: Sequence[Source], options: BuildOptions) -> BuildSummary:
    """Make a bank or add to one. Given a command that has already finished, check its work and repair it."""
    check_options(bank, options)
    is_new_folder = not bank.exists()
    with writing(bank):
        job = BuildJob.of(bank, sources, options)
        if job.is_finished:
            return job.check_and_repair()
        warnings = job.claim_folder()
        try:
            plan = BuildPlan.make(job)
            plan.encode_and_commit(job)
        except SentsiftError:
            job.give_up_claim()
            # A new folder goes again, unless it holds inputs that were read, or workers may still be writing to it.
            if is_new_folder and not options.scheduler and not holds_inputs(bank):
                shutil.rmtree(bank)
            raise
    return plan.summary.with_warnings(warnings)
