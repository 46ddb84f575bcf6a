"""The examples of docs/extending.md, added to a copy of the package just as that page says."""

import os
import re
import shutil
import subprocess
import sys

import pytest
import toys
from toys import ROOT

from sentsift import Client

ADDITION = re.compile(
    r"Save it as `(.*?)`:\s+```python\n(.*?)```\s+Add its line to `(.*?)`[^:]*:\s+```python\n(.*?)```", re.S
)
FIRST_ENTRY = re.compile(r'^( +)(?="[a-z-]+": )', re.MULTILINE)

USE_THE_ENCODER_AND_THE_FORMAT = """
from pathlib import Path
import numpy as np
import sentsift
from sentsift.encoders.static.byte_counts import ByteCounts

ByteCounts(np.eye(256, dtype=np.float32)).save(Path("bytes"))
sentsift.Bank.build("film.srt", "bank", encoder="bytes")
print(sentsift.Bank.open("bank").select(["zzz"], 2, mode="per-sentence").table["text"].to_pylist())
"""


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """The environment in which `sentsift` is the copy with all four additions."""
    package = tmp_path_factory.mktemp("extended") / "sentsift"
    shutil.copytree(ROOT / ".typing/sentsift", package)
    additions = ADDITION.findall((ROOT / "docs/extending.md").read_text(encoding="utf-8"))
    assert len(additions) == 4
    for path, code, table_path, line in additions:
        (package / path).write_text(code, encoding="utf-8")
        table = (package / table_path).read_text(encoding="utf-8")
        (package / table_path).write_text(FIRST_ENTRY.sub(rf"\1{line}\1", table, count=1), encoding="utf-8")
    return os.environ | {"PYTHONPATH": str(package.parent)}


def test_the_mode_and_the_teacher_work_in_the_shell_and_over_http(extended, bank_path, tmp_path):
    examples = toys.write_jsonl(tmp_path / "examples.jsonl", toys.examples("cook", "sail"))
    options = "--size", 20, "--mode", "typical", "--teacher", "mentions", "--out", tmp_path / "rows.txt"
    toys.run("select", bank_path, examples, *options, env=extended)
    rows = (tmp_path / "rows.txt").read_text().splitlines()
    assert sum("cook" in row.lower() for row in rows) == 10
    assert sum("sail" in row.lower() for row in rows) == 10

    help_text = toys.run("select", "--help", env=extended).stdout
    assert "typical" in help_text
    assert "mentions" in help_text

    with toys.serving(bank_path, "--teacher", "mentions", env=extended) as server, Client(server.url) as client:
        body = {"examples": toys.examples("cook", "sail"), "size": 20, "mode": "typical", "teacher": "mentions"}
        assert [row["text"] for row in server.http.post("/v1/select", json=body).json()["rows"]] == rows
        assert "typical" in [mode["name"] for mode in server.http.get("/v1/service").json()["modes"]]
        assert client.teachers() == ["mentions"]


def test_the_encoder_and_the_format_make_a_bank(extended, tmp_path):
    subtitles = "1\n00:00:01,000 --> 00:00:02,000\nWake up.\n\n2\n00:00:03,000 --> 00:00:04,000\nA dizzy buzz.\n"
    (tmp_path / "film.srt").write_text(subtitles)
    command = [sys.executable, "-c", USE_THE_ENCODER_AND_THE_FORMAT]
    printed = subprocess.check_output(command, cwd=tmp_path, env=extended, text=True)
    assert printed == "['A dizzy buzz.', 'Wake up.']\n"
