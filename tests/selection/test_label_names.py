import json

import pytest
import toys

from sentsift import InputError, SentsiftWarning
from sentsift.selection.label_names import LabelNames

NAMES = {topic: " ".join(toys.WORDS[topic][:4]) for topic in ("cook", "sail")}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("names.csv", "label,description\nworld,News from abroad\n1.0,\n"),
        ("names.csv", "\ufeffDescription; Label \r\n News  from abroad ;world\r\n;1\r\n;\r\n"),
        ("names.txt", "label\tdescription\nworld\tNews from abroad\n1\t\n"),
        ("names.jsonl", '{"label": "world", "description": "News from abroad"}\n{"label": 1}\n'),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8", newline="")
    assert LabelNames.read(tmp_path / name).descriptions == {"world": "News from abroad", "1": ""}


def test_names_need_no_descriptions(tmp_path):
    lines = toys.write_lines(tmp_path / "names.txt", ["label", "card_lost", "", "sci/tech"])
    column = toys.write_lines(tmp_path / "names.csv", ["label", "card_lost", "sci/tech"])
    for given in lines, column, ["card_lost", "sci/tech"], {"card_lost": None, "sci/tech": ""}:
        assert [example.text for example in LabelNames.read(given).as_examples()] == ["card lost", "sci/tech"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,about\na,b\n", 'no column "label".*Give it the columns'),
        ("label\nWorld\nworld\n", '"world" twice'),
        ("label,description\n,News\n", '"News" has no label'),
        ("label,description\n", "holds no label"),
    ],
)
def test_a_wrong_file_is_refused(tmp_path, content, message):
    (tmp_path / "names.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        LabelNames.read(tmp_path / "names.csv")


def test_names_join_the_examples_in_their_spelling(bank):
    selection = bank.select(
        toys.examples("cook"), 20, label_names={"COOK": NAMES["cook"], "sail": NAMES["sail"]}, shares="equal"
    )
    assert selection.summary.labels == {"cook": 10, "sail": 10}
    with pytest.raises(InputError, match=r"\(good, bad\) are not the examples' labels \(cook\)"):
        bank.select(toys.examples("cook"), 20, label_names=["good", "bad"])


def test_names_alone_find_the_topic_and_not_only_their_words(command, bank_path, tiny_models, tmp_path):
    names = toys.write_jsonl(tmp_path / "names.jsonl", [{"label": name, "description": NAMES[name]} for name in NAMES])
    command("select", bank_path, "--label-names", names, "--size", 200, "--out", tmp_path / "found.jsonl")
    rows = list(map(json.loads, (tmp_path / "found.jsonl").read_text().splitlines()))
    assert sum(row["query_label"] in row["text"].lower() for row in rows) > 190

    def share_with_their_words(texts):
        return sum(any(word in text.lower() for word in " ".join(NAMES.values()).split()) for text in texts) / 200

    toys.write_jsonl(tmp_path / "plain.jsonl", [{"label": name, "text": NAMES[name]} for name in NAMES])
    command("select", bank_path, tmp_path / "plain.jsonl", "--size", 200, "--out", tmp_path / "plain.txt")
    assert share_with_their_words((tmp_path / "plain.txt").read_text().splitlines()) > 0.8
    assert share_with_their_words(row["text"] for row in rows) < 0.5


def test_something_to_search_with_is_needed(command, bank_path, tmp_path):
    done = command("select", bank_path, "--size", 5, "--out", tmp_path / "a.txt", expect=2)
    assert "Give examples, or --label-names" in done.stderr


def test_a_column_that_is_not_read_is_named(tmp_path):
    with pytest.warns(SentsiftWarning, match="not read: desc"):
        LabelNames.read(toys.write_lines(tmp_path / "names.csv", ["label,desc", "world,News"]))
