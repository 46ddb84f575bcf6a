"""The commands that select, replay and look after a bank."""

import json
import os
import re

import pyarrow.parquet as pq
import pytest
import toys
from click.testing import CliRunner

from sentsift.cli.main import main
from sentsift.encoders.distil import tables
from sentsift.indexer.build import plan

TASK = toys.examples("cook", "sail")


@pytest.fixture
def here(tmp_path, monkeypatch, bank_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bank").symlink_to(bank_path)
    toys.write_jsonl(tmp_path / "train.jsonl", TASK)
    return tmp_path


def call(line):
    """Run a command line in this process, which is quicker than starting another."""
    return CliRunner().invoke(main, line, catch_exceptions=False)


def test_select_and_replay_give_what_the_library_does(here, bank):
    best = toys.texts(bank.select(TASK, 2, mode="label-average", center=False))
    toys.write_lines(here / "test.txt", best[:1])
    toys.write_lines(here / "dev.csv", ["sentence", best[1]])
    options = "--size 100 --mode label-average --no-center --exclude test.txt --exclude dev.csv --skip-source code"
    done = call(f"select bank train.jsonl --out new/out.parquet {options}")
    assert done.exit_code == 0
    expected = bank.select(TASK, 100, mode="label-average", center=False, exclude=best, skip_source="code")
    assert pq.read_table("new/out.parquet") == expected.table
    assert "Wrote 100 rows" in done.stdout
    assert "2  copies or near-copies of excluded texts" in done.stdout
    replayed = call("replay new/out.parquet.manifest.json --out again.parquet --json")
    assert json.loads(replayed.stdout) == expected.summary.model_dump()
    assert pq.read_table("again.parquet") == expected.table


def test_index_from_standard_input_then_info_remove_and_verify(here):
    lines = "".join(json.dumps(row) + "\n" for row in TASK + TASK[:3])
    built = toys.run("index", "-", "--out", "new", "--encoder", "bank", "--workers", 1, input=lines).stdout
    assert all(line in built for line in ("23  read", "3  dropped: repeats", "20  kept"))
    toys.write_lines(here / "gone.txt", [TASK[2]["text"]])
    assert "Removed 3 rows" in call(f"remove new --id 0 --text '{TASK[1]['text']}' --text-file gone.txt").stdout
    assert json.loads(call("info new --json").stdout)["sources"] == [{"name": "stdin", "rows": 17}]
    assert "17  stdin" in call("info new").stdout
    assert "is sound" in call("verify new").stdout
    lost_file = next(here.glob("new/shards/*.faiss"))
    lost_file.unlink()
    damaged = call("verify new")
    assert damaged.exit_code == 2
    assert f"{lost_file.name} is missing" in damaged.stderr


def test_index_advises_lists_only_for_a_large_bank_that_has_none(here, command, encoder, monkeypatch):
    toys.write_lines(here / "rows.txt", toys.sentences("cook", 40))
    index = ["index", "rows.txt", "--encoder", encoder, "--out"]
    assert "--index ivf" not in command(*index, "small").output
    monkeypatch.setattr("sentsift.cli.bank_output.MANY_ROWS", 40)
    assert "sentsift reindex large --index ivf" in command(*index, "large").output
    assert "--index ivf" not in command(*index, "inverted", "--index", "ivf").output


def test_select_imports_no_library_that_is_slow_to_load(here):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    imports = toys.run("select", "bank", "train.jsonl", "--size", 5, "--out", "rows.txt", env=environment).stderr
    assert set(re.findall(r"\| +(faiss|scipy|torch|transformers)$", imports, re.MULTILINE)) == {"faiss"}


def test_warnings_go_to_standard_error_and_labels_cannot_steer_the_terminal(here):
    toys.write_jsonl(here / "odd.jsonl", [{"text": "cookba", "label": "\x1b[2Jx好"}, {"text": "", "label": "y"}])
    done = toys.run(
        "select", "bank", "odd.jsonl", "--size", 3, "--out", "out.txt", env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert done.stderr.startswith("warning: Left out 1 example")
    assert r"3  \x1b[2Jx\u597d" in done.stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("select nowhere train.jsonl --size 5 --out a.txt", "nowhere is not a bank"),
        ("select bank missing.csv --size 5 --out a.txt", "missing.csv matches no file"),
        ("select bank train.jsonl --size 5 --out a.txt --exclude missing.csv", "missing.csv matches no file"),
        ("select bank train.jsonl --size 5 --out a.xls", ".parquet, .jsonl, .csv, .txt"),
        ("select bank train.jsonl --size 5 --out train.jsonl", "would be overwritten"),
        ("select bank train.jsonl --size 5 --out train.jsonl/a.txt", "Check the path"),
        ("select bank train.jsonl --size -5 --out a.txt", "size"),
        ("select bank train.jsonl --out a.txt", "--size N"),
        ("select bank train.jsonl --size 5 --out a.txt --label-field kind", "found: text, label"),
        ("select bank train.jsonl --size 5 --out a.txt --encoding klingon", "klingon"),
        ("index bank --out new", "is a bank, not text"),
        ("index train.jsonl --out new --encoder ./missing", "does not exist"),
        ("index train.jsonl --out new --shard-rows 0", "shard_rows"),
        ("replay train.jsonl --out a.txt", "not a selection's manifest"),
        ("remove bank", "Nothing to remove"),
        ("demo --out .", "holds other files"),
    ],
)
def test_a_mistake_exits_with_2_and_leaves_nothing(here, line, message):
    done = call(line)
    assert done.exit_code == 2
    assert "Wrote" not in done.stdout
    assert message in done.stderr
    assert sorted(path.name for path in here.iterdir()) == ["bank", "train.jsonl"]


def test_the_demo_finds_its_topics_and_can_run_again(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tables, "MIN_FIT_ROWS", 1000)
    monkeypatch.setattr(plan, "FIT_ROWS", 1000)  # fitting the encoder on every row would take half a minute
    monkeypatch.setattr("sentsift.devices.find_spec", lambda name: None)  # the README runs it in the base install
    for _ in range(2):
        printed = command("demo").stdout
        assert "Random" in printed
        assert float(re.search(r"shipped model +([0-9.]+)", printed)[1]) > 60
    rows = pq.read_table(tmp_path / "sentsift-demo/selected.parquet").to_pylist()
    networking = [row["text"].lower() for row in rows if row["query_label"] == "networking"]
    assert len(rows) == 300
    on_topic = [text for text in networking if re.search("server|socket|connect|host", text)]
    assert len(on_topic) > 70
