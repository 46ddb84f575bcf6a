"""Kill builds, appends and purges at seeded moments, and let them run out of disk.

Afterwards the bank must be as before or as after, and the same command must finish it byte for byte.
Set SMALL_DISK to a folder on a file system of its own of about 200 MB, such as a tmpfs: it will be filled.
"""

import os
import random
import shutil
import subprocess
import time
from pathlib import Path

from workbench import SENTSIFT, Workbench, header, row, timed

from sentsift import Bank
from sentsift.files import checksum

KILLS = 20
FILLS = 4


def files(bank):
    return {path.relative_to(bank): checksum(path) for path in bank.rglob("*") if path.is_file()}


def state(bank):
    """The manifest of a bank that verifies, or None while there is none."""
    if not (bank / "manifest.json").exists():
        return None
    assert Bank.verify(bank) == []
    return (bank / "manifest.json").read_bytes()


def start(command):
    return subprocess.Popen([SENTSIFT, *map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)


def kill(command, bank, fraction, seconds):
    """The clock starts when the command first touches the bank, so that no kill is spent on imports."""
    (bank / ".lock").unlink(missing_ok=True)
    with start(command) as process:
        while not (bank / ".lock").exists() and process.poll() is None:
            time.sleep(0.002)
        time.sleep(fraction * seconds)
        process.kill()
    return process.returncode != 0


def fill(command, bank, fraction, room):
    with (ballast := bank.with_name("ballast")).open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(bank.parent).free - int(fraction * room))
    with start(command) as process:
        message = process.stderr.read().decode()
    ballast.unlink()
    assert process.returncode == 0 or (process.returncode == 2 and "Free some space" in message), message
    return process.returncode != 0


def main():
    bench, chance = Workbench(__doc__), random.Random(0)
    home = Path(os.environ.get("SMALL_DISK", bench.work))
    bank, before = home / "bank-crashed", bench.work / "bank-before"
    first, second = (bench.data / "bank" / f"{name}.txt.zst" for name in ("news_ag", "news_bbc"))
    commands = {
        "build": (lambda: Bank.build(first, bank, encoder=str(bench.bank(1)), shard_rows=5000)),
        "append": (lambda: Bank.build(second, bank, append=True, shard_rows=5000)),
        "purge": (lambda: Bank.open(bank).remove(ids=[7, 12_000, 30_000, 45_000], purge=True)),
    }
    lines = {
        "build": ["index", first, "--out", bank, "--encoder", bench.bank(1), "--shard-rows", 5000],
        "append": ["index", second, "--out", bank, "--append", "--shard-rows", 5000],
        "purge": ["remove", bank, "--id", 7, "--id", 12_000, "--id", 30_000, "--id", 45_000, "--purge"],
    }
    shutil.rmtree(bank, ignore_errors=True)
    bank.mkdir()
    header("Command", "Fault", "Cut short", "Left as before", "Left as after", "Finished the same")
    for name, finish in commands.items():
        shutil.rmtree(before, ignore_errors=True)
        shutil.copytree(bank, before)
        seconds, _ = timed(finish)
        states, expected = [state(before), state(bank)], files(bank)
        room = 20e6 if name == "build" else 4e6
        faults = [(kill, KILLS, seconds)] + [(fill, FILLS, room)] * ("SMALL_DISK" in os.environ)
        for fault, count, scale in faults:
            cut, left, same = 0, [0, 0], 0
            for _ in range(count):
                shutil.rmtree(bank)
                shutil.copytree(before, bank)
                cut += fault(lines[name], bank, chance.random(), scale)
                left[states.index(state(bank))] += 1
                finish()
                same += files(bank) == expected
            row(name, "SIGKILL" if fault is kill else "full disk", f"{cut} of {count}", *left, f"{same} of {count}")
    shutil.rmtree(bank)
    shutil.rmtree(before)


if __name__ == "__main__":
    main()
