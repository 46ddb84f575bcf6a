"""A build as four separate commands, for a job array: stage, plan, encode and commit.

Each step is given the whole `index` command. Stage and encode are shared among ranks, which have nothing in common but
the bank's folder: each works out by itself which pieces are its own.
"""

import heapq
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from sentsift.corpus.io.source import Source
from sentsift.corpus.io.sources import find_sources
from sentsift.errors import BankError, InputError, SentsiftError, counted, listed
from sentsift.files import write_whole
from sentsift.indexer.build.job import BuildJob, check_options
from sentsift.indexer.build.plan import BuildPlan
from sentsift.indexer.build.read_inputs import group_bytes, group_sources, is_spooled, spool_groups
from sentsift.indexer.build.repair import check_same_command
from sentsift.indexer.build.text_shards import has_written_texts
from sentsift.indexer.layout import MANIFEST, WORK
from sentsift.indexer.options import BuildOptions, StepOptions
from sentsift.indexer.storage.manifest import Manifest
from sentsift.indexer.storage.summaries import BuildSummary, StepSummary
from sentsift.indexer.storage.workspace import make_folder, writing
from sentsift.version import VERSION

Piece = TypeVar("Piece")


class _ArraySize(BaseModel):
    """What each rank writes as it starts, so that a later step can tell whose work is missing."""

    world_size: int


class _StoredPlan(BaseModel):
    command: str
    """The release and the options that made the plan."""
    plan: BuildPlan


def run_step(bank: Path, inputs: Sequence[str], options: BuildOptions, step: StepOptions) -> StepSummary | BuildSummary:
    """Run one step, or one rank's share of it. The last step gives the whole build's summary."""
    check_options(bank, options)
    generation = Manifest.read(bank).generation if (bank / MANIFEST).exists() else 0
    plan_file = bank / WORK / f"plan-{generation}.json"

    # The ranks that encode need not be able to reach the inputs, so those are not looked for if it can be avoided.
    if step.step == "encode" and plan_file.exists():
        return _encode(bank, _read_plan(plan_file, options), options, step)
    if step.step == "encode" and generation > 0 and not options.append:
        return _already_finished(bank, step)

    sources = _find_files(inputs)
    if step.step in ("stage", "encode"):  # ranks run side by side, so they take no lock
        make_folder(bank)
        job = BuildJob.of(bank, sources, options)
        if job.is_finished and job.existing:
            check_same_command(job.existing, sources, options)
            return _already_finished(bank, step)
        if step.step == "stage":
            return _stage(job, step)
        return _encode(bank, _read_plan(plan_file, options), options, step)

    with writing(bank):
        job = BuildJob.of(bank, sources, options)
        if job.is_finished:
            return job.check_and_repair()
        if step.step == "commit":
            return _commit(job, _read_plan(plan_file, options), step)
        plan = _plan(job, step)
        write_whole(plan_file, _StoredPlan(command=_command(options), plan=plan).model_dump_json().encode())
        return StepSummary(step="plan", rows=plan.summary.kept, shards=len(plan.texts), warnings=plan.summary.warnings)


def assign_ranks(weights: Sequence[int], world_size: int) -> list[int]:
    """A rank for each piece of work. The heaviest pieces go first, each to the rank that has the least so far."""
    loads = [(0, rank) for rank in range(min(world_size, len(weights)))]  # a heap
    ranks = [0] * len(weights)
    for piece in sorted(range(len(weights)), key=lambda piece: weights[piece], reverse=True):
        load, rank = loads[0]
        ranks[piece] = rank
        heapq.heapreplace(loads, (load + max(weights[piece], 1), rank))
    return ranks


def _stage(job: BuildJob, step: StepOptions) -> StepSummary:
    warnings = job.claim_folder()
    _record_array_size(job.bank, "stage", step)
    groups = group_sources(job.sources)
    own_groups = _own_pieces(groups, [group_bytes(group) for group in groups], step)
    try:
        spools = spool_groups(job.bank, own_groups, job.options)
    except SentsiftError:
        job.give_up_claim()
        raise
    return StepSummary(step="stage", rank=step.rank, rows=sum(spool.rows for spool in spools), warnings=warnings)


