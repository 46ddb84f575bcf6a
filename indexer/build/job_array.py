"""A build as separate commands, for a job array. The ranks of a step share nothing but the bank's folder."""

import heapq
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from sentsift.corpus.io.sources import find_sources
from sentsift.errors import BankError, InputError, SentsiftError, counted, listed
from sentsift.files import write_whole
from sentsift.indexer.build.build import Job, check
from sentsift.indexer.build.plan import Plan
from sentsift.indexer.build.read_inputs import groups_of, is_spooled, size_of, spool_groups
from sentsift.indexer.maintain.repair import check_same
from sentsift.indexer.options import BuildOptions, Step
from sentsift.indexer.storage.manifest import MANIFEST, Manifest
from sentsift.indexer.storage.summaries import BuildSummary, StepSummary
from sentsift.indexer.storage.workspace import WORK, make_folder, writing
from sentsift.version import VERSION


class _Array(BaseModel):
    """What each rank leaves as it starts, so that a later step can tell whose work is missing."""

    world_size: int


class _Planned(BaseModel):
    command: str
    plan: Plan


def run_step(bank: Path, inputs: Sequence[str], options: BuildOptions, step: Step) -> StepSummary | BuildSummary:
    """Each step is given the whole command. The last one gives the build's summary."""
    check(bank, options)
    generation = Manifest.read(bank).generation if (bank / MANIFEST).exists() else 0
    planned = bank / WORK / f"plan-{generation}.json"
    if step.step == "encode" and planned.exists():  # the inputs need not be within reach
        return _encode(bank, _read_plan(planned, options), options, step)
    finished = StepSummary(step=step.step or "plan", rank=step.rank, rows=0, warnings=[f"{bank} is already finished."])
    if step.step == "encode" and generation and not options.append:
        return finished
    sources = find_sources(inputs)
    if streams := [source.name for source in sources if source.size is None]:
        raise InputError(f"Each step must find the same inputs, which a stream cannot give ({listed(streams, 3)}).")
    if step.step in ("stage", "encode"):
        make_folder(bank)
        job = Job.of(bank, sources, options)
        if job.is_done and job.earlier:
            check_same(job.earlier, sources, options)
            return finished
        return _stage(job, step) if step.step == "stage" else _encode(bank, _read_plan(planned, options), options, step)
    with writing(bank):
        if (job := Job.of(bank, sources, options)).is_done:
            return job.checked()
        if step.step == "commit":
            return _commit(job, _read_plan(planned, options), step)
        plan = _plan(job, step)
        write_whole(planned, _Planned(command=_command(options), plan=plan).model_dump_json().encode())
        return StepSummary(step="plan", rows=plan.summary.kept, shards=len(plan.texts), warnings=plan.summary.warnings)


def dealt(weights: Sequence[int], world_size: int) -> list[int]:
    """Each piece's rank. The heaviest go first, each to the rank that has least."""
    loads, ranks = [(0, rank) for rank in range(min(world_size, len(weights)))], [0] * len(weights)
    for place in sorted(range(len(weights)), key=lambda place: -weights[place]):
        load, ranks[place] = loads[0]
        heapq.heapreplace(loads, (load + max(weights[place], 1), ranks[place]))
    return ranks


def _stage(job: Job, step: Step) -> StepSummary:
    notes, groups = job.claim(), list(groups_of(job.sources))
    _sign_in(job.bank, "stage", step)
    ranks = dealt(list(map(size_of, groups)), step.world_size or 1)
    own = [group for group, rank in zip(groups, ranks, strict=True) if rank == (step.rank or 0)]
    try:
        spools = spool_groups(job.bank, own, job.options)
    except SentsiftError:
        job.give_up_claim()
        raise
    rows = sum(sum(spool.tally.rows) for spool in spools)
    return StepSummary(step="stage", rank=step.rank, rows=rows, warnings=notes)


def _plan(job: Job, step: Step) -> Plan:
    notes, groups = job.claim(), list(groups_of(job.sources))
    _insist(
        job.bank,
        "stage",
        list(map(size_of, groups)),
        [is_spooled(job.bank, group, job.options) for group in groups],
        step,
    )
    try:
        plan = Plan.make(job.bank, job.sources, job.options, job.earlier)
    except SentsiftError:
        job.give_up_claim()
        raise
    return plan.model_copy(update={"summary": plan.summary.with_warnings(notes)})


def _encode(bank: Path, plan: Plan, options: BuildOptions, step: Step) -> StepSummary:
    _sign_in(bank, "encode", step)
    ranks = dealt([text.rows for text in plan.texts], step.world_size or 1)
    own = [text for text, rank in zip(plan.texts, ranks, strict=True) if rank == (step.rank or 0)]
    shards = plan.coding.encode(bank, own, options)
    return StepSummary(step="encode", rank=step.rank, rows=sum(shard.rows for shard in shards), shards=len(shards))


def _commit(job: Job, plan: Plan, step: Step) -> BuildSummary:
    if [(source.path, source.stamp) for source in job.sources] != [
        (old.path, old.stamp) for old in plan.record.sources
    ]:
        raise BankError("The inputs are not those that were planned. Run the steps again, from --step stage.")
    done = [plan.coding.marker(job.bank, text).exists() for text in plan.texts]
    _insist(job.bank, "encode", [text.rows for text in plan.texts], done, step)
    plan.commit(job.bank, plan.coding.encode(job.bank, plan.texts, job.options), job.options, job.earlier)
    return plan.summary


def _sign_in(bank: Path, name: str, step: Step) -> None:
    write_whole(bank / WORK / f"{name}.json", _Array(world_size=step.world_size or 1).model_dump_json().encode())


def _insist(bank: Path, name: str, weights: list[int], done: list[bool], step: Step) -> None:
    """Name the ranks that have not finished the step before."""
    if all(done):
        return
    path = bank / WORK / f"{name}.json"
    size = _Array.model_validate_json(path.read_bytes()).world_size if path.exists() else step.world_size
    if not size or size == 1:
        raise BankError(f"--step {name} has not finished with these inputs and options. Run it first.")
    missing = sorted({rank for rank, finished in zip(dealt(weights, size), done, strict=True) if not finished})
    raise BankError(
        f"{counted(len(missing), 'rank')} of {size} did not finish --step {name} with these inputs and options: "
        f"{','.join(map(str, missing))}. Run each with --step {name} --rank R --world-size {size}, and then this again."
    )


def _read_plan(path: Path, options: BuildOptions) -> Plan:
    if not path.exists():
        raise BankError(f"{path.parent.parent} has no plan yet. Run --step stage, and then --step plan.")
    planned = _Planned.model_validate_json(path.read_bytes())
    if planned.command != _command(options):
        raise BankError("The plan was made with other options, or by another release. Give every step the same.")
    return planned.plan


def _command(options: BuildOptions) -> str:
    return f"{VERSION} {options.model_dump_json(exclude={'workers', 'device', 'scheduler'})}"
