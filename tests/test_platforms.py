"""The guards for macOS and Windows. Only Linux is tested, so these show that a guard acts, not that it is enough."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import toys

OPENMP_SETTINGS = ["KMP_DUPLICATE_LIB_OK", "OMP_NUM_THREADS"]
IMPORT_ON_A_PLATFORM = f"""
import json, os, sys
sys.platform = sys.argv[1]
if sys.argv[2] == "base":
    sys.modules["torch"] = None
import sentsift
assert "faiss" not in sys.modules and not sys.modules.get("torch")
print(json.dumps([os.environ.get(name) for name in {OPENMP_SETTINGS}]))
"""


@pytest.mark.parametrize(
    ("platform", "install", "given", "wanted"),
    [
        ("darwin", "train", {}, ["TRUE", "1"]),
        ("darwin", "train", {"OMP_NUM_THREADS": "8"}, ["TRUE", "8"]),
        ("darwin", "base", {}, [None, None]),
        ("linux", "train", {}, [None, None]),
    ],
)
def test_two_openmp_runtimes_are_prepared_for_only_on_macos(platform, install, given, wanted):
    environment = {name: value for name, value in os.environ.items() if name not in OPENMP_SETTINGS} | given
    printed = subprocess.check_output([sys.executable, "-c", IMPORT_ON_A_PLATFORM, platform, install], env=environment)
    assert json.loads(printed) == wanted


def test_an_exports_worker_waits_for_its_service_on_another_descriptor_than_standard_input(tmp_path):
    os.mkfifo(tmp_path / "request.json")  # nothing writes to it, so the worker never gets further
    settings = json.dumps({"teacher": None, "reranker": None, "llm": {}, "device": "cpu", "scheduler": None})
    paths = [tmp_path / "bank", tmp_path / "request.json", tmp_path / "rows.parquet"]
    command = [sys.executable, "-m", "sentsift.service.exports.worker", *paths, settings]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
        toys.eventually(lambda: Path(f"/proc/{worker.pid}/fd/0").readlink() == Path(os.devnull), seconds=30)
        assert worker.poll() is None
        worker.stdin.close()
        assert worker.wait(30) == 1