def _plan(job: BuildJob, step: StepOptions) -> BuildPlan:
    warnings = job.claim_folder()
    if not has_written_texts(job):  # or the spools are gone, and are no longer needed
        groups = group_sources(job.sources)
        is_done = [is_spooled(job.bank, group, job.options) for group in groups]
        _require_finished(job.bank, "stage", [group_bytes(group) for group in groups], is_done, step)
    try:
        plan = BuildPlan.make(job)
    except SentsiftError:
        job.give_up_claim()
        raise
    return plan.model_copy(update={"summary": plan.summary.with_warnings(warnings)})


def _encode(bank: Path, plan: BuildPlan, options: BuildOptions, step: StepOptions) -> StepSummary:
    _record_array_size(bank, "encode", step)
    own_texts = _own_pieces(plan.texts, [text.rows for text in plan.texts], step)
    shards = plan.coding.encode(bank, own_texts, options)
    return StepSummary(step="encode", rank=step.rank, rows=sum(shard.rows for shard in shards), shards=len(shards))


def _commit(job: BuildJob, plan: BuildPlan, step: StepOptions) -> BuildSummary:
    given_inputs = [(source.path, source.stamp) for source in job.sources]
    planned_inputs = [(source.path, source.stamp) for source in plan.record.sources]
    if given_inputs != planned_inputs:
        raise BankError("The inputs are not those that were planned. Run the steps again, from --step stage.")
    is_done = [plan.coding.marker(job.bank, text).exists() for text in plan.texts]
    _require_finished(job.bank, "encode", [text.rows for text in plan.texts], is_done, step)
    plan.encode_and_commit(job)  # every shard has its marker, so nothing is encoded
    return plan.summary


def _find_files(inputs: Sequence[str]) -> list[Source]:
    sources = find_sources(inputs)
    streams = [source.name for source in sources if source.size is None]
    if streams:
        raise InputError(f"Each step must find the same inputs, which a stream cannot give ({listed(streams, 3)}).")
    return sources


def _already_finished(bank: Path, step: StepOptions) -> StepSummary:
    assert step.step is not None
    return StepSummary(step=step.step, rank=step.rank, rows=0, warnings=[f"{bank} is already finished."])


def _own_pieces(pieces: Sequence[Piece], weights: Sequence[int], step: StepOptions) -> list[Piece]:
    own_rank = step.rank or 0
    ranks = assign_ranks(weights, step.world_size or 1)
    return [piece for piece, rank in zip(pieces, ranks, strict=True) if rank == own_rank]


def _array_size_file(bank: Path, step_name: str) -> Path:
    return bank / WORK / f"{step_name}.json"


def _record_array_size(bank: Path, step_name: str, step: StepOptions) -> None:
    size = _ArraySize(world_size=step.world_size or 1)
    write_whole(_array_size_file(bank, step_name), size.model_dump_json().encode())


def _require_finished(
    bank: Path, earlier_step: str, weights: list[int], is_done: list[bool], step: StepOptions
) -> None:
    """Unless every piece of the earlier step is done, raise an error that names the ranks that did not finish."""
    if all(is_done):
        return
    size_file = _array_size_file(bank, earlier_step)
    world_size = step.world_size or 1
    if size_file.exists():
        world_size = _ArraySize.model_validate_json(size_file.read_bytes()).world_size
    if world_size == 1:
        raise BankError(f"--step {earlier_step} has not finished with these inputs and options. Run it first.")
    ranks = assign_ranks(weights, world_size)
    unfinished = sorted({rank for rank, done in zip(ranks, is_done, strict=True) if not done})
    raise BankError(
        f"{counted(len(unfinished), 'rank')} of {world_size} did not finish --step {earlier_step} with these inputs "
        f"and options: {','.join(map(str, unfinished))}. "
        f"Run each with --step {earlier_step} --rank R --world-size {world_size}, and then this again."
    )


def _read_plan(plan_file: Path, options: BuildOptions) -> BuildPlan:
    if not plan_file.exists():
        bank = plan_file.parent.parent
        raise BankError(f"{bank} has no plan yet. Run --step stage, and then --step plan.")
    stored = _StoredPlan.model_validate_json(plan_file.read_bytes())
    if stored.command != _command(options):
        raise BankError(
            "The plan was made with other options, or by another release. "
            "Give every step the same, or run the steps again from --step stage."
        )
    return stored.plan


def _command(options: BuildOptions) -> str:
    """What all steps must agree on. Where and how fast a step runs is its own affair."""
    return f"{VERSION} {options.model_dump_json(exclude={'workers', 'device', 'scheduler'})}"
