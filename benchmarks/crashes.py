"""Kill builds, appends and purges at seeded moments, and let them run out of disk.

Afterwards the bank must be as before or as after, and the same command must finish it byte for byte.
Set SMALL_DISK to a folder on a file system of its own of about 200 MB, such as a tmpfs: it will be filled.
"""

import os
import random
import shutil
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from workbench import Workbench, command_line, header, holds_bank, row, seconds_of

from sentsift import Bank
from sentsift.files import checksum

KILLS = 20
FILLS = 4
SHARD_ROWS = 5000
PURGED_IDS = [7, 12_000, 30_000, 45_000]
USER_ERROR_STATUS = 2


class BankChange(NamedTuple):
    """One change to the bank, both as a command to interrupt and as a Python call that finishes it."""

    name: str
    command: list[str]
    finish: Callable[[], object]
    max_room: float
    """The most bytes that are left free when the disk is filled. The change needs more."""


class Fault(NamedTuple):
    name: str
    trials: int
    inflict: Callable[[float], bool]
    """Runs the command, to be stopped at some fraction of its time or room. Returns whether it was cut short."""


def bank_changes(bench: Workbench, bank: Path) -> list[BankChange]:
    """A build, an append and a purge. Each starts from what the one before it leaves."""
    first_file = bench.data / "bank/news_ag.txt.zst"
    second_file = bench.data / "bank/news_bbc.txt.zst"
    encoder = str(bench.bank(1))
    id_options = []
    for purged_id in PURGED_IDS:
        id_options += ["--id", purged_id]
    return [
        BankChange(
            name="build",
            command=command_line("index", first_file, "--out", bank, "--encoder", encoder, "--shard-rows", SHARD_ROWS),
            finish=lambda: Bank.build(first_file, bank, encoder=encoder, shard_rows=SHARD_ROWS),
            max_room=20e6,
        ),
        BankChange(
            name="append",
            command=command_line("index", second_file, "--out", bank, "--append", "--shard-rows", SHARD_ROWS),
            finish=lambda: Bank.build(second_file, bank, append=True, shard_rows=SHARD_ROWS),
            max_room=4e6,
        ),
        BankChange(
            name="purge",
            command=command_line("remove", bank, *id_options, "--purge"),
            finish=lambda: Bank.open(bank).remove(ids=PURGED_IDS, purge=True),
            max_room=4e6,
        ),
    ]


def file_checksums(bank: Path) -> dict[Path, str]:
    return {path.relative_to(bank): checksum(path) for path in bank.rglob("*") if path.is_file()}


def verified_manifest(bank: Path) -> bytes | None:
    """The manifest, or None while there is none. A bank that has one must verify."""
    if not holds_bank(bank):
        return None
    assert Bank.verify(bank) == []
    return (bank / "manifest.json").read_bytes()


def replace_folder(folder: Path, source: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(source, folder)


def start(command: list[str]) -> subprocess.Popen:
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)


def run_and_kill(change: BankChange, bank: Path, whole_seconds: float, fraction: float) -> bool:
    """The clock starts when the command first touches the bank, so that no kill is spent on imports."""
    lock = bank / ".lock"
    lock.unlink(missing_ok=True)
    with start(change.command) as process:
        while not lock.exists() and process.poll() is None:
            time.sleep(0.002)
        time.sleep(fraction * whole_seconds)
        process.kill()
    return process.returncode != 0


def run_on_full_disk(change: BankChange, bank: Path, fraction: float) -> bool:
    """The command must either succeed, or fail with a message that says what to do."""
    ballast = bank.with_name("ballast")
    with ballast.open("wb") as file:
        ballast_bytes = shutil.disk_usage(bank.parent).free - int(fraction * change.max_room)
        os.posix_fallocate(file.fileno(), 0, ballast_bytes)
    with start(change.command) as process:
        message = process.stderr.read().decode()
    ballast.unlink()
    if process.returncode == 0:
        return False
    assert process.returncode == USER_ERROR_STATUS, message
    assert "Free some space" in message, message
    return True


def report_change(change: BankChange, bank: Path, backup: Path, generator: random.Random) -> None:
    """Make the change once undisturbed, and then again and again under each fault. It is left made."""
    replace_folder(backup, bank)
    whole_seconds = seconds_of(change.finish)
    manifest_before = verified_manifest(backup)
    manifest_after = verified_manifest(bank)
    expected_files = file_checksums(bank)

    faults = [Fault("SIGKILL", KILLS, partial(run_and_kill, change, bank, whole_seconds))]
    if "SMALL_DISK" in os.environ:
        faults.append(Fault("full disk", FILLS, partial(run_on_full_disk, change, bank)))
    for fault in faults:
        cut_short = 0
        left_as_before = 0
        left_as_after = 0
        finished_the_same = 0
        for _ in range(fault.trials):
            replace_folder(bank, backup)
            was_cut_short = fault.inflict(generator.random())
            if was_cut_short:
                cut_short += 1
            manifest = verified_manifest(bank)
            if manifest == manifest_before:
                left_as_before += 1
            else:
                assert manifest == manifest_after, "The bank is neither as before nor as after."
                left_as_after += 1
            change.finish()
            if file_checksums(bank) == expected_files:
                finished_the_same += 1
        row(
            change.name,
            fault.name,
            f"{cut_short} of {fault.trials}",
            left_as_before,
            left_as_after,
            f"{finished_the_same} of {fault.trials}",
        )


def main() -> None:
    bench = Workbench(__doc__)
    bank = Path(os.environ.get("SMALL_DISK", bench.work)) / "bank-crashed"
    backup = bench.work / "bank-before"
    shutil.rmtree(bank, ignore_errors=True)
    bank.mkdir()
    generator = random.Random(0)
    header("Command", "Fault", "Cut short", "Left as before", "Left as after", "Finished the same")
    for change in bank_changes(bench, bank):
        report_change(change, bank, backup, generator)
    shutil.rmtree(bank)
    shutil.rmtree(backup)


if __name__ == "__main__":
    main()
