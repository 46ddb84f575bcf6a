import json
import shlex

import pytest
import toys
from toys import examples, sentences


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SENTSIFT_CACHE", str(tmp_path / "cache"))
    toys.write_lines(
        tmp_path / "my train.csv",
        ["review,topic", *(f"{row['text']},{row['label']}" for row in examples("cook", "sail"))],
    )
    toys.write_jsonl(
        tmp_path / "test.jsonl",
        [{"text": text, "label": topic} for topic in ("cook", "sail") for text in sentences(topic, 20, "test")],
    )


def test_the_command_that_compare_prints_makes_the_model_that_it_names(command, bank_path, tmp_path):
    reading = ["--text-field", "review", "--label-field", "topic"]
    options = ["--test", "test.jsonl", "--teacher", "ngram", "--size", 60, "--no-gold", "--seeds", 2, "--mode", "blend"]
    printed = command("compare", bank_path, "my train.csv", *reading, *options, "--plot", "plots/a.png").stdout
    assert all(part in printed for part in ("Macro F1", "Gain over random", "seeds 0 to 1", "Retrieval", "Ship"))
    assert (tmp_path / "plots/a.png").read_bytes().startswith(b"\x89PNG")
    assert "Macro F1" in command(*shlex.split(printed.splitlines()[-1].partition(": sentsift")[2])).stdout

    done = command("predict", "model/teacher", "test.jsonl")
    rows = list(map(json.loads, done.stdout.splitlines()))
    right = sum(row["label"] == row["input_label"] for row in rows) / 40
    assert [row["line"] for row in rows] == list(range(1, 41))
    assert f"accuracy {100 * right:.1f}, macro F1" in done.stderr
    assert (
        json.loads(command("predict", "model/teacher", "test.jsonl", "--out", "p.csv", "--json").stdout)["accuracy"]
        == right
    )

    select = ["select", bank_path, "my train.csv", *reading, "--size", 30, "--out", "s.jsonl", "--json"]
    summary = json.loads(command(*select, "--teacher", "model", "--min-confidence", 0.6).stdout)
    assert (summary["labels"], summary["teacher"]) == ({"cook": 15, "sail": 15}, "model")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["predict", ".", "test.jsonl"], "is not a model"),
        (["predict", "head", "test.jsonl"], "Name a saved model's folder"),
        (["predict", "m", "test.jsonl", "--out", "test.jsonl"], "also an input"),
        (["compare", "bank", "test.jsonl", "--plot", "a.doc"], ".png, .svg, .pdf"),
    ],
)
def test_a_mistake_is_named(command, arguments, message):
    assert message in command(*arguments, expect=2).stderr
