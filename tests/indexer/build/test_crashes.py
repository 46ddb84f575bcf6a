"""Real processes that die part way. benchmarks/crashes.py kills many more, at random times."""

import json
import random
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import toys
from toys import everything, sentences, write_lines

from sentsift import Bank, BankError, SentsiftWarning


@pytest.fixture(scope="module")
def die(tmp_path_factory):
    """Run a command that gets a signal just before its `at`-th change to a file's name, or never if `at` is 0."""
    folder = tmp_path_factory.mktemp("doomed")
    stdout = folder / "stdout"
    stderr = folder / "stderr"
    script = Path(__file__).with_name("doomed.py")
    with subprocess.Popen([sys.executable, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as parent:

        def run(at, arguments, signal_name="SIGKILL"):
            order = {"arguments": list(map(str, arguments)), "at": at, "signal_name": signal_name}
            print(json.dumps(order | {"stdout": str(stdout), "stderr": str(stderr)}), file=parent.stdin, flush=True)
            exit_code = int(parent.stdout.readline())
            return subprocess.CompletedProcess(arguments, exit_code, stdout.read_text(), stderr.read_text())

        yield run


def state(folder):
    """The bank's rows, or None if it is not finished."""
    return everything(Bank.open(folder)) if (folder / "manifest.json").exists() else None


@pytest.fixture
def build(tmp_path, encoder):
    first = write_lines(tmp_path / "first.txt", sentences("cook", 300))
    return ["index", first, "--out", tmp_path / "bank", "--encoder", encoder, "--shard-rows", 100]


@pytest.mark.parametrize("kind", ["build", "append", "purge"])
def test_a_killed_command_leaves_before_or_after_and_then_finishes(tmp_path, build, kind, command, die):
    folder = tmp_path / "bank"
    start = tmp_path / "start"
    second = write_lines(tmp_path / "second.txt", sentences("sail", 200))
    arguments = {
        "build": build,
        "append": ["index", second, "--out", folder, "--append", "--shard-rows", 100],
        "purge": ["remove", folder, "--id", 5, "--id", 250, "--purge"],
    }[kind]
    if kind == "build":
        folder.mkdir()
    else:
        command(*build)
    shutil.copytree(folder, start)
    steps = int(die(0, arguments).stdout.split()[-1])
    before = state(start)
    after = state(folder)
    files = toys.contents(folder)
    for at in [*random.Random(kind).sample(range(1, steps), 3), steps]:
        shutil.rmtree(folder)
        shutil.copytree(start, folder)
        assert die(at, arguments).returncode == -9
        assert state(folder) in (before, after)
        command(*arguments)
        assert toys.contents(folder) == files


def test_ctrl_c_says_so_and_finished_work_is_not_redone(tmp_path, build, command, die):
    stopped = die(22, build, "SIGINT")
    assert (stopped.returncode, stopped.stderr) == (130, "interrupted: Run the same command to resume.\n")
    with pytest.raises(BankError, match="has not finished"):
        Bank.open(tmp_path / "bank")
    first = next(tmp_path.glob("bank/shards/000000000000-*.arrow"))
    written = first.stat().st_mtime_ns
    command(*build)
    assert first.stat().st_mtime_ns == written


def test_an_input_that_changed_before_the_resume_is_noticed(tmp_path, build, encoder, die):
    die(22, build)
    with pytest.raises(BankError, match="unfinished build of other inputs"):
        Bank.build(write_lines(tmp_path / "other.txt", ["the film"]), tmp_path / "bank", encoder=encoder)
    write_lines(tmp_path / "first.txt", sentences("sail", 250))
    with pytest.warns(SentsiftWarning, match="Changed since the interrupted build.*first.txt"):
        bank = Bank.build(tmp_path / "first.txt", tmp_path / "bank", encoder=encoder, shard_rows=100)
    assert [row["text"] for row in everything(bank)] == sentences("sail", 250)


@pytest.mark.parametrize("room", [5_000, 60_000])
def test_a_write_that_finds_no_room_is_reported_and_resumes(tmp_path, build, room, command, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # or Python would keep compiled modules that are cut short
    failed = toys.run(*build, expect=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert "Free some space" in failed.stderr
    command(*build)
    resumed = toys.contents(tmp_path / "bank")
    shutil.rmtree(tmp_path / "bank")
    command(*build)
    assert resumed == toys.contents(tmp_path / "bank")
