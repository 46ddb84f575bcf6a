"""A build as the steps of a job array."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import toys
from hypothesis import given
from hypothesis import strategies as st

from sentsift import Bank, BankError, parallel
from sentsift.indexer.build import job_array, read_inputs
from sentsift.indexer.build.job_array import assign_ranks
from sentsift.indexer.storage import workspace

SBATCH = """#!/usr/bin/env python3
import json, os, subprocess, sys
flags = dict(word[2:].partition("=")[::2] for word in sys.argv[1 : sys.argv.index(os.environ["SCRIPT"])])
with open("jobs.jsonl", "a+") as jobs:
    print(json.dumps(flags), file=jobs)
for rank in range(int(flags.get("array", "0-0").split("-")[1]) + 1):
    granted = {"SLURM_ARRAY_TASK_ID": str(rank), "SLURM_CPUS_PER_TASK": "1"}
    subprocess.run(sys.argv[len(flags) + 1 :], env=os.environ | granted, stdout=sys.stderr, check=True)
print(f"{flags['job-name']}-id;cluster")
"""


@pytest.fixture
def step(command, corpus, encoder, tmp_path, monkeypatch):
    """Run a step for each of the given ranks of three, or once if none is given, and return the output."""
    monkeypatch.setattr(read_inputs, "GROUP_BYTES", 1000)  # a group for each file

    def run(name, *ranks, more=(), inputs=corpus, expect=0):
        shared = ["index", inputs, "--out", tmp_path / "bank", "--encoder", encoder, "--shard-rows", 5000, *more]
        shares = [["--rank", rank, "--world-size", 3] for rank in ranks] or [[]]
        return "".join(command(*shared, "--step", name, *share, expect=expect).output for share in shares)

    return run


def test_ranks_in_any_order_make_the_bank_of_one_process(step, tmp_path, bank_path):
    assert "Rank 1 staged 6,000 rows" in step("stage", 2, 1, 0, 1)
    assert "Planned 24,000 rows in 5 shards" in step("plan")
    step("encode", 1, 1, 2, 0)
    assert "24,000 rows" in step("commit")
    assert toys.contents(tmp_path / "bank") == toys.contents(bank_path)
    assert "already finished" in step("encode", 0, inputs=tmp_path / "unmounted")
    assert "already finished" in step("stage", 0)
    (tmp_path / "other.txt").write_text("The film is good.")
    assert "of other inputs" in step("stage", 0, inputs=tmp_path / "other.txt", expect=2)
    step("stage", inputs=tmp_path / "other.txt", more=["--append"])
    with pytest.raises(BankError, match="holds an unfinished append"):
        Bank.open(tmp_path / "bank").remove(ids=[3])


def test_a_later_step_names_the_missing_ranks_which_can_be_rerun_alone(step, tmp_path, bank_path):
    assert "no plan yet" in step("encode", 0, expect=2)
    step("stage", 1)
    assert "2 ranks of 3 did not finish --step stage with these inputs and options: 0,2." in step("plan", expect=2)
    step("stage", 0, 2)
    step("plan")
    step("encode", 0, 2)
    assert "1 rank of 3 did not finish --step encode with these inputs and options: 1." in step("commit", expect=2)
    assert not (tmp_path / "bank/manifest.json").exists()
    step("encode", 1)
    step("commit")
    assert toys.contents(tmp_path / "bank") == toys.contents(bank_path)


def test_the_plan_deletes_the_spools_and_can_be_made_again(step, tmp_path, bank_path):
    def scratch_bytes():
        return sum(map(len, toys.contents(tmp_path / "bank/.work").values()))

    step("stage")
    assert scratch_bytes() > 24_000 * 8
    for _ in range(2):
        assert "Planned 24,000 rows in 5 shards" in step("plan")
        assert scratch_bytes() < 24_000
    step("encode")
    step("commit")
    assert toys.contents(tmp_path / "bank") == toys.contents(bank_path)


def test_encoding_needs_no_inputs_but_the_commit_notices_other_ones(step, corpus, tmp_path):
    inputs = shutil.copytree(corpus, tmp_path / "inputs")
    step("stage", inputs=inputs)
    step("plan", inputs=inputs)
    assert "other options" in step("encode", inputs=inputs, more=["--split"], expect=2)
    (inputs / "cook.txt").unlink()
    assert "Encoded 24,000 rows" in step("encode", inputs=tmp_path / "unmounted")
    assert "not those that were planned" in step("commit", inputs=inputs, expect=2)


def test_a_build_that_another_release_left_unfinished_starts_over(step, tmp_path, bank_path, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr(job_array, "VERSION", "0.1.0")
        older.setattr(workspace, "VERSION", "0.1.0")
        step("stage")
        step("plan")
        step("encode", 0)
    assert "run the steps again from --step stage" in step("encode", 1, expect=2)
    assert "--step stage has not finished" in step("plan", expect=2)
    for name in "stage", "plan", "encode", "commit":
        step(name)
    assert toys.contents(tmp_path / "bank") == toys.contents(bank_path)


@pytest.mark.usefixtures("quick_tuning")
def test_steps_append_to_an_inverted_index(step, corpus, tmp_path):
    for inputs, more in (corpus / "cook.txt", ["--index", "ivf"]), (corpus, ["--append"]):
        step("stage", 0, 1, 2, inputs=inputs, more=more)
        step("plan", inputs=inputs, more=more)
        step("encode", 0, 1, 2, inputs=inputs, more=more)
        step("commit", inputs=inputs, more=more)
    info = Bank.open(tmp_path / "bank").info()
    assert (info.rows, info.index, len(info.tuning)) == (24_000, "ivf", 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--rank 0 --world-size 2", "Only --step stage and --step encode"),
        ("--step stage --rank 0", "go together"),
        ("--step encode --rank 2 --world-size 2", "the last of 2 is 1"),
    ],
)
def test_ranks_that_make_no_sense_are_refused(command, corpus, tmp_path, options, message):
    assert message in command("index", corpus, "--out", tmp_path / "bank", *options.split(), expect=2).output
    assert not (tmp_path / "bank").exists()


@given(st.lists(st.integers(1, 1000), min_size=1, max_size=40), st.integers(1, 50))
def test_no_rank_has_more_than_its_share_and_one_piece(weights, world_size):
    loads = [0] * world_size
    for rank, weight in zip(assign_ranks(weights, world_size), weights, strict=True):
        loads[rank] += weight
    assert max(loads) <= sum(weights) / world_size + max(weights)


@pytest.mark.parametrize(
    ("files", "slurm", "expected"),
    [({}, "", 16), ({}, "3", 3), ({"cpu.max": "250000 100000"}, "8", 2), ({"cpu.max": "max 100000"}, "99", 16)],
)
def test_a_rank_keeps_within_its_allocation(monkeypatch, tmp_path, files, slurm, expected):
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(parallel, "CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", slurm)
    assert parallel.cores() == expected


def test_the_sbatch_script_chains_the_steps(corpus, encoder, bank_path, tmp_path):
    """With an sbatch that runs each job at once, and no model hub."""
    (tmp_path / "sbatch").write_text(SBATCH)
    (tmp_path / "sbatch").chmod(0o755)
    script = str(toys.ROOT / "scripts/index.sbatch")
    path = [tmp_path, Path(sys.executable).parent, os.environ["PATH"]]
    environment = os.environ | {"PATH": os.pathsep.join(map(str, path)), "SCRIPT": script, "HF_HUB_OFFLINE": "1"}
    granted = {"SLURM_JOB_PARTITION": "big", "SLURM_MEM_PER_NODE": "32768", "SLURM_JOB_ACCOUNT": ""}
    options = ["--out", "my bank", "--encoder", encoder, "--shard-rows", "5000"]
    subprocess.run([script, "2", corpus, *options], cwd=tmp_path, env=environment | granted, check=True)
    jobs = list(map(json.loads, (tmp_path / "jobs.jsonl").read_text().splitlines()))
    assert {(job["partition"], job["mem"], job.get("account")) for job in jobs} == {("big", "32768", None)}
    assert [(job["job-name"], job.get("array"), job.get("dependency")) for job in jobs] == [
        ("stage", "0-1", None),
        ("plan", None, "afterany:stage-id"),
        ("encode", "0-1", "afterok:plan-id"),
        ("commit", None, "afterany:encode-id"),
    ]
    assert toys.contents(tmp_path / "my bank") == toys.contents(bank_path)


@pytest.mark.parametrize(
    ("per_node", "variables", "passed_on"),
    [
        ("gpu:2", {}, {"gres": "gpu:2"}),
        ("gres:gpu:a100:2", {"SLURM_GPUS_ON_NODE": "2"}, {"gres": "gpu:a100:2"}),
        ("gres/gpu=1,gres/tmp:100G", {}, {"gres": "gpu:1,tmp:100G"}),
        ("N/A", {"SLURM_GPUS": "a100:1", "SLURM_GPUS_ON_NODE": "1"}, {"gpus": "a100:1"}),
        ("N/A", {"SLURM_GPUS_ON_NODE": "4", "FEATURE": "ssd&(a|b)"}, {"gpus": "4", "constraint": "ssd&(a|b)"}),
        ("N/A", {"SLURM_MEM_PER_CPU": "900", "SLURM_JOB_RESERVATION": "x"}, {"mem-per-cpu": "900", "reservation": "x"}),
        ("N/A", {}, {}),
    ],
)
def test_the_sbatch_script_passes_on_gpus_and_constraints(tmp_path, per_node, variables, passed_on):
    """With an squeue that pads its fields as Slurm's does, and an sbatch that only notes what it is asked."""
    field = f'case "$*" in *tres-per-node*) field="{per_node}" ;; *) field=${{FEATURE:-(null)}} ;; esac'
    toys.write_lines(tmp_path / "squeue", ["#!/bin/sh", field, 'echo "$field      "']).chmod(0o755)
    toys.write_lines(tmp_path / "sbatch", ["#!/bin/sh", 'echo "$@" >> jobs.txt', "echo 1"]).chmod(0o755)
    environment = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "SLURM_JOB_ID": "7", **variables}
    subprocess.run([toys.ROOT / "scripts/index.sbatch", "2", "corpus"], cwd=tmp_path, env=environment, check=True)
    jobs = (tmp_path / "jobs.txt").read_text().splitlines()
    assert len(jobs) == 4
    for job in jobs:
        flags = dict(word[2:].partition("=")[::2] for word in job.split() if word.startswith("--"))
        of_the_chain = {"parsable", "job-name", "array", "dependency", "kill-on-invalid-dep"}
        assert {name: flags[name] for name in flags.keys() - of_the_chain} == passed_on
