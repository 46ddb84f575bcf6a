"""The layout, the packaging and the README."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import toys
from toys import ROOT

import sentsift

LAYERS = [
    "sentsift",
    "corpus",
    "encoders",
    "indexer",
    "selection",
    "training",
    "labelling",
    "clients",
    "service",
    "cli",
]


def source_files():
    paths = [path for layer in LAYERS for path in (ROOT / layer).rglob("*")]
    return [path for path in paths if path.is_file() and "__pycache__" not in path.parts]


def test_mypy_is_shown_every_module():
    wanted = {path.name for path in (ROOT / "sentsift").glob("*.py")} | set(LAYERS[1:])
    assert wanted <= {path.name for path in (ROOT / ".typing/sentsift").iterdir() if path.exists()}


def test_the_wheel_holds_every_source_file(tmp_path):
    project = tmp_path / "project"
    for layer in LAYERS:
        shutil.copytree(ROOT / layer, project / layer, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, project)
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", project], check=True, capture_output=True)
    with zipfile.ZipFile(next(project.glob("dist/*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    names = (path.relative_to(ROOT).as_posix() for path in source_files())
    assert packed == {"sentsift/" + name.removeprefix("sentsift/") for name in names}


@pytest.mark.parametrize("arguments", [["--help"], ["select", "--help"], ["encoder", "sase", "--help"]])
def test_help_imports_neither_faiss_nor_a_model(arguments):
    log = toys.run(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.split("|")[-1].strip().partition(".")[0] for line in log.splitlines()}
    assert "click" in imported
    assert imported.isdisjoint({"faiss", "model2vec", "model2vec_rs", "onnxruntime", "torch", "numpy", "pyarrow"})


def test_the_images_are_given_every_source_file_and_a_command_that_exists():
    from sentsift.cli.main import main

    wanted = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    given = {path for pattern in wanted for found in ROOT.glob(pattern) for path in [found, *found.rglob("*")]}
    assert set(source_files()) <= given
    for name in "Dockerfile", "Dockerfile.cuda":
        command, *arguments = json.loads(re.search(r"^CMD (.*)", (ROOT / "docker" / name).read_text(), re.MULTILINE)[1])
        assert not main.commands[command].make_context(command, arguments).params["allow_remote"]


def test_every_public_name_resolves():
    assert [getattr(sentsift, name).__name__ for name in sentsift.__all__] == sentsift.__all__


def test_the_docs_name_every_option():
    from sentsift.cli.main import main

    docs = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md"))
    groups = main.commands["encoder"], main.commands["label"]
    commands = [*main.commands.values(), *(command for group in groups for command in group.commands.values())]
    options = [option for command in commands for option in command.params]
    flags = {(option.secondary_opts or option.opts)[0] for option in options}
    assert [flag for flag in flags if flag.startswith("--") and not re.search(f"{flag}(?![a-z-])", docs)] == []


def test_the_readmes_examples_run(tmp_path, command, tiny_models, monkeypatch):
    """With the real default encoder. The commands that install are what CI itself runs."""
    section = (ROOT / "README.md").read_text(encoding="utf-8").split("## Use")[1].split("\n## ")[0]
    shell, training, python, records, labelling, service = (
        code for _, code in re.findall(r"```(sh|python)\n(.*?)```", section, re.DOTALL)
    )
    (tmp_path / "corpus").mkdir()
    for topic in toys.TOPICS:
        toys.write_lines(tmp_path / "corpus" / f"{topic}.txt", toys.sentences(topic, 300))
    toys.write_jsonl(tmp_path / "train.jsonl", toys.examples("cook", "sail"))
    toys.write_jsonl(
        tmp_path / "test.jsonl",
        [{"text": toys.sentences(topic, 1, "test")[0], "label": topic} for topic in ("cook", "sail")],
    )
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    options = {"cwd": tmp_path, "env": environment, "encoding": "utf-8"}

    assert "Wrote 1,000 rows" in subprocess.check_output(["sh", "-ec", shell], **options)
    # The real committee would take minutes, so these run in this process, where its models are tiny.
    monkeypatch.chdir(tmp_path)
    printed = "".join(command(*shlex.split(line)[1:]).stdout for line in training.splitlines())
    assert all(part in printed for part in ("Trained a classifier (compact)", "shipped model", "Labelled 2 rows"))
    assert "confidence" in subprocess.check_output([sys.executable, "-c", python], **options)
    toys.write_jsonl(tmp_path / "chats.jsonl", toys.chats("cook", 150))
    printed = "".join(command(*shlex.split(line)[1:]).stdout for line in records.splitlines())
    assert all(part in printed for part in ("Wrote 100 rows to mix.jsonl", "Wrote 150 of 150 records"))
    printed = "".join(command(*shlex.split(line)[1:]).stdout for line in labelling.splitlines())
    assert all(part in printed for part in ("Wrote 20 rows to batch.xlsx", "20 skipped", "In the bank", "found.csv"))
    start, request = service.split("\n", 1)
    with toys.serving(*start.rstrip(" &").split()[2:], cwd=tmp_path) as server:
        answer = subprocess.check_output(["sh", "-ec", request.replace("http://127.0.0.1:8000", server.url)], **options)
    assert answer.count('"query_label"') == 3
    assert "Wrote 1,000 rows" in answer
