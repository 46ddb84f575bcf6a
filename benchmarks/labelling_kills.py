"""Kills whatever stores a project's answers, at random moments, and counts the acknowledged answers that are lost."""

import multiprocessing
import random
import re
import sqlite3
import subprocess
import threading
import time
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory

from workbench import Workbench, command_line, header, row, run_parts

import sentsift

KILLS = 50
ANSWERS_AT_ONCE = 3
LONGEST_SECONDS = 0.05


def prepared_project(bench: Workbench, folder: Path) -> None:
    """A small bank, so that a service starts quickly, and a project with many unanswered rows."""
    bank = sentsift.Bank.from_texts(bench.sentences[::50], folder / "bank", encoder=bench.bank(1))
    sentsift.Labelling.start(bank, bench.sentences[:5], folder / "projects/p").next(3000)


def add_until_killed(project: sentsift.Labelling, acknowledgements: Connection) -> None:
    ids = [row["id"] for row in project.next(3000, again=True)]
    acknowledgements.send([])
    for start in range(0, len(ids), ANSWERS_AT_ONCE):
        project.add(dict.fromkeys(ids[start : start + ANSWERS_AT_ONCE], "other"))
        acknowledgements.send(ids[start : start + ANSWERS_AT_ONCE])


def add_to_folder(folder: Path, acknowledgements: Connection) -> None:
    add_until_killed(sentsift.Labelling.open(folder / "projects/p"), acknowledgements)


def received(acknowledgements: Connection) -> list[int]:
    ids = []
    while acknowledgements.poll():
        ids += acknowledgements.recv()
    return ids


def report(name: str, folder: Path, acknowledged: list[int]) -> None:
    stored = sentsift.Labelling.open(folder / "projects/p").found(answered=True)["id"].to_pylist()
    with closing(sqlite3.connect(folder / "projects/p/project.sqlite")) as connection:
        [(integrity,)] = connection.execute("PRAGMA integrity_check")
    header("Killed", "Kills", "Acknowledged", "Lost", "Of half-added files", "SQLite's check")
    row(name, KILLS, len(acknowledged), len(set(acknowledged) - set(stored)), len(stored) % ANSWERS_AT_ONCE, integrity)


def during_add(bench: Workbench) -> None:
    chance = random.Random(0)
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["sentsift.labelling.labelling"])
    acknowledged = []
    with TemporaryDirectory(dir=bench.work) as scratch:
        prepared_project(bench, Path(scratch))
        for _ in range(KILLS):
            receiver, sender = processes.Pipe(duplex=False)
            adder = processes.Process(target=add_to_folder, args=(Path(scratch), sender))
            adder.start()
            receiver.recv()
            time.sleep(chance.uniform(0, LONGEST_SECONDS))
            adder.kill()
            adder.join()
            acknowledged += received(receiver)
        report("The process that adds", Path(scratch), acknowledged)


def over_http(bench: Workbench) -> None:
    chance = random.Random(0)
    acknowledged = []
    with TemporaryDirectory(dir=bench.work) as scratch:
        folder = Path(scratch)
        prepared_project(bench, folder)
        command = command_line("serve", folder / "bank", "--port", 0, "--projects", folder / "projects")
        command += ["--exports", str(folder / "exports")]
        for _ in range(KILLS):
            with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
                url = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
                receiver, sender = multiprocessing.Pipe(duplex=False)

                def kill_soon(server: subprocess.Popen = server, receiver: Connection = receiver) -> None:
                    receiver.recv()
                    time.sleep(chance.uniform(0, 2 * LONGEST_SECONDS))
                    server.kill()

                threading.Thread(target=kill_soon).start()
                with suppress(sentsift.ServiceError), sentsift.Client(url, retries=0) as client:
                    add_until_killed(client.labelling("p"), sender)
                acknowledged += received(receiver)
        report("The service", folder, acknowledged)


if __name__ == "__main__":
    run_parts(__doc__, during_add, over_http)
